-- name: entries_by_id
SELECT id, entry_type, source, pinned, archived, abandoned, updated_at
FROM entries WHERE id = ANY ($1);

-- name: entry_contents
SELECT id, content FROM entries WHERE id = ANY ($1);

-- name: add_entries
-- One row for each input, in order. `added` is false where the caller had already used the
-- idempotency key, and the id is then that of an entry that was not stored.
WITH given AS MATERIALIZED (
    SELECT new_id('e', g.place) AS id, g.*
    FROM unnest(
        $1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[],
        $8::timestamptz[], $9::text[], $10::boolean[]
    ) WITH ORDINALITY AS g (
        workspace_id, project_id, title, content, entry_type, source, idempotency_key,
        occurred_at, agent, in_run, place
    )
), added AS (
    INSERT INTO entries (
        workspace_id, id, project_id, title, content, entry_type, source, idempotency_key,
        occurred_at, agent, in_run, author_id
    )
    SELECT workspace_id, id, project_id, title, content, entry_type, source, idempotency_key,
           coalesce(occurred_at, now()), agent, in_run, (SELECT (caller()).user_id)
    FROM given ORDER BY place
    ON CONFLICT (workspace_id, idempotency_key, author_id) WHERE idempotency_key IS NOT NULL
    DO NOTHING
    RETURNING id
)
SELECT g.id, g.workspace_id, g.id IN (SELECT id FROM added) AS added,
       g.idempotency_key IS NOT NULL AND is_erased(
           g.workspace_id, tombstone_key('entry', (SELECT (caller()).user_id), g.idempotency_key)
       ) AS erased
FROM given g ORDER BY g.place;

-- name: entries_by_idempotency_key
-- One row for each pair, in order. $1 workspaces, $2 keys
SELECT e.id, e.workspace_id
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS g (workspace_id, key, place)
CROSS JOIN LATERAL (
    SELECT * FROM entries e
    WHERE e.workspace_id = g.workspace_id AND e.idempotency_key = g.key
      AND e.author_id = (SELECT (caller()).user_id)
    OFFSET 0
) e
ORDER BY g.place;

-- name: flag_entry
-- NULL leaves a flag as it is. $1 entry, $2 pinned, $3 archived
UPDATE entries
SET pinned = coalesce($2, pinned), archived = coalesce($3, archived), updated_at = now()
WHERE id = $1;

-- name: move_entry
-- $1 entry, $2 project or NULL
UPDATE entries SET project_id = $2, updated_at = now() WHERE id = $1;

-- name: insights_by_id
SELECT id, kind, source, archived, updated_at FROM insights WHERE id = ANY ($1);

-- name: insight_bodies
SELECT id, body FROM insights WHERE id = ANY ($1);

-- name: add_insight
INSERT INTO insights (workspace_id, title, body, kind, source)
VALUES ($1, $2, $3, $4, $5)
RETURNING id, workspace_id;

-- name: archive_insight
UPDATE insights SET archived = $2, updated_at = now() WHERE id = $1;
