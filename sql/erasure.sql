-- name: erase
-- $1 workspace, $2 a node, a project or that workspace, $3 dry run
SELECT * FROM erase($1, $2, $3);

-- name: revisions_left_by_erase
-- The present revision of each page. $1 workspace, $2 pages
SELECT p.id, r.title, r.content FROM pages p
CROSS JOIN LATERAL (
    SELECT * FROM page_revisions r
    WHERE r.workspace_id = $1 AND r.page_id = p.id AND r.version = p.version OFFSET 0
) r
WHERE p.workspace_id = $1 AND p.id = ANY ($2);

-- name: run_is_erased
-- $1 workspace, $2 agent, $3 the external id of the caller's run
SELECT is_erased($1, tombstone_key('run', (caller()).user_id, $2, $3));

-- name: erased_turns
-- The places, counting from 0, of those of the caller's events that were erased from another run.
-- $1 workspace, $2 agent, $3 replay keys, $4 times, $5 SHA-256 of the texts
SELECT g.place - 1 AS place
FROM unnest($3::bytea[], $4::timestamptz[], $5::bytea[]) WITH ORDINALITY AS g (key, at, hash, place)
WHERE (SELECT true FROM tombstones WHERE workspace_id = $1 LIMIT 1) AND (
    SELECT true FROM tombstones t
    WHERE t.workspace_id = $1
      AND t.key = ANY (ARRAY[g.key, turn_key((SELECT (caller()).user_id), $2, g.at, g.hash)])
    LIMIT 1
);

-- name: run_has_erased_event
-- $1 workspace, $2 run
SELECT true FROM run_events WHERE workspace_id = $1 AND run_id = $2 AND entry_id IS NULL LIMIT 1;

-- name: forget_run_title
-- $1 workspace, $2 run
UPDATE agent_runs SET title_given = false WHERE workspace_id = $1 AND run_id = $2
RETURNING run_id AS id, workspace_id, agent, external_id;

-- name: set_run_title
UPDATE agent_runs SET title = $3 WHERE workspace_id = $1 AND run_id = $2;

-- name: erased_notes
-- Those of the paths $3, with the hashes $4, whose page was erased. $1 workspace, $2 vault
SELECT g.path FROM unnest($3::text[], $4::text[]) AS g (path, hash)
WHERE (SELECT true FROM tombstones WHERE workspace_id = $1 LIMIT 1) AND (
    SELECT true FROM tombstones t
    WHERE t.workspace_id = $1 AND t.key = ANY (note_keys($2, g.path, g.hash)) LIMIT 1
);

-- name: erased_names
-- Those of the caller's idempotency keys $2 and of the slugs $3 whose node was erased. $1 workspace
SELECT ARRAY(
    SELECT key FROM unnest($2::text[]) key
    WHERE is_erased($1, tombstone_key('entry', (SELECT (caller()).user_id), key))
    UNION ALL
    SELECT slug FROM unnest($3::text[]) slug WHERE is_erased($1, tombstone_key('page', slug))
);
