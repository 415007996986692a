-- name: names_of_pages
-- $1 workspace, $2 pages
SELECT n.* FROM unnest($2::text[]) AS wanted (id)
CROSS JOIN LATERAL (
    SELECT page_id, name, scope, rank, place FROM page_names n
    WHERE n.workspace_id = $1 AND n.page_id = wanted.id
    OFFSET 0
) n;

-- name: store_page_names
-- $1 workspace, $2 to $6 the rows
INSERT INTO page_names
SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::smallint[], $6::text[])
ON CONFLICT (workspace_id, page_id, name) DO UPDATE
SET (scope, rank, place) = (excluded.scope, excluded.rank, excluded.place);

-- name: drop_page_names
-- $1 workspace, $2 pages, $3 a name for each
DELETE FROM page_names
WHERE workspace_id = $1 AND page_id = ANY ($2)
  AND page_id || name = ANY (ARRAY(SELECT a || b FROM unnest($2::text[], $3::text[]) AS g (a, b)));

-- name: stubs_named
-- Stubs that a page of that scope would stand in for. $1 workspace, $2 names, $3 their scopes,
-- $4 the rank of a stub's names
SELECT g.name, g.scope, n.page_id AS id
FROM unnest($2::text[], $3::text[]) AS g (name, scope)
CROSS JOIN LATERAL (
    SELECT page_id FROM page_names
    WHERE workspace_id = $1 AND name = g.name AND scope = ANY (ARRAY[g.scope, '']) AND rank = $4
    UNION ALL
    SELECT page_id FROM page_names
    WHERE workspace_id = $1 AND name = g.name AND g.scope = '' AND scope > '' AND rank = $4
) n
WHERE (SELECT p.status FROM pages p WHERE p.workspace_id = $1 AND p.id = n.page_id) = 'stub';

-- name: pages_of_name
-- Those that answer to the name `g`.
SELECT page_id, scope, rank, right(place, length(g.spelling)) <> g.spelling AS miscased
FROM page_names WHERE workspace_id = $1 AND name = g.name;

-- name: resolve_names
-- The best page for each name in the asker's own scope, and the best outside it: a vault sees
-- the written pages of no vault, and those see every vault.
-- $1 workspace, $2 names, $3 their scopes, $4 their spellings, $5 the rank of a stub's names
SELECT g.*, n.rank, n.miscased, n.scope <> g.scope AS outside, (
    SELECT coalesce(p.merged_into, p.id) FROM pages p WHERE p.workspace_id = $1 AND p.id = n.page_id
) AS id
FROM unnest($2::text[], $3::text[], $4::text[]) AS g (name, scope, spelling)
CROSS JOIN LATERAL (
    (
        {{pages_of_name}} AND scope = g.scope
        ORDER BY rank, miscased, place, page_id LIMIT 1
    ) UNION ALL (
        {{pages_of_name}} AND g.scope > '' AND scope = '' AND rank < $5
        ORDER BY rank, place, page_id LIMIT 1
    ) UNION ALL (
        {{pages_of_name}} AND g.scope = '' AND scope > ''
        ORDER BY rank, miscased, place, page_id LIMIT 1
    )
) n;

-- name: find_pages
-- In each workspace, the two best matches: by slug, then by each name in turn.
-- $1 workspace or NULL, $2 slugs, $3 names, $4 the spelling that was asked for
SELECT w.id AS workspace_id, w.id = (SELECT (caller()).personal) AS personal, found.*, (
    SELECT coalesce(p.merged_into, p.id) FROM pages p
    WHERE p.workspace_id = w.id AND p.id = found.page_id
) AS id
FROM unnest((caller()).readable) AS w (id)
CROSS JOIN LATERAL (
    SELECT * FROM (
        SELECT p.id AS page_id, array_position($2::text[], p.slug) - 10 AS turn, 0 AS rank,
               '' COLLATE "C" AS scope, '' COLLATE "C" AS place
        FROM pages p WHERE p.workspace_id = w.id AND p.slug = ANY ($2)
        UNION ALL
        SELECT n.page_id, array_position($3::text[], n.name), n.rank, n.scope, n.place
        FROM page_names n WHERE n.workspace_id = w.id AND n.name = ANY ($3)
    ) matches
    ORDER BY turn, rank, right(place, length($4)) <> $4, place, page_id LIMIT 2
) found
WHERE w.id = coalesce($1, w.id);

-- name: references_to_names
-- The references that a change to names with these leaves may lead elsewhere, each with where
-- its page stands. $1 workspace, $2 leaves
SELECT r.*, p.* FROM unnest($2::text[]) AS changed (leaf)
CROSS JOIN LATERAL (
    SELECT r.page_id, r.target, r.wiki, r.led_to FROM page_references r
    WHERE r.workspace_id = $1 AND r.leaf = changed.leaf
    OFFSET 0
) r
CROSS JOIN LATERAL (
    SELECT vault_id, source_path FROM pages p WHERE p.workspace_id = $1 AND p.id = r.page_id OFFSET 0
) p;

-- name: forget_references
-- $1 workspace, $2 pages
DELETE FROM page_references WHERE workspace_id = $1 AND page_id = ANY ($2);

-- name: add_references
-- $1 workspace, $2 to $7 the rows
INSERT INTO page_references
SELECT $1, * FROM unnest($2::text[], $3::integer[], $4::text[], $5::boolean[], $6::text[], $7::text[]);
