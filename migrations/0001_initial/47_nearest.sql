-- The nodes nearest to a question. Only nearest_nodes checks membership: the other functions are
-- the owner's alone. Where a query says `model + 0`, it keeps the planner on the primary key.

CREATE TYPE vector_search AS (
    f node_filter,
    workspace text COLLATE "C",
    labels text[] COLLATE "C",
    kinds text[] COLLATE "C",
    model integer,
    question halfvec,
    most integer
);

CREATE FUNCTION passing(s vector_search, node text) RETURNS SETOF text STABLE
BEGIN ATOMIC
    SELECT n.id FROM filtered_nodes((s).f, (s).labels) n
    WHERE n.workspace_id = (s).workspace AND n.id = node
    OFFSET 0;
END;

-- Exact, over the vectors that are in the index or over those that are not.
CREATE FUNCTION nearest_by_scan(s vector_search, in_index boolean) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    question constant halfvec := s.question;
BEGIN
    RETURN ARRAY(
        SELECT passed FROM (
            SELECT node_id FROM unnest(s.kinds) AS k (kind)
            -- The range and its order keep the planner off the primary key, where it would read
            -- every vector of the workspace.
            CROSS JOIN LATERAL (
                SELECT e.node_id, e.embedding <#> question AS distance FROM embeddings e
                WHERE e.workspace_id = s.workspace AND e.model = s.model
                  AND e.indexed >= in_index AND e.indexed <= in_index AND e.kind = k.kind
                ORDER BY e.indexed
                OFFSET 0
            ) scanned
            GROUP BY node_id ORDER BY min(distance)
            OFFSET 0
        ) ranked
        CROSS JOIN passing(s, ranked.node_id) passed
        LIMIT s.most
    );
END $$;

