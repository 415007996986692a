-- name: retire_text_links
-- Retires the links that these pages' texts made and make no longer.
-- $1 workspace, $2 pages, $3 to $5 the source, target and relation of the links they make now
UPDATE links l SET status = 'retired', updated_at = now()
WHERE l.workspace_id = $1 AND l.id = ANY (ARRAY(
    WITH made AS MATERIALIZED (
        SELECT m.* FROM unnest($2::text[]) AS page (id)
        CROSS JOIN LATERAL (
            SELECT m.id, m.src_id || m.dst_id || m.rel AS link FROM links m
            WHERE m.workspace_id = $1 AND m.src_id = page.id AND m.status = 'active' AND m.from_text
            OFFSET 0
        ) m
    )
    SELECT min(id) FROM (
        SELECT id, link FROM made
        UNION ALL
        SELECT NULL, a || b || c FROM unnest($3::text[], $4::text[], $5::text[]) AS g (a, b, c)
    ) both_sides
    GROUP BY link HAVING count(*) = count(id)
))
RETURNING l.dst_id, is_symmetric(l.rel) AS symmetric;

-- name: store_text_links
-- Adds the links that texts make, or brings them up to date. One that somebody added or retired
-- by hand is left alone, as is a symmetric one that the page at its other end keeps.
-- Returns the derivations that became active. $1 workspace, $2 to $10 distinct links
WITH stored AS (
    INSERT INTO links AS l (
        workspace_id, id, author_id, agent, from_text,
        src_id, dst_id, rel, anchor, note, quote, quote_start, quote_end, quote_version
    )
    SELECT $1, new_id('l', place), (SELECT (caller()).user_id), (SELECT (caller()).agent), true,
           src_id, dst_id, rel, anchor, note, quote, quote_start, quote_end, quote_version
    FROM unnest(
        $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[],
        $8::integer[], $9::integer[], $10::integer[]
    ) WITH ORDINALITY AS g (
        src_id, dst_id, rel, anchor, note, quote, quote_start, quote_end, quote_version, place
    )
    ON CONFLICT (workspace_id, identity) DO UPDATE
    SET (src_id, dst_id, status, anchor, note, quote, quote_start, quote_end, quote_version) = (
            excluded.src_id, excluded.dst_id, 'active', excluded.anchor, excluded.note,
            excluded.quote, excluded.quote_start, excluded.quote_end, excluded.quote_version
        ),
        updated_at = CASE WHEN l.status = 'active' THEN l.updated_at ELSE now() END
    WHERE l.from_text AND (
        l.status <> 'active'
        OR l.src_id = excluded.src_id
        AND (l.anchor, l.note, l.quote_start, l.quote_version) IS DISTINCT FROM
            (excluded.anchor, excluded.note, excluded.quote_start, excluded.quote_version)
    )
    RETURNING l.src_id, l.dst_id, l.rel, l.updated_at
)
SELECT src_id, dst_id FROM stored WHERE rel = 'derived_from' AND updated_at = now();

-- name: links_onward
-- Every active link of relation $2 that can be reached from the nodes $3. $1 workspace
WITH RECURSIVE onward (src_id, dst_id, from_text) AS (
    SELECT NULL::text COLLATE "C", id COLLATE "C", false FROM unnest($3::text[]) id
    UNION
    SELECT l.* FROM onward CROSS JOIN LATERAL (
        SELECT l.src_id, l.dst_id, l.from_text FROM links l
        WHERE l.workspace_id = $1 AND l.src_id = onward.dst_id AND l.status = 'active' AND l.rel = $2
        OFFSET 0
    ) l
)
SELECT * FROM onward WHERE src_id IS NOT NULL;

-- name: links_to_move
-- The links of pages that are being merged away, the active ones first. $1 workspace, $2 pages
SELECT id, src_id, dst_id, rel, status, from_text, quote, quote_start, quote_end, quote_version
FROM (
    SELECT * FROM links WHERE workspace_id = $1 AND src_id = ANY ($2)
    UNION ALL
    SELECT * FROM links WHERE workspace_id = $1 AND dst_id = ANY ($2) AND src_id <> ALL ($2)
) l
WHERE rel <> 'merged_into' AND (status <> 'retired' OR NOT from_text)
ORDER BY status, id;

-- name: move_links
-- Gives links new ends. Where the survivor has that link already, the two collapse: it takes over
-- what it lacks, and the other stays behind, retired. So do the links $2.
-- Returns the links as they now stand. $1 workspace, $3 to $9 the links to move, distinct once moved
WITH given AS MATERIALIZED (
    SELECT g.*, old.*, (
        SELECT t.id FROM links t
        WHERE t.workspace_id = $1 AND t.identity = link_identity(g.src_id, g.dst_id, old.rel)
    ) AS twin
    FROM unnest(
        $3::text[], $4::text[], $5::text[], $6::boolean[], $7::integer[], $8::integer[], $9::integer[]
    ) AS g (id, src_id, dst_id, from_text, quote_start, quote_end, quote_version)
    CROSS JOIN LATERAL (
        SELECT rel, status, anchor, quote, note FROM links WHERE workspace_id = $1 AND id = g.id OFFSET 0
    ) old
), left_behind AS (
    UPDATE links SET status = 'retired', updated_at = now()
    WHERE workspace_id = $1
      AND id = ANY ($2::text[] || ARRAY(SELECT id FROM given WHERE twin IS NOT NULL))
)
-- An upsert, because that finds each row by its key whatever the planner believes.
INSERT INTO links AS l (
    workspace_id, id, src_id, dst_id, rel, status, from_text, anchor, note,
    quote, quote_start, quote_end, quote_version
)
SELECT $1, coalesce(twin, id), src_id, dst_id, rel, status, from_text, anchor, note,
       quote, quote_start, quote_end, quote_version
FROM given
ON CONFLICT (workspace_id, id) DO UPDATE
SET (src_id, dst_id, quote, quote_start, quote_end, quote_version) = (
        SELECT src_id, dst_id, quote, quote_start, quote_end, quote_version FROM (VALUES
            (l.identity = excluded.identity AND l.quote IS NOT NULL,
             l.src_id, l.dst_id, l.quote, l.quote_start, l.quote_end, l.quote_version),
            (l.identity <> excluded.identity OR l.quote IS NULL,
             excluded.src_id, excluded.dst_id, excluded.quote, excluded.quote_start,
             excluded.quote_end, excluded.quote_version)
        ) AS v (wins, src_id, dst_id, quote, quote_start, quote_end, quote_version)
        WHERE wins
    ),
    -- 'active' sorts before 'proposed', and that before 'retired'.
    status = least(l.status, excluded.status),
    from_text = l.from_text AND excluded.from_text,
    (anchor, note) = (coalesce(l.anchor, excluded.anchor), coalesce(l.note, excluded.note)),
    updated_at = now()
RETURNING l.workspace_id, l.src_id, l.dst_id, l.rel, l.status;
