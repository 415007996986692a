-- name: lock_migrations
-- Wait for any other process that is migrating this database.
SELECT pg_advisory_lock(hashtextextended('oceandb migrations', 0));

-- name: schema_revision
-- The last revision applied. The table is missing until the first one is.
SELECT version_num FROM public.alembic_version;

-- name: migration_prerequisites
-- What the server offers and what the connected role may do. Names come quoted, for messages.
SELECT current_setting('server_version_num')::int / 10000 AS version,
       current_setting('server_encoding') AS encoding,
       quote_ident(current_user) AS role,
       quote_ident(current_database()) AS database,
       rolcreaterole OR rolsuper AS creates_roles,
       has_schema_privilege('public', 'CREATE') AS creates_tables,
       EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') AS vector_available
FROM pg_roles
WHERE rolname = current_user;

-- name: install_vector
-- Managed services let the owner do this. Elsewhere it succeeds only if it is done already.
CREATE EXTENSION IF NOT EXISTS vector;

-- name: set_migration_search_path
-- For this transaction. Some services keep extensions in a schema of their own.
SELECT set_config('search_path', format('public, %s, pg_temp', extnamespace::regnamespace), true)
FROM pg_extension
WHERE extname = 'vector';

-- name: lock_migrations_shared
-- Keep migrations waiting until this connection closes.
SELECT pg_advisory_lock_shared(hashtextextended('oceandb migrations', 0));
