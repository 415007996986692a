-- name: link_columns
l.id, l.workspace_id, l.author_id, l.agent, l.src_id, l.dst_id, l.rel, l.status, l.anchor, l.quote,
l.quote_start, l.quote_end, l.quote_version, l.note, l.from_text, l.created_at;

-- name: links_by_id
SELECT {{link_columns}} FROM links l WHERE l.id = ANY ($1);

-- name: chosen_links
-- The statements that use this have the node as `origin`, and a limit for each side as `most`.
-- $4 relations, $5 direction, $6 status, $7 and $8 the relation and link to go on from
SELECT link_id COLLATE "C", rel COLLATE "C", side, node_id
FROM adjacent(workspace, origin, $4, $5, $6, $7, $8, most);

-- name: active_links
-- As chosen_links when nothing is chosen. Without its conditions the index is read much faster.
(
    SELECT l.id AS link_id, l.rel, 'out' AS side, l.dst_id AS node_id FROM links l
    WHERE l.workspace_id = workspace AND l.src_id = origin AND l.status = 'active'
    ORDER BY l.rel, l.id LIMIT most
) UNION ALL (
    SELECT l.id, l.rel, 'in', l.src_id FROM links l
    WHERE l.workspace_id = workspace AND l.dst_id = origin AND l.status = 'active'
    ORDER BY l.rel, l.id LIMIT most
);

-- name: edges_of_nodes
-- A page of links for each node, each link with its other end. Here and below, `followed` is
-- chosen_links or active_links. $1 workspaces, $2 nodes, $3 limit for each node
SELECT origin AS parent, e.link_id, e.rel,
       CASE WHEN is_symmetric(e.rel) THEN 'both' ELSE e.side END AS direction,
       workspace AS workspace_id, e.node_id AS id,
       (SELECT n.title FROM nodes n WHERE n.workspace_id = workspace AND n.id = e.node_id)
FROM (SELECT unnest($1::text[]), unnest($2::text[]), $3::bigint) AS parent (workspace, origin, most)
CROSS JOIN LATERAL (SELECT * FROM ({{followed}}) e ORDER BY rel, link_id LIMIT most) e;

-- name: count_edges
-- One row for each node, in order. $1 workspaces, $2 nodes, $3 relations, $4 direction, $5 status
SELECT (SELECT count(*) FROM adjacent(parent.workspace_id, parent.id, $3, $4, $5))
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS parent (workspace_id, id, place)
ORDER BY parent.place;

-- name: step
-- One step of several walks. For each, in order, the links that leave its frontier and the nodes
-- they lead to, up to the walk's limit. Lists of ids are joined by spaces.
-- $1 workspaces, $2 frontiers, $3 limits
SELECT step.*
FROM unnest($1::text[], $2::text[], $3::bigint[]) AS walk (workspace, frontier, most)
CROSS JOIN LATERAL (
    SELECT coalesce(string_agg(link_id, ' '), '') AS links,
           coalesce(string_agg(node_id, ' '), '') AS nodes
    FROM (
        SELECT e.* FROM string_to_table(frontier, ' ') origin CROSS JOIN LATERAL ({{followed}}) e
        LIMIT most
    ) edges
) step;

-- name: neighbours
-- For each node that has links, some of them and the nodes they lead to, joined by spaces.
-- $1 workspace, $2 nodes, $3 limit for each node
SELECT origin, step.*
FROM (SELECT $1::text, unnest($2::text[]), $3::bigint) AS frontier (workspace, origin, most)
CROSS JOIN LATERAL (
    SELECT string_agg(link_id, ' ') AS links, string_agg(node_id, ' ') AS nodes
    FROM (SELECT * FROM ({{followed}}) e LIMIT most) edges
) step
WHERE step.nodes IS NOT NULL;

-- name: link_between
-- An active link that leads from one of the nodes $2 to one of $3, as a row of `neighbours`, found
-- without reading their other links: an identity starts with the two ends.
-- $1 workspace, $4 relations, $5 direction
SELECT origin, l.id AS links, goal AS nodes
FROM unnest($2::text[]) origin, unnest($3::text[]) goal,
     LATERAL (VALUES ('out', origin || goal), ('in', goal || origin)) AS way (side, ends)
CROSS JOIN LATERAL (
    SELECT l.* FROM links l
    WHERE l.workspace_id = $1 AND l.identity > way.ends AND l.identity < way.ends || '~'
    OFFSET 0
) l
WHERE l.status = 'active' AND l.rel = ANY (followed($4, $5, way.side))
  AND origin IN (l.src_id, l.dst_id) AND goal IN (l.src_id, l.dst_id)
LIMIT 1;

-- name: add_links
-- Adding a link again keeps its first anchor and quote. It revives a retired link and accepts
-- a proposed one; a proposal never demotes an active link. A symmetric link sent from its other
-- end gains no anchor or quote, which would be of the wrong node. The inputs must be distinct.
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
    note = coalesce(l.note, excluded.note),
    anchor = coalesce(l.anchor, CASE WHEN l.src_id = excluded.src_id THEN excluded.anchor END),
    (quote, quote_start, quote_end, quote_version) = (
        SELECT excluded.quote, excluded.quote_start, excluded.quote_end, excluded.quote_version
        WHERE l.quote IS NULL AND l.src_id = excluded.src_id
        UNION ALL
        SELECT l.quote, l.quote_start, l.quote_end, l.quote_version WHERE l.quote IS NOT NULL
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
