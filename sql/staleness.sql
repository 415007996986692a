-- name: stale_nodes
SELECT id FROM unnest($1::text[]) id WHERE (SELECT true FROM stale_marks WHERE node_id = id LIMIT 1);

-- name: causes_of_staleness
-- A cause that was erased is left out. $1 nodes, $2 limit for each
SELECT parent, cause.id, cause.workspace_id
FROM unnest($1::text[]) parent
CROSS JOIN LATERAL (
    SELECT DISTINCT s.cause_id AS id, s.workspace_id FROM stale_marks s
    WHERE s.node_id = parent
      AND (SELECT true FROM nodes n WHERE n.workspace_id = s.workspace_id AND n.id = s.cause_id)
    ORDER BY 1 LIMIT $2
) cause;

-- name: derivations_below
-- Every active `derived_from` link that leads to the nodes $2, at any depth. $1 workspace
WITH RECURSIVE reached (id) AS (
    SELECT root COLLATE "C" FROM unnest($2::text[]) root
    UNION
    SELECT e.node_id FROM reached CROSS JOIN adjacent($1, reached.id, '{derived_from}', 'in', 'active') e
)
SELECT e.node_id, reached.id AS source_id
FROM reached CROSS JOIN adjacent($1, reached.id, '{derived_from}', 'in', 'active') e;

-- name: marks_of_nodes
-- $1 workspace, $2 nodes
SELECT node_id, cause_id, reason, held, direct FROM staleness
WHERE workspace_id = $1 AND node_id = ANY ($2);

-- name: support_of_memories
-- Evidence is sound when its claim stands, its words are still there and its node has no mark.
-- For the nodes $3, whose marks are about to change, that last part is left to the caller.
-- $1 workspace, $2 memories
WITH inside AS (
    SELECT c.memory_id, array_agg(c.source_ref) AS cited FROM claims c
    WHERE c.workspace_id = $1 AND c.source_ref = ANY ($3)
      AND c.status NOT IN ('unverified', 'refuted') AND NOT c.quote_lost
    GROUP BY 1
)
SELECT m.id, coalesce(inside.cited, '{}') AS inside, coalesce((
    SELECT true FROM claims c
    WHERE c.workspace_id = $1 AND c.memory_id = m.id AND c.status IN ('fact', 'inference')
      AND NOT c.quote_lost AND (c.source_ref IS NULL OR (
          c.source_ref NOT IN (SELECT unnest($3::text[])) AND (
              SELECT true FROM staleness s WHERE s.workspace_id = $1 AND s.node_id = c.source_ref
              LIMIT 1
          ) IS NULL
      ))
    LIMIT 1
), false) AS sound_outside
-- A full join is never a nested loop, whatever the planner takes these sizes to be.
FROM unnest($2::text[]) AS m (id) FULL JOIN inside ON inside.memory_id = m.id;

-- name: marks_from_outside
-- What reaches the nodes $2 from sources that are not among them. $1 workspace
SELECT n.id AS node_id, s.cause_id, s.reason
FROM unnest($2::text[]) AS n (id)
CROSS JOIN adjacent($1, n.id, '{derived_from}', 'out', 'active') e
CROSS JOIN LATERAL (
    SELECT * FROM staleness s WHERE s.workspace_id = $1 AND s.node_id = e.node_id AND NOT s.held
    OFFSET 0
) s
WHERE e.node_id NOT IN (SELECT unnest($2::text[]));

-- name: write_staleness
INSERT INTO staleness (workspace_id, node_id, cause_id, reason, held, direct)
SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::boolean[], $6::boolean[])
ON CONFLICT (workspace_id, node_id, cause_id, reason) DO UPDATE
SET held = excluded.held, direct = excluded.direct;

-- name: drop_staleness
-- $1 workspace, $2 nodes, $3 causes, $4 reasons
DELETE FROM staleness
WHERE workspace_id = $1 AND node_id = ANY ($2)
  AND ((node_id, cause_id, reason) IN (SELECT * FROM unnest($2::text[], $3::text[], $4::text[]))) IS TRUE;

-- name: lift_staleness
-- $1 workspace, $2 causes, $3 reason
DELETE FROM staleness WHERE workspace_id = $1 AND cause_id = ANY ($2) AND reason = $3
RETURNING node_id;

-- name: inherited_staleness
-- The causes that each node $2 takes on from the node $3, unless their link is older than this
-- transaction: sending a link again undoes no review. $1 workspace
SELECT g.node_id, s.cause_id, s.reason
FROM unnest($2::text[], $3::text[]) AS g (node_id, source_id)
CROSS JOIN LATERAL (
    SELECT * FROM staleness s WHERE s.workspace_id = $1 AND s.node_id = g.source_id AND NOT s.held
    OFFSET 0
) s
WHERE s.cause_id <> g.node_id AND (
    SELECT l.updated_at = now() FROM links l
    WHERE l.workspace_id = $1 AND l.identity = link_identity(g.node_id, g.source_id, 'derived_from')
) IS NOT false;

-- name: marked_memories
-- Those of $2 that have any mark. `revived`: it is not refuted, and may have been. $1 workspace
SELECT m.memory_id AS id, m.belief <> 'refuted' AS revived FROM memory_items m
WHERE m.workspace_id = $1 AND m.memory_id = ANY ($2) AND (
    SELECT true FROM staleness s WHERE s.workspace_id = $1 AND s.node_id = m.memory_id LIMIT 1
);

-- name: review_node
-- Clears the present causes, says whether there were any, and dates the review of a page.
-- A refuted memory stays at fault towards what is derived from it later. $1 workspace, $2 node
WITH cleared AS (
    DELETE FROM staleness WHERE workspace_id = $1 AND node_id = $2 AND cause_id <> $2 AND NOT held
    RETURNING 1
), dated AS (
    UPDATE pages SET reviewed_at = now() WHERE workspace_id = $1 AND id = $2
), at_fault AS (
    INSERT INTO staleness (workspace_id, node_id, cause_id, reason, direct)
    SELECT $1, $2, $2, 'refuted', true FROM memory_items
    WHERE workspace_id = $1 AND memory_id = $2 AND belief = 'refuted'
    ON CONFLICT DO NOTHING
)
SELECT count(*) > 0 FROM cleared;
