-- What all kinds of node share, and the projects and tags that label them.

CREATE TABLE projects (
    workspace_id text COLLATE "C" DEFAULT (caller()).home REFERENCES workspaces ON DELETE CASCADE,
    id text COLLATE "C" DEFAULT new_id('j'),
    author_id text COLLATE "C" NOT NULL DEFAULT (caller()).user_id REFERENCES users,
    slug text NOT NULL,
    name text NOT NULL,
    description text,
    color text,
    status text NOT NULL DEFAULT 'active' CHECK (status IN ('active', 'archived')),
    PRIMARY KEY (workspace_id, id),
    UNIQUE (workspace_id, slug)
);
CALL protect('projects', 'INSERT, UPDATE (name, description, color, status)');

CREATE TABLE tags (
    workspace_id text COLLATE "C" DEFAULT (caller()).home REFERENCES workspaces ON DELETE CASCADE,
    id text COLLATE "C" DEFAULT new_id('t'),
    author_id text COLLATE "C" NOT NULL DEFAULT (caller()).user_id REFERENCES users,
    name text NOT NULL,
    -- The name with letter case folded, which no database locale does alike.
    folded text COLLATE "C" NOT NULL,
    color text,
    status text NOT NULL DEFAULT 'active' CHECK (status IN ('active', 'archived', 'merged')),
    -- Always a tag that is not merged itself.
    merged_into text COLLATE "C",
    PRIMARY KEY (workspace_id, id),
    UNIQUE (workspace_id, folded),
    FOREIGN KEY (workspace_id, merged_into) REFERENCES tags,
    CHECK ((status = 'merged') = (merged_into IS NOT NULL))
);
CALL protect('tags', 'INSERT, UPDATE (name, folded, color, status, merged_into)');

-- The states that lists, search and recall show by default, and with `hidden` the others too.
CREATE FUNCTION node_states(hidden boolean) RETURNS text[] IMMUTABLE
RETURN '{live, pinned, draft, published, fact, inference, unverified}'::text[] || CASE
    WHEN hidden THEN '{archived, stub, merged, abandoned, refuted, superseded}'::text[]
END;

-- Each kind's own table keeps its rows here in step, by triggers.
CREATE TABLE nodes (
    workspace_id text COLLATE "C" REFERENCES workspaces ON DELETE CASCADE,
    id text COLLATE "C",
    kind text COLLATE "C" NOT NULL CHECK (kind IN ('entry', 'page', 'insight', 'run', 'memory')),
    state text COLLATE "C" NOT NULL CHECK (state = ANY (node_states(true))),
    title text NOT NULL,
    author_id text COLLATE "C" NOT NULL REFERENCES users,
    agent text,
    project_id text COLLATE "C",
    created_at timestamptz NOT NULL,
    -- Lists are ordered by this, so it never changes.
    occurred_at timestamptz NOT NULL,
    expires_at timestamptz,
    retracted_at timestamptz,
    retraction_reason text,
    retracted_by_person boolean NOT NULL DEFAULT false,
    -- The run that this event was retracted with.
    retracted_with text COLLATE "C",
    -- For a memory of one client or agent: 'client:' or 'agent:', and the name.
    audience text COLLATE "C",
    -- Most nodes in an answer are asked only for their title, which this gives without the table.
    -- A hash index on `id` is quicker for one node, but makes `id = ANY (...)` quadratic.
    PRIMARY KEY (workspace_id, id) INCLUDE (title)
);
CREATE INDEX nodes_by_state ON nodes (workspace_id, kind, state, occurred_at, id);
CREATE INDEX nodes_by_project ON nodes (workspace_id, project_id, kind, occurred_at, id);
CALL protect('nodes');

-- The marks of graph/staleness.py. `cause_id` is the node where it began, which may be erased.
CREATE TABLE staleness (
    workspace_id text COLLATE "C",
    node_id text COLLATE "C",
    cause_id text COLLATE "C",
    reason text COLLATE "C"
        CHECK (reason IN ('edited', 'retracted', 'refuted', 'superseded', 'abandoned', 'erased')),
    -- On a memory that has sound evidence.
    held boolean NOT NULL DEFAULT false,
    -- Put on this node, rather than passed on to it.
    direct boolean NOT NULL,
    PRIMARY KEY (workspace_id, node_id, cause_id, reason),
    FOREIGN KEY (workspace_id, node_id) REFERENCES nodes ON DELETE CASCADE
);
CREATE INDEX staleness_by_cause ON staleness (workspace_id, cause_id);
CALL protect('staleness', 'INSERT, UPDATE (held, direct), DELETE');

-- A node is stale while it has a row here.
CREATE VIEW stale_marks WITH (security_invoker) AS
SELECT workspace_id, node_id, cause_id, reason FROM staleness WHERE NOT held AND cause_id <> node_id;
CALL allow('SELECT ON stale_marks');

-- What `fts` holds. A tsvector must stay under 1 MB, hence the prefix.
CREATE FUNCTION full_text(title text, body text) RETURNS tsvector IMMUTABLE
RETURN to_tsvector('english', coalesce(title, '') || ' ' || left(body, 50000));

-- The first line of a text, to stand in for a title.
CREATE FUNCTION opening_line(body text) RETURNS text IMMUTABLE
RETURN rtrim(left(split_part(ltrim(left(body, 1000), E' \t\r\n'), E'\n', 1), 100), E' \t\r');

CALL allow('EXECUTE ON FUNCTION node_states, full_text, opening_line');

-- Keeps `nodes` in step with a kind's table. `select_list` reads from one of its rows the id,
-- kind, state, title, project_id, occurred_at and expires_at of the node.
CREATE PROCEDURE mirror_to_nodes(content regclass, select_list text) LANGUAGE plpgsql AS $mirror$
BEGIN
    EXECUTE format($function$
        CREATE OR REPLACE FUNCTION mirror_%1$s() RETURNS trigger
        LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
        BEGIN
            INSERT INTO nodes AS n (workspace_id, author_id, agent, created_at,
                id, kind, state, title, project_id, occurred_at, expires_at)
            SELECT workspace_id, author_id, agent, created_at, %2$s FROM written
            ON CONFLICT (workspace_id, id) DO UPDATE
            SET (state, title, project_id, expires_at)
                = (excluded.state, excluded.title, excluded.project_id, excluded.expires_at)
            WHERE (n.state, n.title, n.project_id, n.expires_at) IS DISTINCT FROM
                (excluded.state, excluded.title, excluded.project_id, excluded.expires_at);
            RETURN NULL;
        END $$;
        CREATE OR REPLACE TRIGGER mirror_added AFTER INSERT ON %1$s
        REFERENCING NEW TABLE AS written EXECUTE FUNCTION mirror_%1$s();
        CREATE OR REPLACE TRIGGER mirror_changed AFTER UPDATE ON %1$s
        REFERENCING NEW TABLE AS written EXECUTE FUNCTION mirror_%1$s();
    $function$, content, select_list);
END $mirror$;
