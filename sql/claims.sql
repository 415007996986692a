-- name: claim_columns
c.claim_id AS id, c.workspace_id, c.memory_id, c.author_id, c.agent, c.status, c.confidence,
c.source_type, c.source_ref, c.quote, c.quote_start, c.quote_end, c.quote_version, c.verified_by,
c.refutation, c.created_at;

-- name: claims_by_id
SELECT {{claim_columns}} FROM claims c WHERE c.claim_id = ANY ($1);

-- name: claims_of_memories
-- Oldest first, one index range for each status.
-- $1 memories, $2 statuses, $3 the claim to go on from, $4 limit for each memory
SELECT m.memory_id AS parent, page.* FROM memory_items m
CROSS JOIN LATERAL (
    SELECT c.* FROM unnest($2::text[]) wanted
    CROSS JOIN LATERAL (
        SELECT {{claim_columns}} FROM claims c
        WHERE c.workspace_id = m.workspace_id AND c.memory_id = m.memory_id AND c.status = wanted
          AND c.claim_id > $3
        ORDER BY c.claim_id LIMIT $4
    ) c
    ORDER BY c.id LIMIT $4
) page
WHERE m.memory_id = ANY ($1);

-- name: count_claims
-- One row for each memory, in order.
SELECT (SELECT count(*) FROM claims c WHERE c.memory_id = m.id)
FROM unnest($1::text[]) WITH ORDINALITY AS m (id, place) ORDER BY m.place;

-- name: evidence_sources
-- The nodes $2 in order, with their text, who said it and when. `generated` marks what OceanDB
-- wrote from other nodes. $1 workspace
SELECT n.id, coalesce(e.content, p.content, i.body) AS text, p.version,
       n.retracted_at IS NOT NULL AS retracted, e.abandoned, is_generated($1, n.id) AS generated,
       CASE WHEN v.role = 'tool' THEN e.source END AS tool, v.run_id,
       CASE WHEN v.run_id IS NOT NULL THEN n.agent END AS agent,
       coalesce(v.actor, e.author_id) AS speaker, e.occurred_at AS said_at,
       CASE
           WHEN v.role = 'user' AND v.actor IS NOT NULL THEN 'person'
           WHEN v.role = 'user' OR n.kind = 'entry' AND n.agent IS NULL THEN 'owner'
           ELSE 'record'
       END AS source_type
FROM unnest($2::text[]) WITH ORDINALITY AS g (id, place)
CROSS JOIN LATERAL (SELECT * FROM nodes WHERE workspace_id = $1 AND id = g.id OFFSET 0) n
LEFT JOIN LATERAL (SELECT * FROM entries WHERE workspace_id = $1 AND id = g.id OFFSET 0) e ON true
LEFT JOIN LATERAL (SELECT * FROM pages WHERE workspace_id = $1 AND id = g.id OFFSET 0) p ON true
LEFT JOIN LATERAL (SELECT * FROM insights WHERE workspace_id = $1 AND id = g.id OFFSET 0) i ON true
LEFT JOIN LATERAL (
    SELECT * FROM run_events WHERE workspace_id = $1 AND entry_id = g.id AND NOT replayed LIMIT 1
) v ON true
ORDER BY g.place;

-- name: recent_user_turns
-- The last $2 things that the caller said, among the workspace's entries of the last hour.
-- $1 workspace
SELECT ARRAY(
    SELECT n.id FROM (
        SELECT id, author_id FROM nodes
        WHERE workspace_id = $1 AND kind = 'entry' AND state = 'live'
          AND occurred_at > now() - interval '1 hour'
        ORDER BY occurred_at DESC, id DESC LIMIT 2000
    ) n
    WHERE n.author_id = (SELECT (caller()).user_id) AND (
        SELECT v.role = 'user' FROM run_events v WHERE v.workspace_id = $1 AND v.entry_id = n.id
        LIMIT 1
    )
    LIMIT $2
);

-- name: user_turns
-- Those of the entries $2 that a person typed, in order. $1 workspace
SELECT ARRAY(
    SELECT entry_id FROM run_events
    WHERE workspace_id = $1 AND entry_id = ANY ($2) AND NOT replayed AND (role = 'user') IS TRUE
    ORDER BY entry_id
);

