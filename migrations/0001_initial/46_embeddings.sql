-- Passages as vectors, and the models that make them. docs/embeddings.md tells how it works.

-- Every server and worker follows this table, whatever its own settings.
CREATE TABLE embedding_models (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    -- NULL: a local model.
    url text,
    -- Known from its first vector.
    dimensions integer,
    -- new: what was written before it is not queued yet. filling: that is being embedded.
    state text NOT NULL CHECK (state IN ('new', 'filling', 'ready', 'retired')),
    chosen_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
ALTER TABLE embedding_models ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON embedding_models FOR SELECT USING ((SELECT (caller()).user_id) IS NOT NULL);
CALL allow('SELECT ON embedding_models');

CREATE TABLE embeddings (
    workspace_id text COLLATE "C",
    node_id text COLLATE "C",
    ordinal integer,
    model integer,
    kind text COLLATE "C" NOT NULL,
    -- A workspace's first vectors of each kind stay out of the model's HNSW index: reading them
    -- all is quicker than searching it, and adding to it costs as much as embedding does.
    indexed boolean NOT NULL,
    -- Of unit length, so that an inner product is a cosine.
    embedding halfvec STORAGE MAIN NOT NULL,
    PRIMARY KEY (workspace_id, node_id, ordinal, model),
    FOREIGN KEY (workspace_id, node_id, ordinal) REFERENCES passages ON DELETE CASCADE
);
CREATE INDEX embeddings_by_kind ON embeddings (workspace_id, model, indexed, kind);
CALL protect('embeddings', 'INSERT');

-- Passages that wait for a vector. A job removes only the rows that it read.
CREATE TABLE embedding_queue (
    workspace_id text COLLATE "C",
    model integer,
    -- Empty, or the node's id when the model refused it and it has a job of its own.
    apart text COLLATE "C" DEFAULT '',
    happened_at timestamptz,
    id bigint GENERATED ALWAYS AS IDENTITY,
    node_id text COLLATE "C" NOT NULL,
    ordinal integer NOT NULL,
    -- Written before the model was chosen.
    backlog boolean NOT NULL DEFAULT false,
    PRIMARY KEY (workspace_id, model, apart, happened_at, id)
) WITH (autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off);
CREATE INDEX embedding_backlog ON embedding_queue (model) WHERE backlog;
CALL protect('embedding_queue', 'INSERT, DELETE');

-- Queues the passages of these nodes that lack a vector, for each model in use.
-- `+ 0` and `|| ''` keep the planner on the primary keys.
CREATE FUNCTION queue_embeddings(workspace text, node_ids text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH queued AS (
        INSERT INTO embedding_queue (workspace_id, model, happened_at, node_id, ordinal)
        SELECT workspace, m.id, p.happened_at, g.node_id, p.ordinal
        FROM embedding_models m
        CROSS JOIN unnest(node_ids) AS g (node_id)
        CROSS JOIN LATERAL (
            SELECT p.ordinal, least(now(), (
                SELECT n.occurred_at FROM nodes n
                WHERE n.workspace_id = workspace AND n.id = g.node_id AND n.kind || '' IN ('entry', 'run')
            )) AS happened_at
            FROM passages p
            WHERE p.workspace_id = workspace AND p.node_id = g.node_id AND NOT EXISTS (
                SELECT FROM embeddings e
                WHERE (e.workspace_id, e.node_id, e.ordinal, e.model + 0)
                    = (workspace, p.node_id, p.ordinal, m.id)
                OFFSET 0
            )
            OFFSET 0
        ) p
        WHERE m.state <> 'retired'
        RETURNING model
    )
    INSERT INTO job_inputs (workspace_id, kind, job_key)
    SELECT workspace, 'embed', model::text FROM queued GROUP BY model;
END $$;

-- Stores vectors for the passages that still read as they did when they were embedded.
CREATE FUNCTION store_embeddings(
    workspace text, of_model integer,
    node_ids text[], ordinals integer[], kinds text[], contents text[], vectors halfvec[]
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    most_unindexed constant integer := 2048;
BEGIN
    WITH room AS MATERIALIZED (
        SELECT k.kind, most_unindexed - (
            SELECT count(*) FROM embeddings e
            WHERE e.workspace_id = workspace AND e.model = of_model AND e.indexed = false
              AND e.kind = k.kind
        ) AS places
        FROM (SELECT DISTINCT unnest(kinds)) AS k (kind)
    )
    INSERT INTO embeddings (workspace_id, node_id, ordinal, model, kind, indexed, embedding)
    SELECT workspace, g.node_id, g.ordinal, of_model, kind,
           row_number() OVER (PARTITION BY kind) > room.places, g.embedding
    FROM unnest(node_ids, ordinals, kinds, contents, vectors)
        AS g (node_id, ordinal, kind, content, embedding)
    JOIN room USING (kind)
    WHERE g.content = (
        SELECT p.content FROM passages p
        WHERE p.workspace_id = workspace AND p.node_id = g.node_id AND p.ordinal = g.ordinal
    )
    ON CONFLICT DO NOTHING;
END $$;

CALL allow('EXECUTE ON FUNCTION queue_embeddings, store_embeddings');

CREATE FUNCTION choose_embedding_model(model_name text, model_url text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    chosen integer;
BEGIN
    IF (model_name, model_url) IS NOT DISTINCT FROM (
        SELECT (name, url) FROM embedding_models ORDER BY chosen_at DESC LIMIT 1
    ) THEN
        RETURN;
    END IF;
    -- Each write now either has committed, or will queue its passages for this model too.
    LOCK embedding_queue IN SHARE ROW EXCLUSIVE MODE;
    UPDATE embedding_models SET chosen_at = DEFAULT
    WHERE name = model_name AND url IS NOT DISTINCT FROM model_url AND state <> 'retired'
    RETURNING id INTO chosen;
    IF NOT FOUND THEN
        INSERT INTO embedding_models (name, url, state)
        SELECT model_name, model_url, CASE WHEN EXISTS (SELECT FROM passages) THEN 'new' ELSE 'ready' END
        RETURNING id INTO chosen;
    END IF;
    -- The old model answers until this one is ready, but no more text leaves the machine for an
    -- endpoint that the user has left.
    UPDATE embedding_models SET state = 'retired'
    WHERE id <> chosen AND (
        state <> 'ready'
        OR url IS DISTINCT FROM model_url AND url !~ '^https?://(localhost|127\.0\.0\.1|\[::1\])[:/]'
    );
END $$;

-- What a model's index holds. HNSW takes 4,000 dimensions; candidates are then ranked on them all.
CREATE FUNCTION indexed_part(operand text, dimensions integer) RETURNS text IMMUTABLE
RETURN format('(subvector(%s, 1, %s)::halfvec(%2$s))', operand, least(dimensions, 4000));

-- Returns the model's dimensions. The first call sets them, and makes its index.
CREATE FUNCTION index_embedding_model(of_model integer, seen integer) RETURNS integer
LANGUAGE plpgsql SET search_path FROM CURRENT SET max_parallel_maintenance_workers = 0 AS $$
BEGIN
    UPDATE embedding_models SET dimensions = seen WHERE id = of_model AND dimensions IS NULL;
    IF FOUND THEN
        EXECUTE format(
            'CREATE INDEX embeddings_of_model_%s ON embeddings USING hnsw (%s halfvec_cosine_ops) '
            'WHERE model = %1$s AND indexed', of_model, indexed_part('embedding', seen)
        );
    END IF;
    RETURN (SELECT dimensions FROM embedding_models WHERE id = of_model);
END $$;

-- Takes a change of model one step further: queues the backlog, switches over once that is
-- embedded, and then clears the old vectors away, a batch at a time.
CREATE FUNCTION tend_embedding_models() RETURNS void LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
DECLARE
    chosen embedding_models;
    retired integer;
BEGIN
    IF NOT EXISTS (SELECT FROM embedding_models HAVING count(*) > 1 OR bool_or(state <> 'ready')) THEN
        RETURN;
    END IF;
    LOCK embedding_queue IN ROW EXCLUSIVE MODE;  -- No model is chosen meanwhile.
    LOCK embedding_models IN SHARE ROW EXCLUSIVE MODE;
    SELECT * INTO chosen FROM embedding_models ORDER BY chosen_at DESC LIMIT 1;

    IF chosen.state = 'new' THEN
        WITH queued AS (
            INSERT INTO embedding_queue (workspace_id, model, happened_at, node_id, ordinal, backlog)
            SELECT n.workspace_id, chosen.id, least(n.occurred_at, chosen.chosen_at), n.id, p.ordinal, true
            FROM nodes n
            JOIN node_terms t ON (t.workspace_id, t.node_id) = (n.workspace_id, n.id)
            JOIN search_segments s ON (s.workspace_id, s.seed) = (t.workspace_id, t.seed)
            JOIN passages p ON (p.workspace_id, p.node_id) = (n.workspace_id, n.id)
            WHERE s.shelf <> 'tool'
            RETURNING workspace_id
        )
        INSERT INTO job_inputs (workspace_id, kind, job_key, author_id)
        SELECT w.id, 'embed', chosen.id::text, w.created_by FROM workspaces w
        WHERE w.id IN (SELECT workspace_id FROM queued);
        UPDATE embedding_models SET state = 'filling' WHERE id = chosen.id;
        RETURN;
    ELSIF NOT EXISTS (SELECT FROM embedding_queue WHERE backlog AND model = chosen.id) THEN
        UPDATE embedding_models SET state = CASE WHEN id = chosen.id THEN 'ready' ELSE 'retired' END;
    END IF;

    FOR retired IN SELECT id FROM embedding_models WHERE state = 'retired' LOOP
        DELETE FROM jobs WHERE kind = 'embed' AND split_part(job_key, ' ', 1) = retired::text;
        DELETE FROM embedding_queue q USING workspaces w WHERE q.workspace_id = w.id AND q.model = retired;
        DELETE FROM embeddings WHERE ctid = ANY (ARRAY(
            SELECT e.ctid FROM workspaces w CROSS JOIN LATERAL (
                SELECT ctid FROM embeddings WHERE workspace_id = w.id AND model = retired OFFSET 0
            ) e
            LIMIT 20000
        ));
        IF NOT FOUND THEN
            DELETE FROM embedding_models WHERE id = retired;
            EXECUTE format('DROP INDEX IF EXISTS embeddings_of_model_%s', retired);
            RETURN;  -- Readers wait for this commit.
        END IF;
    END LOOP;
EXCEPTION WHEN lock_not_available THEN
    NULL;  -- Someone is using it. The next call tries again.
END $$;
