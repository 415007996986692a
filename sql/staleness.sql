-- name: stale_nodes
SELECT DISTINCT node_id AS id FROM staleness WHERE node_id = ANY ($1);

-- name: causes_of_staleness
-- $1 nodes, $2 limit for each
SELECT parent, cause.id, cause.workspace_id
FROM unnest($1::text[]) parent
CROSS JOIN LATERAL (
    SELECT DISTINCT s.cause_id AS id, s.workspace_id FROM staleness s
    WHERE s.node_id = parent
    ORDER BY 1 LIMIT $2
) cause;

-- name: spread_staleness
-- Marks each node with its cause, and likewise everything derived from it.
-- $1 workspace, $2 nodes, $3 causes, $4 reasons
WITH RECURSIVE marked (node_id, cause_id, reason) AS (
    SELECT node_id COLLATE "C", cause_id, reason
    FROM unnest($2::text[], $3::text[], $4::text[]) AS g (node_id, cause_id, reason)
    UNION
    SELECT e.node_id, m.cause_id, m.reason
    FROM marked m CROSS JOIN adjacent($1, m.node_id, '{derived_from}', 'in', 'active') e
)
INSERT INTO staleness SELECT $1, * FROM marked WHERE node_id <> cause_id
ON CONFLICT DO NOTHING;

-- name: inherited_staleness
-- The causes that each node $2 takes on from the node $3 it was derived from. $1 workspace
SELECT g.node_id, s.cause_id, s.reason
FROM unnest($2::text[], $3::text[]) AS g (node_id, source_id)
CROSS JOIN LATERAL (
    SELECT * FROM staleness s WHERE s.workspace_id = $1 AND s.node_id = g.source_id OFFSET 0
) s;

-- name: review_node
-- Clears the present causes, and dates the review of a page.
WITH cleared AS (DELETE FROM staleness WHERE node_id = $1)
UPDATE pages SET reviewed_at = now() WHERE id = $1;
