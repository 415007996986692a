-- From runs and notes to summaries, memories and generated pages. docs/extraction.md tells how.

CREATE TABLE run_summaries (
    workspace_id text COLLATE "C",
    run_id text COLLATE "C",
    summary text NOT NULL,
    -- The candidate memories, one on each line.
    extracted text NOT NULL,
    keywords text[] NOT NULL,
    entities jsonb NOT NULL,
    decisions jsonb NOT NULL,
    artifacts jsonb NOT NULL,
    dropped integer NOT NULL,
    source text NOT NULL CHECK (source IN ('built_in', 'model', 'agent')),
    -- The columns above are made from these two: what the job has read, and what an agent
    -- submitted, each with the position of the last event that it covers.
    reading text,
    read_to integer NOT NULL,
    submission text,
    submitted_to integer NOT NULL,
    generated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, run_id),
    FOREIGN KEY (workspace_id, run_id) REFERENCES agent_runs ON DELETE CASCADE
);
CALL protect('run_summaries', 'INSERT, UPDATE');

-- Loose entries that wait for extraction. A foreign key would slow every write.
CREATE TABLE unread_notes (
    workspace_id text COLLATE "C",
    writer_id text COLLATE "C",
    entry_id text COLLATE "C",
    PRIMARY KEY (workspace_id, writer_id, entry_id)
);
CALL protect('unread_notes', 'DELETE');

-- Candidates that wait for consolidation.
CREATE TABLE candidates (
    workspace_id text COLLATE "C" REFERENCES workspaces ON DELETE CASCADE,
    id text COLLATE "C" DEFAULT new_id('d'),
    author_id text COLLATE "C" NOT NULL DEFAULT (caller()).user_id,
    -- The entries that it quotes, the speaker's own first.
    cited text[] COLLATE "C" NOT NULL,
    said_at timestamptz NOT NULL,
    candidate text NOT NULL,
    PRIMARY KEY (workspace_id, author_id, said_at, id)
);
CALL protect('candidates', 'INSERT, DELETE');

CREATE TABLE dropped_candidates (
    workspace_id text COLLATE "C" PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE,
    count bigint NOT NULL
);
CALL protect('dropped_candidates', 'INSERT, UPDATE (count)');

-- Memories that consolidation has to look at again.
CREATE TABLE changed_memories (
    workspace_id text COLLATE "C",
    id bigint GENERATED ALWAYS AS IDENTITY,
    memory_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (workspace_id, id)
);
CALL protect('changed_memories', 'DELETE');

-- A topic is a project's id, or the hash of a scope and a name: it holds no words to erase.
CREATE TABLE topic_memories (
    workspace_id text COLLATE "C",
    memory_id text COLLATE "C",
    topic text COLLATE "C",
    said_at timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, memory_id, topic),
    FOREIGN KEY (workspace_id, memory_id) REFERENCES memory_items ON DELETE CASCADE
);
CREATE INDEX memories_by_topic ON topic_memories (workspace_id, topic, said_at, memory_id);
CALL protect('topic_memories', 'INSERT');

CREATE TABLE topic_pages (
    workspace_id text COLLATE "C",
    topic text COLLATE "C",
    page_id text COLLATE "C" NOT NULL,
    -- The last version that was generated. Any later one is somebody's own.
    version integer NOT NULL,
    -- Archived for want of memories, rather than by somebody's choice.
    emptied boolean NOT NULL,
    PRIMARY KEY (workspace_id, topic),
    UNIQUE (workspace_id, page_id),
    FOREIGN KEY (workspace_id, page_id) REFERENCES pages ON DELETE CASCADE
);
CALL protect('topic_pages', 'INSERT, UPDATE (version, emptied)');

-- Writes queue their work through these functions, so that those of a SQL login do too.

