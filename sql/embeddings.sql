-- name: vector_schema
SELECT n.nspname FROM pg_extension e JOIN pg_namespace n ON n.oid = e.extnamespace
WHERE e.extname = 'vector';

-- name: embedding_models
-- Those in use, the chosen one first.
SELECT id, name, url, dimensions, state FROM embedding_models
WHERE state <> 'retired' ORDER BY chosen_at DESC;

-- name: choose_embedding_model
-- $1 name, $2 URL
SELECT choose_embedding_model($1, $2);

-- name: index_embedding_model
-- $1 model, $2 the dimensions of a vector that it made
SELECT index_embedding_model($1, $2) AS dimensions;

-- name: tend_embedding_models
SELECT tend_embedding_models();

-- name: queued_passages
-- Newest first. `content` is NULL for a passage that has gone since it was queued.
-- $1 workspace, $2 model, $3 the node set apart, if any, $4 limit
SELECT q.id, q.happened_at, q.node_id, q.ordinal, n.kind, n.title, p.content,
       CASE WHEN n.kind IN ('page', 'insight', 'run') THEN n.title
            WHEN n.kind = 'entry' THEN coalesce(
                (SELECT v.actor FROM run_events v WHERE v.entry_id = q.node_id LIMIT 1),
                (SELECT e.title FROM entries e WHERE e.id = q.node_id)
            )
       END AS heading
FROM (
    SELECT * FROM embedding_queue WHERE workspace_id = $1 AND model = $2 AND apart = $3
    ORDER BY happened_at DESC, id DESC LIMIT $4
) q
LEFT JOIN LATERAL (
    SELECT kind, title FROM nodes WHERE workspace_id = $1 AND id = q.node_id OFFSET 0
) n ON true
LEFT JOIN LATERAL (
    SELECT content FROM passages
    WHERE workspace_id = $1 AND node_id = q.node_id AND ordinal = q.ordinal OFFSET 0
) p ON true;

-- name: store_embeddings
-- $1 workspace, $2 model, $3 nodes, $4 ordinals, $5 kinds, $6 titles, $7 the passages' text,
-- $8 vectors
SELECT store_embeddings($1, $2, $3, $4, $5, $6, $7, $8);

-- name: dequeue_passages
-- $1 workspace, $2 model, $3 the node set apart, if any, $4 and $5 the rows' times and ids
DELETE FROM embedding_queue WHERE ctid = ANY (ARRAY(
    SELECT (
        SELECT q.ctid FROM embedding_queue q
        WHERE (q.workspace_id, q.model, q.apart, q.happened_at, q.id) = ($1, $2, $3, g.happened_at, g.id)
    )
    FROM unnest($4::timestamptz[], $5::bigint[]) AS g (happened_at, id)
))
RETURNING true;

-- name: set_passages_apart
-- $1 workspace, $2 model, $3 nodes, $4 ordinals
INSERT INTO embedding_queue (workspace_id, model, apart, happened_at, node_id, ordinal)
SELECT $1, $2, node_id, now(), node_id, ordinal
FROM unnest($3::text[], $4::integer[]) AS g (node_id, ordinal);

-- name: nearest_nodes
-- $1 filter, $2 kinds, $3 model, $4 the question's vector, $5 how many
SELECT * FROM nearest_nodes($1, $2, $3, $4, $5);

-- name: all_is_embedded
-- NULL when no model was ever chosen. $1 a workspace, or NULL for all the caller's
SELECT m.state <> 'new' AND NOT EXISTS (
    SELECT FROM unnest((caller()).readable) AS w (id)
    WHERE w.id = coalesce($1, w.id) AND (
        SELECT true FROM embedding_queue q WHERE q.workspace_id = w.id AND q.model = m.id LIMIT 1
    )
)
FROM embedding_models m ORDER BY m.chosen_at DESC LIMIT 1;
