-- name: project_nodes_to_copy
-- A project's current nodes. Events go with their runs, and generated pages are made again from
-- the memories. $1 workspace, $2 project, $3 whether runs count
SELECT ARRAY(
    SELECT n.id FROM (
        SELECT id FROM nodes WHERE workspace_id = $1 AND project_id = $2 AND ($3 OR kind <> 'run')
        UNION ALL
        SELECT page_id FROM page_projects
        WHERE workspace_id = $1 AND project_id = $2 AND NOT is_generated($1, page_id)
    ) held
    CROSS JOIN LATERAL (SELECT * FROM nodes WHERE workspace_id = $1 AND id = held.id OFFSET 0) n
    WHERE {{is_fit_to_copy}} AND n.state <> 'refuted'
      AND (SELECT e.in_run FROM entries e WHERE e.workspace_id = $1 AND e.id = n.id) IS NOT true
);

-- name: is_fit_to_copy
n.state = ANY (node_states(false) || '{refuted}'::text[]) AND n.retracted_at IS NULL
AND coalesce(n.expires_at > now(), true);

-- name: origin_and_twin
-- For the node `n` of workspace $1: its `origin`, and the `twin` that workspace $2 has or had.
CROSS JOIN LATERAL (SELECT coalesce((
    SELECT min(c.origin) FROM copies c WHERE c.workspace_id = $1 AND c.node_id = n.id
), n.id) AS origin OFFSET 0) o
CROSS JOIN LATERAL (SELECT coalesce(
    (SELECT c.node_id FROM copies c WHERE c.workspace_id = $2 AND c.origin = o.origin),
    (SELECT t.id FROM nodes t WHERE t.workspace_id = $2 AND t.id = left(o.origin, length(n.id)))
) AS twin OFFSET 0) t;

-- name: nodes_to_copy
-- `version` changes with what a copy would hold. $1 source, $2 target, $3 nodes
SELECT n.id, n.kind, n.title, n.project_id, o.origin, t.twin, {{is_fit_to_copy}} AS fit,
       (SELECT m.content FROM memory_items m WHERE m.workspace_id = $1 AND m.memory_id = n.id) AS statement,
       array_remove(CASE n.kind
           WHEN 'memory' THEN ARRAY[n.audience]
           WHEN 'entry' THEN ARRAY(SELECT e.source FROM entries e WHERE e.workspace_id = $1 AND e.id = n.id)
           WHEN 'insight' THEN ARRAY(SELECT i.source FROM insights i WHERE i.workspace_id = $1 AND i.id = n.id)
           WHEN 'page' THEN (SELECT p.aliases FROM pages p WHERE p.workspace_id = $1 AND p.id = n.id)
           ELSE '{}'
       END, NULL) AS labels,
       n.kind = 'page' AND is_generated($1, n.id) AS generated,
       (SELECT min(v.run_id) FROM run_events v
        WHERE v.workspace_id = $1 AND v.entry_id = n.id AND NOT v.replayed) AS run_id,
       coalesce(
           (SELECT p.version FROM pages p WHERE p.workspace_id = $1 AND p.id = n.id),
           (SELECT r.last_position FROM agent_runs r WHERE r.workspace_id = $1 AND r.run_id = n.id),
           0
       ) AS version
FROM unnest($3::text[]) AS g (id)
CROSS JOIN LATERAL (SELECT * FROM nodes WHERE workspace_id = $1 AND id = g.id OFFSET 0) n
{{origin_and_twin}}
ORDER BY n.id;

-- name: run_taken_back_there
-- Whether workspace $2 had the run `r` from its author too, and has erased or retracted it.
is_erased($2, tombstone_key('run', r.author_id, r.agent, r.external_id))
OR EXISTS (SELECT FROM nodes x WHERE x.workspace_id = $2 AND x.id = ({{same_run_there}}) AND x.retracted_at IS NOT NULL);

-- name: same_run_there
SELECT s.run_id FROM agent_runs s
WHERE s.workspace_id = $2 AND s.external_id = r.external_id AND s.agent = r.agent AND s.author_id = r.author_id;

