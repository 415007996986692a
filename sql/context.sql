-- name: memories_retold
-- Those of the nodes that only repeat memories, each with the latest that pass the filter. A page
-- that somebody has edited is their own. $1 filter, $2 workspaces, $3 nodes, $4 limit for each
SELECT wanted.id, ARRAY(
    SELECT n.id FROM adjacent(wanted.workspace_id, wanted.id, '{derived_from}', 'out', 'active') e
    CROSS JOIN LATERAL (
        SELECT n.id, n.occurred_at FROM filtered_nodes($1, '{}') n
        WHERE n.workspace_id = wanted.workspace_id AND n.id = e.node_id
        OFFSET 0
    ) n
    ORDER BY n.occurred_at DESC, n.id DESC LIMIT $4
) AS memories
FROM unnest($2::text[], $3::text[]) AS wanted (workspace_id, id)
WHERE CASE left(wanted.id, 1)
    WHEN 'p' THEN (
        SELECT t.version = (
            SELECT p.version FROM pages p WHERE p.workspace_id = t.workspace_id AND p.id = t.page_id
        )
        FROM topic_pages t WHERE t.workspace_id = wanted.workspace_id AND t.page_id = wanted.id
    )
    WHEN 'i' THEN (
        SELECT i.agent = 'oceandb' AND i.kind = 'contradiction' FROM insights i
        WHERE i.workspace_id = wanted.workspace_id AND i.id = wanted.id
    )
END;
