-- What was erased, as hashes of what it would be recognised by if it came again.

CREATE TABLE tombstones (
    workspace_id text COLLATE "C" REFERENCES workspaces ON DELETE CASCADE,
    key bytea,
    erased_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, key)
);
CALL protect('tombstones');

CREATE FUNCTION tombstone_key(VARIADIC parts text[]) RETURNS bytea STABLE
RETURN sha256(convert_to(parts::text, 'UTF8'));

CREATE FUNCTION is_erased(workspace text, tombstone bytea) RETURNS boolean STABLE
RETURN EXISTS (SELECT FROM tombstones t WHERE t.workspace_id = workspace AND t.key = tombstone);

-- A fork that gives its events new ids still replays them with their words and times.
CREATE FUNCTION turn_key(author text, agent text, said_at timestamptz, text_hash bytea)
RETURNS bytea STABLE
RETURN tombstone_key('turn', author, agent, extract(epoch FROM said_at)::text, encode(text_hash, 'hex'));

-- A note is the same if it was only edited, only renamed, or only imported from another folder.
CREATE FUNCTION note_keys(vault text, path text, text_hash text) RETURNS bytea[] STABLE
RETURN array_remove(ARRAY[
    tombstone_key('note', vault, path, NULL),
    CASE WHEN text_hash <> encode(sha256(''), 'hex') THEN tombstone_key('note', vault, NULL, text_hash) END,
    tombstone_key('note', NULL, path, text_hash)
], NULL);

CALL allow('EXECUTE ON FUNCTION tombstone_key, is_erased, turn_key, note_keys');

CREATE INDEX erased_events ON run_events (workspace_id, run_id) WHERE entry_id IS NULL;

-- An import that waited for an erase to commit must not make the run anew.
CREATE FUNCTION refuse_erased_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF is_erased(NEW.workspace_id, tombstone_key('run', NEW.author_id, NEW.agent, NEW.external_id)) THEN
        PERFORM refuse(409, 'This run was just erased. Send the request again to skip it.');
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER stay_erased AFTER INSERT ON agent_runs FOR EACH ROW EXECUTE FUNCTION refuse_erased_run();