-- name: same_fact_there
-- The memories of workspace $2 that state the fact of `m` in the project `g.project`.
SELECT t.*, {{is_fit_to_copy}} AS fit, n.retracted_at FROM memory_items t
CROSS JOIN LATERAL (SELECT * FROM nodes WHERE workspace_id = $2 AND id = t.memory_id OFFSET 0) n
WHERE t.workspace_id = $2 AND t.fingerprint = m.fingerprint
  AND (t.project_id, t.audience) IS NOT DISTINCT FROM (g.project, m.audience)
  AND (t.speaker = m.speaker OR NOT t.personal AND NOT m.personal);

-- name: taken_back_there
-- The runs that the target has erased or retracted, and the memories whose fact it has erased,
-- retracted, superseded or refuted, and does not hold now.
-- $1 source, $2 target, $3 nodes, $4 the target's project for each
SELECT ARRAY(
    SELECT g.id FROM unnest($3::text[], $4::text[]) AS g (id, project)
    WHERE (SELECT {{run_taken_back_there}} FROM agent_runs r WHERE r.workspace_id = $1 AND r.run_id = g.id)
       OR (SELECT coalesce((
               SELECT bool_and(t.retracted_at IS NOT NULL OR t.superseded_at IS NOT NULL OR (
                   t.belief = 'refuted' AND EXISTS (
                       SELECT FROM claims c
                       WHERE c.workspace_id = $2 AND c.memory_id = t.memory_id AND c.refuted_by_person
                   )
               )) FROM ({{same_fact_there}}) t
           ), is_erased($2, tombstone_key(
               'memory', m.fingerprint, g.project, m.audience, CASE WHEN m.personal THEN m.speaker END
           )))
           FROM memory_items m WHERE m.workspace_id = $1 AND m.memory_id = g.id)
);

-- name: claims_to_copy
-- The strongest first. Words that the source took back stay behind, and their claim cites nothing.
-- `taken_back_there`: the target had them, whole or as an excerpt, and erased or retracted that.
-- $1 source, $2 target, $3 memories
SELECT c.claim_id AS id, c.memory_id, c.status, c.confidence, c.source_type, c.refutation,
       c.refuted_by_person, c.quote_lost, n.id AS source_ref, n.occurred_at, t.twin, excerpt.origin,
       CASE WHEN n.id IS NOT NULL THEN c.run_id END AS run_id,
       CASE WHEN n.id IS NOT NULL OR c.source_ref IS NULL THEN c.quote END AS quote,
       NOT c.quote_lost AND turn.rewound IS NOT true AND {{is_fit_to_copy}} AS quote_in_source,
       turn.run_gone IS true OR EXISTS (
           SELECT FROM unnest(ARRAY[t.twin, turn.twin, (
               SELECT k.node_id FROM copies k WHERE k.workspace_id = $2 AND k.origin = excerpt.origin
           )]) AS had (id)
           WHERE had.id IS NOT NULL AND (
               SELECT x.retracted_at IS NULL FROM nodes x WHERE x.workspace_id = $2 AND x.id = had.id
           ) IS NOT true
       ) AS taken_back_there
FROM unnest($3::text[]) AS g (id)
CROSS JOIN LATERAL (SELECT * FROM claims WHERE workspace_id = $1 AND memory_id = g.id OFFSET 0) c
LEFT JOIN LATERAL (
    SELECT * FROM nodes
    WHERE workspace_id = $1 AND id = c.source_ref AND retracted_at IS NULL AND state <> 'abandoned'
    OFFSET 0
) n ON true
{{origin_and_twin}}
CROSS JOIN LATERAL (
    SELECT split_part(o.origin, ':', 1) || ':' || left(encode(sha256(convert_to(c.quote, 'UTF8')), 'hex'), 16)
    OFFSET 0
) excerpt (origin)
LEFT JOIN LATERAL (
    SELECT v.rewound, {{run_taken_back_there}} AS run_gone, (
        SELECT coalesce(w.entry_id, 'erased') FROM run_events w
        WHERE w.workspace_id = $2 AND w.external_id = v.external_id AND w.run_id = ({{same_run_there}})
    ) AS twin
    FROM run_events v
    CROSS JOIN LATERAL (SELECT * FROM agent_runs WHERE workspace_id = $1 AND run_id = v.run_id OFFSET 0) r
    WHERE v.workspace_id = $1 AND v.entry_id = n.id AND NOT v.replayed
    LIMIT 1
) turn ON true
ORDER BY array_position('{fact, inference, unverified, refuted}'::text[], c.status), c.claim_id;

