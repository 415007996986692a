-- name: nodes_by_id
SELECT id, workspace_id, kind AS node_kind, title, author_id, agent, project_id, created_at,
       occurred_at, retracted_at IS NOT NULL AS retracted, retraction_reason
FROM nodes WHERE id = ANY ($1);

-- name: titles_of_nodes
-- One row for each node, in order. $1 workspaces, $2 nodes
SELECT (SELECT n.title FROM nodes n WHERE n.workspace_id = wanted.workspace_id AND n.id = wanted.id)
FROM (SELECT unnest($1::text[]), unnest($2::text[])) AS wanted (workspace_id, id);

-- name: texts_of_nodes
-- The text that a quote of each node is checked against; for a page, with its version.
SELECT id, content AS text, NULL::integer AS version FROM entries WHERE id = ANY ($1)
UNION ALL
SELECT id, content, version FROM pages WHERE id = ANY ($1)
UNION ALL
SELECT id, body, NULL FROM insights WHERE id = ANY ($1)
UNION ALL
SELECT memory_id, content, NULL FROM memory_items WHERE memory_id = ANY ($1);

-- name: nodes_in_states
-- Newest first, one index range for each workspace and state.
-- $1 filter, $2 kind, $3 and $4 the time and id to go on from, $5 limit
SELECT n.* FROM filter_scopes($1) scope
CROSS JOIN unnest(filter_states($1)) AS wanted (state)
CROSS JOIN LATERAL (
    SELECT n.id, n.workspace_id, n.title, n.occurred_at, n.project_id
    FROM filtered_nodes($1, '{}') n
    WHERE n.workspace_id = scope.workspace_id AND n.kind = $2 AND n.state = wanted.state
      AND (n.occurred_at, n.id) < ($3, $4) AND {{any_id}}
    ORDER BY n.occurred_at DESC, n.id DESC LIMIT $5
) n;

-- name: nodes_in_project
-- As nodes_in_states, for a kind that has its project in `nodes`.
SELECT n.* FROM filter_scopes($1) scope
CROSS JOIN LATERAL (
    SELECT n.id, n.workspace_id, n.title, n.occurred_at, n.project_id
    FROM filtered_nodes($1, '{}') n
    WHERE n.workspace_id = scope.workspace_id AND n.project_id = scope.labels[1] AND n.kind = $2
      AND (n.occurred_at, n.id) < ($3, $4) AND {{any_id}}
    ORDER BY n.occurred_at DESC, n.id DESC LIMIT $5
) n;

-- name: entries_by_tag
SELECT workspace_id, tag_id, 'entry', occurred_at, entry_id FROM entry_tags;

-- name: pages_by_tag
SELECT workspace_id, tag_id, 'page', occurred_at, page_id FROM page_tags;

-- name: pages_by_project
SELECT workspace_id, project_id, 'page', occurred_at, page_id FROM page_projects;

-- name: nodes_with_labels
-- As nodes_in_states, read from the index of the filter's first label. `labelled` is one of the
-- three above: over their union the planner would sort all that has the label.
SELECT n.* FROM filter_scopes($1) scope
CROSS JOIN LATERAL (
    SELECT n.*
    FROM ({{labelled}}) AS l (workspace_id, label_id, kind, occurred_at, node_id)
    CROSS JOIN LATERAL (
        SELECT n.id, n.workspace_id, n.title, n.occurred_at, n.project_id
        FROM filtered_nodes($1, scope.labels[2:]) n
        WHERE n.workspace_id = scope.workspace_id AND n.id = l.node_id AND {{any_id}}
        OFFSET 0
    ) n
    WHERE l.workspace_id = scope.workspace_id AND l.label_id = scope.labels[1] AND l.kind = $2
      AND (l.occurred_at, l.node_id) < ($3, $4)
      AND l.occurred_at BETWEEN coalesce(($1::node_filter).since, '-infinity')
                            AND coalesce(($1::node_filter).until, 'infinity')
    ORDER BY l.occurred_at DESC, l.node_id DESC LIMIT $5
) n;

-- name: any_id
true;

-- name: other_ids
-- Stands in for any_id. $6 the nodes to leave out
n.id <> ALL ($6::text[]);

-- name: list_nodes
-- `listed` is nodes_in_states, nodes_in_project or nodes_with_labels.
{{listed}} ORDER BY n.occurred_at DESC, n.id DESC LIMIT $5;

-- name: count_nodes
SELECT count(*) FROM ({{listed}}) listed;
