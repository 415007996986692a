-- Taking nodes back, and what each node's and claim's status was before it changed.

-- A trigger that refuses. Its argument completes "Only a person can ...".
CREATE FUNCTION for_people() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM refuse(403, format(
        'Only a person can %s, and this token is an agent''s. Ask your user.', TG_ARGV[0]
    ));
END $$;

CALL allow('UPDATE (retracted_at, retraction_reason, retracted_by_person, retracted_with) ON nodes');

CREATE FUNCTION check_retraction() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (caller()).agent IS NULL THEN
        RETURN NEW;
    ELSIF OLD.retracted_by_person OR (
        SELECT run.retracted_by_person FROM nodes run
        WHERE run.workspace_id = OLD.workspace_id AND run.id = OLD.retracted_with
    ) THEN
        PERFORM refuse(403, 'A person retracted this, so only a person can restore it. Ask your user.');
    ELSIF NEW.retracted_by_person OR NEW.retracted_at IS NOT NULL AND (
        SELECT m.belief = 'fact' FROM memory_items m
        WHERE m.workspace_id = NEW.workspace_id AND m.memory_id = NEW.id
    ) THEN
        PERFORM refuse(403, 'Only a person can retract a fact. Propose a correction with '
            '`remember` and `supersedes`.');
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER check_retraction
BEFORE UPDATE OF retracted_at, retraction_reason, retracted_by_person, retracted_with ON nodes
FOR EACH ROW EXECUTE FUNCTION check_retraction();

-- A status is a node's state or 'retracted'; with a claim_id, that claim's status.
-- What has never changed has no row.
CREATE TABLE status_changes (
    workspace_id text COLLATE "C",
    node_id text COLLATE "C",
    -- The order in which they took effect, which times of transactions do not give.
    id text COLLATE "C" DEFAULT new_id('h'),
    claim_id text COLLATE "C",
    old_status text COLLATE "C" NOT NULL,
    new_status text COLLATE "C" NOT NULL,
    reason text,
    author_id text COLLATE "C" DEFAULT (caller()).user_id,
    agent text DEFAULT (caller()).agent,
    changed_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, node_id, id),
    FOREIGN KEY (workspace_id, node_id) REFERENCES nodes ON DELETE CASCADE
);
CREATE INDEX status_changes_by_claim ON status_changes (workspace_id, claim_id, node_id, id);
CALL protect('status_changes');

CREATE FUNCTION node_status(state text, retracted_at timestamptz) RETURNS text IMMUTABLE
RETURN CASE WHEN retracted_at IS NULL THEN state ELSE 'retracted' END;

CREATE FUNCTION record_node_status() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO status_changes (workspace_id, node_id, old_status, new_status, reason)
    VALUES (
        NEW.workspace_id, NEW.id, node_status(OLD.state, OLD.retracted_at),
        node_status(NEW.state, NEW.retracted_at), NEW.retraction_reason
    );
    RETURN NULL;
END $$;
-- Nobody saw what a node was earlier in the transaction that made it.
CREATE TRIGGER record_status AFTER UPDATE ON nodes FOR EACH ROW
WHEN (
    node_status(OLD.state, OLD.retracted_at) <> node_status(NEW.state, NEW.retracted_at)
    AND NEW.created_at <> now()
)
EXECUTE FUNCTION record_node_status();

CALL allow('EXECUTE ON FUNCTION node_status');
