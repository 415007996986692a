-- The append-only log, and insights from agents to their user.

CREATE TABLE entries (
    workspace_id text COLLATE "C" DEFAULT (caller()).home,
    id text COLLATE "C" DEFAULT new_id('e'),
    author_id text COLLATE "C" NOT NULL DEFAULT (caller()).user_id,
    agent text DEFAULT (caller()).agent,
    project_id text COLLATE "C",
    title text CHECK (length(title) <= 500),
    content text NOT NULL,
    entry_type text NOT NULL DEFAULT 'note',
    pinned boolean NOT NULL DEFAULT false,
    archived boolean NOT NULL DEFAULT false,
    -- An event of a run, rather than a loose entry.
    in_run boolean NOT NULL DEFAULT false,
    -- A turn that was rewound.
    abandoned boolean NOT NULL DEFAULT false,
    source text,
    idempotency_key text COLLATE "C",
    fts tsvector GENERATED ALWAYS AS (full_text(title, content)) STORED,
    occurred_at timestamptz NOT NULL DEFAULT now(),
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, id) REFERENCES nodes ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    FOREIGN KEY (workspace_id, project_id) REFERENCES projects
);
CREATE UNIQUE INDEX entries_by_idempotency_key ON entries (workspace_id, idempotency_key, author_id)
WHERE idempotency_key IS NOT NULL;
CALL protect('entries', 'INSERT, UPDATE (project_id, pinned, archived, abandoned, updated_at)');
CALL mirror_to_nodes('entries', $$
    id, 'entry',
    CASE
        WHEN archived THEN 'archived' WHEN abandoned THEN 'abandoned' WHEN pinned THEN 'pinned'
        ELSE 'live'
    END,
    coalesce(title, opening_line(content)), project_id, occurred_at, NULL
$$);

-- A junction repeats its node's `occurred_at`, so that a list by label is one index range.
CREATE TABLE entry_tags (
    workspace_id text COLLATE "C",
    entry_id text COLLATE "C",
    tag_id text COLLATE "C",
    occurred_at timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, entry_id, tag_id),
    FOREIGN KEY (workspace_id, entry_id) REFERENCES entries ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, tag_id) REFERENCES tags ON DELETE CASCADE
);
CREATE INDEX entries_by_tag ON entry_tags (workspace_id, tag_id, occurred_at, entry_id);
CALL protect('entry_tags', 'INSERT, DELETE');

CREATE TABLE insights (
    workspace_id text COLLATE "C" DEFAULT (caller()).home,
    id text COLLATE "C" DEFAULT new_id('i'),
    author_id text COLLATE "C" NOT NULL DEFAULT (caller()).user_id,
    agent text DEFAULT (caller()).agent,
    title text NOT NULL CHECK (length(title) <= 500),
    body text NOT NULL,
    kind text NOT NULL DEFAULT 'observation',
    source text,
    archived boolean NOT NULL DEFAULT false,
    fts tsvector GENERATED ALWAYS AS (full_text(title, body)) STORED,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, id) REFERENCES nodes ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED
);
CALL protect('insights', 'INSERT, UPDATE (archived, updated_at)');
CALL mirror_to_nodes('insights', $$
    id, 'insight', CASE WHEN archived THEN 'archived' ELSE 'live' END, title, NULL, created_at, NULL
$$);
