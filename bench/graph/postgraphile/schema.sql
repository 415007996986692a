-- What PostGraphile exposes: views with its own relations and connections, and functions where it
-- has no equivalent. A name in double braces stands for that statement of OceanDB's own.

CREATE SCHEMA peer;

CREATE VIEW peer.workspaces WITH (security_invoker) AS SELECT id, name FROM public.workspaces;
COMMENT ON VIEW peer.workspaces IS '@primaryKey id';

CREATE VIEW peer.projects WITH (security_invoker) AS SELECT * FROM public.projects;
COMMENT ON VIEW peer.projects IS '@primaryKey workspace_id,id';

CREATE VIEW peer.tags WITH (security_invoker) AS SELECT * FROM public.tags;
COMMENT ON VIEW peer.tags IS '@primaryKey workspace_id,id';

CREATE VIEW peer.entries WITH (security_invoker) AS
SELECT workspace_id, id, content FROM public.entries;
COMMENT ON VIEW peer.entries IS '@primaryKey workspace_id,id';

CREATE VIEW peer.nodes WITH (security_invoker) AS
SELECT workspace_id, id, kind, title, created_at FROM public.nodes;
COMMENT ON VIEW peer.nodes IS '@primaryKey workspace_id,id
@foreignKey (workspace_id) references peer.workspaces|@fieldName workspace
@foreignKey (workspace_id,id) references peer.entries|@fieldName entry';

CREATE VIEW peer.listed_entries WITH (security_invoker) AS
SELECT workspace_id, id, title, project_id, occurred_at FROM public.nodes
WHERE kind = 'entry' AND state IN ('live', 'pinned') AND retracted_at IS NULL
  AND (expires_at IS NULL OR expires_at > now());
COMMENT ON VIEW peer.listed_entries IS '@primaryKey workspace_id,id
@foreignKey (workspace_id,project_id) references peer.projects|@fieldName project';

CREATE VIEW peer.entry_tags WITH (security_invoker) AS SELECT * FROM public.entry_tags;
COMMENT ON VIEW peer.entry_tags IS '@primaryKey workspace_id,entry_id,tag_id
@foreignKey (workspace_id,tag_id) references peer.tags|@fieldName tag
@foreignKey (workspace_id,entry_id) references peer.nodes|@foreignSimpleFieldName tags
@foreignKey (workspace_id,entry_id) references peer.listed_entries|@foreignSimpleFieldName tags';

-- Links in both directions, as one list with their other ends. The planner inlines these.
CREATE TYPE peer.neighbour AS (
    rel text, workspace_id text COLLATE "C", id text COLLATE "C", kind text, title text
);

CREATE FUNCTION peer.neighbours(workspace text, node text, most integer)
RETURNS SETOF peer.neighbour STABLE
BEGIN ATOMIC
    SELECT e.rel, workspace, e.node_id, kind_of(e.node_id),
           (SELECT n.title FROM nodes n WHERE n.workspace_id = workspace AND n.id = e.node_id)
    FROM (
        (
            SELECT l.rel, l.id, l.dst_id AS node_id FROM links l
            WHERE l.workspace_id = workspace AND l.src_id = node AND l.status = 'active'
            ORDER BY l.rel, l.id LIMIT most
        ) UNION ALL (
            SELECT l.rel, l.id, l.src_id FROM links l
            WHERE l.workspace_id = workspace AND l.dst_id = node AND l.status = 'active'
            ORDER BY l.rel, l.id LIMIT most
        )
        ORDER BY rel, id LIMIT most
    ) e;
END;
COMMENT ON FUNCTION peer.neighbours IS '@behavior -*';

CREATE FUNCTION peer.nodes_links(n peer.nodes, most integer) RETURNS SETOF peer.neighbour STABLE
BEGIN ATOMIC SELECT * FROM peer.neighbours(n.workspace_id, n.id, most); END;

CREATE FUNCTION peer.neighbour_links(n peer.neighbour, most integer)
RETURNS SETOF peer.neighbour STABLE
BEGIN ATOMIC SELECT * FROM peer.neighbours(n.workspace_id, n.id, most); END;

-- Search runs OceanDB's own statement on OceanDB's own index. PostgreSQL stems the words.
CREATE TEXT SEARCH DICTIONARY peer.stems (TEMPLATE = snowball, LANGUAGE = english);
CREATE TEXT SEARCH CONFIGURATION peer.words (COPY = simple);
ALTER TEXT SEARCH CONFIGURATION peer.words ALTER MAPPING REPLACE simple WITH peer.stems;

CREATE TYPE peer.hit AS (workspace_id text COLLATE "C", id text COLLATE "C", title text, score float8);