-- Exact, over the given nodes.
CREATE FUNCTION nearest_among(s vector_search, node_ids text[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    question constant halfvec := s.question;
BEGIN
    RETURN ARRAY(
        SELECT passed FROM (
            SELECT e.node_id FROM embeddings e
            WHERE e.workspace_id = s.workspace AND e.node_id = ANY (node_ids) AND e.model + 0 = s.model
            GROUP BY e.node_id ORDER BY min(e.embedding <#> question)
            OFFSET 0
        ) ranked
        CROSS JOIN passing(s, ranked.node_id) passed
        LIMIT s.most
    );
END $$;

-- Approximate. NULL when too few of the vectors around the question pass the filter: further out,
-- the index would be slow and its order poor.
CREATE FUNCTION nearest_by_index(s vector_search) RETURNS text[]
LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
    nearest text[] := '{}';
    node text;
    settings text;
    usual constant integer := least(greatest(2 * s.most, 200), 1000);
    -- A larger graph needs a wider search to find the same share of the nearest vectors.
    width constant integer := least(greatest(usual, (
        SELECT reltuples / 1400 FROM pg_class WHERE oid = 'embeddings'::regclass
    )), 1000);
BEGIN
    settings := set_config('hnsw.ef_search', width::text, true);
    -- pgvector has these from 0.8 on.
    IF current_setting('hnsw.iterative_scan', true) IS NOT NULL THEN
        settings := set_config('hnsw.iterative_scan', 'relaxed_order', true)
            || set_config('hnsw.max_scan_tuples', '200000', true)
            || set_config('hnsw.scan_mem_multiplier', '16', true);
    END IF;
    FOR node IN EXECUTE format(
        'SELECT passed FROM (
            SELECT * FROM (
                SELECT workspace_id, kind, node_id, %2$s <=> %3$s AS distance FROM embeddings
                WHERE model = %1$s AND indexed ORDER BY distance LIMIT %4$s
            ) found %5$s OFFSET 0
        ) near CROSS JOIN passing($1, near.node_id) passed
        WHERE near.workspace_id = ($1).workspace AND near.kind = ANY (($1).kinds)',
        s.model, indexed_part('embedding', vector_dims(s.question)),
        indexed_part('$2', vector_dims(s.question)),
        -- Reading past the width starts a second pass, which yields first what the first missed.
        greatest(CASE WHEN width > usual THEN width + 50 ELSE 2000 END, 4 * s.most),
        CASE WHEN width > usual THEN 'ORDER BY distance + 0' END
    ) USING s, s.question LOOP
        CONTINUE WHEN node = ANY (nearest);
        nearest := nearest || node;
        -- A few more than asked for, since they come only roughly in order.
        IF cardinality(nearest) = s.most + 20 THEN
            RETURN nearest;
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

-- At least the nodes that pass the filter: those within its dates that have a label, or with none
-- given, its states.
CREATE FUNCTION narrowed_nodes(s vector_search, label text, most integer) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    since constant timestamptz := coalesce((s.f).since, '-infinity');
    until constant timestamptz := coalesce((s.f).until, 'infinity');
    states constant text[] := filter_states(s.f);
BEGIN
    RETURN ARRAY(
        SELECT l.node_id FROM node_labels l
        WHERE label IS NOT NULL AND l.workspace_id = s.workspace AND l.label_id = label
          AND l.kind = ANY (s.kinds) AND l.occurred_at BETWEEN since AND until
        UNION ALL
        -- A memory of no project belongs to them all.
        SELECT n.id FROM nodes n
        WHERE label = (s.f).project_id AND 'memory' = ANY (s.kinds) AND n.workspace_id = s.workspace
          AND n.project_id IS NULL AND n.kind = 'memory' AND n.occurred_at BETWEEN since AND until
        UNION ALL
        SELECT n.id FROM nodes n
        WHERE label IS NULL AND (s.f).as_of IS NULL AND n.workspace_id = s.workspace
          AND n.kind = ANY (s.kinds) AND n.state = ANY (states) AND n.occurred_at BETWEEN since AND until
        UNION ALL
        -- Apart, so that the branch above reads the index alone.
        SELECT n.id FROM nodes n
        WHERE label IS NULL AND (s.f).as_of IS NOT NULL AND n.workspace_id = s.workspace
          AND n.kind = ANY (s.kinds) AND n.state = ANY (states) AND n.occurred_at BETWEEN since AND until
          AND n.created_at <= (s.f).as_of
        LIMIT most
    );
END $$;

-- For kinds that have vectors in the index, which is used only where it beats an exact search.
CREATE FUNCTION nearest_of_many(s vector_search) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- The index holds every workspace's vectors, and a step in it costs ten exact comparisons. It
    -- gives up where fewer than one in sixteen pass.
    stored constant float8 := (SELECT greatest(reltuples, 0) FROM pg_class WHERE oid = 'nodes'::regclass);
    few_nodes constant integer := greatest(4000, 32 * sqrt(stored), stored / 16);
    few_vectors constant integer := 8000;
    narrowed constant boolean := cardinality(s.labels) > 0
        OR num_nonnulls((s.f).since, (s.f).until, (s.f).states, (s.f).as_of) > 0;
    label text;
    candidates text[];
    nearest text[];
BEGIN
    IF narrowed THEN
        FOREACH label IN ARRAY coalesce(nullif(s.labels, '{}'), '{NULL}') LOOP
            candidates := narrowed_nodes(s, label, few_nodes);
            IF cardinality(candidates) < few_nodes THEN
                RETURN nearest_among(s, candidates);
            END IF;
        END LOOP;
    END IF;
    IF EXISTS (
        SELECT FROM embeddings e
        WHERE e.workspace_id = s.workspace AND e.model = s.model AND e.indexed AND e.kind = ANY (s.kinds)
        OFFSET few_vectors
    ) THEN
        nearest := nearest_by_index(s);
        IF nearest IS NULL AND narrowed THEN
            RETURN nearest_among(s, narrowed_nodes(s, s.labels[1], NULL));
        END IF;
    END IF;
    RETURN nearest_by_scan(s, false) || coalesce(nearest, nearest_by_scan(s, true));
END $$;

-- The `most` nearest nodes that pass the filter, each with its best passage.
-- Runs as the owner, to see how far through other workspaces' vectors the index has led.
CREATE FUNCTION nearest_nodes(
    f node_filter, kinds text[], of_model integer, question halfvec, most integer
) RETURNS TABLE (workspace_id text, node_id text, ordinal integer, similarity float8)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    s vector_search;
    large_kinds text[];
    nearest text[];
    workspaces text[] := '{}';
    candidates text[] := '{}';
BEGIN
    FOR s IN
        SELECT f, scope.workspace_id, scope.labels, kinds, of_model, question, most
        FROM filter_scopes(f) scope
    LOOP
        SELECT array_agg(k.kind) FILTER (WHERE indexed IS NULL), array_agg(k.kind) FILTER (WHERE indexed)
        INTO s.kinds, large_kinds
        FROM unnest(kinds) AS k (kind)
        LEFT JOIN LATERAL (
            SELECT e.indexed FROM embeddings e
            WHERE e.workspace_id = s.workspace AND e.model = of_model AND e.indexed AND e.kind = k.kind
            LIMIT 1
        ) one ON true;
        nearest := nearest_by_scan(s, false);
        IF large_kinds IS NOT NULL THEN
            s.kinds := large_kinds;
            nearest := ARRAY(SELECT DISTINCT unnest(nearest || nearest_of_many(s)));
        END IF;
        workspaces := workspaces || array_fill(s.workspace, ARRAY[cardinality(nearest)]);
        candidates := candidates || nearest;
    END LOOP;

    RETURN QUERY
    SELECT b.* FROM unnest(workspaces, candidates) AS c (workspace, node)
    CROSS JOIN best_passage(c.workspace, c.node, of_model, question) b
    ORDER BY b.similarity DESC, b.node_id LIMIT most;
END $$;

CREATE FUNCTION best_passage(workspace text, node text, of_model integer, question halfvec)
RETURNS TABLE (workspace_id text, node_id text, ordinal integer, similarity float8) STABLE
BEGIN ATOMIC
    SELECT e.workspace_id, e.node_id, e.ordinal, -(e.embedding <#> question) FROM embeddings e
    WHERE e.workspace_id = workspace AND e.node_id = node AND e.model + 0 = of_model
    ORDER BY 4 DESC, e.ordinal LIMIT 1;
END;

CALL allow('EXECUTE ON FUNCTION nearest_nodes');
