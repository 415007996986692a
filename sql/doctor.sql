-- name: installed_versions
SELECT split_part(current_setting('server_version'), ' ', 1) AS postgres,
       installed_version AS vector, default_version AS newest_vector,
       string_to_array(default_version, '.')::integer[] < '{0, 8}' AS vector_is_too_old
FROM (SELECT) once LEFT JOIN pg_available_extensions ON name = 'vector';

-- name: faults_of_privileges
-- Here and below, each row is a `problem` with its `cure`.
SELECT problem, cure FROM (SELECT app_role() AS app) wanted
LEFT JOIN pg_roles r ON r.rolname = app
CROSS JOIN LATERAL (VALUES
    (
        r.oid IS NULL,
        format('The role %I is missing.', app),
        'Connect as the role that owns the store, or move it with `oceandb backup` and `restore`.'
    ), (
        NOT pg_has_role(r.oid, 'SET'),
        format('%I cannot take the role %I, which requests run under.', current_user, app),
        format('GRANT %I TO %I WITH SET TRUE, INHERIT FALSE;', app, current_user)
    ), (
        r.rolsuper OR r.rolbypassrls,
        format('The role %I is not bound by row-level security.', app),
        format('ALTER ROLE %I NOSUPERUSER NOBYPASSRLS;', app)
    ), (
        r.rolcanlogin,
        format('The role %I can log in, and could then act as any user.', app),
        format('ALTER ROLE %I NOLOGIN;', app)
    ), (
        pg_has_role(r.oid, current_user, 'USAGE'),
        format('The role %I has the owner''s rights.', app),
        format('REVOKE %I FROM %I;', current_user, app)
    ), (
        NOT has_schema_privilege(r.oid, 'public', 'USAGE'),
        format('The role %I cannot use the schema.', app),
        format('GRANT USAGE ON SCHEMA public TO %I;', app)
    )
) AS checked (found, problem, cure)
WHERE found
UNION ALL
SELECT format('The role %I is not bound by row-level security.', r.rolname),
       format('ALTER ROLE %I NOSUPERUSER NOBYPASSRLS;', r.rolname)
FROM pg_roles r JOIN pg_roles logins ON logins.rolname = login_role()
WHERE (r.rolsuper OR r.rolbypassrls) AND r.rolname <> current_user
  AND (r.oid = logins.oid OR r.oid IN (SELECT member FROM pg_auth_members WHERE roleid = logins.oid));

-- name: faults_of_indexes
SELECT format('The index %s is not valid.', c.relname) AS problem,
       format('REINDEX INDEX %s;', c.oid::regclass) AS cure
FROM ({{store_relations}}) c JOIN pg_index i ON i.indexrelid = c.oid WHERE NOT i.indisvalid
UNION ALL
SELECT format('The model %s has no vector index, so recall is slow.', m.name), format(
    'UPDATE embedding_models SET dimensions = NULL WHERE id = %s; '
    'SELECT index_embedding_model(%1$s, %s);', m.id, m.dimensions
)
FROM embedding_models m
WHERE m.dimensions IS NOT NULL AND to_regclass('embeddings_of_model_' || m.id) IS NULL;

-- name: faults_of_jobs
SELECT format('Failed %s jobs in %s: %s. %s', j.kind, w.name, count(*), max(j.last_error)) AS problem,
       format('Mend the cause, then run `oceandb status --retry` as a member of %s.', w.name) AS cure
FROM open_jobs j JOIN workspaces w ON w.id = j.workspace_id WHERE j.status = 'failed'
GROUP BY w.id, j.kind;

-- name: set_schema_aside
-- Only for a transaction that is rolled back. It locks no table.
-- The old schema stays on the path if it holds `vector`, so its routines must leave it.
CREATE SCHEMA oceandb_old_routines;
DO $$
DECLARE
    routine text;
BEGIN
    FOREACH routine IN ARRAY ARRAY(SELECT name FROM ({{store_objects}}) o WHERE kind = 'ROUTINE') LOOP
        EXECUTE format('ALTER ROUTINE %s SET SCHEMA oceandb_old_routines', routine);
    END LOOP;