-- name: links_to_copy
-- The active links among these nodes that no text or claim makes again. $1 source, $2 nodes
SELECT l.id, l.src_id, l.dst_id, l.rel, l.anchor, l.quote, l.note FROM unnest($2::text[]) AS g (id)
CROSS JOIN LATERAL (
    SELECT * FROM links WHERE workspace_id = $1 AND src_id = g.id AND status = 'active' OFFSET 0
) l
WHERE NOT l.from_text AND l.dst_id IN (SELECT unnest($2)) AND NOT (l.rel = 'derived_from' AND EXISTS (
    SELECT FROM claims c WHERE c.workspace_id = $1 AND c.source_ref = l.dst_id AND c.memory_id = l.src_id
))
ORDER BY l.id;

-- name: projects_to_copy
-- Each with the project of the target that has its repository, or else its slug and no other
-- remote. A repository that is a folder of someone's machine stays behind.
-- $1 source, $2 target, $3 projects
SELECT p.id, p.slug, p.name, p.description, p.color, remote AS repository, coalesce(
    (SELECT t.id FROM projects t WHERE t.workspace_id = $2 AND t.repository = p.repository),
    (SELECT t.id FROM projects t WHERE t.workspace_id = $2 AND t.slug = p.slug
       AND (remote IS NULL OR coalesce(starts_with(t.repository, '/'), true)))
) AS twin
FROM projects p
CROSS JOIN LATERAL (SELECT CASE WHEN NOT starts_with(p.repository, '/') THEN p.repository END) r (remote)
WHERE p.workspace_id = $1 AND p.id = ANY ($3) ORDER BY p.id;

-- name: add_copied_project
-- No row means that another repository's project has the slug.
INSERT INTO projects (workspace_id, slug, name, repository) VALUES ($1, $2, $3, $4)
ON CONFLICT DO NOTHING RETURNING id;

-- name: entries_to_copy
SELECT id, title, content, entry_type, source, occurred_at, agent, project_id
FROM entries WHERE workspace_id = $1 AND id = ANY ($2) ORDER BY id;

-- name: insights_to_copy
SELECT id, title, body, kind, source FROM insights WHERE workspace_id = $1 AND id = ANY ($2) ORDER BY id;

-- name: projects_of_pages_to_copy
SELECT page_id, array_agg(project_id) AS project_ids FROM page_projects
WHERE workspace_id = $1 AND page_id = ANY ($2) GROUP BY 1;

-- name: run_to_copy
SELECT external_id, parent_external_id, author_id, agent, started_at, finished_at,
       CASE WHEN title_given THEN title END AS title
FROM agent_runs WHERE workspace_id = $1 AND run_id = $2;

-- name: events_to_copy
-- The run's turns that still stand. Someone else's prompts get their name, lest they pass for
-- the caller's. $1 source, $2 run, $3 and $4 the positions to go on from and to stop at
SELECT e.id, v.external_id, v.role, e.content, e.occurred_at, e.entry_type, e.source,
       v.replay_key IS NOT NULL AS shared, coalesce(v.actor, (
           SELECT u.name FROM users u
           WHERE u.id = e.author_id AND v.role = 'user' AND u.id <> (SELECT (caller()).user_id)
       )) AS actor
FROM run_events v
CROSS JOIN LATERAL (SELECT * FROM entries WHERE workspace_id = $1 AND id = v.entry_id OFFSET 0) e
CROSS JOIN LATERAL (SELECT * FROM nodes WHERE workspace_id = $1 AND id = v.entry_id OFFSET 0) n
WHERE v.workspace_id = $1 AND v.run_id = $2 AND v.position > $3 AND v.position <= $4
  AND NOT v.rewound AND {{is_fit_to_copy}}
ORDER BY v.position;

