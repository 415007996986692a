-- The ids of what has just changed, for subscriptions. Servers poll for them: NOTIFY would make
-- writes commit one at a time, and would tell every login of the database.

-- Until when, in seconds since 1970, some server has subscribers. Outside that time nothing is
-- recorded. A sequence, because a trigger's condition can read one without running a query.
CREATE UNLOGGED SEQUENCE watched_until;
GRANT SELECT ON SEQUENCE watched_until TO PUBLIC;

-- One row for each statement and workspace, kept for under a minute. Only the owner reads this.
CREATE UNLOGGED TABLE changes (
    position bigint GENERATED ALWAYS AS IDENTITY,
    xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
    seen_at timestamptz,
    -- Not a foreign key: an erased workspace's nodes go after it.
    workspace text COLLATE "C" NOT NULL,
    action text NOT NULL,
    -- Of nodes or links. Empty when the workspace's jobs have changed.
    ids text[] NOT NULL
) WITH (vacuum_truncate = off);
CREATE INDEX changes_by_transaction ON changes (xid);

-- Records the `ids`, an aggregate of the rows that a statement wrote, under the action given for
-- each kind of statement.
CREATE PROCEDURE publish(
    content regclass, ids text, on_insert text DEFAULT 'updated', on_update text DEFAULT 'updated',
    on_delete text DEFAULT 'updated'
) LANGUAGE plpgsql AS $publish$
DECLARE
    event record;
BEGIN
    EXECUTE format($function$
        CREATE FUNCTION publish_%s() RETURNS trigger
        LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
        BEGIN
            INSERT INTO changes (workspace, action, ids)
            SELECT workspace_id, TG_ARGV[0], %s FROM written GROUP BY workspace_id;
            RETURN NULL;
        END $$
    $function$, content, ids);
    FOR event IN
        SELECT * FROM (VALUES
            ('insert', 'NEW', on_insert), ('update', 'NEW', on_update), ('delete', 'OLD', on_delete)
        ) AS e (name, side, action)
        WHERE e.action IS NOT NULL
    LOOP
        EXECUTE format($trigger$
            CREATE TRIGGER publish_%2$s AFTER %2$s ON %1$s REFERENCING %3$s TABLE AS written
            WHEN (pg_sequence_last_value('watched_until') > date_part('epoch', clock_timestamp()))
            EXECUTE FUNCTION publish_%1$s(%4$L)
        $trigger$, content, event.name, event.side, event.action);
    END LOOP;
END $publish$;

CALL publish('nodes', 'array_agg(id)', 'added', 'updated', 'erased');
CALL publish('links', 'array_agg(id)', 'added', 'updated', 'erased');

-- What a node shows beyond its row in `nodes`.
CALL publish('pages', 'array_agg(id)', on_insert => NULL, on_delete => NULL);
CALL publish('agent_runs', 'array_agg(run_id)', on_insert => NULL, on_delete => NULL);
CALL publish('memory_items', 'array_agg(memory_id)', on_insert => NULL, on_delete => NULL);
CALL publish('claims', 'array_agg(memory_id)');
CALL publish('staleness', 'array_agg(node_id)');
CALL publish('entry_tags', 'array_agg(entry_id)', on_update => NULL);
CALL publish('page_tags', 'array_agg(page_id)', on_update => NULL);
CALL publish('page_projects', 'array_agg(page_id)', on_update => NULL);

CALL publish('jobs', $$'{}'$$);
CALL publish('job_inputs', $$'{}'$$, on_update => NULL, on_delete => NULL);
