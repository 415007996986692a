-- name: memories_by_id
SELECT memory_id AS id, workspace_id, topic, content, scope, scope_key, belief, confidence, speaker,
       personal, said_at, last_said_at, source_agent, superseded_by,
       superseded_at IS NOT NULL AS superseded, expires_at,
       coalesce(expires_at <= now(), false) AS expired
FROM memory_items WHERE memory_id = ANY ($1);

-- name: whom_it_is_about
-- Of the memory `m`, if it is about its speaker.
CASE WHEN m.personal THEN coalesce((SELECT u.name FROM users u WHERE u.id = m.speaker), m.speaker) END;

-- name: same_fact
-- Whether the memory `m` states the fact: $1 workspace, $2 fingerprint, $3 project, $4 audience
m.workspace_id = $1 AND m.fingerprint = $2
AND (m.project_id, m.audience) IS NOT DISTINCT FROM ($3::text, $4::text);

-- name: same_memory
-- The memory that this fact adds a claim to, a current one if there is any. A superseded or
-- expired one counts only for what was said while it held.
-- $1 to $4 as in same_fact, $5 who it is about or NULL, $6 its speaker, $7 a memory to pass over,
-- $8 when it was said, or NULL for now
SELECT m.memory_id AS id, m.belief = 'refuted' AS refuted, m.belief = 'refuted' AND EXISTS (
    SELECT FROM claims c
    WHERE c.workspace_id = $1 AND c.memory_id = m.memory_id AND c.status = 'refuted'
      AND c.refuted_by_person
) AS refuted_by_person
FROM memory_items m
CROSS JOIN LATERAL (
    SELECT n.retracted_at IS NOT NULL AS retracted FROM nodes n
    WHERE n.workspace_id = $1 AND n.id = m.memory_id OFFSET 0
) n
WHERE {{same_fact}} AND m.memory_id IS DISTINCT FROM $7
  AND (m.speaker = $6 OR NOT m.personal AND $5::text IS NULL)
  AND (m.expires_at IS NULL OR m.expires_at > coalesce($8, now()))
  AND (m.superseded_at IS NULL OR n.retracted OR $8 <= coalesce((
      -- A speaker's correction says nothing of what somebody else said.
      SELECT CASE WHEN m.speaker = $6 OR s.agent IS DISTINCT FROM 'oceandb' THEN s.last_said_at
                  ELSE '-infinity' END
      FROM memory_items s
      WHERE s.workspace_id = $1 AND s.memory_id = m.superseded_by
  ), m.superseded_at))
ORDER BY m.superseded_at IS NOT NULL, n.retracted, m.belief = 'refuted', m.memory_id
LIMIT 1;

-- name: candidate_is_settled
-- Whether extraction must leave a candidate alone: it or another memory from its node was erased,
-- it already has this evidence, or its words back a memory that was remembered or taken back.
-- $1 to $5 as in same_memory, $6 the cited node, $7 and $8 the quote's start and end
SELECT is_erased($1, tombstone_key('memory', $2, $3, $4, $5))
    OR is_erased($1, tombstone_key('source', $6))
    OR EXISTS (
        SELECT FROM claims c
        CROSS JOIN LATERAL (
            SELECT * FROM memory_items m WHERE m.workspace_id = $1 AND m.memory_id = c.memory_id
            OFFSET 0
        ) m
        WHERE c.workspace_id = $1 AND c.source_ref = $6 AND c.quote_start < $8 AND c.quote_end > $7
          AND (NOT c.extracted OR c.status = 'refuted' OR {{same_fact}} OR (
              SELECT n.retracted_at IS NOT NULL OR n.state = 'superseded' FROM nodes n
              WHERE n.workspace_id = $1 AND n.id = c.memory_id
          ))
    );

-- name: add_memory
-- $14 its subject terms
WITH added AS (
    INSERT INTO memory_items (
        workspace_id, scope, scope_key, audience, topic, content, fingerprint, speaker, personal,
        said_at, last_said_at, source_agent, confidence, expires_at
    )
    VALUES (
        $1, $2, $3, $4, $5, $6, $7, $8, $9, coalesce($10, now()), coalesce($10, now()),
        coalesce($11, (caller()).agent), $12, $13
    )
    RETURNING memory_id
), filed AS (
    INSERT INTO memory_terms SELECT $1, memory_id, term FROM added, unnest($14::text[]) term
)
TABLE added;

