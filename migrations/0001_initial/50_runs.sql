-- Agents' runs. A run's events are entries.

-- The git remote or the folder that a project was made for.
ALTER TABLE projects ADD COLUMN repository text COLLATE "C";
CREATE UNIQUE INDEX projects_by_repository ON projects (workspace_id, repository);

CREATE TABLE agent_runs (
    workspace_id text COLLATE "C" DEFAULT (caller()).home,
    run_id text COLLATE "C" DEFAULT new_id('r'),
    author_id text COLLATE "C" NOT NULL DEFAULT (caller()).user_id,
    agent text COLLATE "C" NOT NULL,
    external_id text COLLATE "C" NOT NULL,
    -- Set for a subagent's run; empty when its parent is not known. The parent may come in later.
    parent_external_id text COLLATE "C",
    project_id text COLLATE "C",
    title text NOT NULL CHECK (length(title) <= 500),
    -- False while the title is taken from the first prompt.
    title_given boolean NOT NULL DEFAULT false,
    -- Writers lock this row, so positions have no gaps and become visible in order.
    last_position integer NOT NULL DEFAULT 0,
    started_at timestamptz NOT NULL DEFAULT now(),
    last_event_at timestamptz,
    finished_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, run_id),
    UNIQUE (workspace_id, external_id, agent, author_id),
    FOREIGN KEY (workspace_id, run_id) REFERENCES nodes
        ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    FOREIGN KEY (workspace_id, project_id) REFERENCES projects
) WITH (fillfactor = 80);
CALL protect('agent_runs', 'INSERT, UPDATE (
    project_id, title, title_given, last_position, last_event_at, finished_at, updated_at
)');
CALL mirror_to_nodes('agent_runs', $$run_id, 'run', 'live', title, project_id, started_at, NULL$$);

CREATE TABLE run_events (
    workspace_id text COLLATE "C",
    run_id text COLLATE "C",
    position integer,
    external_id text COLLATE "C" NOT NULL,
    -- NULL once the entry is erased. The row stays, so that no import brings it back.
    entry_id text COLLATE "C",
    role text COLLATE "C" NOT NULL CHECK (role IN ('user', 'assistant', 'tool', 'system')),
    actor text,
    -- Equal for an event and its copies in forks.
    replay_key bytea,
    -- A copy: the entry is part of another run.
    replayed boolean NOT NULL,
    -- Taken back in this run. The entry is abandoned when that holds in all its runs.
    rewound boolean NOT NULL DEFAULT false,
    PRIMARY KEY (workspace_id, run_id, position),
    UNIQUE (workspace_id, external_id, run_id),
    FOREIGN KEY (workspace_id, run_id) REFERENCES agent_runs ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, entry_id) REFERENCES entries ON DELETE SET NULL (entry_id)
);
CREATE INDEX run_events_by_role ON run_events (workspace_id, role, run_id, position);
CREATE INDEX run_events_by_entry ON run_events (workspace_id, entry_id);
CREATE INDEX run_events_by_replay_key ON run_events (workspace_id, replay_key)
WHERE replay_key IS NOT NULL;
CALL protect('run_events', 'INSERT, UPDATE (rewound)');

-- How far each person's importer has read each file. It holds ids and offsets, never text.
CREATE TABLE bookmarks (
    workspace_id text COLLATE "C" REFERENCES workspaces ON DELETE CASCADE,
    author_id text COLLATE "C" DEFAULT (caller()).user_id REFERENCES users,
    source text COLLATE "C",
    version text NOT NULL,
    state text,
    PRIMARY KEY (workspace_id, source, author_id)
);
CALL protect('bookmarks', 'INSERT, UPDATE (version, state)');
