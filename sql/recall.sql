-- name: turn_of_node
-- The place of node `n` in its run, if it is a turn of the conversation.
SELECT e.run_id, e.position, e.actor FROM run_events e
WHERE e.workspace_id = n.workspace_id AND e.entry_id = n.id AND NOT e.replayed
  AND e.role IN ('user', 'assistant')
LIMIT 1;

-- name: runs_of_turns
-- $1 workspaces, $2 nodes
SELECT n.id, turn.run_id FROM unnest($1::text[], $2::text[]) AS n (workspace_id, id)
CROSS JOIN LATERAL ({{turn_of_node}}) turn;

-- name: speakers_starting_with
-- For each workspace and word, the first speaker whose name starts with it.
-- $1 a workspace, or NULL for all the caller's, $2 words
SELECT speaker.actor
FROM unnest((caller()).readable) AS w (id)
CROSS JOIN unnest($2::text[]) word
CROSS JOIN LATERAL (
    SELECT e.actor FROM run_events e
    WHERE e.workspace_id = w.id AND e.actor IS NOT NULL AND e.role IN ('user', 'assistant')
      AND e.actor COLLATE "C" >= word AND e.actor COLLATE "C" < word || 'A'
    ORDER BY e.actor COLLATE "C" LIMIT 1
) speaker
WHERE w.id = coalesce($1, w.id);

-- name: recall_by_words
-- The best keyword matches. $1 filter, $2 shelves, $3 terms, $4 limit,
-- $5 the most nodes to read for each term, or NULL
SELECT * FROM bm25_matches($1, $2, $3, $4, $5);

-- name: turns_beside
-- Turns of the conversation in the run of `turn`. Tool calls between them do not count.
SELECT e.entry_id, e.position FROM run_events e
WHERE e.workspace_id = n.workspace_id AND e.run_id = turn.run_id
  AND e.role IN ('user', 'assistant') AND NOT e.rewound AND e.entry_id IS NOT NULL;

-- name: surroundings
-- For each node: the two turns before it and after it, nearest first, and a few linked nodes.
-- $1 workspaces, $2 nodes, $3 relations, $4 most links on each side
SELECT n.workspace_id, n.id,
       ARRAY(
           SELECT entry_id FROM ({{turns_beside}} AND e.position < turn.position
           ORDER BY e.position DESC LIMIT 2) earlier
       ) AS before,
       ARRAY(
           SELECT entry_id FROM ({{turns_beside}} AND e.position > turn.position
           ORDER BY e.position LIMIT 2) later
       ) AS after,
       ARRAY(
           SELECT node_id FROM adjacent(n.workspace_id, n.id, $3, 'both', 'active', most => $4)
       ) AS linked
FROM unnest($1::text[], $2::text[]) AS n (workspace_id, id)
LEFT JOIN LATERAL ({{turn_of_node}}) turn ON true;

-- name: recall_traits
-- What ranking needs to know of each of these nodes that passes the filter.
-- $1 filter, $2 kinds, $3 workspaces, $4 nodes, $5 words that tell a time, as a tsquery
SELECT n.workspace_id, n.id, n.title, n.state, n.occurred_at, n.agent, n.author_id,
       turn.run_id, opening.*,
       CASE WHEN n.kind <> 'memory' THEN turn.actor ELSE (
           SELECT nullif(m.speaker, m.author_id) FROM memory_items m
           WHERE m.workspace_id = n.workspace_id AND m.memory_id = n.id
       ) END AS actor,
       coalesce((
           SELECT true FROM stale_marks s
           WHERE s.workspace_id = n.workspace_id AND s.node_id = n.id LIMIT 1
       ), false) AS is_stale
FROM unnest($3::text[], $4::text[]) AS wanted (workspace_id, id)
JOIN (SELECT * FROM filter_scopes($1) OFFSET 0) scope USING (workspace_id)
CROSS JOIN LATERAL (
    SELECT * FROM filtered_nodes($1, scope.labels) n
    WHERE n.workspace_id = wanted.workspace_id AND n.id = wanted.id
      AND array_position($2::text[], n.kind) IS NOT NULL
    OFFSET 0
) n
LEFT JOIN LATERAL ({{turn_of_node}}) turn ON true
CROSS JOIN LATERAL (
    SELECT octet_length(p.content) AS size, strpos(p.content, '?') > 0 AS asks,
           p.terms @@ (SELECT $5::text::tsquery) AS tells_time
    FROM passages p WHERE p.workspace_id = n.workspace_id AND p.node_id = n.id
    ORDER BY p.ordinal LIMIT 1
) opening;

