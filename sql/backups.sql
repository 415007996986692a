-- name: settle_for_copying
-- For this transaction: no time limits, and text that any server reads back as the same values.
SELECT set_config(name, value, true) FROM (VALUES
    ('statement_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),
    ('DateStyle', 'ISO'), ('IntervalStyle', 'postgres'), ('TimeZone', 'UTC'),
    ('extra_float_digits', '3'), ('bytea_output', 'hex'),
    -- A role that the policies bind gets an error, rather than some of the rows.
    ('row_security', 'off')
) AS wanted (name, value);

-- name: store_relations
-- Whatever shares its owner with the revision table, except what an extension brought.
SELECT c.* FROM pg_class c
JOIN pg_class own ON own.oid = to_regclass('public.alembic_version')
WHERE (c.relnamespace, c.relowner) = (own.relnamespace, own.relowner) AND NOT EXISTS (
    SELECT FROM pg_depend d WHERE (d.classid, d.objid, d.deptype) = (c.tableoid, c.oid, 'e')
);

-- name: disowned_tables
-- The store's tables that were given another owner, and so are missing from store_relations. They
-- are known by their row security, and their grant to the requests' role or their `workspace_id`.
SELECT format('The table %I has another owner than the rest of the store.', c.relname) AS problem,
       format('ALTER TABLE %s OWNER TO %s;', c.oid::regclass, own.relowner::regrole) AS cure
FROM pg_class c JOIN pg_class own ON own.oid = to_regclass('public.alembic_version')
WHERE c.relnamespace = own.relnamespace AND c.relowner <> own.relowner AND c.relrowsecurity AND EXISTS (
    SELECT FROM pg_attribute a
    WHERE a.attrelid = c.oid AND (a.attname = 'workspace_id' OR concat(c.relacl, a.attacl) ~ 'oceandb_app_')
)
ORDER BY c.relname;

-- name: own_tables
-- Before any migration, when there is no revision table to go by.
SELECT c.oid::regclass::text FROM pg_class c
WHERE c.relnamespace = 'public'::regnamespace AND pg_get_userbyid(c.relowner) = current_user
  AND c.relkind IN ('r', 'p') AND NOT EXISTS (
      SELECT FROM pg_depend d WHERE (d.classid, d.objid, d.deptype) = (c.tableoid, c.oid, 'e')
  )
ORDER BY 1;

-- name: store_tables
-- The tables with lasting rows, and the columns that are not computed from others.
SELECT c.oid, c.relname::text AS name, c.oid::regclass::text AS quoted, ARRAY(
    SELECT a.attname::text FROM pg_attribute a
    WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
    ORDER BY a.attnum
) AS columns
FROM ({{store_relations}}) c
WHERE c.relkind = 'r' AND c.relpersistence = 'p' AND c.relname <> 'alembic_version'
ORDER BY c.relname;

-- name: store_sequences
SELECT c.relname::text AS name, s.last_value AS value
FROM ({{store_relations}}) c
JOIN pg_sequences s ON s.schemaname = 'public' AND s.sequencename = c.relname
WHERE c.relpersistence = 'p' AND s.last_value IS NOT NULL;

-- name: set_sequence
-- Passes over one that the migrations did not make. $1 name, $2 the last value that it gave
SELECT setval(to_regclass(format('public.%I', $1::text)), $2);

-- name: store_objects
-- Everything that the migrations made, as DROP names it.
SELECT CASE c.relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' WHEN 'S' THEN 'SEQUENCE' END AS kind,
       c.oid::regclass::text AS name
FROM ({{store_relations}}) c WHERE c.relkind IN ('r', 'v', 'S')
UNION ALL
SELECT o.kind, o.name FROM (
    SELECT 'ROUTINE', oid::regprocedure::text, tableoid, oid, pronamespace, proowner FROM pg_proc
    UNION ALL
    SELECT 'TYPE', oid::regtype::text, tableoid, oid, typnamespace, typowner FROM pg_type
) AS o (kind, name, catalogue, id, schema, owner)
JOIN pg_class own ON own.oid = to_regclass('public.alembic_version')
WHERE (o.schema, o.owner) = (own.relnamespace, own.relowner) AND NOT EXISTS (
    SELECT FROM pg_depend d WHERE (d.classid, d.objid) = (o.catalogue, o.id) AND d.deptype IN ('e', 'i')
);

-- name: hindrances_to_loading
-- The statement that takes each away and the one that brings it back, in the order of the latter.
-- Triggers would repeat work that the rows already show. An index is quicker built afterwards,
-- and a foreign key checks all its rows when it returns.
SELECT lift, return FROM ({{store_tables}}) t CROSS JOIN LATERAL (
    SELECT 1, format('DROP INDEX %s', i.indexrelid::regclass), pg_get_indexdef(i.indexrelid)
    FROM pg_index i
    WHERE i.indrelid = t.oid AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = i.indexrelid)
    UNION ALL
    SELECT 2, format('ALTER TABLE %s DROP CONSTRAINT %I', t.quoted, k.conname),
           format('ALTER TABLE %s ADD CONSTRAINT %I %s', t.quoted, k.conname, pg_get_constraintdef(k.oid))
    FROM pg_constraint k WHERE k.conrelid = t.oid AND k.contype = 'f'
    UNION ALL
    SELECT 3, format('ALTER TABLE %s DISABLE TRIGGER USER', t.quoted),
           format('ALTER TABLE %s ENABLE TRIGGER USER', t.quoted)
) AS h (turn, lift, return)
ORDER BY turn;

-- name: vector_indexes
SELECT c.oid::regclass::text AS name FROM ({{store_relations}}) c
WHERE c.relkind = 'i' AND starts_with(c.relname, 'embeddings_of_model_');

-- name: forget_dimensions
-- Gives what they were. index_embedding_model then sets them again, and makes the index.
UPDATE embedding_models m SET dimensions = NULL FROM embedding_models before
WHERE before.id = m.id AND before.dimensions IS NOT NULL
RETURNING m.id, before.dimensions;

-- name: make_room_for_indexes
SELECT set_config('maintenance_work_mem', '512MB', true)
WHERE pg_size_bytes(current_setting('maintenance_work_mem')) < pg_size_bytes('512MB');

-- name: busy_workers
SELECT DISTINCT worker_id FROM jobs WHERE status = 'running';
