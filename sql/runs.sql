-- name: runs_by_id
SELECT r.run_id AS id, r.external_id, r.last_event_at, r.finished_at IS NOT NULL AS finished,
       r.parent_external_id IS NOT NULL AS subagent, (
           SELECT p.run_id FROM agent_runs p
           WHERE (p.workspace_id, p.external_id, p.agent, p.author_id)
               = (r.workspace_id, r.parent_external_id, r.agent, r.author_id)
       ) AS parent_id
FROM agent_runs r WHERE r.run_id = ANY ($1);

-- name: events_by_entry
SELECT entry_id AS id, run_id, role, actor, external_id
FROM run_events WHERE entry_id = ANY ($1) AND NOT replayed;

-- name: lock_forks
-- A run and its fork must not both store the turns they share. $1 workspace, $2 agent
SELECT pg_advisory_xact_lock(hashtextextended($1 || (caller()).user_id || $2, 0));

-- name: open_run
-- The caller's run, made if need be, and locked until the transaction ends.
-- $1 workspace, $2 agent, $3 external id, $4 its parent's, $5 start or NULL
INSERT INTO agent_runs AS r (workspace_id, agent, external_id, parent_external_id, started_at, title)
VALUES ($1, $2, $3, $4, coalesce($5, now()), '')
ON CONFLICT (workspace_id, external_id, agent, author_id) DO UPDATE SET title = r.title
RETURNING run_id AS id, workspace_id, author_id, agent, external_id, project_id, title, title_given,
          last_position, last_event_at;

-- name: set_run_project
-- Gives a project to a run that had none, and to its events. $1 workspace, $2 run, $3 project
WITH run AS (UPDATE agent_runs SET project_id = $3 WHERE workspace_id = $1 AND run_id = $2)
UPDATE entries SET project_id = $3, updated_at = now()
WHERE workspace_id = $1 AND id = ANY (ARRAY(
    SELECT entry_id FROM run_events WHERE workspace_id = $1 AND run_id = $2 AND NOT replayed
)) AND project_id IS NULL;

-- name: positions_of_events
-- Of these external ids, the ones that the run has. $1 workspace, $2 run, $3 external ids
SELECT wanted AS external_id, e.position
FROM unnest($3::text[]) wanted
CROSS JOIN LATERAL (
    SELECT position FROM run_events
    WHERE workspace_id = $1 AND external_id = wanted AND run_id = $2 LIMIT 1
) e;

-- name: entries_by_replay_key
-- `entry_id` is NULL for an event that was erased. $1 workspace, $2 keys
SELECT wanted AS replay_key, e.entry_id
FROM unnest($2::bytea[]) wanted
CROSS JOIN LATERAL (
    SELECT entry_id FROM run_events WHERE workspace_id = $1 AND replay_key = wanted LIMIT 1
) e;

-- name: add_events
-- $1 workspace, $2 run, $3 its last position so far, then one array for each column
INSERT INTO run_events (
    workspace_id, run_id, position, external_id, entry_id, role, actor, replay_key, replayed
)
SELECT $1, $2, $3::integer + place, external_id, entry_id, role, actor, replay_key, replayed
FROM unnest($4::text[], $5::text[], $6::text[], $7::text[], $8::bytea[], $9::boolean[])
    WITH ORDINALITY AS g (external_id, entry_id, role, actor, replay_key, replayed, place);

-- name: rewind_events
-- $1 workspace, $2 run, $3 and $4 the first and last position
UPDATE run_events SET rewound = true
WHERE workspace_id = $1 AND run_id = $2 AND position BETWEEN $3 AND $4 AND NOT rewound
RETURNING entry_id;

-- name: settle_abandoned
-- An entry is abandoned when no run stands by it. Returns those that changed.
-- $1 workspace, $2 entries
UPDATE entries e SET abandoned = NOT abandoned, updated_at = now()
WHERE e.workspace_id = $1 AND e.id = ANY ($2) AND e.abandoned <> (
    SELECT bool_and(v.rewound) FROM run_events v WHERE v.workspace_id = $1 AND v.entry_id = e.id
)
RETURNING id, abandoned;

-- name: first_prompt
-- The start of the first standing thing that a person typed, else of the first instruction.
-- $1 workspace, $2 run
SELECT prompt.opening
FROM unnest(ARRAY['user', 'system']) WITH ORDINALITY AS wanted (role, place)
CROSS JOIN LATERAL (
    SELECT (
        SELECT left(e.content, 400) FROM entries e WHERE e.workspace_id = $1 AND e.id = v.entry_id
    ) AS opening
    FROM run_events v
    WHERE v.workspace_id = $1 AND v.role = wanted.role COLLATE "C" AND v.run_id = $2
      AND NOT v.rewound AND v.entry_id IS NOT NULL
    ORDER BY v.position LIMIT 1
) prompt
ORDER BY wanted.place LIMIT 1;

