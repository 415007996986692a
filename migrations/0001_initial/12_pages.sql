-- The wiki: one page per entity or topic.

-- A folder of notes that someone imports.
CREATE TABLE vaults (
    workspace_id text COLLATE "C" REFERENCES workspaces ON DELETE CASCADE,
    id text COLLATE "C" DEFAULT new_id('v'),
    author_id text COLLATE "C" NOT NULL DEFAULT (caller()).user_id REFERENCES users,
    root text COLLATE "C" NOT NULL,
    -- Imported as a whole, so that a folder inside it counts as a part of it.
    whole boolean NOT NULL,
    PRIMARY KEY (workspace_id, id),
    UNIQUE (workspace_id, author_id, root)
);
CALL protect('vaults', 'INSERT, UPDATE (root, whole)');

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
    -- What an archived page goes back to.
    status_before text,
    -- Always a page that is not merged itself.
    merged_into text COLLATE "C",
    version integer NOT NULL DEFAULT 1,
    -- Besides those in the front matter.
    aliases text[] NOT NULL DEFAULT '{}',
    vault_id text COLLATE "C",
    source_path text COLLATE "C",
    -- SHA-256 of the file as last imported. Content that differs was edited here.
    source_hash text,
    source_missing boolean NOT NULL DEFAULT false,
    fts tsvector GENERATED ALWAYS AS (full_text(title, content)) STORED,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    reviewed_at timestamptz,
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, id) REFERENCES nodes ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    FOREIGN KEY (workspace_id, vault_id) REFERENCES vaults,
    FOREIGN KEY (workspace_id, merged_into) REFERENCES pages ON DELETE SET NULL (merged_into)
);
-- The condition keeps lookups by id off this index. While the table is small it looks as good as
-- the primary key, and a write of many pages would then read them all for each foreign key.
CREATE UNIQUE INDEX pages_by_slug ON pages (workspace_id, slug) WHERE slug IS NOT NULL;
CREATE UNIQUE INDEX pages_by_source ON pages (workspace_id, vault_id, source_path)
WHERE source_path IS NOT NULL;
CREATE INDEX pages_by_survivor ON pages (workspace_id, merged_into) WHERE merged_into IS NOT NULL;
CALL protect('pages', 'INSERT, UPDATE (
    kind, entity_type, slug, title, content, summary, status, status_before, merged_into, version,
    aliases, vault_id, source_path, source_hash, source_missing, updated_at, reviewed_at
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

-- Every version of a page, the present one included.
CREATE TABLE page_revisions (
    workspace_id text COLLATE "C",
    page_id text COLLATE "C",
    version integer,
    author_id text COLLATE "C" NOT NULL DEFAULT (caller()).user_id REFERENCES users,
    agent text DEFAULT (caller()).agent,
    title text NOT NULL,
    content text NOT NULL,
    summary text,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, page_id, version),
    FOREIGN KEY (workspace_id, page_id) REFERENCES pages ON DELETE CASCADE
);
CALL protect('page_revisions', 'INSERT');

-- What a page answers to, as the keys and ranks of graph/wiki/names.py.
CREATE TABLE page_names (
    workspace_id text COLLATE "C",
    page_id text COLLATE "C",
    name text COLLATE "C",
    -- The page's vault, or '' for none.
    scope text COLLATE "C" NOT NULL,
    rank smallint NOT NULL,
    -- Settles ties: the shortest path, then the alphabet.
    place text COLLATE "C" NOT NULL,
    PRIMARY KEY (workspace_id, page_id, name),
    FOREIGN KEY (workspace_id, page_id) REFERENCES pages ON DELETE CASCADE
);
CREATE INDEX pages_by_name ON page_names (workspace_id, name, scope, rank, place, page_id);
CALL protect('page_names', 'INSERT, UPDATE (scope, rank, place), DELETE');

-- What each page's text asks for, so that a name that comes or goes finds the texts it affects.
CREATE TABLE page_references (
    workspace_id text COLLATE "C",
    page_id text COLLATE "C",
    ordinal integer,
    target text NOT NULL,
    wiki boolean NOT NULL,
    leaf text COLLATE "C" NOT NULL,
    -- Where it led when the page was last linked.
    led_to text COLLATE "C",
    PRIMARY KEY (workspace_id, page_id, ordinal),
    FOREIGN KEY (workspace_id, page_id) REFERENCES pages ON DELETE CASCADE
);
CREATE INDEX references_by_leaf ON page_references (workspace_id, leaf);
CALL protect('page_references', 'INSERT, DELETE');

-- An import links its pages once they have all arrived. These still wait for that.
CREATE TABLE pages_to_link (
    workspace_id text COLLATE "C",
    page_id text COLLATE "C",
    -- The vault whose import they wait for.
    vault_id text COLLATE "C",
    PRIMARY KEY (workspace_id, page_id, vault_id),
    FOREIGN KEY (workspace_id, page_id) REFERENCES pages ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, vault_id) REFERENCES vaults ON DELETE CASCADE
);
CALL protect('pages_to_link', 'INSERT, DELETE');

-- Likewise the leaves of names that an import changed, and that some text asks for.
CREATE TABLE names_to_check (
    workspace_id text COLLATE "C",
    vault_id text COLLATE "C",
    leaf text COLLATE "C",
    PRIMARY KEY (workspace_id, vault_id, leaf),
    FOREIGN KEY (workspace_id, vault_id) REFERENCES vaults ON DELETE CASCADE
);
CALL protect('names_to_check', 'INSERT, DELETE');
