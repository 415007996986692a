-- name: summaries_by_run
SELECT run_id AS id, summary, extracted, keywords, entities::text, decisions::text, artifacts::text,
       dropped, source, generated_at
FROM run_summaries WHERE run_id = ANY ($1);

-- name: summary_progress
-- No row means that the run is gone. $1 workspace, $2 run
SELECT r.last_position, s.reading, coalesce(s.read_to, 0) AS read_to, s.submission,
       coalesce(s.submitted_to, 0) AS submitted_to
FROM agent_runs r
LEFT JOIN LATERAL (SELECT * FROM run_summaries WHERE workspace_id = $1 AND run_id = $2 OFFSET 0) s ON true
WHERE r.workspace_id = $1 AND r.run_id = $2;

-- name: store_summary
INSERT INTO run_summaries (
    workspace_id, run_id, summary, extracted, keywords, entities, decisions, artifacts, dropped,
    source, reading, read_to, submission, submitted_to
)
VALUES (
    $1, $2, $3, $4, $5, $6::text::jsonb, $7::text::jsonb, $8::text::jsonb, $9, $10, $11, $12, $13, $14
)
ON CONFLICT (workspace_id, run_id) DO UPDATE
SET (
    summary, extracted, keywords, entities, decisions, artifacts, dropped, source, reading, read_to,
    submission, submitted_to, generated_at
) = ($3, $4, $5, $6::text::jsonb, $7::text::jsonb, $8::text::jsonb, $9, $10, $11, $12, $13, $14, now());

-- name: rewind_summary
-- The summary stands until the run has been read again. $1 workspace, $2 run
UPDATE run_summaries SET reading = NULL, read_to = 0 WHERE workspace_id = $1 AND run_id = $2;

-- name: runs_wanting_summary
-- Newest first. $1 filter, $2 and $3 the time and id to go on from, $4 limit
SELECT n.* FROM filter_scopes($1) scope
CROSS JOIN LATERAL (
    SELECT n.id, n.workspace_id, n.occurred_at FROM filtered_nodes($1, scope.labels) n
    WHERE n.workspace_id = scope.workspace_id AND n.kind = 'run' AND n.state = 'live'
      AND (n.occurred_at, n.id) < ($2, $3) AND (
          SELECT r.last_position > coalesce((
              SELECT CASE s.source WHEN 'model' THEN r.last_position ELSE s.submitted_to END
              FROM run_summaries s WHERE s.workspace_id = n.workspace_id AND s.run_id = n.id
          ), 0)
          FROM agent_runs r WHERE r.workspace_id = n.workspace_id AND r.run_id = n.id
      )
    ORDER BY n.occurred_at DESC, n.id DESC LIMIT $4
) n
WHERE n.workspace_id = ANY ((SELECT (caller()).writable)::text[])
ORDER BY n.occurred_at DESC, n.id DESC LIMIT $4;

-- name: count_runs_wanting_summary
SELECT count(*) FROM ({{runs_wanting_summary}}) listed;

-- name: events_as_turns
-- The events `v` of the run $2. One that was erased or retracted keeps its place and has no text,
-- so that a "yes" after it does not accept something earlier. $1 workspace
SELECT v.position, v.entry_id AS id, upper(v.role) AS role, v.actor, v.replayed, e.occurred_at,
       coalesce(e.abandoned, false) AS abandoned, coalesce(e.entry_type, 'message') AS entry_type,
       CASE WHEN n.retracted_at IS NULL THEN coalesce(e.content, '') ELSE '' END AS content
FROM run_events v
LEFT JOIN LATERAL (SELECT * FROM entries WHERE workspace_id = $1 AND id = v.entry_id OFFSET 0) e ON true
LEFT JOIN LATERAL (SELECT * FROM nodes WHERE workspace_id = $1 AND id = v.entry_id OFFSET 0) n ON true
WHERE v.workspace_id = $1 AND v.run_id = $2;

-- name: unread_events
-- After the position $3: at most $4 events, and no more of them than it takes to reach $5 bytes.
SELECT * FROM (
    SELECT *, sum(octet_length(content)) OVER (ORDER BY position) - octet_length(content) AS before
    FROM ({{events_as_turns}} AND v.position > $3 ORDER BY v.position LIMIT $4) next
) sized
WHERE before < $5 ORDER BY position;

-- name: message_before
-- The last thing said before the position $3.
{{events_as_turns}} AND v.position < $3 AND v.role IN ('user', 'assistant') AND NOT v.rewound
ORDER BY v.position DESC LIMIT 1;

-- name: cited_events
-- Those of the entries $3 that stand in the run.
SELECT turn.* FROM unnest($3::text[]) wanted
CROSS JOIN LATERAL ({{events_as_turns}} AND v.entry_id = wanted AND NOT e.abandoned LIMIT 1) turn;

-- name: count_standing_entries
-- $1 workspace, $2 entries
SELECT count(*) FROM nodes
WHERE workspace_id = $1 AND id = ANY ($2) AND retracted_at IS NULL AND state <> 'abandoned';

-- name: unread_notes
-- One writer's newest: at most $3, and no more than it takes to reach $4 bytes. `own` is false for
-- one that is retracted, or made from other nodes. $1 workspace, $2 writer
SELECT * FROM (
    SELECT q.entry_id AS id, e.content, e.entry_type, e.source, e.occurred_at, NULL AS role,
           NULL AS actor, e.agent IS DISTINCT FROM 'oceandb' AND (
               SELECT n.retracted_at IS NULL FROM nodes n WHERE n.workspace_id = $1 AND n.id = q.entry_id
           ) AND (
               SELECT true FROM adjacent($1, q.entry_id, '{derived_from}', 'out', 'active', most => 1)
               LIMIT 1
           ) IS NULL AS own,
           sum(e.size) OVER (ORDER BY q.entry_id DESC) - e.size AS before
    FROM (
        SELECT entry_id FROM unread_notes WHERE workspace_id = $1 AND writer_id = $2
        ORDER BY entry_id DESC LIMIT $3
    ) q
    LEFT JOIN LATERAL (
        SELECT *, octet_length(content) AS size FROM entries
        WHERE workspace_id = $1 AND id = q.entry_id OFFSET 0
    ) e ON true
) sized
WHERE coalesce(before, 0) < $4 ORDER BY id;

-- name: mark_notes_read
-- $1 workspace, $2 writer, $3 entries
DELETE FROM unread_notes WHERE workspace_id = $1 AND writer_id = $2 AND entry_id = ANY ($3);
