-- name: tag_columns
t.id, t.workspace_id, t.name, t.folded, t.color, t.status, t.merged_into;

-- name: tags_by_id
SELECT {{tag_columns}} FROM tags t WHERE t.id = ANY ($1);

-- name: tags_of_nodes
-- Each tag once, with the nodes that have it. $1 the nodes' workspaces, $2 entries, $3 pages
SELECT t.id, t.name, l.node_ids
FROM (
    SELECT tag_id, workspace_id, array_agg(node_id) AS node_ids
    FROM (
        SELECT tag_id, workspace_id, entry_id AS node_id FROM entry_tags
        WHERE workspace_id = ANY ($1) AND entry_id = ANY ($2)
        UNION ALL
        SELECT tag_id, workspace_id, page_id FROM page_tags
        WHERE workspace_id = ANY ($1) AND page_id = ANY ($3)
    ) pairs
    GROUP BY tag_id, workspace_id
) l
CROSS JOIN LATERAL (
    SELECT * FROM tags t WHERE t.workspace_id = l.workspace_id AND t.id = l.tag_id OFFSET 0
) t
ORDER BY t.folded;

-- name: listed_tags
-- $1 workspace or NULL, $2 statuses
SELECT {{tag_columns}} FROM tags t
WHERE t.workspace_id = coalesce($1, t.workspace_id) AND t.status = ANY ($2);

-- name: list_tags
-- Oldest first, since a name can change between two pages. $3 the id to go on from, $4 limit
{{listed_tags}} AND t.id > $3 ORDER BY t.id LIMIT $4;

-- name: count_tags
SELECT count(*) FROM ({{listed_tags}}) listed;

-- name: add_missing_tags
-- In one order, so that two writers cannot wait for each other. $1 workspace, $2 names, $3 folded
INSERT INTO tags (workspace_id, name, folded)
SELECT $1, name, folded FROM unnest($2::text[], $3::text[]) AS wanted (name, folded)
ORDER BY folded
ON CONFLICT (workspace_id, folded) DO NOTHING;

-- name: entry_junction
entry_tags;

-- name: page_junction
page_tags;

-- name: attach_tags
-- Says how many of the names $4 are tags, and attaches nothing unless all are. The lock keeps a
-- merge from emptying them until the transaction ends: merging a survivor away would have to change
-- its merged names. `junction` is one of the two above. $1 workspace, $2 nodes, $3 a name for each
WITH held AS MATERIALIZED (
    SELECT coalesce(t.merged_into, t.id) AS id, t.folded FROM tags t
    WHERE t.workspace_id = $1 AND t.folded = ANY ($4)
    ORDER BY t.id
    FOR KEY SHARE
), named AS (
    SELECT count(*), jsonb_object_agg(folded, id) AS ids FROM held
), attached AS (
    INSERT INTO {{junction}}
    SELECT $1, pair.node_id, (SELECT ids FROM named) ->> pair.folded, n.occurred_at
    FROM unnest($2::text[], $3::text[]) AS pair (node_id, folded)
    CROSS JOIN LATERAL (
        SELECT n.occurred_at FROM nodes n WHERE n.workspace_id = $1 AND n.id = pair.node_id OFFSET 0
    ) n
    WHERE (SELECT count FROM named) = cardinality($4)
    ON CONFLICT DO NOTHING
)
SELECT count FROM named;

-- name: detach_tags
-- $1 workspace, $2 nodes, $3 a tag for each
WITH pairs AS (SELECT * FROM unnest($2::text[], $3::text[])),
from_entries AS (
    DELETE FROM entry_tags
    WHERE workspace_id = $1 AND entry_id = ANY ($2) AND (entry_id, tag_id) IN (TABLE pairs)
)
DELETE FROM page_tags
WHERE workspace_id = $1 AND page_id = ANY ($2) AND (page_id, tag_id) IN (TABLE pairs);

-- name: surviving_tags_named
-- $1 workspace, $2 folded names
SELECT coalesce(merged_into, id) AS id FROM tags WHERE workspace_id = $1 AND folded = ANY ($2);

-- name: lock_tags
-- Locks these tags and the names that lead to them.
SELECT {{tag_columns}} FROM tags t
WHERE t.id = ANY ($1) OR t.merged_into = ANY ($1)
ORDER BY t.id
FOR UPDATE;

-- name: merge_tag
-- Moves the labels of tag $2 to tag $3 and points its names there. $1 workspace
WITH entries_moved AS (
    DELETE FROM entry_tags WHERE workspace_id = $1 AND tag_id = $2 RETURNING entry_id, occurred_at
), entries_tagged AS (
    INSERT INTO entry_tags SELECT $1, entry_id, $3, occurred_at FROM entries_moved
    ON CONFLICT DO NOTHING
), pages_moved AS (
    DELETE FROM page_tags WHERE workspace_id = $1 AND tag_id = $2 RETURNING page_id, occurred_at
), pages_tagged AS (
    INSERT INTO page_tags SELECT $1, page_id, $3, occurred_at FROM pages_moved
    ON CONFLICT DO NOTHING
)
UPDATE tags SET status = 'merged', merged_into = $3
WHERE workspace_id = $1 AND (id = $2 OR merged_into = $2);

-- name: update_tag
-- NULL leaves a column as it is, and '' clears the colour.
UPDATE tags t
SET name = coalesce($2, name),
    folded = coalesce($3, folded),
    color = nullif(coalesce($4, color), ''),
    status = coalesce($5, status)
WHERE t.id = $1
RETURNING {{tag_columns}};
