-- What a Filter selects: defined once, for lists, search and recall.

CREATE TYPE node_filter AS (
    workspace_id text COLLATE "C",
    project_id text COLLATE "C",
    folded_tags text[] COLLATE "C",
    since timestamptz,
    until timestamptz,
    -- NULL: as `hidden` says.
    states text[] COLLATE "C",
    hidden boolean,
    -- The `nodes.audience` of a client.
    audience text COLLATE "C",
    all_scopes boolean,
    -- Select by what was held and believed at this time.
    as_of timestamptz
);

CREATE VIEW node_tags WITH (security_invoker) AS
SELECT workspace_id, tag_id, 'entry' COLLATE "C" AS kind, occurred_at, entry_id AS node_id
FROM entry_tags
UNION ALL
SELECT workspace_id, tag_id, 'page' COLLATE "C", occurred_at, page_id FROM page_tags;

-- A label is a tag or a project.
CREATE VIEW node_labels WITH (security_invoker) AS
SELECT workspace_id, tag_id AS label_id, kind, occurred_at, node_id FROM node_tags
UNION ALL
SELECT workspace_id, project_id, 'page' COLLATE "C", occurred_at, page_id FROM page_projects
UNION ALL
SELECT workspace_id, project_id, kind, occurred_at, id FROM nodes;

CALL allow('SELECT ON node_tags, node_labels');

-- The caller's workspaces in which the filter can match, each with its ids of the labels asked for.
-- In a workspace without the filter's project, only memories can.
CREATE FUNCTION filter_scopes(f node_filter)
RETURNS TABLE (workspace_id text, labels text[], only_memories boolean) STABLE
BEGIN ATOMIC
    SELECT w.id, array_remove(named.tag_ids || (f).project_id, NULL),
           (f).project_id IS NOT NULL AND (
               SELECT true FROM projects p WHERE p.workspace_id = w.id AND p.id = (f).project_id
           ) IS NULL
    FROM unnest((caller()).readable) AS w (id)
    CROSS JOIN LATERAL (
        SELECT coalesce(array_agg(coalesce(t.merged_into, t.id)), '{}') AS tag_ids
        FROM tags t WHERE t.workspace_id = w.id AND t.folded = ANY ((f).folded_tags)
    ) named
    WHERE w.id = coalesce((f).workspace_id, w.id)
      AND cardinality(named.tag_ids) = cardinality((f).folded_tags);
END;

-- The states that a node which passes the filter may be in now.
CREATE FUNCTION filter_states(f node_filter) RETURNS text[] IMMUTABLE
RETURN CASE
    WHEN (f).as_of IS NULL THEN coalesce((f).states, node_states((f).hidden))
    ELSE node_states(true)
END;

-- Whether a node's status at the filter's time is one that it asks for. It is not inlined, so
-- that it costs nothing to a statement about the present.
CREATE FUNCTION passed_then(f node_filter, workspace text, node text, status_now text)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN f.hidden AND f.states IS NULL OR coalesce((
        SELECT h.old_status FROM status_changes h
        WHERE h.workspace_id = workspace AND h.claim_id IS NULL AND h.node_id = node
          AND h.changed_at > f.as_of
        ORDER BY h.id LIMIT 1
    ), status_now) = ANY (coalesce(f.states, node_states(false)));
END $$;

-- The nodes that pass the filter and carry all the labels. A memory of no project is relevant to
-- every project. It checks no membership: join it to
-- filter_scopes. The planner inlines it, so conditions on it reach the indexes.
CREATE FUNCTION filtered_nodes(f node_filter, labels text[]) RETURNS SETOF nodes STABLE
BEGIN ATOMIC
    SELECT n.* FROM nodes n
    WHERE array_position((SELECT filter_states(f)), n.state) IS NOT NULL
      AND n.occurred_at BETWEEN coalesce((f).since, '-infinity') AND coalesce((f).until, 'infinity')
      AND CASE
          WHEN (f).as_of IS NULL THEN n.retracted_at IS NULL OR (f).hidden
          ELSE n.created_at <= (f).as_of AND passed_then(
              f, n.workspace_id, n.id, node_status(n.state, n.retracted_at)
          )
      END
      AND (n.expires_at IS NULL OR n.expires_at > coalesce((f).as_of, now()) OR (f).hidden)
      AND (n.audience IS NULL OR (f).all_scopes
           OR n.audience IN ((f).audience, 'agent:' || (caller()).agent))
      AND CASE
          WHEN cardinality(labels) = 0 THEN true
          WHEN n.kind = 'memory' THEN labels = ARRAY[coalesce(n.project_id, (f).project_id)]
          -- Only a page has its projects in another table.
          WHEN n.kind <> 'page' AND labels = ARRAY[(f).project_id] THEN n.project_id = (f).project_id
          WHEN n.kind <> 'page' THEN labels <@ (n.project_id || ARRAY(
              SELECT t.tag_id FROM entry_tags t WHERE t.workspace_id = n.workspace_id AND t.entry_id = n.id
          ))
          ELSE labels <@ ARRAY(
              SELECT t.tag_id FROM page_tags t
              WHERE t.workspace_id = n.workspace_id AND t.page_id = n.id
                AND labels <> ARRAY[(f).project_id]
              UNION ALL
              SELECT p.project_id FROM page_projects p
              WHERE p.workspace_id = n.workspace_id AND p.page_id = n.id AND (f).project_id IS NOT NULL
          )
      END;
END;

CALL allow('EXECUTE ON FUNCTION filter_scopes, filter_states, passed_then, filtered_nodes');
