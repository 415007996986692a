-- name: page_state
p.id, p.slug, p.title, p.content, p.summary, p.kind, p.entity_type, p.status, p.status_before,
p.merged_into, p.version, p.aliases, p.vault_id, p.source_path, p.source_hash, p.source_missing;

-- name: pages_by_id
-- Without the text, which may be long.
SELECT id, workspace_id, slug, kind, entity_type, summary, status, merged_into, version,
       source_path, updated_at, reviewed_at
FROM pages WHERE id = ANY ($1);

-- name: page_texts
SELECT {{page_state}}, p.workspace_id FROM pages p WHERE p.id = ANY ($1);

-- name: page_heads
-- Enough of the text to hold any front matter. $2 how much that is
SELECT id, aliases, left(content, $2) AS head FROM pages WHERE id = ANY ($1);

-- name: page_states
-- $1 workspace, $2 pages
SELECT p.* FROM unnest($2::text[]) AS wanted (id)
CROSS JOIN LATERAL (
    SELECT {{page_state}} FROM pages p WHERE p.workspace_id = $1 AND p.id = wanted.id OFFSET 0
) p;

-- name: slug_holders
-- $1 workspace, $2 slugs
SELECT p.* FROM unnest($2::text[]) AS wanted (slug)
CROSS JOIN LATERAL (
    SELECT id, slug, status FROM pages p WHERE p.workspace_id = $1 AND p.slug = wanted.slug OFFSET 0
) p;

-- name: set_slugs
-- $1 workspace, $2 pages, $3 a slug for each
UPDATE pages SET slug = ($3::text[])[array_position($2, id)] WHERE workspace_id = $1 AND id = ANY ($2);

-- name: store_pages
-- Adds or changes pages, and keeps a revision of each version that has none yet.
-- $1 workspace, $2 the pages as JSON, with no id for a new one
WITH stored AS (
    INSERT INTO pages AS p (
        workspace_id, id, slug, title, content, summary, kind, entity_type, status, status_before,
        merged_into, version, aliases, vault_id, source_path, source_hash, source_missing
    )
    SELECT $1, coalesce(nullif(id, ''), new_id('p', ordinality)), slug, title, content, summary,
           kind, entity_type, status, status_before, merged_into, version, aliases, vault_id,
           source_path, source_hash, source_missing
    FROM jsonb_populate_recordset(NULL::pages, $2::text::jsonb) WITH ORDINALITY
    ON CONFLICT (workspace_id, id) DO UPDATE
    SET (
        slug, title, content, summary, kind, entity_type, status, status_before, merged_into,
        version, aliases, vault_id, source_path, source_hash, source_missing, updated_at
    ) = (
        excluded.slug, excluded.title, excluded.content, excluded.summary, excluded.kind,
        excluded.entity_type, excluded.status, excluded.status_before, excluded.merged_into,
        excluded.version, excluded.aliases, excluded.vault_id, excluded.source_path,
        excluded.source_hash, excluded.source_missing, now()
    )
    RETURNING p.id, p.slug, p.version, p.title, p.content, p.summary
), revised AS (
    INSERT INTO page_revisions (workspace_id, page_id, version, title, content, summary)
    SELECT $1, id, version, title, content, summary FROM stored WHERE version > 0
    ON CONFLICT DO NOTHING
)
SELECT id, slug FROM stored;

-- name: drop_text_tags
-- $1 workspace, $2 pages, $3 a folded tag name for each
DELETE FROM page_tags
WHERE workspace_id = $1 AND page_id = ANY ($2) AND page_id || tag_id = ANY (ARRAY(
    SELECT g.page_id || (
        SELECT coalesce(t.merged_into, t.id) FROM tags t
        WHERE t.workspace_id = $1 AND t.folded = g.folded
    )
    FROM unnest($2::text[], $3::text[]) AS g (page_id, folded)
));

