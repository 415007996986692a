-- The keyword index. graph/terms.py turns text into terms; this stores and finds them.

CREATE TABLE passages (
    workspace_id text COLLATE "C",
    node_id text COLLATE "C",
    ordinal integer,
    content text NOT NULL,
    terms tsvector NOT NULL,
    PRIMARY KEY (workspace_id, node_id, ordinal),
    FOREIGN KEY (workspace_id, node_id) REFERENCES nodes ON DELETE CASCADE
) WITH (toast_tuple_target = 8160);
CALL protect('passages', 'INSERT, DELETE');

-- GIN reads all of a key's rows before it returns the first. So each workspace's nodes are
-- filed in segments of bounded size, and a key is a term hashed with its segment's seed: a search
-- reads segments newest first, stops when it has enough, and never meets another workspace.
CREATE TABLE search_segments (
    workspace_id text COLLATE "C" REFERENCES workspaces ON DELETE CASCADE,
    -- A kind of node, or 'tool' for tool output, which is searched last.
    shelf text COLLATE "C",
    seed bigint DEFAULT uuid_hash_extended(gen_random_uuid(), 0),
    opened_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- How many nodes, and terms, were filed here.
    nodes integer NOT NULL DEFAULT 0,
    length bigint NOT NULL DEFAULT 0,
    -- When they happened, so that a search within dates passes other segments by.
    earliest timestamptz,
    latest timestamptz,
    first_written timestamptz,
    PRIMARY KEY (workspace_id, shelf, seed)
) WITH (fillfactor = 50);
CALL protect('search_segments', 'INSERT, UPDATE (nodes, length, earliest, latest, first_written)');

-- All the terms of a node in one row, so that words far apart in a long page match together.
CREATE TABLE node_terms (
    workspace_id text COLLATE "C",
    node_id text COLLATE "C",
    seed bigint NOT NULL,
    length integer NOT NULL,
    -- Sorted, so that width_bucket finds a key by bisection.
    keys bigint[] NOT NULL,
    counts smallint[] NOT NULL,
    PRIMARY KEY (workspace_id, node_id),
    FOREIGN KEY (workspace_id, node_id) REFERENCES nodes ON DELETE CASCADE
) WITH (toast_tuple_target = 8160);
-- A pending list would be scanned once for every segment.
CREATE INDEX node_terms_by_key ON node_terms USING gin (keys) WITH (fastupdate = off);
CALL protect('node_terms', 'INSERT, UPDATE (length, keys, counts)');

CREATE FUNCTION term_key(term text, seed bigint) RETURNS bigint IMMUTABLE
RETURN hashtextextended(term COLLATE "C", seed);

-- A node is filed under its project as under a term, so that the index does the narrowing.
CREATE FUNCTION project_key(project text, seed bigint) RETURNS bigint IMMUTABLE
RETURN term_key('@' || project, seed);

CREATE FUNCTION keys_of_node(workspace text, node text, project text, seed bigint)
RETURNS TABLE (keys bigint[], counts smallint[]) STABLE
BEGIN ATOMIC
    SELECT coalesce(array_agg(key), '{}'), coalesce(array_agg(least(times, 32767)::smallint), '{}')
    FROM (
        SELECT key, sum(times) AS times FROM (
            SELECT term_key(u.lexeme, seed), cardinality(u.positions)
            FROM passages p, unnest(p.terms) u
            WHERE p.workspace_id = workspace AND p.node_id = node
            UNION ALL
            SELECT project_key(coalesce(project, ''), seed), 1
            WHERE project IS NOT NULL OR kind_of(node) = 'memory'
            UNION ALL
            SELECT project_key(j.project_id, seed), 1 FROM page_projects j
            WHERE kind_of(node) = 'page' AND j.workspace_id = workspace AND j.page_id = node
        ) AS found (key, times)
        GROUP BY 1 ORDER BY 1
    ) counted;
END;

