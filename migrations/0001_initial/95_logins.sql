-- A token's own SQL login. `caller()` knows it by its name, so the policies hold for it too.

-- What logins inherit. It shares nothing with the application role, which may write anything.
CREATE FUNCTION login_role() RETURNS name STABLE
RETURN ('oceandb_sql_' || session_user)::name;

DO $$
BEGIN
    BEGIN
        EXECUTE format('CREATE ROLE %I NOLOGIN', login_role());
    EXCEPTION WHEN duplicate_object OR unique_violation THEN
        NULL; -- Another database of this owner made it.
    END;
    EXECUTE format($grants$
        GRANT USAGE ON SCHEMA public TO %1$I;
        GRANT SELECT ON users, workspaces, workspace_members, workspace_people, projects, tags, nodes,
            entries, entry_tags, insights, pages, page_tags, page_projects, page_revisions, links,
            agent_runs, run_events, memory_items, claims, status_changes, staleness, stale_marks
        TO %1$I;
        GRANT INSERT (workspace_id, project_id, title, content, entry_type, source, occurred_at)
            ON entries TO %1$I;
        GRANT INSERT (workspace_id, title, body, kind, source) ON insights TO %1$I;
        GRANT EXECUTE ON FUNCTION caller, login_caller, new_id, full_text TO %1$I;
    $grants$, login_role());
END $$;

-- Holds a login's rows to what the API checks, and queues them for the search index.
CREATE FUNCTION admit_from_login() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    problem text;
BEGIN
    -- An older snapshot, or the start of a long transaction, may show rights that have ended.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        PERFORM refuse(400, 'Insert at the isolation level READ COMMITTED.');
    ELSIF (SELECT t.expires_at <= clock_timestamp() FROM tokens t WHERE t.id = (caller()).token_id) THEN
        PERFORM refuse(401, 'This token has expired.');
    END IF;
    EXECUTE format($check$
        SELECT min(CASE
            WHEN octet_length(%1$I) > 4194304 THEN '%1$s is over 4 MiB. Split it.'
            WHEN %1$I !~ '\S' THEN '%1$s must not be blank.'
            WHEN title !~ '\S' THEN 'title must not be blank.'
            WHEN length(%2$I) > 200 OR %2$I !~ '\S' THEN '%2$s must have 1 to 200 characters.'
            WHEN length(source) > 20000 THEN 'source may have 20,000 characters.'
            WHEN %3$I NOT BETWEEN '0001-01-02 UTC' AND '9999-12-31 UTC'
                THEN '%3$s must be in the years 1 to 9999.'
        END) FROM written
    $check$, TG_ARGV[0], TG_ARGV[1], TG_ARGV[2]) INTO problem;
    IF problem IS NOT NULL THEN
        PERFORM refuse(400, problem);
    END IF;
    -- A job's key lists its nodes.
    INSERT INTO job_inputs (workspace_id, kind, job_key, author_id)
    SELECT w.workspace_id, 'index', string_agg(w.id, ' '), w.author_id
    FROM (SELECT workspace_id, id, author_id, row_number() OVER () / 50 AS batch FROM written) w
    GROUP BY w.workspace_id, w.author_id, w.batch;
    RETURN NULL;
END $$;
CREATE TRIGGER admit_from_login AFTER INSERT ON entries REFERENCING NEW TABLE AS written
WHEN (starts_with(session_user, 'oceandb_k_'))
EXECUTE FUNCTION admit_from_login('content', 'entry_type', 'occurred_at');
CREATE TRIGGER admit_from_login AFTER INSERT ON insights REFERENCING NEW TABLE AS written
WHEN (starts_with(session_user, 'oceandb_k_'))
EXECUTE FUNCTION admit_from_login('body', 'kind', 'created_at');

-- Makes the caller's login, or sets its password again. Returns its name.
CREATE FUNCTION open_login(verifier text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    token tokens;
    login text;
BEGIN
    SELECT * INTO STRICT token FROM tokens t WHERE t.id = (caller()).token_id FOR NO KEY UPDATE;
    login := 'oceandb_' || token.id;
    IF to_regrole(login) IS NULL THEN
        EXECUTE format('CREATE ROLE %I LOGIN CONNECTION LIMIT 10', login);
        -- The owner needs its rights to end its connections.
        EXECUTE format('GRANT %I TO CURRENT_USER WITH INHERIT TRUE, SET FALSE', login);
    ELSIF NOT pg_has_role(login, 'USAGE') THEN
        -- Roles belong to the whole server, and a restored store has the tokens of its original.
        PERFORM refuse(409, 'Another store on this PostgreSQL server has this token''s login. '
            'Use a new token, or have the role ' || login || ' dropped.');
    END IF;
    EXECUTE format('GRANT %I TO %I WITH INHERIT TRUE, SET FALSE', login_role(), login);
    EXECUTE format(
        'ALTER ROLE %I PASSWORD %L VALID UNTIL %L', login, verifier,
        coalesce(token.expires_at, 'infinity')
    );
    RETURN login;
END $$;
CALL allow('EXECUTE ON FUNCTION open_login');

-- The policies already show these logins nothing new. This ends their connections, and them.
CREATE FUNCTION close_ended_logins() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    login name;
BEGIN
    FOR login IN
        SELECT r.rolname FROM pg_roles r JOIN tokens t ON t.id = substr(r.rolname, 9)
        WHERE starts_with(r.rolname, 'oceandb_k_') AND pg_has_role(r.oid, 'USAGE')
          AND (t.revoked_at IS NOT NULL OR t.expires_at <= now())
        FOR NO KEY UPDATE OF t SKIP LOCKED
    LOOP
        PERFORM pg_terminate_backend(a.pid, 1000) FROM pg_stat_activity a WHERE a.usename = login;
        BEGIN
            EXECUTE format('DROP OWNED BY %1$I; DROP ROLE %1$I', login);
        EXCEPTION WHEN dependent_objects_still_exist THEN
            -- It left something in another database.
            EXECUTE format('ALTER ROLE %1$I NOLOGIN; REVOKE %1$I FROM CURRENT_USER', login);
        END;
    END LOOP;
END $$;

CREATE FUNCTION token_revoked() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM close_ended_logins();
    RETURN NULL;
END $$;
CREATE TRIGGER close_login AFTER UPDATE OF revoked_at ON tokens EXECUTE FUNCTION token_revoked();
