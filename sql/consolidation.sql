-- name: add_candidates
-- Leaves out those whose words already back a memory, so that a second reading in other words
-- makes no second memory. So are those of a copy, whose source may have taken them back.
-- Returns a row for each of the rest.
-- $1 workspace, $2 the cited entries joined by spaces, $3 and $4 the start and end of the first
-- quote, $5 when each was said, $6 the candidates
INSERT INTO candidates (workspace_id, id, cited, said_at, candidate)
SELECT $1, new_id('d', place), string_to_array(cited, ' '), said_at, candidate
FROM unnest($2::text[], $3::integer[], $4::integer[], $5::timestamptz[], $6::text[])
    WITH ORDINALITY AS g (cited, start, stop, said_at, candidate, place)
WHERE (
    SELECT true FROM claims c
    WHERE c.workspace_id = $1 AND c.source_ref = split_part(g.cited, ' ', 1)
      AND c.quote_start < g.stop AND c.quote_end > g.start AND (c.wording IS NOT NULL OR NOT c.extracted)
    LIMIT 1
) IS NULL AND (
    SELECT true FROM copies c WHERE c.workspace_id = $1 AND c.node_id = split_part(g.cited, ' ', 1)
    LIMIT 1
) IS NULL
RETURNING id;

-- name: take_candidates
-- One user's latest to have been said, the earliest of those first. $1 workspace, $2 user, $3 limit
WITH taken AS (
    DELETE FROM candidates WHERE workspace_id = $1 AND ctid = ANY (ARRAY(
        SELECT ctid FROM candidates WHERE workspace_id = $1 AND author_id = $2
        ORDER BY said_at DESC, id DESC LIMIT $3
    ))
    RETURNING *
)
SELECT candidate, (
    SELECT n.project_id FROM nodes n WHERE n.workspace_id = $1 AND n.id = taken.cited[1]
) AS project_id
FROM taken ORDER BY said_at, id;

-- name: count_dropped
-- $1 workspace, $2 how many more
INSERT INTO dropped_candidates AS d VALUES ($1, $2)
ON CONFLICT (workspace_id) DO UPDATE SET count = d.count + excluded.count;

-- name: dropped_candidates
-- $1 a workspace, or NULL for all the caller's
SELECT coalesce(sum(count), 0)::bigint FROM dropped_candidates
WHERE workspace_id = coalesce($1, workspace_id);

-- name: annotate_claims
-- Says of a candidate's new claims which one is the speaker's, and what each cannot stand without.
-- $1 workspace, $2 memory, $3 the cited entries, $4 the speaker's quote, $5 its wording,
-- $6 whether that was offered as a correction, $7 the entry that it draws on or NULL
UPDATE claims
SET wording = CASE WHEN source_ref = ($3::text[])[1] AND quote = $4 THEN $5 END,
    corrects = $6,
    companion = CASE WHEN source_ref = ($3::text[])[1] THEN $7 ELSE ($3::text[])[1] END
WHERE workspace_id = $1 AND source_ref = ANY ($3) AND memory_id = $2 AND extracted
  AND created_at = now() AND wording IS NULL AND companion IS NULL;

-- name: changed_memories
-- The latest. $1 workspace, $2 limit
SELECT id, memory_id FROM changed_memories WHERE workspace_id = $1 ORDER BY id DESC LIMIT $2;

-- name: mark_changes_seen
DELETE FROM changed_memories WHERE workspace_id = $1 AND id = ANY ($2);

-- name: memory_standings
-- The memories $2 that pass the filter $3. $1 workspace
SELECT m.memory_id AS id, m.topic, m.content, m.scope, m.project_id, m.audience, m.speaker, m.personal,
       m.belief, m.said_at, m.expires_at, m.superseded_by, m.superseded_at IS NULL AS current,
       {{project_of_memory}} AS project
FROM memory_items m
WHERE m.workspace_id = $1 AND m.memory_id = ANY ($2) AND (
    SELECT true FROM filtered_nodes($3, '{}') n WHERE n.workspace_id = $1 AND n.id = m.memory_id
);

-- name: sayings_of_memories
-- The last time that each person said each memory in each way, going by the claims that stand.
-- $1 workspace, $2 memories
SELECT parent, said.* FROM unnest($2::text[]) parent
CROSS JOIN LATERAL (
    SELECT DISTINCT ON (1, 2, 3, 4, 5, 6)
           coalesce(e.author_id, c.author_id) AS author_id, v.actor, c.wording, c.corrects,
           e.id IS NOT NULL AS checked,
           coalesce(v.role = 'user', e.id IS NOT NULL AND e.agent IS NULL) AS own_words,
           coalesce(e.occurred_at, c.created_at) AS said_at, c.run_id, c.source_ref, c.quote_start
    FROM claims c
    LEFT JOIN LATERAL (SELECT * FROM entries WHERE workspace_id = $1 AND id = c.source_ref OFFSET 0) e ON true
    LEFT JOIN LATERAL (
        SELECT * FROM run_events WHERE workspace_id = $1 AND entry_id = c.source_ref LIMIT 1
    ) v ON true
    WHERE c.workspace_id = $1 AND c.memory_id = parent AND c.status <> 'refuted'
      AND (c.wording IS NOT NULL OR NOT c.extracted)
    ORDER BY 1, 2, 3, 4, 5, 6, 7 DESC, c.source_ref DESC, c.quote_start DESC
) said;

-- name: archive_settled_insights
-- Those that OceanDB wrote about a contradiction of the memories $2 which is no longer open.
-- Their source is its link. $1 workspace, $3 a filter for current nodes
UPDATE insights i SET archived = true, updated_at = now()
WHERE i.workspace_id = $1 AND i.id = ANY (ARRAY(
    SELECT e.node_id FROM unnest($2::text[]) memory_id
    CROSS JOIN adjacent($1, memory_id, '{derived_from}', 'in', 'active') e
    WHERE kind_of(e.node_id) = 'insight'
)) AND i.agent = 'oceandb' AND NOT i.archived AND (
    SELECT true FROM filter_scopes($3) scope
    CROSS JOIN LATERAL ({{open_contradictions}} AND l.id = i.source COLLATE "C" OFFSET 0) c
) IS NULL;

-- name: retire_expired_memories
-- $1 workspace, $2 limit
UPDATE memory_items SET retired = true WHERE workspace_id = $1 AND memory_id = ANY (ARRAY(
    SELECT memory_id FROM memory_items WHERE workspace_id = $1 AND NOT retired AND expires_at <= now()
    ORDER BY expires_at LIMIT $2
));

-- name: seconds_to_next_expiry
SELECT date_part('epoch', expires_at - now()) FROM memory_items
WHERE workspace_id = $1 AND NOT retired AND expires_at IS NOT NULL
ORDER BY expires_at LIMIT 1;
