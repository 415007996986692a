-- Typed links between nodes, and how they look from one end.

CREATE FUNCTION is_symmetric(rel text) RETURNS boolean IMMUTABLE
RETURN rel IN ('relates', 'contradicts');

-- Equal for two links exactly when they are the same link.
CREATE FUNCTION link_identity(src_id text, dst_id text, rel text) RETURNS text IMMUTABLE
RETURN CASE
    WHEN is_symmetric(rel) AND dst_id COLLATE "C" < src_id THEN dst_id || src_id
    ELSE src_id || dst_id
END || rel;

CREATE FUNCTION kind_of(node_id text) RETURNS text IMMUTABLE
RETURN CASE left(node_id, 1)
    WHEN 'e' THEN 'entry' WHEN 'p' THEN 'page' WHEN 'i' THEN 'insight'
    WHEN 'r' THEN 'run' WHEN 'm' THEN 'memory'
END;

CREATE TABLE links (
    workspace_id text COLLATE "C" DEFAULT (caller()).home,
    id text COLLATE "C" DEFAULT new_id('l'),
    author_id text COLLATE "C" NOT NULL DEFAULT (caller()).user_id,
    agent text DEFAULT (caller()).agent,
    src_id text COLLATE "C" NOT NULL,
    dst_id text COLLATE "C" NOT NULL,
    src_kind text GENERATED ALWAYS AS (kind_of(src_id)) STORED,
    dst_kind text GENERATED ALWAYS AS (kind_of(dst_id)) STORED,
    rel text COLLATE "C" NOT NULL CHECK (
        rel IN ('mentions', 'relates', 'part_of', 'derived_from', 'contradicts', 'merged_into')
    ),
    status text COLLATE "C" NOT NULL DEFAULT 'active'
        CHECK (status IN ('active', 'proposed', 'retired')),
    -- Made by the text of its source page, so it comes and goes with that text.
    from_text boolean NOT NULL DEFAULT false,
    anchor text,
    quote text,
    quote_start integer,
    quote_end integer,
    quote_version integer,
    note text,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    -- A column, because a row policy keeps the planner from using an index on an expression.
    identity text COLLATE "C" GENERATED ALWAYS AS (link_identity(src_id, dst_id, rel)) STORED,
    PRIMARY KEY (workspace_id, id),
    UNIQUE (workspace_id, identity),
    FOREIGN KEY (workspace_id, src_id) REFERENCES nodes ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, dst_id) REFERENCES nodes ON DELETE CASCADE,
    CHECK (src_id <> dst_id)
);
CREATE INDEX links_out ON links (workspace_id, src_id, status, rel, id) INCLUDE (dst_id);
CREATE INDEX links_in ON links (workspace_id, dst_id, status, rel, id) INCLUDE (src_id);
CALL protect('links', 'INSERT, UPDATE (
    src_id, dst_id, status, from_text, anchor, quote, quote_start, quote_end, quote_version,
    note, updated_at
)');

-- Updated before a link that could close a cycle, so that such writes take turns.
CREATE TABLE link_locks (
    workspace_id text COLLATE "C" REFERENCES workspaces ON DELETE CASCADE,
    rel text COLLATE "C",
    PRIMARY KEY (workspace_id, rel)
);
CALL protect('link_locks', 'INSERT, UPDATE');

-- The relations to follow from the `side` ('out' or 'in') that a link was written on.
CREATE FUNCTION followed(rels text[], direction text, side text) RETURNS text[] IMMUTABLE
RETURN CASE
    WHEN direction IN ('both', side) THEN rels
    ELSE array_remove(array_remove(array_remove(array_remove(
        rels, 'mentions'), 'part_of'), 'derived_from'), 'merged_into')
END;

-- A node's links past a position, at most `most` from each side, each side by relation and age.
-- The planner inlines this, so it costs two index ranges however many links the node has.
CREATE FUNCTION adjacent(
    workspace text, node text, rels text[], direction text, link_status text,
    after_rel text DEFAULT '', after_id text DEFAULT '', most bigint DEFAULT NULL
) RETURNS TABLE (link_id text, rel text, side text, node_id text) STABLE
BEGIN ATOMIC
    (
        SELECT l.id, l.rel, 'out', l.dst_id FROM links l
        WHERE l.workspace_id = workspace AND l.src_id = node AND l.status = link_status
          AND l.rel = ANY (followed(rels, direction, 'out'))
          AND (l.rel, l.id) > (after_rel, after_id)
        ORDER BY l.rel, l.id LIMIT most
    ) UNION ALL (
        SELECT l.id, l.rel, 'in', l.src_id FROM links l
        WHERE l.workspace_id = workspace AND l.dst_id = node AND l.status = link_status
          AND l.rel = ANY (followed(rels, direction, 'in'))
          AND (l.rel, l.id) > (after_rel, after_id)
        ORDER BY l.rel, l.id LIMIT most
    );
END;

CALL allow('EXECUTE ON FUNCTION is_symmetric, link_identity, kind_of, followed, adjacent');