-- name: copied_events
-- $1 target, $2 run, $3 external ids
SELECT wanted AS external_id, (
    SELECT entry_id FROM run_events WHERE workspace_id = $1 AND external_id = wanted AND run_id = $2
) AS id
FROM unnest($3::text[]) wanted;

-- name: copy_memories
-- Each memory's twin: the current one that states its fact for as long, or a new one.
-- $1 source, $2 target, $3 memories, $4 the target's project for each
WITH given AS MATERIALIZED (
    SELECT m.*, g.project, new_id('m', g.place) AS new_id, (
        SELECT min(t.memory_id) FROM ({{same_fact_there}}) t
        WHERE t.fit AND t.expires_at IS NOT DISTINCT FROM m.expires_at
    ) AS same
    FROM unnest($3::text[], $4::text[]) WITH ORDINALITY AS g (id, project, place)
    CROSS JOIN LATERAL (
        SELECT * FROM memory_items WHERE workspace_id = $1 AND memory_id = g.id OFFSET 0
    ) m
), added AS (
    INSERT INTO memory_items (
        workspace_id, memory_id, scope, scope_key, audience, topic, content, fingerprint, speaker,
        personal, said_at, last_said_at, source_agent, confidence, expires_at
    )
    SELECT $2, new_id, scope, coalesce(project, scope_key), audience, topic, content, fingerprint,
           speaker, personal, said_at, last_said_at, source_agent, confidence, expires_at
    FROM given WHERE same IS NULL
), filed AS (
    INSERT INTO memory_terms SELECT $2, g.new_id, t.term FROM given g
    CROSS JOIN LATERAL (
        SELECT term FROM memory_terms WHERE workspace_id = $1 AND memory_id = g.memory_id OFFSET 0
    ) t
    WHERE g.same IS NULL
)
SELECT memory_id AS id, coalesce(same, new_id) AS twin, same IS NULL AS added, topic, content FROM given;

-- name: add_copied_claims
-- Gives the new claims, each with its place among those given, counting from 0.
-- $1 target, then one array for each column
WITH given AS MATERIALIZED (
    SELECT new_id('c', g.place) AS id, g.* FROM unnest(
        $2::text[], $3::float8[], $4::text[], $5::text[], $6::text[], $7::integer[], $8::integer[],
        $9::integer[]
    ) WITH ORDINALITY AS g (
        memory_id, confidence, source_type, source_ref, quote, quote_start, quote_end, quote_version, place
    )
), added AS (
    INSERT INTO claims (
        workspace_id, claim_id, memory_id, confidence, source_type, source_ref, run_id, quote,
        quote_start, quote_end, quote_version
    )
    SELECT $1, id, memory_id, confidence, source_type, source_ref, (
        SELECT min(v.run_id) FROM run_events v
        WHERE v.workspace_id = $1 AND v.entry_id = source_ref AND NOT v.replayed
    ), quote, quote_start, quote_end, quote_version
    FROM given ORDER BY place
    ON CONFLICT (workspace_id, basis, memory_id) DO NOTHING
    RETURNING claim_id, memory_id, source_ref, run_id, quote
)
SELECT a.*, g.place - 1 AS place FROM added a JOIN given g ON g.id = a.claim_id;

-- name: judge_copied_claims
-- The caller vouches for the facts. $1 target, $2 claims, $3 their refutations, or NULL for a fact
UPDATE claims c
SET verified_by = CASE WHEN g.refutation IS NULL THEN (SELECT (caller()).user_id) END,
    refutation = g.refutation, refuted_by_person = g.by_person
FROM unnest($2::text[], $3::text[], $4::boolean[]) AS g (id, refutation, by_person)
WHERE c.workspace_id = $1 AND c.claim_id = ANY ($2) AND c.claim_id = g.id;

-- name: note_copies
-- $1 target, $2 origins, $3 their copies
INSERT INTO copies (workspace_id, origin, node_id) SELECT $1, unnest($2::text[]), unnest($3::text[])
ON CONFLICT DO NOTHING;

-- name: copies_of_origins
-- $1 target, $2 origins
SELECT origin, node_id FROM copies WHERE workspace_id = $1 AND origin = ANY ($2);