END $$;
ALTER SCHEMA public RENAME TO oceandb_old_tables;
CREATE SCHEMA public;

-- name: parts_of_schema
-- What the store has, each with the statements that make and undo it. One with no `undoing` does
-- no harm where the migrations did not ask for it.
SELECT part.* FROM ({{store_relations}}) c CROSS JOIN LATERAL (
    SELECT 'indexes', 'index ' || i.indexrelid::regclass, pg_get_indexdef(i.indexrelid) || ';', NULL
    FROM pg_index i
    WHERE i.indrelid = c.oid AND NOT EXISTS (
        SELECT FROM pg_constraint k WHERE k.conrelid = c.oid AND k.conindid = i.indexrelid AND k.contype <> 'f'
    )
    UNION ALL
    SELECT 'indexes', format('constraint %s of %s', k.conname, c.relname),
           format('ALTER TABLE %I ADD CONSTRAINT %I %s;', c.relname, k.conname, pg_get_constraintdef(k.oid)), NULL
    FROM pg_constraint k WHERE k.conrelid = c.oid AND k.contype IN ('p', 'u', 'f', 'c', 'x')
    UNION ALL
    SELECT 'indexes', format('column %s of %s', a.attname, c.relname), 'Restore a backup.', NULL
    FROM pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    UNION ALL
    SELECT 'policies', 'row-level security of ' || c.relname,
           format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, NO FORCE ROW LEVEL SECURITY;', c.relname), NULL
    WHERE c.relrowsecurity AND NOT c.relforcerowsecurity
    UNION ALL
    SELECT 'policies', format('policy %s of %s', p.policyname, c.relname), concat(
               format('CREATE POLICY %I ON %I AS %s FOR %s TO %s', p.policyname, c.relname,
                   p.permissive, p.cmd, array_to_string(p.roles, ', ')),
               ' USING (' || p.qual || ')', ' WITH CHECK (' || p.with_check || ')', ';'
           ), format('DROP POLICY %I ON %I;', p.policyname, c.relname)
    FROM pg_policies p WHERE p.schemaname = 'public' AND p.tablename = c.relname
    UNION ALL
    SELECT 'policies', format('trigger %s of %s', t.tgname, c.relname),
           format('DROP TRIGGER IF EXISTS %I ON %I; %s;', t.tgname, c.relname, pg_get_triggerdef(t.oid)), NULL
    FROM pg_trigger t WHERE t.tgrelid = c.oid AND NOT t.tgisinternal AND t.tgenabled IN ('O', 'A')
) AS part (subject, name, making, undoing)
WHERE c.relkind = 'r'
UNION ALL
SELECT 'indexes', 'function ' || o.name, 'Take a backup, and restore it into a new database.', NULL
FROM ({{store_objects}}) o WHERE o.kind = 'ROUTINE'
UNION ALL
SELECT 'privileges', format('privilege %s for %s', privilege, holder),
       format('GRANT %s TO %s;', privilege, holder), format('REVOKE %s FROM %s;', privilege, holder)
FROM (
    SELECT c.relacl, format(' ON %I', c.relname) FROM ({{store_relations}}) c
    UNION ALL
    SELECT a.attacl, format(' (%I) ON %I', a.attname, c.relname)
    FROM ({{store_relations}}) c JOIN pg_attribute a ON a.attrelid = c.oid AND NOT a.attisdropped
    UNION ALL
    SELECT f.proacl, ' ON ROUTINE ' || f.oid::regprocedure FROM pg_proc f
    WHERE f.pronamespace = to_regnamespace('public') AND pg_get_userbyid(f.proowner) = current_user
      AND NOT EXISTS (SELECT FROM pg_depend d WHERE d.objid = f.oid AND d.deptype = 'e')
) AS object (acl, name)
CROSS JOIN aclexplode(object.acl) granted
CROSS JOIN LATERAL (
    SELECT granted.privilege_type || object.name AS privilege,
           CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END AS holder
) named
WHERE granted.grantee = 0 OR pg_get_userbyid(granted.grantee) IN (app_role(), login_role());
