-- Durable background work. docs/jobs.md tells how it runs.

CREATE DOMAIN job_kind AS text COLLATE "C"
CHECK (VALUE IN ('extract', 'consolidate', 'embed', 'expire'));

CREATE TABLE jobs (
    workspace_id text COLLATE "C" REFERENCES workspaces ON DELETE CASCADE,
    kind job_kind,
    job_key text COLLATE "C",
    -- Who first asked for it. The job writes in their name.
    author_id text COLLATE "C" NOT NULL REFERENCES users,
    status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'running', 'done', 'error')),
    -- When its newest input happened. A workspace's newest job goes first.
    happened_at timestamptz NOT NULL,
    due_at timestamptz,
    quiet_at timestamptz,
    retry_at timestamptz,
    run_at timestamptz GENERATED ALWAYS AS (greatest(retry_at, least(due_at, quiet_at))) STORED,
    retry_left integer NOT NULL,
    -- How many times in a row it found something unreachable.
    stalls integer NOT NULL DEFAULT 0,
    worker_id text,
    lease_token uuid,
    lease_until timestamptz,
    -- Leases that ran out and cost a try. A worker that was only asleep gives the try back.
    lapsed_leases uuid[] NOT NULL DEFAULT '{}',
    input_watermark bigint NOT NULL,
    last_success_mark bigint NOT NULL DEFAULT 0,
    -- Items finished since it was last done.
    progress bigint NOT NULL DEFAULT 0,
    last_error text,
    PRIMARY KEY (workspace_id, kind, job_key)
) WITH (fillfactor = 70);
CREATE INDEX jobs_in_turn ON jobs (kind, workspace_id, happened_at DESC) WHERE status = 'pending';
CREATE INDEX jobs_by_time ON jobs (kind, run_at) WHERE status = 'pending';
CREATE INDEX unfinished_jobs ON jobs (status, workspace_id) WHERE status <> 'done';
CALL protect('jobs');

-- A write queues a job by adding a row here, and workers fold these rows into `jobs`. Were writers
-- to update the job's own row, each would wait for the last one's commit, and for the job's.
CREATE TABLE job_inputs (
    workspace_id text COLLATE "C",
    id bigint GENERATED ALWAYS AS IDENTITY,
    kind job_kind NOT NULL,
    job_key text COLLATE "C" NOT NULL CHECK (octet_length(job_key) <= 2000),
    author_id text COLLATE "C" NOT NULL DEFAULT (caller()).user_id,
    happened_at timestamptz NOT NULL DEFAULT now(),
    due_at timestamptz NOT NULL DEFAULT now(),
    quiet_at timestamptz,
    PRIMARY KEY (workspace_id, id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);
CALL protect('job_inputs', 'INSERT');

-- Jobs with work to do, whether or not a worker has seen their input yet. An expiry is not work
-- until its time comes.
CREATE VIEW open_jobs WITH (security_invoker) AS
SELECT workspace_id, kind::text, job_key,
       CASE WHEN bool_or(status = 'running') THEN 'running'
            WHEN bool_or(status = 'pending') THEN 'pending'
            ELSE 'failed' END AS status,
       min(run_at) AS run_at, max(stalls) AS stalls, max(retry_left) AS retry_left,
       max(progress) AS progress, max(last_error) AS last_error
FROM (
    SELECT workspace_id, kind, job_key, status, run_at, stalls, retry_left, progress, last_error
    FROM jobs WHERE status <> 'done'
    UNION ALL
    SELECT workspace_id, kind, job_key, 'pending', least(due_at, quiet_at), 0, NULL, 0, NULL
    FROM job_inputs
) seen
WHERE NOT (kind = 'expire' AND status = 'pending' AND run_at > now() AND last_error IS NULL)
GROUP BY workspace_id, kind, job_key;
CALL allow('SELECT ON open_jobs');

-- Puts the transaction under the policies as an agent of `author`, confined to one workspace.
-- A worker that freezes in it holds its locks no longer than its lease.
CREATE FUNCTION act_for_job(workspace text, author text, timeout_ms integer, lease_ms integer)
RETURNS text VOLATILE
RETURN set_config('idle_in_transaction_session_timeout', lease_ms::text, true) || act_as(
    ROW(author, NULL, 'oceandb', false, true, workspace, workspace, ARRAY[workspace], ARRAY[workspace])::caller,
    timeout_ms
);
