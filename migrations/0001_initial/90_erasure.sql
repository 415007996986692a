-- The one deletion. A table that cascades from `nodes` needs nothing here; any other place that
-- can hold a node's words is cleared in `erase_traces`.

-- These nodes and all that goes with them.
CREATE FUNCTION doomed_with(workspace text, roots text[]) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    doomed text[] := '{}';
    latest text[] := roots;
BEGIN
    WHILE cardinality(latest) > 0 LOOP
        -- What goes with any one of its sources: a run's events, pages merged into a page,
        -- insights and generated pages.
        latest := ARRAY(
            WITH RECURSIVE reached (id) AS (
                SELECT root COLLATE "C" FROM unnest(latest) root
                UNION
                SELECT built.id FROM reached CROSS JOIN LATERAL (
                    SELECT v.entry_id FROM run_events v
                    WHERE kind_of(reached.id) = 'run' AND v.workspace_id = workspace
                      AND v.run_id = reached.id AND NOT v.replayed AND v.entry_id IS NOT NULL
                    UNION ALL
                    SELECT p.id FROM pages p
                    WHERE kind_of(reached.id) = 'page' AND p.workspace_id = workspace
                      AND p.merged_into = reached.id
                    UNION ALL
                    SELECT l.src_id FROM links l
                    WHERE l.workspace_id = workspace AND l.dst_id = reached.id
                      AND l.rel = 'derived_from' AND (
                          l.src_kind = 'insight'
                          OR l.src_kind = 'page' AND is_generated(workspace, l.src_id)
                      )
                    OFFSET 0
                ) AS built (id)
            )
            SELECT id FROM reached EXCEPT SELECT unnest(doomed)
        );
        doomed := doomed || latest;
        -- What goes with the last of them: a memory with its claims, a stub with its links.
        latest := ARRAY(
            SELECT m.id FROM (
                SELECT DISTINCT c.memory_id FROM claims_resting_on(workspace, latest) c
            ) AS m (id)
            WHERE (
                SELECT true FROM claims c
                WHERE c.workspace_id = workspace AND c.memory_id = m.id
                  AND (c.source_ref IS NULL OR c.source_ref NOT IN (SELECT unnest(doomed)))
                  AND (c.companion IS NULL OR c.companion NOT IN (SELECT unnest(doomed)))
                LIMIT 1
            ) IS NULL
            UNION ALL
            SELECT p.id FROM (
                SELECT DISTINCT l.dst_id FROM links l
                WHERE l.workspace_id = workspace AND l.src_id = ANY (latest) AND l.dst_kind = 'page'
            ) AS p (id)
            WHERE (SELECT n.state = 'stub' FROM nodes n WHERE n.workspace_id = workspace AND n.id = p.id)
              AND (
                  SELECT true FROM unnest('{active, proposed}'::text[]) wanted,
                      adjacent(workspace, p.id, '{mentions, relates, part_of, derived_from, contradicts}',
                          'both', wanted) e
                  WHERE e.node_id NOT IN (SELECT unnest(doomed))
                  LIMIT 1
              ) IS NULL
            EXCEPT SELECT unnest(doomed)
        );
    END LOOP;
    RETURN doomed;
END $$;

-- What importers and jobs would know these nodes by. `named` are those that the person chose:
-- what merely went with them may rightly be built again from other sources.
CREATE FUNCTION tombstones_of(workspace text, doomed text[], named text[]) RETURNS SETOF bytea STABLE
BEGIN ATOMIC
    SELECT tombstone_key('run', r.author_id, r.agent, r.external_id)
    FROM agent_runs r WHERE r.workspace_id = workspace AND r.run_id = ANY (doomed)
    UNION ALL
    SELECT k.key FROM entries e
    LEFT JOIN LATERAL (
        SELECT * FROM run_events v WHERE v.workspace_id = workspace AND v.entry_id = e.id LIMIT 1
    ) v ON true
    CROSS JOIN LATERAL (VALUES
        (v.replay_key),
        (CASE WHEN v.role IS NOT NULL THEN turn_key(
            e.author_id, e.agent, e.occurred_at, sha256(convert_to(e.content, 'UTF8'))
        ) END),
        (CASE WHEN e.idempotency_key IS NOT NULL THEN
            tombstone_key('entry', e.author_id, e.idempotency_key)
        END)
    ) AS k (key)
    WHERE e.workspace_id = workspace AND e.id = ANY (doomed) AND k.key IS NOT NULL
    UNION ALL
    SELECT unnest(note_keys(p.vault_id, p.source_path, p.source_hash))
    FROM pages p WHERE p.workspace_id = workspace AND p.id = ANY (doomed) AND p.source_path IS NOT NULL
    UNION ALL
    SELECT tombstone_key('page', p.slug)
    FROM pages p WHERE p.workspace_id = workspace AND p.id = ANY (named)
    UNION ALL
    SELECT tombstone_key(
        'memory', m.fingerprint, m.project_id, m.audience, CASE WHEN m.personal THEN m.speaker END
    )
    FROM memory_items m WHERE m.workspace_id = workspace AND m.memory_id = ANY (named)
    UNION ALL
    SELECT tombstone_key('source', c.source_ref) FROM claims c
    WHERE c.workspace_id = workspace AND c.memory_id = ANY (named) AND c.source_ref IS NOT NULL;
