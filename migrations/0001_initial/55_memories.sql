-- Memories, and the claims that say why each is believed.

CREATE TABLE memory_items (
    workspace_id text COLLATE "C" DEFAULT (caller()).home,
    memory_id text COLLATE "C" DEFAULT new_id('m'),
    author_id text COLLATE "C" NOT NULL DEFAULT (caller()).user_id,
    agent text DEFAULT (caller()).agent,
    scope text COLLATE "C" NOT NULL CHECK (scope IN ('global', 'project', 'client', 'agent')),
    scope_key text COLLATE "C",
    project_id text COLLATE "C"
        GENERATED ALWAYS AS (CASE scope WHEN 'project' THEN scope_key END) STORED,
    -- Becomes `nodes.audience`.
    audience text COLLATE "C",
    topic text NOT NULL CHECK (length(topic) <= 500),
    content text NOT NULL,
    -- Equal for two wordings of one fact.
    fingerprint text COLLATE "C" NOT NULL,
    -- Who said it: a name from a transcript, else a user's id.
    speaker text COLLATE "C" NOT NULL,
    -- It is about its speaker, so the same words from someone else are another fact.
    personal boolean NOT NULL DEFAULT false,
    said_at timestamptz NOT NULL DEFAULT now(),
    last_said_at timestamptz NOT NULL DEFAULT now(),
    -- The first hundred. Its claims have them all.
    source_runs text[] COLLATE "C" NOT NULL DEFAULT '{}',
    source_agent text,
    confidence float8 CHECK (confidence BETWEEN 0 AND 1),
    -- Written only by `weigh_claims`.
    belief text COLLATE "C" NOT NULL DEFAULT 'unverified',
    superseded_at timestamptz,
    superseded_by text COLLATE "C",
    expires_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, memory_id),
    FOREIGN KEY (workspace_id, memory_id) REFERENCES nodes
        ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    FOREIGN KEY (workspace_id, project_id) REFERENCES projects,
    FOREIGN KEY (workspace_id, superseded_by) REFERENCES memory_items
        ON DELETE SET NULL (superseded_by),
    CHECK ((scope = 'global') = (scope_key IS NULL)),
    CHECK ((scope IN ('client', 'agent')) = (audience IS NOT NULL)),
    CHECK (superseded_by IS NULL OR superseded_at IS NOT NULL AND superseded_by <> memory_id)
);
CREATE INDEX memories_by_fingerprint ON memory_items (workspace_id, fingerprint);
CREATE INDEX memories_by_successor ON memory_items (workspace_id, superseded_by, memory_id)
WHERE superseded_by IS NOT NULL;
CALL protect('memory_items', '
    INSERT (
        workspace_id, scope, scope_key, audience, topic, content, fingerprint, speaker, personal,
        said_at, last_said_at, source_agent, confidence, expires_at
    ),
    UPDATE (last_said_at, source_runs, superseded_at, superseded_by, expires_at)');
CALL mirror_to_nodes('memory_items', $$
    memory_id, 'memory', CASE WHEN superseded_at IS NULL THEN belief ELSE 'superseded' END,
    topic, project_id, said_at, expires_at
$$);

CREATE FUNCTION mirror_audience() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE nodes SET audience = NEW.audience
    WHERE workspace_id = NEW.workspace_id AND id = NEW.memory_id;
    RETURN NULL;
END $$;
-- Deferred, because the node is written only after the statement's row triggers.
CREATE CONSTRAINT TRIGGER mirror_audience AFTER INSERT ON memory_items INITIALLY DEFERRED
FOR EACH ROW WHEN (NEW.audience IS NOT NULL) EXECUTE FUNCTION mirror_audience();

CREATE TRIGGER keep_facts BEFORE UPDATE ON memory_items FOR EACH ROW
WHEN (
    (caller()).agent IS NOT NULL AND OLD.belief = 'fact'
    AND (OLD.superseded_at, OLD.expires_at) IS DISTINCT FROM (NEW.superseded_at, NEW.expires_at)
)
EXECUTE FUNCTION for_people('supersede a fact or change when it expires');

-- The words by which memories on one subject find each other.
CREATE TABLE memory_terms (
    workspace_id text COLLATE "C",
    memory_id text COLLATE "C",
    term text COLLATE "C",
    PRIMARY KEY (workspace_id, memory_id, term),
    FOREIGN KEY (workspace_id, memory_id) REFERENCES memory_items ON DELETE CASCADE
);
CREATE INDEX memories_by_term ON memory_terms (workspace_id, term, memory_id);
CALL protect('memory_terms', 'INSERT');

CREATE TABLE claims (
    workspace_id text COLLATE "C",
    claim_id text COLLATE "C" DEFAULT new_id('c'),
    memory_id text COLLATE "C" NOT NULL,
    author_id text COLLATE "C" NOT NULL DEFAULT (caller()).user_id REFERENCES users,
    agent text DEFAULT (caller()).agent,
    -- It follows from the columns below, so nobody can write it.
    status text COLLATE "C" NOT NULL GENERATED ALWAYS AS (CASE
        WHEN verified_by IS NOT NULL THEN 'fact'
        WHEN refutation IS NOT NULL OR undermined THEN 'refuted'
        WHEN source_ref IS NOT NULL THEN 'inference'
        ELSE 'unverified'
    END) STORED,
    confidence float8 CHECK (confidence BETWEEN 0 AND 1),
    source_type text CHECK (source_type IN ('owner', 'person', 'profile', 'record')),
    -- The node that it cites. A quote without one waits for its turn to be recorded.
    source_ref text COLLATE "C",
    run_id text COLLATE "C",
    quote text,
    quote_start integer,
    quote_end integer,
    quote_version integer,
    -- An edit has taken the quoted words out of the page.
    quote_lost boolean NOT NULL DEFAULT false,
    -- What it cites is retracted or abandoned, or it would revive its memory and cites nothing yet.
    undermined boolean NOT NULL DEFAULT false,
    -- Found by extraction, rather than given to `remember`.
    extracted boolean NOT NULL DEFAULT false,
    -- On the speaker's own claim: how extraction put it, and whether it came as a correction.
    wording text,
    corrects boolean NOT NULL DEFAULT false,
    -- An entry that it falls with, as "yes" and the proposal it accepts fall with each other.
    companion text COLLATE "C",
    verified_by text COLLATE "C" REFERENCES users,
    refutation text,
    refuted_by_person boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- Equal for two claims that offer the same evidence, or none in the same voice.
    basis text COLLATE "C" GENERATED ALWAYS AS (
        coalesce(source_ref, author_id || CASE WHEN quote IS NULL THEN coalesce(agent, '') ELSE '' END)
        || ':' || hashtextextended(regexp_replace(coalesce(quote, ''), '\s+', ' ', 'g'), 0)::text
    ) STORED,
    PRIMARY KEY (workspace_id, claim_id),
    UNIQUE (workspace_id, basis, memory_id),
    FOREIGN KEY (workspace_id, memory_id) REFERENCES memory_items ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, source_ref) REFERENCES nodes ON DELETE CASCADE,
    CHECK (source_ref IS NULL OR (quote, quote_start, quote_end) IS NOT NULL),
    CHECK (verified_by IS NULL OR refutation IS NULL)
);
CREATE INDEX claims_by_memory ON claims (workspace_id, memory_id, status, claim_id);
CREATE INDEX claims_by_source ON claims (workspace_id, source_ref) WHERE source_ref IS NOT NULL;
CREATE INDEX claims_by_companion ON claims (workspace_id, companion) WHERE companion IS NOT NULL;
CREATE INDEX waiting_claims ON claims (workspace_id, author_id, claim_id)
WHERE source_ref IS NULL AND quote IS NOT NULL;
CALL protect('claims', '
    INSERT (
        workspace_id, claim_id, memory_id, confidence, source_type, source_ref, run_id, quote,
        quote_start, quote_end, quote_version, extracted, undermined
    ),
    UPDATE (
        source_ref, run_id, quote_start, quote_end, quote_version, quote_lost, undermined,
        verified_by, refutation, refuted_by_person, wording, corrects, companion
    )');
ALTER TABLE status_changes ADD FOREIGN KEY (workspace_id, claim_id) REFERENCES claims ON DELETE CASCADE;

CREATE TRIGGER only_people_verify BEFORE UPDATE ON claims FOR EACH ROW
WHEN (
    OLD.verified_by IS DISTINCT FROM NEW.verified_by
    AND ((caller()).agent IS NOT NULL OR NEW.verified_by <> (caller()).user_id)
)
EXECUTE FUNCTION for_people('verify a claim or refute a fact');

CREATE FUNCTION record_claim_status() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO status_changes (workspace_id, node_id, claim_id, old_status, new_status, reason)
    VALUES (NEW.workspace_id, NEW.memory_id, NEW.claim_id, OLD.status, NEW.status, NEW.refutation);
    RETURN NULL;
END $$;
CREATE TRIGGER record_status AFTER UPDATE ON claims FOR EACH ROW WHEN (OLD.status <> NEW.status)
EXECUTE FUNCTION record_claim_status();

-- Gives each memory whose claims changed the status of its strongest one.
CREATE FUNCTION weigh_claims() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    verdict record;
BEGIN
    FOR verdict IN
        SELECT w.workspace_id, coalesce(strongest.status, 'refuted') AS belief,
               array_agg(w.memory_id) AS memory_ids
        FROM (SELECT DISTINCT workspace_id, memory_id FROM written) w
        LEFT JOIN LATERAL (
            SELECT wanted AS status FROM unnest('{fact, inference, unverified}'::text[]) wanted
            WHERE (
                SELECT true FROM claims c
                WHERE c.workspace_id = w.workspace_id AND c.memory_id = w.memory_id
                  AND c.status = wanted
                LIMIT 1
            )
            LIMIT 1
        ) strongest ON true
        GROUP BY 1, 2
    LOOP
        UPDATE memory_items m SET belief = verdict.belief
        WHERE m.workspace_id = verdict.workspace_id AND m.memory_id = ANY (verdict.memory_ids)
          AND m.belief <> verdict.belief;
    END LOOP;
    RETURN NULL;
END $$;
CREATE TRIGGER weigh_added AFTER INSERT ON claims
REFERENCING NEW TABLE AS written EXECUTE FUNCTION weigh_claims();
CREATE TRIGGER weigh_changed AFTER UPDATE ON claims
REFERENCING NEW TABLE AS written EXECUTE FUNCTION weigh_claims();
CREATE TRIGGER weigh_removed AFTER DELETE ON claims
REFERENCING OLD TABLE AS written EXECUTE FUNCTION weigh_claims();

-- The claims that fall with any of these nodes, each with that node.
CREATE FUNCTION claims_resting_on(workspace text, sources text[])
RETURNS TABLE (claim_id text, memory_id text, node_id text) STABLE
BEGIN ATOMIC
    SELECT c.claim_id, c.memory_id, c.source_ref FROM claims c
    WHERE c.workspace_id = workspace AND c.source_ref = ANY (sources)
    UNION ALL
    SELECT c.claim_id, c.memory_id, c.companion FROM claims c
    WHERE c.workspace_id = workspace AND c.companion = ANY (sources);
END;
CALL allow('EXECUTE ON FUNCTION claims_resting_on');

-- A `contradicts` link by which an agent asked to replace a fact, the link's other end.
CREATE TABLE proposed_corrections (
    workspace_id text COLLATE "C",
    link_id text COLLATE "C",
    memory_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (workspace_id, link_id),
    FOREIGN KEY (workspace_id, link_id) REFERENCES links ON DELETE CASCADE
);
CALL protect('proposed_corrections', 'INSERT');
CREATE INDEX contradictions ON links (workspace_id, id) WHERE rel = 'contradicts' AND status = 'active';

CREATE FUNCTION link_is_for_people(workspace text, link text, memory text, target text, rel text)
RETURNS boolean STABLE
RETURN rel = 'derived_from' AND EXISTS (
    SELECT FROM claims c
    WHERE c.workspace_id = workspace AND c.source_ref = target AND c.memory_id = memory
) AND (
    -- A merge retires a link only where the survivor has the same one.
    SELECT n.state <> 'merged' FROM nodes n WHERE n.workspace_id = workspace AND n.id = target
) OR EXISTS (SELECT FROM proposed_corrections p WHERE p.workspace_id = workspace AND p.link_id = link);
CALL allow('EXECUTE ON FUNCTION link_is_for_people');

CREATE TRIGGER keep_evidence BEFORE UPDATE OF status ON links FOR EACH ROW
WHEN (
    OLD.status = 'active' AND NEW.status <> 'active' AND kind_of(OLD.src_id) = 'memory'
    AND (caller()).agent IS NOT NULL
    AND link_is_for_people(OLD.workspace_id, OLD.id, OLD.src_id, OLD.dst_id, OLD.rel)
)
EXECUTE FUNCTION for_people('retire the link of a claim or of a proposed correction');

-- Whether OceanDB alone wrote a node. Such text is no evidence, and is erased with its sources.
CREATE FUNCTION is_generated(workspace text, node text) RETURNS boolean STABLE
RETURN coalesce(CASE kind_of(node)
    WHEN 'memory' THEN true
    WHEN 'insight' THEN (
        SELECT i.agent = 'oceandb' FROM insights i WHERE i.workspace_id = workspace AND i.id = node
    )
    WHEN 'page' THEN (
        SELECT bool_and(r.agent IS NOT DISTINCT FROM 'oceandb') FROM page_revisions r
        WHERE r.workspace_id = workspace AND r.page_id = node
    )
END, false);
CALL allow('EXECUTE ON FUNCTION is_generated');
