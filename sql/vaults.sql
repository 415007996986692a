-- name: own_vaults
-- $1 workspace, or NULL for where the caller's writes go, $2 the size limit of a note
SELECT id, root, whole, $2::integer AS max_note_bytes FROM vaults
WHERE workspace_id = coalesce($1, (SELECT (caller()).home))
  AND author_id = (SELECT (caller()).user_id)
ORDER BY id;

-- name: vault_workspace
SELECT workspace_id FROM vaults WHERE id = $1;

-- name: move_vault
-- Does nothing if the caller has a vault there already. $1 workspace, $2 vault, $3 its new root
UPDATE vaults v SET root = $3
WHERE workspace_id = $1 AND id = $2 AND author_id = (SELECT (caller()).user_id)
  AND NOT EXISTS (
      SELECT FROM vaults o WHERE o.workspace_id = $1 AND o.author_id = v.author_id AND o.root = $3
  );

-- name: open_vault
-- $1 workspace, $2 root, $3 whole, $4 the size limit of a note
INSERT INTO vaults AS v (workspace_id, root, whole) VALUES ($1, $2, $3)
ON CONFLICT (workspace_id, author_id, root) DO UPDATE SET whole = v.whole OR excluded.whole
RETURNING id, root, whole, $4::integer AS max_note_bytes;

-- name: vault_notes
-- $1 vault, $2 what the paths start with, $3 the path to go on from, $4 limit
SELECT source_path AS path, id AS page_id, source_hash AS hash, source_missing AS missing
FROM pages
WHERE workspace_id = (SELECT workspace_id FROM vaults WHERE id = $1) AND vault_id = $1
  AND source_path > $3 AND source_path BETWEEN $2 AND $2 || U&'\+10FFFF'
ORDER BY source_path LIMIT $4;

-- name: pages_at_paths
-- $1 workspace, $2 vault, $3 paths
SELECT p.* FROM unnest($3::text[]) AS wanted (path)
CROSS JOIN LATERAL (
    SELECT {{page_state}} FROM pages p
    WHERE p.workspace_id = $1 AND p.vault_id = $2 AND p.source_path = wanted.path
    OFFSET 0
) p;

-- name: link_later
-- $1 workspace, $2 vault, $3 pages that need linking, $4 leaves of names that changed
WITH names AS (
    INSERT INTO names_to_check
    SELECT $1, $2, changed.leaf FROM unnest($4::text[]) AS changed (leaf)
    WHERE (
        SELECT true FROM page_references r WHERE r.workspace_id = $1 AND r.leaf = changed.leaf
        ORDER BY r.leaf LIMIT 1
    )
    ON CONFLICT DO NOTHING
)
INSERT INTO pages_to_link SELECT $1, unnest($3::text[]), $2
ON CONFLICT DO NOTHING;

-- name: take_names_to_check
-- $1 workspace, $2 vault, $3 limit
DELETE FROM names_to_check
WHERE workspace_id = $1 AND vault_id = $2 AND leaf = ANY (ARRAY(
    SELECT leaf FROM names_to_check WHERE workspace_id = $1 AND vault_id = $2 ORDER BY leaf LIMIT $3
))
RETURNING leaf;

-- name: take_pages_to_link
-- At most $3 pages, and no more once their text passes $4 bytes. $1 workspace, $2 vault
DELETE FROM pages_to_link
WHERE workspace_id = $1 AND vault_id = $2 AND page_id = ANY (ARRAY(
    SELECT page_id FROM (
        SELECT page_id, sum(size) OVER (ORDER BY page_id) - size AS before FROM (
            SELECT w.page_id, (
                SELECT octet_length(content) FROM pages WHERE workspace_id = $1 AND id = w.page_id
            ) AS size
            FROM pages_to_link w WHERE w.workspace_id = $1 AND w.vault_id = $2
            ORDER BY w.page_id LIMIT $3
        ) waiting
    ) summed
    WHERE before < $4
))
RETURNING page_id;