END;

-- Clears what outlives these nodes. It runs while they are still there. `runs` lose some of their
-- events, and `memories` some of their claims.
CREATE FUNCTION erase_traces(workspace text, doomed text[], runs text[], memories text[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    unused_tags text[];
BEGIN
    UPDATE run_events SET actor = NULL
    WHERE workspace_id = workspace AND entry_id = ANY (doomed) AND actor IS NOT NULL;

    UPDATE memory_items m SET source_runs = ARRAY(
        SELECT c.run_id FROM claims c
        WHERE c.workspace_id = workspace AND c.memory_id = m.memory_id AND c.run_id IS NOT NULL
          AND c.source_ref NOT IN (SELECT unnest(doomed))
        GROUP BY 1 ORDER BY min(c.claim_id) LIMIT 100
    )
    WHERE m.workspace_id = workspace AND m.memory_id = ANY (memories);

    unused_tags := ARRAY(
        SELECT used.tag_id FROM (
            SELECT DISTINCT t.tag_id FROM node_tags t
            WHERE t.workspace_id = workspace AND t.node_id = ANY (doomed)
        ) used
        WHERE (
            SELECT true FROM node_tags t
            WHERE t.workspace_id = workspace AND t.tag_id = used.tag_id
              AND t.node_id NOT IN (SELECT unnest(doomed))
            LIMIT 1
        ) IS NULL
    );
    DELETE FROM tags
    WHERE workspace_id = workspace AND coalesce(merged_into, id) IN (SELECT unnest(unused_tags));

    UPDATE search_segments s SET nodes = s.nodes - gone.nodes, length = greatest(s.length - gone.length, 0)
    FROM (
        SELECT t.seed, count(*) AS nodes, sum(t.length) AS length FROM node_terms t
        WHERE t.workspace_id = workspace AND t.node_id = ANY (doomed) GROUP BY 1
    ) gone
    WHERE s.workspace_id = workspace AND s.seed = gone.seed;

    PERFORM erase_from_pipeline(workspace, doomed, memories);
    DELETE FROM job_inputs WHERE workspace_id = workspace AND job_key IN (SELECT unnest(doomed));
    DELETE FROM jobs WHERE workspace_id = workspace AND job_key IN (SELECT unnest(doomed));
    -- Any message may quote the text that its job was reading.
    UPDATE jobs SET last_error = 'It failed. The message went with something that was erased.'
    WHERE workspace_id = workspace AND last_error IS NOT NULL;
END $$;

-- A generated page that somebody edited or merged is theirs, and stays. The revisions of these
-- `kept` pages lose the lines that state an erased memory, padded so that quotes keep their places.
-- When none of its memories is left, a page is `unnamed` too, since its name came from them.
CREATE FUNCTION erase_generated_lines(workspace text, doomed text[], OUT kept text[], OUT unnamed text[])
LANGUAGE plpgsql AS $$
BEGIN
    kept := ARRAY(
        SELECT l.src_id FROM links l
        WHERE l.workspace_id = workspace AND l.dst_id = ANY (doomed) AND l.rel = 'derived_from'
          AND l.src_kind = 'page' AND l.dst_kind = 'memory'
        EXCEPT SELECT unnest(doomed)
    );
    kept := ARRAY(
        SELECT unnest(kept)
        UNION SELECT id FROM pages WHERE workspace_id = workspace AND merged_into = ANY (kept)
    );
    UPDATE page_revisions r SET content = coalesce((
        SELECT string_agg(CASE WHEN part[2] IN (SELECT unnest(doomed))
            THEN rpad('- (erased)', length(part[1])) || part[3] ELSE line END, E'\n' ORDER BY place)
        FROM string_to_table(r.content, E'\n') WITH ORDINALITY AS l (line, place),
            regexp_match(line, '^(.*\d, (m_\w+)\))(.*)$') part
    ), '')
    WHERE r.workspace_id = workspace AND r.page_id = ANY (kept);

    unnamed := ARRAY(
        SELECT p.id FROM pages p
        WHERE p.workspace_id = workspace AND p.id = ANY (kept) AND p.agent = 'oceandb' AND (
            SELECT true FROM links l
            WHERE l.workspace_id = workspace AND l.src_id = coalesce(p.merged_into, p.id)
              AND l.rel = 'derived_from' AND l.dst_kind = 'memory'
              AND l.dst_id NOT IN (SELECT unnest(doomed))
            LIMIT 1
        ) IS NULL
    );
    UPDATE page_revisions r SET title = 'Untitled'
    WHERE r.workspace_id = workspace AND r.page_id = ANY (unnamed) AND r.title IN (
        SELECT made.title FROM page_revisions made
        WHERE made.workspace_id = workspace AND made.page_id = r.page_id AND made.agent = 'oceandb'
    );
    DELETE FROM page_names WHERE workspace_id = workspace AND page_id = ANY (unnamed);
END $$;

-- A personal workspace cannot go, so it begins again with nothing but its tombstones.
CREATE FUNCTION erase_workspace(workspace text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    kept constant bytea[] := ARRAY(SELECT key FROM tombstones WHERE workspace_id = workspace);
    gone workspaces;
BEGIN
    DELETE FROM job_inputs WHERE workspace_id = workspace;
    DELETE FROM workspaces WHERE id = workspace RETURNING * INTO gone;
    IF gone.kind = 'personal' THEN
        INSERT INTO workspaces SELECT gone.*;
        INSERT INTO workspace_people VALUES (workspace, gone.created_by);
        INSERT INTO workspace_members VALUES (workspace, gone.created_by, 'owner');
        INSERT INTO tombstones (workspace_id, key) SELECT workspace, unnest(kept);
    END IF;
END $$;

-- Erases a node, a project or the workspace itself, and says what is left to put right: the
-- `dependents` of erased `sources`, pair by pair, `runs` and `memories` as in erase_traces, and
-- the pages as in erase_generated_lines.
CREATE FUNCTION erase(
    workspace text, target text, dry_run boolean,
    OUT erased integer, OUT dependents text[], OUT sources text[], OUT runs text[], OUT memories text[],
    OUT kept_pages text[], OUT unnamed_pages text[]
) LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who constant caller := caller();
    named text[];
    doomed text[];
BEGIN
    named := CASE left(target, 1)
        WHEN 'w' THEN ARRAY(SELECT id FROM nodes WHERE workspace_id = workspace)
        WHEN 'j' THEN ARRAY(
            SELECT id FROM nodes WHERE workspace_id = workspace AND project_id = target
            UNION ALL
            -- A page that another project shares stays.
            SELECT p.page_id FROM page_projects p
            WHERE p.workspace_id = workspace AND p.project_id = target AND (
                SELECT count(*) = 1 FROM page_projects o
                WHERE o.workspace_id = workspace AND o.page_id = p.page_id
            )
        )
        ELSE ARRAY[target]
    END;
    IF (who.agent IS NULL AND workspace = ANY (who.writable) AND (caller_owns(workspace) OR (
        left(target, 1) <> 'w' AND who.user_id = ALL (
            SELECT author_id FROM nodes WHERE workspace_id = workspace AND id = ANY (named)
            UNION ALL
            SELECT author_id FROM projects WHERE workspace_id = workspace AND id = target
        )
    ))) IS NOT true THEN
        PERFORM refuse(403, 'Only a person who wrote all of this, or who owns its workspace, can '
            'erase it. Ask one of them, or use `retract`.');
    END IF;

    doomed := CASE WHEN target = workspace THEN named ELSE doomed_with(workspace, named) END;
    erased := cardinality(doomed);
    IF dry_run THEN
        RETURN;
    END IF;

    SELECT array_agg(l.src_id), array_agg(l.dst_id) INTO dependents, sources FROM links l
    WHERE l.workspace_id = workspace AND l.dst_id = ANY (doomed) AND l.status = 'active'
      AND l.rel = 'derived_from' AND l.src_id NOT IN (SELECT unnest(doomed));
    runs := ARRAY(
        SELECT run_id FROM run_events WHERE workspace_id = workspace AND entry_id = ANY (doomed)
        EXCEPT SELECT unnest(doomed)
    );
    memories := ARRAY(
        SELECT memory_id FROM claims_resting_on(workspace, doomed)
        EXCEPT SELECT unnest(doomed)
    );
    INSERT INTO tombstones (workspace_id, key) SELECT workspace, tombstones_of(workspace, doomed, named)
    ON CONFLICT DO NOTHING;
    PERFORM erase_traces(workspace, doomed, runs, memories);
    SELECT * INTO kept_pages, unnamed_pages FROM erase_generated_lines(workspace, doomed);

    -- These go first: a cascade that updated one of their rows would mirror its node back.
    DELETE FROM memory_items WHERE workspace_id = workspace AND memory_id = ANY (doomed);
    DELETE FROM pages WHERE workspace_id = workspace AND id = ANY (doomed);
    DELETE FROM agent_runs WHERE workspace_id = workspace AND run_id = ANY (doomed);
    DELETE FROM claims WHERE workspace_id = workspace
      AND claim_id = ANY (ARRAY(SELECT claim_id FROM claims_resting_on(workspace, doomed)));
    DELETE FROM nodes WHERE workspace_id = workspace AND id = ANY (doomed);
    DELETE FROM projects WHERE workspace_id = workspace AND id = target;
    IF target = workspace THEN
        PERFORM erase_workspace(workspace);
    END IF;
END $$;
CALL allow('EXECUTE ON FUNCTION erase');
