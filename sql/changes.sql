-- name: watch_changes
-- Has changes recorded for $1 more seconds, and gives a snapshot to follow them from.
SELECT setval('watched_until', date_part('epoch', now())::bigint + $1::integer),
       pg_current_snapshot()::text AS snapshot;

-- name: forget_changes
-- A change's age counts from when a server first saw it, as its transaction may have been long.
-- $1 seconds to keep it
WITH marked AS (
    UPDATE changes SET seen_at = now() WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM changes WHERE seen_at IS NULL FOR UPDATE SKIP LOCKED
    ))
)
DELETE FROM changes WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM changes WHERE seen_at < now() - make_interval(secs => $1) FOR UPDATE SKIP LOCKED
));

-- name: open_writes
-- Transactions that have written to this database. $1 only among these, or NULL for all
SELECT DISTINCT virtualtransaction AS name FROM pg_locks
WHERE mode = 'RowExclusiveLock' AND coalesce(virtualtransaction = ANY ($1), true)
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND relation IN (SELECT tgrelid FROM pg_trigger WHERE starts_with(tgname, 'publish_'));

-- name: changes_since
-- What has committed since the snapshot $1, with the snapshot to go on from; at least one row.
-- Neither times nor positions would do as a cursor: a lower one can commit later.
SELECT pg_current_snapshot()::text AS snapshot, c.workspace, c.action, c.ids
FROM (SELECT) one LEFT JOIN changes c
ON c.xid >= (SELECT pg_snapshot_xmax($1::text::pg_snapshot))
OR c.xid = ANY (ARRAY(SELECT pg_snapshot_xip($1::text::pg_snapshot)))
ORDER BY c.position;

-- name: readable_by_tokens
-- No row for a token that is no longer valid. $1 hashes of secrets
SELECT secret_hash, (caller).readable FROM token_callers WHERE secret_hash = ANY ($1);