-- name: add_claims
-- Returns those that the memory did not have.
-- $1 workspace, $2 memory, $3 confidence, $4 extracted, $5 whether a quote without its turn is
-- undermined, then one array for each column
INSERT INTO claims (
    workspace_id, claim_id, memory_id, confidence, extracted, undermined, source_type, source_ref,
    run_id, quote, quote_start, quote_end, quote_version
)
SELECT $1, new_id('c', place), $2, $3, $4, $5 AND source_ref IS NULL, source_type, source_ref,
       run_id, quote, quote_start, quote_end, quote_version
FROM unnest(
    $6::text[], $7::text[], $8::text[], $9::text[], $10::integer[], $11::integer[], $12::integer[]
) WITH ORDINALITY AS g (
    source_type, source_ref, run_id, quote, quote_start, quote_end, quote_version, place
)
ON CONFLICT (workspace_id, basis, memory_id) DO NOTHING
RETURNING memory_id, source_ref, run_id, quote;

-- name: waiting_claims
-- The caller's newest quotes of turns that have not arrived. $1 workspace, $2 limit
SELECT claim_id AS id, quote FROM claims
WHERE workspace_id = $1 AND author_id = (SELECT (caller()).user_id)
  AND source_ref IS NULL AND quote IS NOT NULL
ORDER BY claim_id DESC LIMIT $2;

-- name: attach_claims
-- $1 workspace, $2 claims, $3 their turns, $4 runs, $5 and $6 the quotes' starts and ends
UPDATE claims c
SET source_ref = g.turn, run_id = g.run, quote_start = g.start, quote_end = g.stop, undermined = false
FROM unnest($2::text[], $3::text[], $4::text[], $5::integer[], $6::integer[])
    AS g (id, turn, run, start, stop)
WHERE c.workspace_id = $1 AND c.claim_id = ANY ($2) AND c.claim_id = g.id
RETURNING c.memory_id, c.source_ref, c.run_id, c.quote;

-- name: verify_claim
UPDATE claims SET verified_by = (caller()).user_id, refutation = NULL, refuted_by_person = false
WHERE workspace_id = $1 AND claim_id = $2 AND verified_by IS NULL;

-- name: refute_claim
-- No row means that it was refuted before. A person's reason replaces an agent's.
-- $1 workspace, $2 claim, $3 reason
UPDATE claims SET verified_by = NULL, refutation = $3, refuted_by_person = (caller()).agent IS NULL
WHERE workspace_id = $1 AND claim_id = $2
  AND (refutation IS NULL OR NOT refuted_by_person AND (caller()).agent IS NULL)
RETURNING claim_id;

-- name: newly_refuted_memories
-- Those of $2 that are refuted and not yet at fault for it. $1 workspace
SELECT ARRAY(
    SELECT m.memory_id FROM memory_items m
    WHERE m.workspace_id = $1 AND m.memory_id = ANY ($2) AND m.belief = 'refuted' AND (
        SELECT true FROM staleness s
        WHERE s.workspace_id = $1 AND s.node_id = m.memory_id AND s.cause_id = m.memory_id
          AND s.reason = 'refuted'
    ) IS NULL
);

-- name: strongest_claims
-- For each memory, the oldest of the claims that give it its belief.
SELECT m.memory_id AS parent, c.* FROM memory_items m
CROSS JOIN LATERAL (
    SELECT {{claim_columns}} FROM claims c
    WHERE c.workspace_id = m.workspace_id AND c.memory_id = m.memory_id AND c.status = m.belief
    ORDER BY c.claim_id LIMIT 1
) c
WHERE m.memory_id = ANY ($1);

-- name: claims_on_pages
-- $1 workspace, $2 pages
SELECT claim_id AS id, memory_id, source_ref, quote, quote_start FROM claims
WHERE workspace_id = $1 AND source_ref = ANY ($2) AND NOT quote_lost;

-- name: lose_quotes
-- $1 workspace, $2 claims
UPDATE claims SET quote_lost = true WHERE workspace_id = $1 AND claim_id = ANY ($2);

-- name: move_claim
-- No row means that its memory cites these words of that page already.
-- $1 workspace, $2 claim, $3 page, $4 to $6 the quote's start, end and version there
UPDATE claims c SET source_ref = $3, quote_start = $4, quote_end = $5, quote_version = $6
WHERE c.workspace_id = $1 AND c.claim_id = $2 AND NOT EXISTS (
    SELECT FROM claims o
    WHERE o.workspace_id = $1 AND o.basis = replace(c.basis, c.source_ref, $3)
      AND o.memory_id = c.memory_id
)
RETURNING c.claim_id;
