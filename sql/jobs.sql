-- name: enqueue_jobs
-- $1 workspace, $2 kind, $3 keys, $4 when each one's input happened, $5 delay, $6 quiet time
INSERT INTO job_inputs (workspace_id, kind, job_key, author_id, happened_at, due_at, quiet_at)
SELECT $1, $2::text, g.key, (SELECT (caller()).user_id), least(g.happened_at, now()),
       now() + make_interval(secs => $5), now() + make_interval(secs => $6)
FROM unnest($3::text[], $4::timestamptz[]) AS g (key, happened_at);

-- name: fold_job_inputs
-- Moves committed input onto its jobs' counters. New input gives a failed job its tries again.
-- $1 tries
WITH taken AS (
    DELETE FROM job_inputs WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM job_inputs ORDER BY workspace_id, id LIMIT 20000 FOR UPDATE SKIP LOCKED
    ))
    RETURNING *
)
INSERT INTO jobs AS j (
    workspace_id, kind, job_key, author_id, happened_at, due_at, quiet_at, input_watermark, retry_left
)
SELECT workspace_id, kind, job_key, (array_agg(author_id ORDER BY id))[1],
       max(happened_at), min(due_at), max(quiet_at), count(*), $1
FROM taken
GROUP BY workspace_id, kind, job_key
ORDER BY workspace_id, kind, job_key
ON CONFLICT (workspace_id, kind, job_key) DO UPDATE SET
    status = CASE WHEN j.status = 'running' THEN 'running' ELSE 'pending' END,
    retry_left = CASE WHEN j.status = 'error' THEN $1 ELSE j.retry_left END,
    happened_at = greatest(j.happened_at, excluded.happened_at),
    due_at = least(j.due_at, excluded.due_at),
    quiet_at = greatest(j.quiet_at, excluded.quiet_at),
    input_watermark = j.input_watermark + excluded.input_watermark;

-- name: due_job_kinds
-- $1 the kinds to ask about
SELECT k.kind FROM unnest($1::text[]) AS k (kind)
WHERE (SELECT min(run_at) FROM jobs j WHERE j.kind = k.kind AND j.status = 'pending') <= now();

-- name: claim_job
-- The newest due job of the first workspace in a range.
-- $1 kind, $2 and $3 the first and last workspace, $4 worker, $5 lease,
-- $6 how many seconds ahead a job counts as due, unless it is backing off
UPDATE jobs SET
    status = 'running', worker_id = $4, lease_token = gen_random_uuid(),
    lease_until = now() + make_interval(secs => $5), due_at = NULL, quiet_at = NULL, retry_at = NULL
WHERE (workspace_id, kind, job_key) = (
    SELECT workspace_id, kind, job_key FROM jobs
    WHERE status = 'pending' AND kind = $1::text AND workspace_id BETWEEN $2 AND $3
      AND run_at <= now() + make_interval(secs => $6) AND (retry_at IS NULL OR retry_at <= now())
    ORDER BY workspace_id, happened_at DESC LIMIT 1
    FOR UPDATE SKIP LOCKED
)
RETURNING workspace_id, kind::text, job_key, lease_token, author_id, input_watermark, retry_left, stalls;

-- name: the_job
workspace_id = $1 AND kind = $2::text AND job_key = $3

-- name: renew_lease
-- $1 to $3 the job, $4 lease token, $5 lease
UPDATE jobs SET lease_until = now() + make_interval(secs => $5)
WHERE {{the_job}} AND lease_token = $4
RETURNING true;

-- name: resume_as_owner
SELECT set_config('role', 'none', true);

-- name: add_progress
-- $1 workspace, $2 kind, $3 key, $4 how many more items it has finished
UPDATE jobs SET progress = progress + $4 WHERE (workspace_id, kind, job_key) = ($1, $2, $3);

-- name: complete_job
-- Changes nothing if the lease has gone to another worker.
-- $1 to $3 the job, $4 lease token, $5 the watermark at the claim, $6 seconds until it should run
-- again, $7 items finished, $8 tries
UPDATE jobs SET
    status = CASE WHEN input_watermark > $5 OR $6::float8 IS NOT NULL THEN 'pending' ELSE 'done' END,
    progress = CASE WHEN $6 = 0 THEN progress + $7 ELSE 0 END,
    due_at = least(due_at, now() + make_interval(secs => $6)),
    last_success_mark = $5, retry_left = $8, stalls = 0, last_error = NULL, lapsed_leases = '{}',
    worker_id = NULL, lease_token = NULL, lease_until = NULL
WHERE {{the_job}} AND lease_token = $4
RETURNING true;

