-- name: link_columns
l.id, l.workspace_id, l.author_id, l.agent, l.src_id, l.dst_id, l.rel, l.status, l.anchor, l.quote,
l.quote_start, l.quote_end, l.quote_version, l.note, l.created_at;

-- name: links_by_id
SELECT {{link_columns}} FROM links l WHERE l.id = ANY ($1);

-- name: edges_of_nodes
-- A page of links for each node, each link with its other end.
-- $1 workspaces, $2 nodes, $3 relations, $4 direction, $5 status,
-- $6 and $7 the relation and link to go on from, $8 limit for each node
SELECT parent.id AS parent, e.link_id, e.rel,
       CASE WHEN is_symmetric(e.rel) THEN 'both' ELSE e.side END AS direction,
       parent.workspace_id, e.node_id AS id,
       (SELECT n.title FROM nodes n WHERE n.workspace_id = parent.workspace_id AND n.id = e.node_id)
FROM unnest($1::text[], $2::text[]) AS parent (workspace_id, id)
CROSS JOIN LATERAL (
    SELECT * FROM adjacent(parent.workspace_id, parent.id, $3, $4, $5, $6, $7, $8)
    ORDER BY rel COLLATE "C", link_id COLLATE "C" LIMIT $8
) e;

-- name: count_edges
-- One row for each node, in order. Parameters as in edges_of_nodes.
SELECT (SELECT count(*) FROM adjacent(parent.workspace_id, parent.id, $3, $4, $5))
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS parent (workspace_id, id, place)
ORDER BY parent.place;

-- name: step
-- One step of several walks. For each, in order, three arrays of one length: from which node, by
-- which link, to which node. Stops reading at the walk's limit.
-- $1 workspaces, $2 frontiers (ids and spaces), $3 limits, $4 relations, $5 direction
SELECT step.*
FROM unnest($1::text[], $2::text[], $3::integer[]) AS walk (workspace_id, frontier, most)
CROSS JOIN LATERAL (
    SELECT coalesce(array_agg(origin), '{}') AS origins,
           coalesce(array_agg(link_id), '{}') AS links,
           coalesce(array_agg(node_id), '{}') AS nodes
    FROM (
        SELECT origin, e.link_id, e.node_id
        FROM string_to_table(walk.frontier, ' ') origin
        CROSS JOIN adjacent(walk.workspace_id, origin, $4, $5, 'active', most => walk.most) e
        LIMIT walk.most
    ) edges
) step;

-- name: link_between
-- An active link that leads from one of the nodes $2 to one of $3, found without reading their
-- other links. $1 workspace, $4 relations, $5 direction
SELECT origin, l.id AS link_id, goal
FROM unnest($2::text[]) origin, unnest($3::text[]) goal, unnest(ARRAY['out', 'in']) side,
     unnest(followed($4, $5, side)) AS wanted (rel)
CROSS JOIN LATERAL (
    SELECT l.id FROM links l
    WHERE l.workspace_id = $1 AND l.status = 'active'
      AND l.identity = CASE side
          WHEN 'out' THEN link_identity(origin, goal, wanted.rel)
          ELSE link_identity(goal, origin, wanted.rel)
      END
    OFFSET 0
) l
LIMIT 1;

-- name: add_links
-- Adding a link again keeps its first anchor and quote. It revives a retired link and accepts
-- a proposed one; a proposal never demotes an active link. The inputs must be distinct.
INSERT INTO links AS l (
    workspace_id, id, src_id, dst_id, rel, status, anchor, quote, quote_start, quote_end,
    quote_version, note, author_id, agent
)
SELECT workspace_id, new_id('l', place), src_id, dst_id, rel, status, anchor, quote, quote_start,
       quote_end, quote_version, note, (SELECT (caller()).user_id), (SELECT (caller()).agent)
FROM unnest(
    $1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[],
    $8::integer[], $9::integer[], $10::integer[], $11::text[]
) WITH ORDINALITY AS g (
    workspace_id, src_id, dst_id, rel, status, anchor, quote, quote_start, quote_end,
    quote_version, note, place
)
ON CONFLICT (workspace_id, identity) DO UPDATE
SET status = CASE WHEN l.status = 'active' THEN l.status ELSE excluded.status END,
    from_text = false,
    (anchor, note) = (coalesce(l.anchor, excluded.anchor), coalesce(l.note, excluded.note)),
    (quote, quote_start, quote_end, quote_version) = (
        coalesce(l.quote, excluded.quote), coalesce(l.quote_start, excluded.quote_start),
        coalesce(l.quote_end, excluded.quote_end), coalesce(l.quote_version, excluded.quote_version)
    ),
    updated_at = CASE WHEN l.status = 'active' THEN l.updated_at ELSE now() END
RETURNING {{link_columns}};

-- name: set_link_status
-- From then on the link is the caller's choice, whatever a page's text says.
UPDATE links l SET status = $2, from_text = false, updated_at = now()
WHERE l.id = $1
RETURNING {{link_columns}};

-- name: lock_relations
-- $1 workspaces, $2 a relation for each; distinct and sorted
INSERT INTO link_locks SELECT * FROM unnest($1::text[], $2::text[])
ON CONFLICT (workspace_id, rel) DO UPDATE SET rel = excluded.rel;

-- name: links_beyond
-- Every active link of relation $2 that can be reached from the given links, leaving out those
-- whose source nothing leads to, since they cannot be part of a cycle.
-- $1 workspace, $3 sources, $4 targets
WITH RECURSIVE reached (id) AS (
    SELECT g.dst_id COLLATE "C" FROM unnest($3::text[], $4::text[]) AS g (src_id, dst_id)
    WHERE (SELECT true FROM adjacent($1, g.src_id, ARRAY[$2], 'in', 'active', most => 1) LIMIT 1)
    UNION
    SELECT e.node_id FROM reached CROSS JOIN adjacent($1, reached.id, ARRAY[$2], 'out', 'active') e
)
SELECT reached.id AS src_id, e.node_id AS dst_id
FROM reached CROSS JOIN adjacent($1, reached.id, ARRAY[$2], 'out', 'active') e;
