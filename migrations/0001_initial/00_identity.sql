-- Who is asking, what they may reach, and the role that requests run under.

ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;

-- Roles are shared by a whole server, so each database owner has an application role of its own.
CREATE FUNCTION app_role() RETURNS name STABLE
RETURN ('oceandb_app_' || session_user)::name;

DO $$
BEGIN
    BEGIN
        EXECUTE format('CREATE ROLE %I NOLOGIN', app_role());
    EXCEPTION WHEN duplicate_object OR unique_violation THEN
        NULL; -- Another database of this owner made it.
    END;
    IF NOT pg_has_role(app_role(), 'SET') THEN
        EXECUTE format('GRANT %I TO CURRENT_USER WITH SET TRUE, INHERIT FALSE', app_role());
    END IF;
    EXECUTE format('GRANT USAGE ON SCHEMA public TO %I', app_role());
END $$;

-- CALL allow('SELECT ON entries') grants that to the application role.
CREATE PROCEDURE allow(privileges text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT %s TO %I', privileges, app_role());
END $$;

-- Time first, so that new rows sit together in an index and ids sort by age.
-- A batch passes each row's position, which keeps its ids in order.
CREATE FUNCTION new_id(prefix text, "position" bigint DEFAULT 0) RETURNS text VOLATILE
RETURN prefix || '_'
    || to_hex((date_part('epoch', clock_timestamp()) * 1e6)::bigint + "position")
    || right(to_hex((random() * 268435455)::integer + 268435456), 7);

-- Raises the error that the API reports under the code of that HTTP status.
CREATE FUNCTION refuse(status integer, message text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING ERRCODE = 'OD' || status, MESSAGE = message;
END $$;

CREATE TABLE users (
    id text COLLATE "C" PRIMARY KEY DEFAULT new_id('u'),
    name text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX users_by_name ON users (lower(name));

CREATE TABLE workspaces (
    id text COLLATE "C" PRIMARY KEY DEFAULT new_id('w'),
    kind text NOT NULL CHECK (kind IN ('personal', 'shared')),
    slug text NOT NULL,
    name text NOT NULL,
    created_by text COLLATE "C" NOT NULL REFERENCES users,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- A slug unique across users would tell each of them what the others have.
    UNIQUE (created_by, slug)
);
CREATE UNIQUE INDEX personal_workspaces ON workspaces (created_by) WHERE kind = 'personal';

CREATE TABLE workspace_members (
    workspace_id text COLLATE "C" REFERENCES workspaces ON DELETE CASCADE,
    user_id text COLLATE "C" REFERENCES users,
    role text NOT NULL CHECK (role IN ('owner', 'editor', 'viewer')),
    PRIMARY KEY (workspace_id, user_id)
);
CREATE INDEX memberships_by_user ON workspace_members (user_id) INCLUDE (workspace_id, role);

-- Members past and present: an author keeps their name after they leave.
CREATE TABLE workspace_people (
    workspace_id text COLLATE "C" REFERENCES workspaces ON DELETE CASCADE,
    user_id text COLLATE "C" REFERENCES users,
    PRIMARY KEY (workspace_id, user_id)
);

CREATE TYPE caller AS (
    user_id text COLLATE "C",
    token_id text COLLATE "C",
    agent text,
    read_only boolean,
    -- Confined to some of the user's workspaces.
    limited boolean,
    personal text COLLATE "C",
    -- Where a write goes when nothing else says.
    home text COLLATE "C",
    readable text[] COLLATE "C",
    writable text[] COLLATE "C"
);

CREATE TABLE tokens (
    id text COLLATE "C" PRIMARY KEY DEFAULT new_id('k'),
    user_id text COLLATE "C" NOT NULL REFERENCES users,
    secret_hash text COLLATE "C" NOT NULL UNIQUE,
    name text,
    agent text,
    read_only boolean NOT NULL DEFAULT false,
    -- NULL: all of the user's workspaces, future ones included.
    workspace_ids text[] COLLATE "C",
    expires_at timestamptz,
    revoked_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX tokens_by_user ON tokens (user_id, id);

-- What each valid token may do right now. Only the owner reads this.
CREATE VIEW token_callers AS
SELECT t.id AS token_id, t.secret_hash, ROW(
    t.user_id, t.id, t.agent, t.read_only, t.workspace_ids IS NOT NULL, personal.id,
    CASE WHEN cardinality(t.workspace_ids) = 1 THEN t.workspace_ids[1] ELSE personal.id END,
    coalesce(reach.readable, '{}'), coalesce(reach.writable, '{}')
)::caller AS caller
FROM tokens t
JOIN workspaces personal ON personal.created_by = t.user_id AND personal.kind = 'personal'
CROSS JOIN LATERAL (
    SELECT array_agg(m.workspace_id) AS readable,
           array_agg(m.workspace_id) FILTER (WHERE m.role <> 'viewer' AND NOT t.read_only) AS writable
    FROM workspace_members m
    WHERE m.user_id = t.user_id
      AND (t.workspace_ids IS NULL OR m.workspace_id = ANY (t.workspace_ids))
) reach
WHERE t.revoked_at IS NULL AND (t.expires_at IS NULL OR t.expires_at > now());

-- A token's own SQL login is called oceandb_<token id>.
CREATE FUNCTION login_caller() RETURNS caller
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT t.caller FROM token_callers t WHERE t.token_id = substr(session_user, 9));
END $$;

-- The one identity that policies, defaults and functions share. A login could write any
-- setting, so it goes by its name alone.
CREATE FUNCTION caller() RETURNS caller STABLE
RETURN CASE
    WHEN starts_with(session_user, 'oceandb_k_') THEN login_caller()
    ELSE nullif(current_setting('oceandb.caller', true), '')::caller
END;

-- Puts the rest of the transaction under the policies, as that caller.
-- Every statement is written for an index, and planned once: planning would cost more than
-- most of them take, and statistics lag far behind an import.
CREATE FUNCTION act_as(who caller, timeout_ms integer) RETURNS text VOLATILE
RETURN set_config('oceandb.caller', who::text, true)
    || set_config('statement_timeout', timeout_ms::text, true)
    || set_config('plan_cache_mode', 'force_generic_plan', true)
    || set_config('enable_seqscan', 'off', true)
    || set_config('jit', 'off', true)
    || set_config('role', app_role(), true);

-- A caller may do without some of its workspaces, though not the one that it writes to by default.
CREATE FUNCTION sign_in(hash text, timeout_ms integer, left_out text[] DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    who caller;
    settings text;
BEGIN
    who := (SELECT t.caller FROM token_callers t WHERE t.secret_hash = hash);
    IF who.user_id IS NULL THEN
        PERFORM refuse(401, 'This token is unknown, revoked or expired. '
            'Get one with `oceandb token create` and send it as "Authorization: Bearer TOKEN".');
    END IF;
    IF left_out IS NOT NULL THEN
        left_out := array_remove(left_out, who.home COLLATE "default");
        who.readable := ARRAY(SELECT unnest(who.readable) EXCEPT SELECT unnest(left_out) COLLATE "C");
        who.writable := ARRAY(SELECT unnest(who.writable) INTERSECT SELECT unnest(who.readable));
        who.limited := true;
    END IF;
    settings := act_as(who, timeout_ms);
END $$;

-- Puts a table with a workspace_id under the policies: members read it, editors write it, and
-- only in their own name. `privileges` are granted on top of SELECT.
CREATE PROCEDURE protect(content regclass, privileges text DEFAULT NULL) LANGUAGE plpgsql AS $$
DECLARE
    readable constant text := 'workspace_id = ANY ((SELECT (caller()).readable)::text[])';
    writable constant text := 'workspace_id = ANY ((SELECT (caller()).writable)::text[])';
    signed constant text := CASE
        WHEN EXISTS (SELECT FROM pg_attribute WHERE attrelid = content AND attname = 'author_id')
        THEN ' AND author_id = (SELECT (caller()).user_id)'
    END;
BEGIN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', content);
    EXECUTE format('CREATE POLICY reading ON %s FOR SELECT USING (%s)', content, readable);
    EXECUTE format('CREATE POLICY adding ON %s FOR INSERT WITH CHECK (%s%s)', content, writable, signed);
    EXECUTE format('CREATE POLICY changing ON %s FOR UPDATE USING (%s)', content, writable);
    EXECUTE format('CREATE POLICY removing ON %s FOR DELETE USING (%s)', content, writable);
    -- A policy repeats the workspace, so the planner would count it twice, expect one row from any
    -- index that starts with it, and choose among them by chance. This makes it count for nothing.
    EXECUTE format(
        'ALTER TABLE %s ALTER workspace_id SET (n_distinct = 1), ALTER workspace_id SET STATISTICS 1',
        content
    );
    CALL allow(format('%s ON %s', concat_ws(', ', 'SELECT', privileges), content));
END $$;

CALL allow('EXECUTE ON FUNCTION new_id, refuse, caller, login_caller');