-- name: advance_run
-- New events reopen a finished run. $1 workspace, $2 run, $3 how many events were appended,
-- $4 the time of the last, $5 finished or NULL, $6 title, $7 whether that was given
UPDATE agent_runs
SET last_position = last_position + $3,
    last_event_at = CASE WHEN $3 > 0 THEN coalesce($4, now()) ELSE last_event_at END,
    finished_at = CASE
        WHEN $3 = 0 AND finished_at IS NOT NULL AND $5::boolean IS NOT false THEN finished_at
        WHEN $5 THEN now()
    END,
    title = $6, title_given = $7, updated_at = now()
WHERE workspace_id = $1 AND run_id = $2;

-- name: shown_event
-- Whether the event `v` is listed. $4 with hidden ones, $5 with replayed ones
v.entry_id IS NOT NULL AND ($5 OR NOT v.replayed) AND ($4 OR NOT v.rewound AND (
    SELECT n.state = ANY (node_states(false)) AND n.retracted_at IS NULL
    FROM nodes n WHERE n.workspace_id = v.workspace_id AND n.id = v.entry_id
));

-- name: events_of_runs
-- Each role is one index range. $1 workspaces, $2 runs, $3 roles, $4 and $5 as in shown_event,
-- $6 the position to go on from in each run, $7 limit for each run
SELECT run.id AS parent, run.workspace_id, page.*
FROM unnest($1::text[], $2::text[], $6::integer[]) AS run (workspace_id, id, after)
CROSS JOIN LATERAL (
    SELECT v.* FROM unnest($3::text[]) wanted
    CROSS JOIN LATERAL (
        SELECT v.entry_id AS id, v.position, v.role, v.actor, v.external_id
        FROM run_events v
        WHERE v.workspace_id = run.workspace_id AND v.role = wanted AND v.run_id = run.id
          AND v.position > run.after AND {{shown_event}}
        ORDER BY v.position LIMIT $7
    ) v
    ORDER BY v.position LIMIT $7
) page;

-- name: events_before
-- For each run that has the entry $6: its position, and those of the $7 listed events before it,
-- nearest first. Other parameters as in events_of_runs.
SELECT run.id, centre.position, ARRAY(
    SELECT v.position FROM unnest($3::text[]) wanted
    CROSS JOIN LATERAL (
        SELECT v.position FROM run_events v
        WHERE v.workspace_id = run.workspace_id AND v.role = wanted AND v.run_id = run.id
          AND v.position < centre.position AND {{shown_event}}
        ORDER BY v.position DESC LIMIT $7
    ) v
    ORDER BY v.position DESC LIMIT $7
) AS earlier
FROM (
    SELECT workspace_id, run_id, position FROM run_events WHERE entry_id = $6 OFFSET 0
) centre
JOIN unnest($1::text[], $2::text[]) AS run (workspace_id, id) ON run.id = centre.run_id;

-- name: count_events
-- One row for each run, in order. Parameters as in events_of_runs.
SELECT (
    SELECT count(*) FROM run_events v
    WHERE v.workspace_id = run.workspace_id AND v.role = ANY ($3) AND v.run_id = run.id
      AND {{shown_event}}
)
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS run (workspace_id, id, place)
ORDER BY run.place;

-- name: project_of_repository
SELECT id FROM projects WHERE workspace_id = $1 AND repository = $2;

-- name: add_repository_project
-- No row means that the slug is taken, or that the repository has just been given a project.
INSERT INTO projects (workspace_id, repository, slug, name) VALUES ($1, $2, $3, $4)
ON CONFLICT DO NOTHING
RETURNING id;

-- name: bookmarks_by_source
-- $1 workspace or NULL for the caller's default, $2 sources
SELECT source AS id, version, state FROM bookmarks
WHERE workspace_id = (SELECT coalesce($1, (caller()).home)) AND source = ANY ($2)
  AND author_id = (SELECT (caller()).user_id);

-- name: save_bookmark
INSERT INTO bookmarks (workspace_id, source, version, state) VALUES ($1, $2, $3, $4)
ON CONFLICT (workspace_id, source, author_id) DO UPDATE
SET version = excluded.version, state = excluded.state;
