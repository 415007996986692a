-- name: contradiction_between
SELECT {{link_columns}} FROM links l WHERE l.identity = link_identity($1, $2, 'contradicts');

-- name: propose_correction
-- $1 workspace, $2 the link, $3 the memory that would replace its other end
INSERT INTO proposed_corrections VALUES ($1, $2, $3) ON CONFLICT DO NOTHING;

-- name: both_ends_current
-- Whether the link `l` joins two nodes that pass the filter $3.
(SELECT true FROM filtered_nodes($3, '{}') n WHERE n.workspace_id = l.workspace_id AND n.id = l.src_id)
AND
(SELECT true FROM filtered_nodes($3, '{}') n WHERE n.workspace_id = l.workspace_id AND n.id = l.dst_id);

-- name: correction_of_link
-- The end of the link `l` that is proposed in place of the other, or NULL.
(SELECT p.memory_id FROM proposed_corrections p WHERE p.workspace_id = l.workspace_id AND p.link_id = l.id);

-- name: open_contradiction
-- No row means that it is settled. $1 workspace, $2 link, $3 a filter for current nodes
SELECT {{correction_of_link}} AS correction_id FROM links l
WHERE l.workspace_id = $1 AND l.id = $2 AND l.status = 'active' AND {{both_ends_current}};

-- name: open_proposals
-- The facts that the memory $2 waits to replace. $1 workspace, $3 a filter for current nodes
SELECT l.id AS link_id, e.node_id AS fact_id
FROM adjacent($1, $2, '{contradicts}', 'both', 'active') e
CROSS JOIN LATERAL (SELECT * FROM links WHERE workspace_id = $1 AND id = e.link_id OFFSET 0) l
WHERE {{correction_of_link}} = $2 AND {{both_ends_current}};