CREATE FUNCTION queue_notes(workspace text, writer text, notes text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO unread_notes SELECT workspace, writer, unnest(notes) ON CONFLICT DO NOTHING;
    INSERT INTO job_inputs (workspace_id, kind, job_key, author_id)
    VALUES (workspace, 'extract', writer, writer);
END $$;

CREATE FUNCTION notes_added() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM queue_notes(workspace_id, author_id, array_agg(id)) FROM written
    WHERE NOT in_run AND agent IS DISTINCT FROM 'oceandb' GROUP BY workspace_id, author_id;
    RETURN NULL;
END $$;
CREATE TRIGGER notes_added AFTER INSERT ON entries
REFERENCING NEW TABLE AS written EXECUTE FUNCTION notes_added();

CREATE FUNCTION queue_memories(workspace text, memories text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    author text;
BEGIN
    WITH present AS (
        SELECT m.memory_id, m.author_id FROM memory_items m
        WHERE m.workspace_id = workspace AND m.memory_id = ANY (memories)
    ), noted AS (
        INSERT INTO changed_memories (workspace_id, memory_id) SELECT workspace, memory_id FROM present
    )
    SELECT min(author_id) INTO author FROM present;
    INSERT INTO job_inputs (workspace_id, kind, job_key, author_id)
    SELECT workspace, 'consolidate', 'memories', author WHERE author IS NOT NULL;
END $$;

CREATE FUNCTION claims_changed() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM queue_memories(workspace_id, array_agg(memory_id)) FROM written GROUP BY workspace_id;
    RETURN NULL;
END $$;
CREATE TRIGGER queue_added AFTER INSERT ON claims
REFERENCING NEW TABLE AS written EXECUTE FUNCTION claims_changed();
CREATE TRIGGER queue_changed AFTER UPDATE ON claims
REFERENCING NEW TABLE AS written EXECUTE FUNCTION claims_changed();

-- Forgets the summaries that cover these entries, and has them all read again.
CREATE FUNCTION read_again(workspace text, turns text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    run record;
BEGIN
    FOR run IN
        SELECT v.run_id, min(v.position) AS position FROM run_events v
        WHERE v.workspace_id = workspace AND v.entry_id = ANY (turns) GROUP BY 1
    LOOP
        DELETE FROM run_summaries s
        WHERE s.workspace_id = workspace AND s.run_id = run.run_id
          AND (s.read_to = 0 OR run.position <= greatest(s.read_to, s.submitted_to));
        INSERT INTO job_inputs (workspace_id, kind, job_key, author_id)
        SELECT workspace, 'extract', r.run_id, r.author_id FROM agent_runs r
        WHERE r.workspace_id = workspace AND r.run_id = run.run_id;
    END LOOP;
    PERFORM queue_notes(workspace, e.author_id, array_agg(e.id)) FROM entries e
    WHERE e.workspace_id = workspace AND e.id = ANY (turns) AND NOT e.in_run GROUP BY e.author_id;
END $$;

-- Whatever is retracted, refuted, superseded, abandoned or restored gains or loses a mark.
CREATE FUNCTION marks_changed() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM queue_memories(workspace_id, array_agg(node_id)) FROM written
    WHERE kind_of(node_id) = 'memory' GROUP BY workspace_id;
    PERFORM read_again(workspace_id, array_agg(node_id)) FROM written
    WHERE kind_of(node_id) = 'entry' AND node_id = cause_id GROUP BY workspace_id;
    RETURN NULL;
END $$;
CREATE TRIGGER queue_added AFTER INSERT ON staleness
REFERENCING NEW TABLE AS written EXECUTE FUNCTION marks_changed();
CREATE TRIGGER queue_changed AFTER UPDATE ON staleness
REFERENCING NEW TABLE AS written EXECUTE FUNCTION marks_changed();
CREATE TRIGGER queue_removed AFTER DELETE ON staleness
REFERENCING OLD TABLE AS written EXECUTE FUNCTION marks_changed();

CREATE FUNCTION contradiction_changed() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM queue_memories(NEW.workspace_id, ARRAY[NEW.src_id, NEW.dst_id]);
    RETURN NULL;
END $$;
CREATE TRIGGER contradiction_changed AFTER UPDATE OF status ON links FOR EACH ROW
WHEN (NEW.rel = 'contradicts' AND OLD.status <> NEW.status) EXECUTE FUNCTION contradiction_changed();

-- The expire job has dealt with it. Reads go by `expires_at` alone.
ALTER TABLE memory_items ADD COLUMN retired boolean NOT NULL DEFAULT false;
CREATE INDEX memories_by_expiry ON memory_items (workspace_id, expires_at)
WHERE expires_at IS NOT NULL AND NOT retired;
CALL allow('UPDATE (retired) ON memory_items');

CREATE FUNCTION expiry_changed() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    IF NEW.retired THEN
        INSERT INTO status_changes (workspace_id, node_id, old_status, new_status)
        SELECT workspace_id, id, node_status(state, retracted_at), 'expired' FROM nodes
        WHERE workspace_id = NEW.workspace_id AND id = NEW.memory_id;
        PERFORM queue_memories(NEW.workspace_id, ARRAY[NEW.memory_id]);
    ELSE
        INSERT INTO job_inputs (workspace_id, kind, job_key, author_id, due_at)
        VALUES (NEW.workspace_id, 'expire', 'memories', NEW.author_id, NEW.expires_at);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER expiry_set AFTER INSERT ON memory_items FOR EACH ROW
WHEN (NEW.expires_at IS NOT NULL) EXECUTE FUNCTION expiry_changed();
CREATE TRIGGER expiry_reached AFTER UPDATE OF retired ON memory_items FOR EACH ROW
WHEN (NEW.retired AND NOT OLD.retired) EXECUTE FUNCTION expiry_changed();

-- The pipeline's part of `erase`, while the nodes are still there. `memories` lose some claims.
CREATE FUNCTION erase_from_pipeline(workspace text, doomed text[], memories text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM read_again(workspace, doomed), queue_memories(workspace, memories);
    DELETE FROM unread_notes WHERE workspace_id = workspace AND entry_id IN (SELECT unnest(doomed));
    DELETE FROM changed_memories WHERE workspace_id = workspace AND memory_id IN (SELECT unnest(doomed));
    DELETE FROM candidates c WHERE workspace_id = workspace AND id IN (
        SELECT d.id FROM candidates d, unnest(d.cited) entry_id
        WHERE d.workspace_id = workspace AND entry_id IN (SELECT unnest(doomed))
    );
    INSERT INTO job_inputs (workspace_id, kind, job_key)
    SELECT workspace, 'consolidate', topic FROM topic_pages
    WHERE workspace_id = workspace AND page_id = ANY (doomed);
END $$;
