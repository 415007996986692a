-- name: file_under_topics
-- $1 workspace, $2 memories, $3 a topic for each, $4 when each was said
INSERT INTO topic_memories
SELECT $1, * FROM unnest($2::text[], $3::text[], $4::timestamptz[]) AS g (memory_id, topic, said_at)
WHERE (SELECT true FROM memory_items m WHERE m.workspace_id = $1 AND m.memory_id = g.memory_id)
ON CONFLICT DO NOTHING;

-- name: topics_to_build
-- The topics of the memories $2, and of those they contradict, that have a page or may have come
-- up twice. $1 workspace
SELECT DISTINCT t.topic FROM topic_memories t
WHERE t.workspace_id = $1 AND t.memory_id = ANY ($2::text[] || ARRAY(
    SELECT e.node_id FROM unnest($2::text[]) changed,
        adjacent($1, changed, '{contradicts}', 'both', 'active', most => 20) e
)) AND coalesce(
    (SELECT true FROM topic_pages p WHERE p.workspace_id = $1 AND p.topic = t.topic),
    (SELECT true FROM topic_memories o WHERE o.workspace_id = $1 AND o.topic = t.topic OFFSET 1 LIMIT 1),
    (
        SELECT cardinality(m.source_runs) > 1 FROM memory_items m
        WHERE m.workspace_id = $1 AND m.memory_id = t.memory_id
    )
);

-- name: project_of_memory
(SELECT j.name FROM projects j WHERE j.workspace_id = m.workspace_id AND j.id = m.project_id);

-- name: memories_of_topic
-- The latest that pass the filter $3 and are not stale. $1 workspace, $2 topic, $4 limit
SELECT m.memory_id AS id, m.topic, m.content, m.belief, m.said_at, m.project_id, m.scope,
       cardinality(m.source_runs) AS runs,
       {{whom_it_is_about}} AS about,
       {{project_of_memory}} AS project
FROM (
    SELECT t.memory_id FROM topic_memories t
    WHERE t.workspace_id = $1 AND t.topic = $2
      AND (SELECT true FROM filtered_nodes($3, '{}') n WHERE n.workspace_id = $1 AND n.id = t.memory_id)
      AND (SELECT true FROM stale_marks s WHERE s.workspace_id = $1 AND s.node_id = t.memory_id LIMIT 1) IS NULL
    ORDER BY t.said_at DESC, t.memory_id DESC LIMIT $4
) latest
CROSS JOIN LATERAL (
    SELECT * FROM memory_items WHERE workspace_id = $1 AND memory_id = latest.memory_id OFFSET 0
) m
ORDER BY m.said_at DESC, m.memory_id DESC;

-- name: page_of_topic
SELECT t.page_id, t.version, t.emptied, (
    SELECT n.retracted_at IS NOT NULL FROM nodes n WHERE n.workspace_id = $1 AND n.id = t.page_id
) AS retracted
FROM topic_pages t WHERE t.workspace_id = $1 AND t.topic = $2;

-- name: page_was_erased
-- $1 workspace, $2 slug
SELECT is_erased($1, tombstone_key('page', $2));

-- name: store_topic_page
-- Notes the version, and unties the page from all but the memories $6, which leaves it nothing to
-- be stale through. Returns those of them that it has no link to yet.
-- $1 workspace, $2 topic, $3 page, $4 version, $5 emptied
WITH noted AS (
    INSERT INTO topic_pages VALUES ($1, $2, $3, $4, $5)
    ON CONFLICT (workspace_id, topic) DO UPDATE SET version = $4, emptied = $5
), untied AS (
    UPDATE links SET status = 'retired', updated_at = now()
    WHERE workspace_id = $1 AND src_id = $3 AND status = 'active' AND rel = 'derived_from'
      AND dst_id <> ALL ($6::text[])
), refreshed AS (
    DELETE FROM staleness WHERE workspace_id = $1 AND node_id = $3
)
SELECT memory_id FROM unnest($6::text[]) memory_id
WHERE memory_id NOT IN (SELECT node_id FROM adjacent($1, $3, '{derived_from}', 'out', 'active'));