CREATE FUNCTION peer.ranked(node_filter, text[], text, text[], text[], integer, float8, text, integer)
RETURNS SETOF peer.hit LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY SELECT s.workspace_id, s.id, s.title, s.score FROM ({{search}}) s
    WHERE s.id IS NOT NULL;
END $$;
COMMENT ON FUNCTION peer.ranked IS '@behavior -*';

CREATE FUNCTION peer.search(query text, most integer) RETURNS SETOF peer.hit
LANGUAGE plpgsql STABLE AS $$
DECLARE
    terms text[];
    titled text[];
    f node_filter;
BEGIN
    SELECT array_agg(stem), array_agg('^' || stem) INTO terms, titled
    FROM string_to_table(query, ' ') word, unnest(ts_lexize('peer.stems', word)) stem;
    f.folded_tags := '{}';
    f.hidden := false;
    f.all_scopes := false;
    RETURN QUERY SELECT * FROM peer.ranked(
        f, '{entry, page, insight, run, memory, tool}',
        json_build_array(json_build_object(
            'required', terms, 'titled', titled, 'phrases', '[]'::json, 'excluded', '[]'::json
        ))::text,
        terms, titled || ('=' || array_to_string(terms, '_')), 1000, 'infinity', '', most
    );
END $$;

CREATE FUNCTION peer.hit_links(n peer.hit, most integer) RETURNS SETOF peer.neighbour STABLE
BEGIN ATOMIC SELECT * FROM peer.neighbours(n.workspace_id, n.id, most); END;

-- The walks go a level at a time and read no more links than they need, as OceanDB's do.
CREATE TYPE peer.visit AS (id text, title text, depth integer);

CREATE FUNCTION peer.step(workspace text, frontier text[], most integer)
RETURNS TABLE (origin text, node text) STABLE
BEGIN ATOMIC
    SELECT origin, e.node FROM unnest(frontier) origin
    CROSS JOIN LATERAL (
        (
            SELECT l.dst_id AS node FROM links l
            WHERE l.workspace_id = workspace AND l.src_id = origin AND l.status = 'active'
            ORDER BY l.rel, l.id
        ) UNION ALL (
            SELECT l.src_id FROM links l
            WHERE l.workspace_id = workspace AND l.dst_id = origin AND l.status = 'active'
            ORDER BY l.rel, l.id
        )
    ) e
    LIMIT most;
END;
COMMENT ON FUNCTION peer.step IS '@behavior -*';

CREATE FUNCTION peer.traverse(start text, depth integer, most integer) RETURNS SETOF peer.visit
LANGUAGE plpgsql STABLE AS $$
DECLARE
    home constant text := (SELECT n.workspace_id FROM nodes n WHERE n.id = start);
    seen text[] := ARRAY[start];
    frontier text[] := seen;
    depths integer[] := '{0}';
    reached text[];
    cap integer;
    links_read integer;
BEGIN
    FOR level IN 1 .. depth LOOP
        EXIT WHEN cardinality(seen) = most;
        cap := most + cardinality(frontier);
        LOOP
            WITH edges AS (
                SELECT node COLLATE "C", row_number() OVER () AS place
                FROM peer.step(home, frontier, cap)
            )
            SELECT (SELECT count(*) FROM edges), ARRAY(
                SELECT node FROM edges WHERE node NOT IN (SELECT unnest(seen))
                GROUP BY node ORDER BY min(place) LIMIT most - cardinality(seen)
            ) INTO links_read, reached;
            EXIT WHEN links_read < cap OR cardinality(seen) + cardinality(reached) = most;
            cap := cap * 4;
        END LOOP;
        seen := seen || reached;
        depths := depths || array_fill(level, ARRAY[cardinality(reached)]);
        frontier := reached;
    END LOOP;
    RETURN QUERY
    SELECT v.id, (SELECT n.title FROM nodes n WHERE n.workspace_id = home AND n.id = v.id), v.level
    FROM unnest(seen, depths) AS v (id, level);
END $$;

-- From both ends, growing the smaller frontier, and trying the other when one turns out to be a hub.
CREATE FUNCTION peer.path(start text, goal text, max_depth integer) RETURNS SETOF peer.visit
LANGUAGE plpgsql STABLE AS $$
DECLARE
    home constant text := (SELECT n.workspace_id FROM nodes n WHERE n.id = start);
    -- For each end: the nodes it has found, the node before each, and its frontier.
    near text[] := ARRAY[start];
    near_before text[] := '{NULL}';
    near_frontier text[] := near;
    near_outgrew integer := 0;
    far text[] := ARRAY[goal];
    far_before text[] := '{NULL}';
    far_frontier text[] := far;
    far_outgrew integer := 0;
    swap text[];
    origins text[];
    targets text[];
    cap integer;
    depth integer := 0;
    meeting text;
    back text;
    trail text[];
