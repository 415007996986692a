-- The wiki: one page per entity or topic.

CREATE TABLE pages (
    workspace_id text COLLATE "C" DEFAULT (caller()).home,
    id text COLLATE "C" DEFAULT new_id('p'),
    author_id text COLLATE "C" NOT NULL DEFAULT (caller()).user_id,
    agent text DEFAULT (caller()).agent,
    kind text NOT NULL DEFAULT 'topic',
    entity_type text,
    slug text COLLATE "C" NOT NULL,
    title text NOT NULL CHECK (length(title) <= 500),
    content text NOT NULL,
    summary text,
    status text NOT NULL DEFAULT 'draft'
        CHECK (status IN ('stub', 'draft', 'published', 'archived', 'merged')),
    version integer NOT NULL DEFAULT 1,
    fts tsvector GENERATED ALWAYS AS (full_text(title, content)) STORED,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    reviewed_at timestamptz,
    PRIMARY KEY (workspace_id, id),
    UNIQUE (workspace_id, slug),
    FOREIGN KEY (workspace_id, id) REFERENCES nodes ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED
);
CALL protect('pages', 'INSERT, UPDATE (
    kind, entity_type, slug, title, content, summary, status, version, updated_at, reviewed_at
)');
CALL mirror_to_nodes('pages', $$id, 'page', status, title, NULL, created_at, NULL$$);

CREATE TABLE page_tags (
    workspace_id text COLLATE "C",
    page_id text COLLATE "C",
    tag_id text COLLATE "C",
    occurred_at timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, page_id, tag_id),
    FOREIGN KEY (workspace_id, page_id) REFERENCES pages ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, tag_id) REFERENCES tags ON DELETE CASCADE
);
CREATE INDEX pages_by_tag ON page_tags (workspace_id, tag_id, occurred_at, page_id);
CALL protect('page_tags', 'INSERT, DELETE');

CREATE TABLE page_projects (
    workspace_id text COLLATE "C",
    page_id text COLLATE "C",
    project_id text COLLATE "C",
    occurred_at timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, page_id, project_id),
    FOREIGN KEY (workspace_id, page_id) REFERENCES pages ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, project_id) REFERENCES projects ON DELETE CASCADE
);
CREATE INDEX pages_by_project ON page_projects (workspace_id, project_id, occurred_at, page_id);
CALL protect('page_projects', 'INSERT, DELETE');
