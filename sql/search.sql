-- name: drop_outdated_passages
-- Keeps the passages that an edit left as they were, and with them what refers to them.
-- $1 workspace, $2 the rewritten nodes, $3 to $6 their new passages
DELETE FROM passages
WHERE workspace_id = $1 AND node_id = ANY ($2)
  AND (node_id, ordinal) IN (
      SELECT node_id, ordinal FROM (
          SELECT node_id, ordinal, content, terms::text FROM passages
          WHERE workspace_id = $1 AND node_id = ANY ($2)
          EXCEPT
          SELECT node_id, ordinal, content, terms::tsvector::text
          FROM unnest($3::text[], $4::integer[], $5::text[], $6::text[])
              AS g (node_id, ordinal, content, terms)
      ) outdated
  );

-- name: passages_added
-- The functions that follow it see these rows, since they are volatile and run after the count.
WITH added AS (
    INSERT INTO passages (workspace_id, node_id, ordinal, content, terms)
    SELECT $1, node_id, ordinal, content, terms::tsvector
    FROM unnest($3::text[], $4::integer[], $5::text[], $6::text[])
        AS g (node_id, ordinal, content, terms)
    ON CONFLICT DO NOTHING
    RETURNING true
), stored AS (SELECT count(*) FROM added);

-- name: index_passages
-- $1 to $6 as in drop_outdated_passages, $7 shelf, $8 each node's length in terms
{{passages_added}} SELECT stored.count, file_terms($1, $7, $2, $8) FROM stored;

-- name: index_and_embed_passages
{{passages_added}}
SELECT stored.count, file_terms($1, $7, $2, $8), queue_embeddings($1, $2) FROM stored;

-- name: search
-- One page of hits, best first, each with the number of candidates found. When there are too
-- many to rank, nodes that match in their title are ranked as well, however old they are.
-- $1 filter, $2 shelves, $3 the alternatives as JSON, $4 scored terms, $5 bonus terms,
-- $6 most candidates, $7 and $8 the score and id to go on from, $9 limit
WITH alternatives AS (
    SELECT * FROM jsonb_to_recordset($3::text::jsonb)
        AS a (required text[], titled text[], phrases tsquery[], excluded tsquery[])
), found AS MATERIALIZED (
    SELECT DISTINCT ON (m.id) m.* FROM alternatives a
    CROSS JOIN keyword_matches($1, $2, a.required, a.phrases, a.excluded, $4, $5, $6 + 1) m
), counted AS (
    SELECT count(*) > $6 AS truncated FROM found
), titled AS (
    SELECT m.* FROM alternatives a
    CROSS JOIN keyword_matches($1, $2, a.titled, a.phrases, a.excluded, $4, $5, $6 / 10) m
    WHERE (TABLE counted)
)
SELECT counted.truncated, hit.*
FROM counted
LEFT JOIN LATERAL (
    SELECT DISTINCT * FROM (
        (SELECT * FROM found WHERE (score, id) < ($7, $8) ORDER BY score DESC, id DESC LIMIT $9)
        UNION ALL
        SELECT * FROM titled WHERE (score, id) < ($7, $8)
    ) ranked
    ORDER BY score DESC, id DESC LIMIT $9
) hit ON true;

-- name: best_passages
-- For each node, in order, its best passage, or its title if it has no other text.
-- $1 nodes, and for each: $2 a strict tsquery, $3 a loose one, $4 the passage nearest in meaning
SELECT coalesce((
    SELECT nullif(p.content, '') FROM passages p WHERE p.node_id = g.node_id
    ORDER BY p.terms @@ g.exact::tsquery DESC, p.ordinal IS NOT DISTINCT FROM g.nearest DESC,
             ts_rank(p.terms, g.loose::tsquery) DESC, p.ordinal
    LIMIT 1
), (SELECT n.title FROM nodes n WHERE n.id = g.node_id)) AS content
FROM unnest($1::text[], $2::text[], $3::text[], $4::integer[])
    WITH ORDINALITY AS g (node_id, exact, loose, nearest, place)
ORDER BY g.place;
