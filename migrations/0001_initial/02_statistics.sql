-- Autovacuum comes once a minute, and an import can outgrow its plans in a second. So writers
-- analyse each table that has doubled, until it is large enough for its plans to hold.
-- Reading a table's size waits for its lock, and the writer's answer must not wait with it.
CREATE PROCEDURE refresh_statistics() LANGUAGE plpgsql SET lock_timeout = '50ms' AS $$
DECLARE
    grown record;
BEGIN
    FOR grown IN
        SELECT c.oid::regclass AS name, (
            -- Ids and states have the C collation. No plan depends on prose or arrays, which are slow.
            SELECT string_agg(quote_ident(a.attname), ', ') FROM pg_attribute a
            WHERE a.attrelid = c.oid AND a.attnum > 0
              AND (a.attlen > 0 OR a.atttypid = 'text'::regtype AND a.attcollation = '"C"'::regcollation)
              AND NOT a.attisdropped
        ) AS columns
        FROM pg_class c
        WHERE c.oid IN (SELECT polrelid FROM pg_policy) AND pg_has_role(c.relowner, 'USAGE')
          AND c.relpages < 1000
          AND pg_relation_size(c.oid) > 8192 * greatest(2 * c.relpages, 1)
    LOOP
        EXECUTE format('ANALYZE (SKIP_LOCKED) %s (%s)', grown.name, grown.columns);
    END LOOP;
END $$;