-- name: release_job
-- Puts a job back unfinished.
-- $1 to $3 the job, $4 lease token, $5 tries used, $6 stalls, $7 seconds to back off, $8 error
UPDATE jobs SET
    status = CASE WHEN retry_left > $5 THEN 'pending' ELSE 'error' END,
    retry_left = retry_left - $5, stalls = $6, last_error = coalesce($8, last_error),
    due_at = now(), retry_at = CASE WHEN retry_left > $5 THEN now() + make_interval(secs => $7) END,
    worker_id = NULL, lease_token = NULL, lease_until = NULL
WHERE {{the_job}} AND lease_token = $4
RETURNING true;

-- name: release_jobs_of_worker
-- At no cost. $1 worker
UPDATE jobs SET
    status = 'pending', due_at = now(), worker_id = NULL, lease_token = NULL, lease_until = NULL
WHERE status = 'running' AND worker_id = $1;

-- name: refund_try
-- For a worker that outlived its lease. $1 to $3 the job, $4 that lease's token, $5 tries
UPDATE jobs SET
    status = CASE WHEN status = 'error' THEN 'pending' ELSE status END,
    retry_left = least(retry_left + 1, $5), lapsed_leases = array_remove(lapsed_leases, $4)
WHERE {{the_job}} AND $4 = ANY (lapsed_leases);

-- name: reap_lapsed_leases
UPDATE jobs SET
    status = CASE WHEN retry_left > 1 THEN 'pending' ELSE 'error' END,
    retry_left = retry_left - 1, due_at = now(), lapsed_leases = lapsed_leases || lease_token,
    last_error = 'Its worker stopped without a word. It may have crashed or run out of memory.',
    worker_id = NULL, lease_token = NULL, lease_until = NULL
WHERE (workspace_id, kind, job_key) IN (
    SELECT workspace_id, kind, job_key FROM jobs
    WHERE status = 'running' AND lease_until < now()
    FOR UPDATE SKIP LOCKED
);

-- name: count_jobs
-- $1 a workspace, or NULL for all the caller's
SELECT count(*) FILTER (WHERE status = 'pending') AS pending,
       count(*) FILTER (WHERE status = 'running') AS running,
       count(*) FILTER (WHERE status = 'failed') AS failed
FROM open_jobs WHERE workspace_id = coalesce($1, workspace_id);

-- name: selected_jobs
-- $1 a workspace, $2 statuses, $3 kinds, each NULL for any; $4 only those with an error
FROM open_jobs
WHERE workspace_id = coalesce($1, workspace_id) AND coalesce(status = ANY ($2), true)
  AND coalesce(kind = ANY ($3), true) AND (last_error IS NOT NULL OR NOT $4)

-- name: list_jobs
-- $5 to $7 the job to go on from, $8 limit
SELECT * {{selected_jobs}} AND (workspace_id, kind, job_key) > ($5, $6, $7)
ORDER BY workspace_id, kind, job_key LIMIT $8;

-- name: count_listed_jobs
SELECT count(*) {{selected_jobs}};

-- name: passages_left_to_jobs
-- For each job, in order: NULL unless it embeds. $1 workspaces, $2 kinds, $3 keys
SELECT CASE WHEN g.kind = 'embed' THEN (
    SELECT count(*) FROM embedding_queue q
    WHERE q.workspace_id = g.workspace_id AND q.model = split_part(g.key, ' ', 1)::integer
      AND q.apart = split_part(g.key, ' ', 2)
) END AS remaining
FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY AS g (workspace_id, kind, key, place)
ORDER BY g.place;

-- name: retry_jobs
-- New input gives a failed job its tries again. $1 workspaces, $2 kinds, or NULL for any
WITH retried AS (
    INSERT INTO job_inputs (workspace_id, kind, job_key, author_id, happened_at)
    SELECT workspace_id, kind, job_key, (SELECT (caller()).user_id), '-infinity' FROM open_jobs
    WHERE status = 'failed' AND workspace_id = ANY ($1) AND coalesce(kind = ANY ($2), true)
    RETURNING 1
)
SELECT count(*) FROM retried;

-- name: job_backlog
-- Across all workspaces. `lag` is how long the oldest has been due, in seconds.
SELECT kind, status, count(*) AS jobs,
       greatest(extract(epoch FROM now() - min(run_at)), 0)::float8 AS lag
FROM open_jobs GROUP BY kind, status;

-- name: work_remains
-- Whether any job is running, or pending for a reason other than an unreachable model.
SELECT EXISTS (
    SELECT FROM open_jobs WHERE status = 'running' OR status = 'pending' AND stalls = 0
) AS remains;