-- name: contradictions_of
-- What contradicts each of these nodes and still stands. $1 filter, $2 workspaces, $3 nodes
SELECT wanted.id AS parent, n.workspace_id, n.id, n.title
FROM unnest($2::text[], $3::text[]) AS wanted (workspace_id, id)
CROSS JOIN adjacent(wanted.workspace_id, wanted.id, '{contradicts}', 'both', 'active', most => 20) e
CROSS JOIN LATERAL (
    SELECT * FROM filtered_nodes($1, '{}') n
    WHERE n.workspace_id = wanted.workspace_id AND n.id = e.node_id
    OFFSET 0
) n;

-- name: citations
-- What a line of context says about each node. $1 nodes
SELECT n.id, n.workspace_id, n.kind, n.state, n.title, n.occurred_at, n.audience,
       CASE WHEN n.kind = 'memory' AND n.agent = 'oceandb' THEN (
           SELECT nullif(m.source_agent, n.agent) FROM memory_items m
           WHERE m.workspace_id = n.workspace_id AND m.memory_id = n.id
       ) ELSE n.agent END AS agent,
       said.role, coalesce(said.actor, CASE WHEN n.kind = 'memory' THEN (
           SELECT {{whom_it_is_about}} FROM memory_items m
           WHERE m.workspace_id = n.workspace_id AND m.memory_id = n.id
       ) END) AS actor,
       (SELECT p.name FROM projects p WHERE p.workspace_id = n.workspace_id AND p.id = n.project_id)
           AS project,
       (SELECT u.name FROM users u WHERE u.id = n.author_id) AS author,
       CASE n.kind
           WHEN 'memory' THEN (
               SELECT m.content FROM memory_items m
               WHERE m.workspace_id = n.workspace_id AND m.memory_id = n.id
           )
           WHEN 'run' THEN (
               -- A built-in summary opens with the run's title, and ends with what came of it.
               SELECT CASE s.source
                   WHEN 'built_in' THEN substring(s.summary FROM '(?n)^Assistant: .*') ELSE s.summary
               END
               FROM run_summaries s WHERE s.workspace_id = n.workspace_id AND s.run_id = n.id
           )
       END AS gist,
       CASE WHEN n.kind = 'entry' THEN (
           SELECT true FROM claims c
           WHERE c.workspace_id = n.workspace_id AND c.source_ref = n.id AND (
               SELECT m.superseded_at IS NOT NULL FROM memory_items m
               WHERE m.workspace_id = n.workspace_id AND m.memory_id = c.memory_id
           )
           LIMIT 1
       ) END AS is_corrected,
       EXISTS (
           SELECT FROM stale_marks s WHERE s.workspace_id = n.workspace_id AND s.node_id = n.id
           OFFSET 0
       ) AS is_stale
FROM nodes n
LEFT JOIN LATERAL (
    SELECT e.role, e.actor FROM run_events e
    WHERE e.workspace_id = n.workspace_id AND e.entry_id = n.id LIMIT 1
) said ON true
WHERE n.id = ANY ($1);

-- name: memories_for_briefing
-- The latest in each state: some of a project, and as many of none. $1 filter, $2 limit for each
SELECT n.* FROM filter_scopes($1) scope
CROSS JOIN unnest(filter_states($1)) AS wanted (state)
CROSS JOIN unnest(ARRAY[true, false]) AS sort (is_general)
CROSS JOIN LATERAL (
    SELECT n.id, n.workspace_id, n.state, n.occurred_at, row_number() OVER latest AS age
    FROM filtered_nodes($1, scope.labels) n
    WHERE n.workspace_id = scope.workspace_id AND n.kind = 'memory' AND n.state = wanted.state
      AND (n.project_id IS NULL) = sort.is_general
    WINDOW latest AS (ORDER BY n.occurred_at DESC, n.id DESC)
    ORDER BY n.occurred_at DESC, n.id DESC LIMIT $2
) n
ORDER BY n.age, n.occurred_at DESC;
