-- BM25 over the keyword index, with statistics from the caller's own workspaces alone.

CREATE INDEX speakers_by_name ON run_events (workspace_id, (actor COLLATE "C"))
WHERE actor IS NOT NULL AND role IN ('user', 'assistant');

-- The best nodes that hold any of the terms. Runs as the owner, as keyword_matches does.
--
-- Its cost does not follow the size of the store: a term's frequency is counted in the newest
-- segments, and candidates are gathered rarest term first, up to a limit. A common term adds to
-- every candidate's score even when it brought in few of them. `most_read` bounds the nodes that
-- are tried against the filter for each term.
CREATE FUNCTION bm25_matches(
    f node_filter, shelves text[], terms text[], most integer, most_read integer
)
RETURNS TABLE (workspace_id text, id text, score float8, full_score float8)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN QUERY
    WITH segments AS MATERIALIZED (
        SELECT g.*,
               greatest(sum(g.length) OVER shelf / greatest(sum(g.nodes) OVER shelf, 1), 1)::float8
                   AS usual_length,
               sum(g.nodes) OVER (ORDER BY g.ordinality) - g.nodes < 8192
                   AND g.nodes > 0 AND (g.shelf <> 'tool' OR g.ordinality = 1) AS sampled,
               ARRAY(SELECT term_key(term, g.seed) FROM unnest(terms) term) AS keys
        FROM searched_segments(f, shelves) WITH ORDINALITY g
        WINDOW shelf AS (PARTITION BY g.workspace_id, g.shelf)
    ), weights AS MATERIALIZED (
        SELECT place, ln(1 + (nodes - least(holders, nodes) + 0.5) / (holders + 0.5))::float8 AS idf
        FROM generate_subscripts(terms, 1) place
        CROSS JOIN LATERAL (
            SELECT coalesce(sum(s.nodes), 0) AS nodes, coalesce(sum((
                SELECT count(*) FROM node_terms t WHERE t.keys @> ARRAY[s.keys[place]]
            )), 0) AS holders
            FROM segments s WHERE s.sampled
        ) sample
    ), probes AS (
        -- All the terms together first, which finds an old node whose words are all common.
        SELECT 1 AS low, cardinality(terms) AS high, 'infinity'::float8 AS idf
        WHERE cardinality(terms) > 1
        UNION ALL
        SELECT w.place, w.place, w.idf FROM weights w
        ORDER BY idf DESC
    ), scored AS (
        SELECT DISTINCT c.* FROM (
            SELECT c.* FROM probes p
            CROSS JOIN LATERAL (
                SELECT held.workspace_id, held.node_id, held.shelf = 'tool' AS is_tool, (
                    SELECT sum(w.idf * 2.2 / (
                        1 + held.damping / held.counts[width_bucket(held.term_keys[w.place], held.keys)]
                    ))
                    FROM weights w
                    WHERE held.term_keys[w.place]
                        = held.keys[width_bucket(held.term_keys[w.place], held.keys)]
                ) AS bm25
                FROM (
                    SELECT t.workspace_id, t.node_id, t.keys, t.counts, s.keys AS term_keys, s.shelf,
                           s.labels, 0.3 + 0.9::float8 * t.length / s.usual_length AS damping
                    FROM (SELECT * FROM segments ORDER BY ordinality OFFSET 0) s
                    CROSS JOIN LATERAL (
                        SELECT * FROM node_terms t
                        WHERE t.keys @> (s.keys[p.low:p.high] || s.scope_keys)
                        OFFSET 0
                    ) t
                    LIMIT most_read
                ) held
                CROSS JOIN LATERAL (
                    SELECT FROM filtered_nodes(f, held.labels) n
                    WHERE n.workspace_id = held.workspace_id AND n.id = held.node_id
                    OFFSET 0
                ) passing
                LIMIT 750
            ) c
            LIMIT 2000
        ) c
    )
    -- Tools repeat themselves. Their best output can compete, and each further one less so.
    SELECT s.workspace_id, s.node_id, s.bm25 * CASE
        WHEN s.is_tool THEN 0.4 / (row_number() OVER best_first) ^ 2
        ELSE 1
    END AS score, (SELECT sum(w.idf) FROM weights w)
    FROM scored s
    WINDOW best_first AS (PARTITION BY s.is_tool ORDER BY s.bm25 DESC, s.node_id DESC)
    ORDER BY score DESC, s.node_id DESC LIMIT most;
END $$;

CALL allow('EXECUTE ON FUNCTION bm25_matches');