BEGIN
    LOOP
        IF depth = max_depth OR near_frontier IS NULL THEN
            RETURN;
        ELSIF (near_outgrew, cardinality(near_frontier)) > (far_outgrew, cardinality(far_frontier)) THEN
            swap := near; near := far; far := swap;
            swap := near_before; near_before := far_before; far_before := swap;
            swap := near_frontier; near_frontier := far_frontier; far_frontier := swap;
            cap := near_outgrew; near_outgrew := far_outgrew; far_outgrew := cap;
        END IF;
        cap := greatest(near_outgrew * 4, 500, cardinality(near_frontier) * 20);
        SELECT array_agg(origin), array_agg(node) INTO origins, targets
        FROM peer.step(home, near_frontier, cap);
        meeting := (SELECT t FROM unnest(targets) t WHERE t IN (SELECT unnest(far_frontier)) LIMIT 1);
        EXIT WHEN meeting IS NOT NULL;
        IF cardinality(targets) = cap THEN
            near_outgrew := cap;
        ELSE
            SELECT array_agg(node), near_before || array_agg(origin) INTO near_frontier, near_before
            FROM (
                SELECT e.node COLLATE "C", any_value(e.origin) AS origin
                FROM unnest(origins, targets) AS e (origin, node)
                WHERE e.node NOT IN (SELECT unnest(near)) GROUP BY 1
            ) fresh;
            near := near || near_frontier;
            near_outgrew := 0;
            depth := depth + 1;
        END IF;
    END LOOP;

    back := origins[array_position(targets, meeting)];
    WHILE back IS NOT NULL LOOP
        trail := back || trail;
        back := near_before[array_position(near, back)];
    END LOOP;
    WHILE meeting IS NOT NULL LOOP
        trail := trail || meeting;
        meeting := far_before[array_position(far, meeting)];
    END LOOP;
    RETURN QUERY
    SELECT v.id, (SELECT n.title FROM nodes n WHERE n.workspace_id = home AND n.id = v.id),
           v.place::integer - 1
    FROM unnest(CASE WHEN trail[1] = start THEN trail ELSE array_reverse(trail) END)
        WITH ORDINALITY AS v (id, place);
END $$;

-- Stores, tags and indexes entries. It checks less than OceanDB, and never splits a long text.
CREATE TYPE peer.draft AS (workspace_id text, title text, content text, tags text[]);

CREATE FUNCTION peer.add_entries(inputs peer.draft[]) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    home constant text := inputs[1].workspace_id;
    ids constant text[] := ARRAY(SELECT new_id('e', n) FROM generate_subscripts(inputs, 1) n);
    lengths integer[];
BEGIN
    INSERT INTO entries (workspace_id, id, title, content, author_id, agent)
    SELECT home, ids[d.ordinality], d.title, d.content,
           (SELECT (caller()).user_id), (SELECT (caller()).agent)
    FROM unnest(inputs) WITH ORDINALITY d;

    WITH added AS (
        INSERT INTO passages (workspace_id, node_id, ordinal, content, terms)
        SELECT home, ids[d.ordinality], 0, d.content,
               to_tsvector('peer.words', d.content || ' ' || d.title) || (
                   SELECT string_agg('^' || lexeme || ':1', ' ')::tsvector
                   FROM unnest(to_tsvector('peer.words', d.title))
               )
        FROM unnest(inputs) WITH ORDINALITY d
        RETURNING length(terms)
    )
    SELECT array_agg(length) INTO lengths FROM added;
    PERFORM file_terms(home, 'entry', ids, lengths), queue_embeddings(home, ids);

    INSERT INTO tags (workspace_id, name, folded)
    SELECT DISTINCT home, name, lower(name) FROM unnest(inputs) d, unnest(d.tags) name
    ON CONFLICT DO NOTHING;
    INSERT INTO entry_tags (workspace_id, entry_id, tag_id, occurred_at)
    SELECT home, ids[d.ordinality],
           (SELECT t.id FROM tags t WHERE t.workspace_id = home AND t.folded = lower(wanted)), now()
    FROM unnest(inputs) WITH ORDINALITY d, unnest(d.tags) wanted;
    RETURN ids;
END $$;

CALL allow('USAGE ON SCHEMA peer');
CALL allow('SELECT ON ALL TABLES IN SCHEMA peer');
CALL allow('EXECUTE ON ALL FUNCTIONS IN SCHEMA peer');
