-- From one person to a team: invitations, and copies from one workspace to another.

CREATE TABLE invitations (
    workspace_id text COLLATE "C" REFERENCES workspaces ON DELETE CASCADE,
    id text COLLATE "C" DEFAULT new_id('n'),
    author_id text COLLATE "C" NOT NULL DEFAULT (caller()).user_id REFERENCES users,
    secret_hash text COLLATE "C" NOT NULL,
    role text NOT NULL CHECK (role IN ('owner', 'editor', 'viewer')),
    note text,
    expires_at timestamptz NOT NULL,
    revoked_at timestamptz,
    accepted_by text COLLATE "C" REFERENCES users,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, id),
    UNIQUE (secret_hash, workspace_id)
);
ALTER TABLE invitations ENABLE ROW LEVEL SECURITY;
CREATE POLICY for_owners ON invitations USING (caller_owns(workspace_id));
CREATE POLICY only_revoking ON invitations AS RESTRICTIVE FOR UPDATE
USING (true) WITH CHECK (revoked_at IS NOT NULL);
CALL allow('
    SELECT (workspace_id, id, author_id, role, note, expires_at, revoked_at, accepted_by, created_at),
    INSERT (workspace_id, secret_hash, role, note, expires_at),
    UPDATE (revoked_at)
    ON invitations');

-- Whoever stops being an owner must not come back through an invitation that they kept.
CREATE FUNCTION revoke_invitations_of_former_owner() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE invitations i SET revoked_at = now()
    WHERE i.workspace_id = OLD.workspace_id AND i.author_id = OLD.user_id
      AND i.revoked_at IS NULL AND i.accepted_by IS NULL AND NOT EXISTS (
          SELECT FROM workspace_members m
          WHERE m.workspace_id = OLD.workspace_id AND m.user_id = OLD.user_id AND m.role = 'owner'
      );
    RETURN NULL;
END $$;
-- Deferred, because a change of role removes the member and adds them again.
CREATE CONSTRAINT TRIGGER revoke_invitations AFTER UPDATE OR DELETE ON workspace_members
INITIALLY DEFERRED FOR EACH ROW WHEN (OLD.role = 'owner')
EXECUTE FUNCTION revoke_invitations_of_former_owner();

-- The invitation with this hash, locked, if it can still be used.
CREATE FUNCTION open_invitation(hash text) RETURNS invitations LANGUAGE plpgsql AS $$
DECLARE
    invitation invitations;
BEGIN
    SELECT i.* INTO invitation FROM invitations i
    JOIN workspace_members m ON (m.workspace_id, m.user_id) = (i.workspace_id, i.author_id)
    WHERE i.secret_hash = hash AND i.accepted_by IS NULL AND i.revoked_at IS NULL
      AND i.expires_at > now() AND m.role = 'owner'
    FOR UPDATE OF i;
    IF NOT FOUND THEN
        PERFORM refuse(404, 'invitation: This is unknown, used, revoked or expired. '
            'Ask an owner of the workspace for another.');
    END IF;
    RETURN invitation;
END $$;

-- Spends an invitation on a user, and returns its workspace.
CREATE FUNCTION admit(hash text, member text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    invitation constant invitations := open_invitation(hash);
BEGIN
    INSERT INTO workspace_members VALUES (invitation.workspace_id, member, invitation.role)
    ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        PERFORM refuse(409, 'You are a member of this workspace already. '
            'The invitation still serves someone else.');
    END IF;
    INSERT INTO workspace_people VALUES (invitation.workspace_id, member) ON CONFLICT DO NOTHING;
    UPDATE invitations SET accepted_by = member
    WHERE workspace_id = invitation.workspace_id AND id = invitation.id;
    RETURN invitation.workspace_id;
END $$;

CREATE FUNCTION accept_invitation(hash text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    IF caller_manages_tokens() IS NOT true THEN
        PERFORM refuse(403, 'Only a person''s token that is neither read-only nor limited to '
            'workspaces accepts an invitation. Ask your user.');
    END IF;
    RETURN admit(hash, (caller()).user_id);
END $$;
CALL allow('EXECUTE ON FUNCTION accept_invitation');

-- What was copied into a workspace. The row outlives an erased copy, so that it stays erased.
CREATE TABLE copies (
    workspace_id text COLLATE "C" REFERENCES workspaces ON DELETE CASCADE,
    -- The id of the first original, which for an excerpt is followed by the hash of its words.
    origin text COLLATE "C",
    node_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (workspace_id, origin)
);
CREATE INDEX copies_by_node ON copies (workspace_id, node_id);
CALL protect('copies', 'INSERT');
CALL allow('INSERT (memory_id) ON memory_items');
