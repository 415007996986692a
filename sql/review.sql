-- name: contradiction_between
SELECT {{link_columns}} FROM links l WHERE l.identity = link_identity($1, $2, 'contradicts');

-- name: propose_correction
-- $1 workspace, $2 the link, $3 the memory that would replace its other end
INSERT INTO proposed_corrections VALUES ($1, $2, $3) ON CONFLICT DO NOTHING;

-- name: open_contradictions
-- The contradictions of the workspace `scope` whose two ends pass the filter $3. For a proposed
-- correction, `correction_id` is the end that would replace `fact_id`.
SELECT {{link_columns}}, proposed.id AS correction_id,
       CASE proposed.id WHEN l.src_id THEN l.dst_id ELSE l.src_id END AS fact_id
FROM links l
LEFT JOIN LATERAL (
    SELECT p.memory_id AS id FROM proposed_corrections p
    WHERE p.workspace_id = l.workspace_id AND p.link_id = l.id OFFSET 0
) proposed ON true
WHERE l.workspace_id = scope.workspace_id AND l.rel = 'contradicts' AND l.status = 'active' AND (
    SELECT count(*) = 2 FROM filtered_nodes($3, scope.labels) n
    WHERE n.workspace_id = l.workspace_id AND n.id = ANY (ARRAY[l.src_id, l.dst_id])
);

-- name: open_contradiction
-- No row means that it is settled. $1 workspace, $2 link, $3 a filter for current nodes
SELECT c.* FROM filter_scopes($3) scope
CROSS JOIN LATERAL ({{open_contradictions}} AND l.id = $2 OFFSET 0) c
WHERE scope.workspace_id = $1;

-- name: open_proposals
-- Those of the memory $2. $1 workspace, $3 a filter for current nodes
SELECT c.* FROM filter_scopes($3) scope
CROSS JOIN adjacent($1, $2, '{contradicts}', 'both', 'active') e
CROSS JOIN LATERAL ({{open_contradictions}} AND l.id = e.link_id OFFSET 0) c
WHERE scope.workspace_id = $1 AND c.correction_id = $2;

-- name: contradictions_in_scope
-- $1 the link to go on from, $2 limit, $3 filter, $4 whether proposed corrections or the others
SELECT c.* FROM filter_scopes($3) scope
CROSS JOIN LATERAL (
    {{open_contradictions}} AND l.id < $1 AND (proposed.id IS NOT NULL) = $4
    ORDER BY l.id DESC LIMIT $2
) c;

-- name: list_contradictions
{{contradictions_in_scope}} ORDER BY c.id DESC LIMIT $2;

-- name: count_contradictions
SELECT count(*) FROM ({{contradictions_in_scope}}) listed;

-- name: stale_in_scope
-- $1 the node to go on from, $2 limit, $3 filter
SELECT page.* FROM filter_scopes($3) scope
CROSS JOIN LATERAL (
    SELECT marked.id, scope.workspace_id FROM (
        SELECT DISTINCT s.node_id AS id FROM stale_marks s
        WHERE s.workspace_id = scope.workspace_id AND s.node_id < $1
        ORDER BY 1 DESC OFFSET 0
    ) marked
    WHERE (
        SELECT true FROM filtered_nodes($3, scope.labels) n
        WHERE n.workspace_id = scope.workspace_id AND n.id = marked.id
    )
    ORDER BY marked.id DESC LIMIT $2
) page;

-- name: list_stale
{{stale_in_scope}} ORDER BY page.id DESC LIMIT $2;

-- name: count_stale
SELECT count(*) FROM ({{stale_in_scope}}) listed;
