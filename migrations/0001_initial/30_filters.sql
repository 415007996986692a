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
    client text,
    all_scopes boolean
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
CREATE FUNCTION filter_scopes(f node_filter) RETURNS TABLE (workspace_id text, labels text[]) STABLE
BEGIN ATOMIC
    SELECT w.id, array_remove(named.tag_ids || (f).project_id, NULL)
    FROM unnest((caller()).readable) AS w (id)
    CROSS JOIN LATERAL (
        SELECT coalesce(array_agg(coalesce(t.merged_into, t.id)), '{}') AS tag_ids
        FROM tags t WHERE t.workspace_id = w.id AND t.folded = ANY ((f).folded_tags)
    ) named
    WHERE w.id = coalesce((f).workspace_id, w.id)
      AND cardinality(named.tag_ids) = cardinality((f).folded_tags)
      AND ((f).project_id IS NULL OR (
          SELECT true FROM projects p WHERE p.workspace_id = w.id AND p.id = (f).project_id
      ));
END;

CREATE FUNCTION filter_states(f node_filter) RETURNS text[] IMMUTABLE
RETURN coalesce((f).states, node_states((f).hidden));

-- The nodes that pass the filter and carry all the labels. It checks no membership: join it to
-- filter_scopes. The planner inlines it, so conditions on it reach the indexes.
CREATE FUNCTION filtered_nodes(f node_filter, labels text[]) RETURNS SETOF nodes STABLE
BEGIN ATOMIC
    SELECT n.* FROM nodes n
    WHERE array_position((SELECT filter_states(f)), n.state) IS NOT NULL
      AND n.occurred_at BETWEEN coalesce((f).since, '-infinity') AND coalesce((f).until, 'infinity')
      AND (n.retracted_at IS NULL AND (n.expires_at IS NULL OR n.expires_at > now()) OR (f).hidden)
      AND (cardinality(labels) = 0 OR labels <@ ARRAY(
          SELECT l.label_id FROM node_labels l
          WHERE l.workspace_id = n.workspace_id AND l.node_id = n.id
      ));
END;

CALL allow('EXECUTE ON FUNCTION filter_scopes, filter_states, filtered_nodes');