-- name: quotes_of_pages
-- The words that other nodes were derived from. $1 workspace, $2 pages
SELECT l.* FROM unnest($2::text[]) AS cited (id)
CROSS JOIN LATERAL (
    SELECT l.src_id, l.dst_id, l.quote FROM links l
    WHERE l.workspace_id = $1 AND l.dst_id = cited.id AND l.status = 'active'
      AND l.rel = 'derived_from' AND l.quote IS NOT NULL
    OFFSET 0
) l;

-- name: projects_of_pages
SELECT l.page_id AS parent, j.* FROM page_projects l
CROSS JOIN LATERAL (
    SELECT {{project_columns}} FROM projects
    WHERE workspace_id = l.workspace_id AND id = l.project_id
    OFFSET 0
) j
WHERE l.page_id = ANY ($1)
ORDER BY j.slug;

-- name: set_page_projects
-- $1 workspace, $2 page, $3 all its projects
WITH dropped AS (
    DELETE FROM page_projects WHERE workspace_id = $1 AND page_id = $2 AND project_id <> ALL ($3)
)
INSERT INTO page_projects
SELECT p.workspace_id, p.id, project_id, p.created_at FROM pages p, unnest($3::text[]) project_id
WHERE p.workspace_id = $1 AND p.id = $2
ON CONFLICT DO NOTHING;

-- name: revisions_of_pages
-- Newest first. $1 workspaces, $2 pages, $3 the version to go on from, $4 limit for each
SELECT parent.id AS parent, r.*
FROM unnest($1::text[], $2::text[]) AS parent (workspace_id, id)
CROSS JOIN LATERAL (
    SELECT r.workspace_id, r.page_id, r.version, r.title, r.summary, r.author_id, r.agent,
           r.created_at
    FROM page_revisions r
    WHERE r.workspace_id = parent.workspace_id AND r.page_id = parent.id AND r.version < $3
    ORDER BY r.version DESC LIMIT $4
) r;

-- name: revision_texts
-- One row for each revision, in order. $1 workspaces, $2 pages, $3 versions
SELECT (
    SELECT r.content FROM page_revisions r
    WHERE r.workspace_id = g.workspace_id AND r.page_id = g.page_id AND r.version = g.version
) AS content
FROM unnest($1::text[], $2::text[], $3::integer[])
    WITH ORDINALITY AS g (workspace_id, page_id, version, place)
ORDER BY g.place;

-- name: mark_merged
-- Points each page of $2, and those merged into it before, at its survivor in $3.
-- A stub gives up its slug. $1 workspace
UPDATE pages p
SET status = 'merged',
    merged_into = ($3::text[])[array_position($2, coalesce(p.merged_into, p.id))],
    slug = CASE WHEN p.status = 'stub' THEN p.id ELSE p.slug END,
    updated_at = now()
WHERE p.workspace_id = $1 AND p.id = ANY ($2::text[] || ARRAY(
    SELECT m.id FROM pages m WHERE m.workspace_id = $1 AND m.merged_into = ANY ($2)
));

-- name: move_page_labels
-- Gives each survivor in $3 the tags and projects of its page in $2. $1 workspace
WITH pairs AS (
    SELECT g.*, (SELECT created_at FROM pages p WHERE p.workspace_id = $1 AND p.id = g.survivor) AS at
    FROM unnest($2::text[], $3::text[]) AS g (merged, survivor)
), tags_moved AS (
    DELETE FROM page_tags WHERE workspace_id = $1 AND page_id = ANY ($2) RETURNING page_id, tag_id
), projects_moved AS (
    DELETE FROM page_projects WHERE workspace_id = $1 AND page_id = ANY ($2)
    RETURNING page_id, project_id
), tagged AS (
    INSERT INTO page_tags
    SELECT $1, survivor, tag_id, at FROM tags_moved JOIN pairs ON merged = page_id
    ON CONFLICT DO NOTHING
)
INSERT INTO page_projects
SELECT $1, survivor, project_id, at FROM projects_moved JOIN pairs ON merged = page_id
ON CONFLICT DO NOTHING;

-- name: drop_passages_of_pages
-- $1 workspace, $2 pages
DELETE FROM passages WHERE workspace_id = $1 AND node_id = ANY ($2);