-- name: restate_memory
-- Saying it again may put off its expiry, but never bring that nearer.
-- $1 workspace, $2 memory, $3 when it was said or NULL for now, $4 its expiry or NULL
UPDATE memory_items
SET last_said_at = greatest(last_said_at, coalesce($3, now())),
    expires_at = CASE
        WHEN $4 > expires_at AND (belief <> 'fact' OR (caller()).agent IS NULL) THEN $4
        ELSE expires_at
    END
WHERE workspace_id = $1 AND memory_id = $2;

-- name: add_source_run
UPDATE memory_items SET source_runs = source_runs || $3::text
WHERE workspace_id = $1 AND memory_id = $2 AND $3 <> ALL (source_runs)
  AND cardinality(source_runs) < 100;

-- name: supersede_memory
-- $1 workspace, $2 memory, $3 its successor, or NULL to make it current again
UPDATE memory_items
SET superseded_by = $3, superseded_at = CASE WHEN $3::text IS NOT NULL THEN now() END
WHERE workspace_id = $1 AND memory_id = $2;

-- name: superseded_memories
-- $1 their successors, $2 limit for each
SELECT parent, m.* FROM unnest($1::text[]) parent
CROSS JOIN LATERAL (
    SELECT memory_id AS id, workspace_id FROM memory_items WHERE superseded_by = parent
    ORDER BY memory_id LIMIT $2
) m;

-- name: source_runs_of_memories
-- $1 memories, $2 limit for each
SELECT m.memory_id AS parent, m.workspace_id, run.id FROM memory_items m
CROSS JOIN LATERAL unnest(CASE
    WHEN cardinality(m.source_runs) < 100 OR $2 <= 100 THEN m.source_runs[:$2]
    ELSE ARRAY(
        SELECT c.run_id FROM claims c
        WHERE c.workspace_id = m.workspace_id AND c.memory_id = m.memory_id AND c.run_id IS NOT NULL
        GROUP BY 1 ORDER BY min(c.claim_id) LIMIT $2
    )
END) AS run (id)
WHERE m.memory_id = ANY ($1);

-- name: history_of_nodes
-- Newest first. $1 nodes, $2 limit for each
SELECT parent, h.* FROM unnest($1::text[]) parent
CROSS JOIN LATERAL (
    SELECT claim_id, old_status, new_status, reason, author_id, agent, changed_at
    FROM status_changes WHERE node_id = parent
    ORDER BY id DESC LIMIT $2
) h;

-- name: similar_memories
-- A rare term counts for more than a common one, of which only the newest memories are read.
-- Memories of two projects, clients or agents never meet in a prompt, so they are not similar.
-- $1 memories, $2 limit for each, $3 a filter for current nodes
SELECT m.memory_id AS parent, m.workspace_id, found.id FROM memory_items m
CROSS JOIN LATERAL (
    SELECT ranked.id FROM (
        SELECT other.id, sum(1 / sqrt(cardinality(sharing.ids))) AS score
        FROM memory_terms own
        CROSS JOIN LATERAL (
            SELECT ARRAY(
                SELECT t.memory_id FROM memory_terms t
                WHERE t.workspace_id = m.workspace_id AND t.term = own.term
                ORDER BY t.memory_id DESC LIMIT 200
            ) AS ids
            OFFSET 0
        ) sharing
        CROSS JOIN unnest(sharing.ids) AS other (id)
        WHERE own.workspace_id = m.workspace_id AND own.memory_id = m.memory_id
          AND other.id <> m.memory_id
        GROUP BY 1 ORDER BY 2 DESC, 1 DESC
        OFFSET 0
    ) ranked
    WHERE (
        SELECT coalesce(n.project_id = m.project_id, true)
            AND (n.audience IS NULL OR n.audience = m.audience)
        FROM filtered_nodes($3, '{}') n WHERE n.workspace_id = m.workspace_id AND n.id = ranked.id
    )
    LIMIT $2
) found
WHERE m.memory_id = ANY ($1);

-- name: opposing_memories
-- $1 memories, $2 limit for each, $3 a filter for current nodes
SELECT m.memory_id AS parent, m.workspace_id, other.* FROM memory_items m
CROSS JOIN LATERAL (
    SELECT e.node_id AS id, coalesce((
        SELECT p.memory_id = e.node_id FROM proposed_corrections p
        WHERE p.workspace_id = m.workspace_id AND p.link_id = e.link_id
    ), false) AS corrects
    FROM adjacent(m.workspace_id, m.memory_id, '{contradicts}', 'both', 'active') e
    WHERE (
        SELECT n.kind = 'memory' FROM filtered_nodes($3, '{}') n
        WHERE n.workspace_id = m.workspace_id AND n.id = e.node_id
    )
    ORDER BY 2 DESC, e.link_id LIMIT $2
) other
WHERE m.memory_id = ANY ($1);
