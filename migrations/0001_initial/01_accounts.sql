-- Who sees and changes users, workspaces, memberships and tokens.

CALL protect('workspace_members');
CALL protect('workspace_people');

ALTER TABLE users ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON users FOR SELECT USING (
    id = (SELECT (caller()).user_id)
    OR EXISTS (SELECT FROM workspace_people p WHERE p.user_id = users.id)
);
CALL allow('SELECT ON users');

CREATE FUNCTION caller_owns(workspace text) RETURNS boolean STABLE
RETURN EXISTS (
    SELECT FROM caller() who
    JOIN workspace_members m ON m.user_id = who.user_id AND m.workspace_id = workspace
    WHERE m.role = 'owner' AND who.agent IS NULL AND workspace = ANY (who.writable)
);

ALTER TABLE workspaces ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON workspaces FOR SELECT USING (
    id = ANY ((SELECT who.readable || who.personal FROM caller() who)::text[])
);
CREATE POLICY changing ON workspaces FOR UPDATE USING (caller_owns(id));
CALL allow('SELECT, UPDATE (name) ON workspaces');

-- A token with any restriction could lift it by making another.
CREATE FUNCTION caller_manages_tokens() RETURNS boolean STABLE
RETURN (SELECT who.agent IS NULL AND NOT who.read_only AND NOT who.limited FROM caller() who);

ALTER TABLE tokens ENABLE ROW LEVEL SECURITY;
CREATE POLICY using_tokens ON tokens
USING (
    user_id = (SELECT (caller()).user_id)
    AND (id = (SELECT (caller()).token_id) OR (SELECT caller_manages_tokens()))
);
CREATE POLICY only_revoking ON tokens AS RESTRICTIVE FOR UPDATE
USING (true) WITH CHECK (revoked_at IS NOT NULL);
CALL allow('
    SELECT (id, user_id, name, agent, read_only, workspace_ids, expires_at, revoked_at, created_at),
    INSERT (user_id, secret_hash, name, agent, read_only, workspace_ids, expires_at),
    UPDATE (revoked_at)
    ON tokens');

CREATE FUNCTION found_workspace(founder text, kind text, slug text, name text) RETURNS text
BEGIN ATOMIC
    WITH made AS (
        INSERT INTO workspaces (kind, slug, name, created_by)
        VALUES (kind, slug, name, founder)
        RETURNING id
    ), known AS (
        INSERT INTO workspace_people SELECT id, founder FROM made
    )
    INSERT INTO workspace_members SELECT id, founder, 'owner' FROM made RETURNING workspace_id;
END;

-- Returns NULL when the caller has already used the slug.
CREATE FUNCTION create_workspace(slug text, name text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who constant caller := caller();
BEGIN
    IF who.read_only OR who.limited THEN
        PERFORM refuse(403, 'A token that is read-only or limited to workspaces cannot create '
            'a workspace. Use one without those restrictions.');
    END IF;
    RETURN found_workspace(who.user_id, 'shared', slug, name);
EXCEPTION WHEN unique_violation THEN
    RETURN NULL;
END $$;

-- Gives a user a role, or with NULL takes it away. Returns whether they were a member before.
CREATE FUNCTION set_member(workspace text, member text, new_role text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who constant caller := caller();
    leaving constant boolean := new_role IS NULL AND member = who.user_id
        AND who.agent IS NULL AND NOT who.read_only;
    workspace_kind text;
    was_member boolean;
BEGIN
    -- The lock keeps two owners from removing each other at once.
    SELECT w.kind INTO workspace_kind FROM workspaces w
    WHERE w.id = workspace AND w.id = ANY (who.readable)
    FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        PERFORM refuse(404, 'workspaceId: No such workspace. `viewer { workspaces }` lists yours.');
    ELSIF NOT (caller_owns(workspace) OR leaving) THEN
        PERFORM refuse(403, 'Only an owner, using a person''s token, manages members. Ask one.');
    ELSIF workspace_kind = 'personal' THEN
        PERFORM refuse(400, 'workspaceId: A personal workspace has one member. '
            'Use createWorkspace to make one for sharing.');
    END IF;

    DELETE FROM workspace_members m WHERE m.workspace_id = workspace AND m.user_id = member;
    was_member := FOUND;
    IF new_role IS NOT NULL THEN
        INSERT INTO workspace_members SELECT workspace, u.id, new_role FROM users u WHERE u.id = member;
        IF NOT FOUND THEN
            PERFORM refuse(404, 'userId: No such user. Ask them for `viewer { user { id } }`.');
        END IF;
        INSERT INTO workspace_people VALUES (workspace, member) ON CONFLICT DO NOTHING;
    END IF;
    IF NOT EXISTS (
        SELECT FROM workspace_members m WHERE m.workspace_id = workspace AND m.role = 'owner'
    ) THEN
        PERFORM refuse(409, 'A workspace keeps at least one owner. Make someone else an owner first.');
    END IF;
    RETURN was_member;
END $$;

CALL allow('EXECUTE ON FUNCTION caller_owns, caller_manages_tokens, create_workspace, set_member');
