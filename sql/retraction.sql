-- name: node_with_events
-- The node $2, and if it is a run, the entries that it holds. $1 workspace
ARRAY(
    SELECT v.entry_id FROM run_events v
    WHERE v.workspace_id = $1 AND v.run_id = $2 AND NOT v.replayed AND v.entry_id IS NOT NULL
) || $2::text;

-- name: retract_node
-- What is retracted already keeps its reason, unless a person now confirms an agent's retraction,
-- or names an event that went with its run. $1 workspace, $2 node, $3 reason
UPDATE nodes n
SET retracted_at = coalesce(n.retracted_at, now()), retraction_reason = $3,
    retracted_by_person = (SELECT (caller()).agent) IS NULL, retracted_with = nullif($2, n.id)
WHERE n.workspace_id = $1 AND n.id = ANY ({{node_with_events}}) AND (
    n.retracted_at IS NULL
    OR (SELECT (caller()).agent) IS NULL AND NOT n.retracted_by_person
       AND $2 IN (n.id, n.retracted_with)
    OR n.id = $2 AND n.retracted_with IS NOT NULL
       AND (NOT n.retracted_by_person OR (SELECT (caller()).agent) IS NULL)
)
RETURNING n.id, n.retracted_at = now() AS new;

-- name: retract_with_run
-- New events of a retracted run are retracted too. $1 workspace, $2 run, $3 the events
UPDATE nodes n
SET retracted_at = now(), retraction_reason = run.retraction_reason, retracted_with = run.id
FROM nodes run
WHERE run.workspace_id = $1 AND run.id = $2 AND run.retracted_at IS NOT NULL
  AND n.workspace_id = $1 AND n.id = ANY ($3)
RETURNING n.id;

-- name: restore_node
-- No row means that it was not retracted. $1 workspace, $2 node
UPDATE nodes n
SET retracted_at = NULL, retraction_reason = NULL, retracted_by_person = false, retracted_with = NULL
WHERE n.workspace_id = $1 AND n.id = ANY ({{node_with_events}})
  AND n.retracted_at IS NOT NULL AND $2 IN (n.id, n.retracted_with)
RETURNING n.id;

-- name: affected_by_retraction
-- $1 workspace, $2 the retracted node
SELECT ARRAY(
    SELECT DISTINCT s.node_id FROM stale_marks s
    WHERE s.workspace_id = $1 AND s.cause_id = ANY ({{node_with_events}}) AND s.reason = 'retracted'
    ORDER BY 1
);

-- name: successor_has_fallen
-- Whether the memory $2 was superseded by one since refuted, retracted or erased. $1 workspace
SELECT coalesce((
    SELECT n.state = 'refuted' OR n.retracted_at IS NOT NULL FROM nodes n
    WHERE n.workspace_id = $1 AND n.id = m.superseded_by
), true)
FROM memory_items m WHERE m.workspace_id = $1 AND m.memory_id = $2 AND m.superseded_at IS NOT NULL;

-- name: undermine_claims
-- $1 workspace, $2 the nodes that they rest on
WITH resting AS (SELECT * FROM claims_resting_on($1, $2)), undermined AS (
    UPDATE claims SET undermined = true
    WHERE workspace_id = $1 AND claim_id = ANY (ARRAY(SELECT claim_id FROM resting))
)
SELECT memory_id, node_id AS source_ref FROM resting;

-- name: reinstate_claims
-- $1 workspace, $2 the nodes that they cite, $3 the fault of those that is being lifted
UPDATE claims c SET undermined = false
WHERE c.workspace_id = $1
  AND c.claim_id = ANY (ARRAY(SELECT claim_id FROM claims_resting_on($1, $2))) AND (
    SELECT true FROM staleness s
    WHERE s.workspace_id = $1 AND s.node_id = ANY (ARRAY[c.source_ref, c.companion])
      AND s.cause_id = s.node_id AND (s.reason <> $3 OR s.node_id <> ALL ($2))
    LIMIT 1
) IS NULL
RETURNING c.memory_id;

-- name: begin_dry_run
SAVEPOINT dry_run;

-- name: undo_dry_run
ROLLBACK TO SAVEPOINT dry_run;