-- The key of a project that a node has left may stay, since the filter has the last word.
CREATE FUNCTION file_under_project() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    node constant text := to_jsonb(NEW) ->> TG_ARGV[0];
BEGIN
    UPDATE node_terms t
    SET (keys, counts) = (SELECT * FROM keys_of_node(NEW.workspace_id, node, NEW.project_id, t.seed))
    WHERE t.workspace_id = NEW.workspace_id AND t.node_id = node
      AND array_position(t.keys, project_key(NEW.project_id, t.seed)) IS NULL;
    RETURN NULL;
END $$;
CREATE TRIGGER file_under_project AFTER UPDATE OF project_id ON nodes FOR EACH ROW
WHEN (OLD.project_id IS DISTINCT FROM NEW.project_id AND NEW.project_id IS NOT NULL)
EXECUTE FUNCTION file_under_project('id');
CREATE TRIGGER file_under_project AFTER INSERT ON page_projects FOR EACH ROW
EXECUTE FUNCTION file_under_project('page_id');

-- Files nodes of one workspace and shelf under the terms of their passages.
CREATE FUNCTION file_terms(workspace text, on_shelf text, node_ids text[], lengths integer[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    open_seed bigint;
BEGIN
    -- Simultaneous writers fill different segments rather than wait for each other.
    SELECT s.seed INTO open_seed FROM search_segments s
    WHERE s.workspace_id = workspace AND s.shelf = on_shelf AND s.nodes < 8192
    ORDER BY s.opened_at LIMIT 1
    FOR NO KEY UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        INSERT INTO search_segments (workspace_id, shelf) VALUES (workspace, on_shelf)
        RETURNING seed INTO open_seed;
    END IF;

    WITH given AS MATERIALIZED (
        SELECT g.*, n.*, (
            SELECT t.seed FROM node_terms t WHERE t.workspace_id = workspace AND t.node_id = g.node_id
        ) AS earlier_seed
        FROM unnest(node_ids, lengths) AS g (node_id, length)
        CROSS JOIN LATERAL (
            SELECT n.project_id, n.occurred_at, n.created_at FROM nodes n
            WHERE n.workspace_id = workspace AND n.id = g.node_id
            OFFSET 0
        ) n
    ), filed AS (
        INSERT INTO node_terms (workspace_id, node_id, seed, length, keys, counts)
        SELECT workspace, g.node_id, coalesce(g.earlier_seed, open_seed), g.length, k.keys, k.counts
        FROM given g
        CROSS JOIN keys_of_node(workspace, g.node_id, g.project_id, coalesce(g.earlier_seed, open_seed)) k
        ON CONFLICT (workspace_id, node_id) DO UPDATE
        SET (length, keys, counts) = (excluded.length, excluded.keys, excluded.counts)
    )
    UPDATE search_segments s
    SET (nodes, length, earliest, latest, first_written) = (
        SELECT s.nodes + count(*), s.length + coalesce(sum(g.length), 0),
               least(s.earliest, min(g.occurred_at)), greatest(s.latest, max(g.occurred_at)),
               least(s.first_written, min(g.created_at))
        FROM given g WHERE g.earlier_seed IS NULL
    )
    WHERE s.workspace_id = workspace AND s.shelf = on_shelf AND s.seed = open_seed;
END $$;

-- Not inlined, so that it costs nothing to a search without tags.
CREATE FUNCTION is_tag_used(workspace text, tag text, shelf text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    -- The order keeps the planner on the index of tags.
    RETURN CASE
        WHEN shelf = 'page' THEN (
            SELECT true FROM page_tags t WHERE t.workspace_id = workspace AND t.tag_id = tag
            ORDER BY t.occurred_at LIMIT 1
        )
        WHEN shelf IN ('entry', 'tool') THEN (
            SELECT true FROM entry_tags t WHERE t.workspace_id = workspace AND t.tag_id = tag
            ORDER BY t.occurred_at LIMIT 1
        )
    END;
END $$;

-- The segments that a search reads, in order: the newest of every shelf and workspace come first,
-- so that a large one cannot crowd out a small one. A node that passes holds all of `scope_keys`.
CREATE FUNCTION searched_segments(f node_filter, shelves text[])
RETURNS TABLE (
    workspace_id text, labels text[], shelf text, seed bigint, nodes integer, length bigint,
    scope_keys bigint[]
) STABLE
BEGIN ATOMIC
    SELECT s.workspace_id, scope.labels, s.shelf, s.seed, s.nodes * pass.counts, s.length * pass.counts,
           array_remove(ARRAY[project_key(pass.project, s.seed)], NULL)
    FROM filter_scopes(f) scope
    CROSS JOIN LATERAL (
        SELECT g.*, row_number() OVER (PARTITION BY g.shelf ORDER BY g.opened_at DESC) AS age
        FROM search_segments g
        WHERE g.workspace_id = scope.workspace_id AND array_position(shelves, g.shelf) IS NOT NULL
          AND (g.shelf = 'memory' OR NOT scope.only_memories)
          AND g.latest >= coalesce((f).since, '-infinity')
          AND g.earliest <= coalesce((f).until, 'infinity')
          AND g.first_written <= coalesce((f).as_of, 'infinity')
          AND (cardinality((f).folded_tags) = 0 OR is_tag_used(g.workspace_id, scope.labels[1], g.shelf))
    ) s
    -- A memory of no project belongs to them all, and is found in a second pass.
    JOIN (VALUES ((f).project_id, 1), ('', 0)) AS pass (project, counts)
      ON pass.counts = 1 OR s.shelf = 'memory' AND (f).project_id IS NOT NULL
    ORDER BY s.shelf = 'tool', s.age, s.nodes, s.seed, pass.counts DESC;
END;

-- Up to `most` nodes that hold all of `required` and of `phrases`, and none of `excluded`.
-- A score counts `scored` terms, with diminishing returns, and each of `bonuses` once. It depends
-- on nothing but the node, so it stays put between pages of results.
-- Runs as the owner, because a row policy keeps the planner from using a GIN index.
CREATE FUNCTION keyword_matches(
    f node_filter, shelves text[], required text[], phrases tsquery[], excluded tsquery[],
    scored text[], bonuses text[], most integer
) RETURNS TABLE (workspace_id text, id text, title text, score float8)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN QUERY
    SELECT s.workspace_id, t.node_id, n.title, CASE WHEN s.shelf = 'tool' THEN 0.2 ELSE 1 END * (
        SELECT sum(CASE
            WHEN k.place > cardinality(scored) THEN 2.5
            ELSE 2.2 / (1 + (0.6 + t.length / 500::float8) / t.counts[width_bucket(k.key, t.keys)])
        END)
        FROM (
            SELECT unnest(s.scored_keys), generate_series(1, cardinality(s.scored_keys))
        ) AS k (key, place)
        WHERE k.key = t.keys[width_bucket(k.key, t.keys)]
    )
    FROM (
        SELECT g.*,
               ARRAY(SELECT term_key(term, g.seed) FROM unnest(required) term) || g.scope_keys
                   AS required_keys,
               ARRAY(SELECT term_key(term, g.seed) FROM unnest(scored || bonuses) term) AS scored_keys
        FROM searched_segments(f, shelves) g
        OFFSET 0
    ) s
    CROSS JOIN LATERAL (SELECT * FROM node_terms t WHERE t.keys @> s.required_keys OFFSET 0) t
    CROSS JOIN LATERAL (
        SELECT n.title FROM filtered_nodes(f, s.labels) n
        WHERE n.workspace_id = s.workspace_id AND n.id = t.node_id
        OFFSET 0
    ) n
    WHERE cardinality(phrases) + cardinality(excluded) = 0 OR NOT EXISTS (
        SELECT FROM unnest(phrases || excluded) WITH ORDINALITY AS q (phrase, place)
        WHERE (q.place > cardinality(phrases)) = EXISTS (
            SELECT FROM passages p
            WHERE p.workspace_id = s.workspace_id AND p.node_id = t.node_id AND p.terms @@ q.phrase
        )
    )
    LIMIT most;
END $$;

CALL allow('EXECUTE ON FUNCTION term_key, project_key, keys_of_node, file_terms, keyword_matches');
