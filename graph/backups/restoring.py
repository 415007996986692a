"""Fills an empty store from a backup, in one transaction.

The schema comes from this program's own migrations, so it suits the owner and the server that it
is restored to. The file supplies rows alone, and nothing in it is run.
"""

import asyncpg

from graph import migrate
from graph.backups.archive import Backup
from graph.errors import BadInput, Conflict, Unavailable
from graph.migrate import Driver, UpgradeTo
from graph.queries import queries

# How many rows a store may have that has only been started. None: any number.
_ROWS_WHEN_EMPTY = {
    "users": 1,
    "workspaces": 1,
    "workspace_members": 1,
    "workspace_people": 1,
    "tokens": None,
    "embedding_models": None,
    "link_locks": None,
}


async def restore(url: str, backup: Backup) -> list[str]:
    """Gives the tables that were left out: somebody's own, which no migration makes."""
    known = migrate.known_revisions()
    if backup.manifest.revision not in known:
        raise BadInput(
            f"This backup is at revision {backup.manifest.revision}, which is newer than this "
            f"program (revision {known[-1]}). Upgrade OceanDB to restore it."
        )
    guard = await migrate.connect(url)
    try:
        await guard.execute(queries.lock_migrations)
        revision = await migrate.revision_of(guard)
        await migrate.prepare(guard)
        async with migrate.transaction(url) as (connection, upgrade_to):
            return await _restore(connection, upgrade_to, revision, backup)
    except (asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise Unavailable(f"The backup could not be restored: {error}") from error
    finally:
        await guard.close()


async def _restore(
    connection: Driver, upgrade_to: UpgradeTo, revision: str | None, backup: Backup
) -> list[str]:
    await connection.execute(queries.settle_for_copying)
    await connection.execute(queries.make_room_for_indexes)
    dropped: set[tuple[str, str]] = set()
    if revision:
        # Asked first without the lock, which would halt the servers of a store that is in use.
        await _require_empty(connection)
        await connection.execute(f"LOCK {await _tables(connection)}")
        await _require_empty(connection)
    elif table := await connection.fetchval(queries.own_tables):
        raise _shared_with(table)
    if revision and revision != backup.manifest.revision:
        await upgrade_to("head")
        dropped = await _objects(connection)
        # In this order, a table takes its sequences with it.
        for kind, name in sorted(dropped, reverse=True):
            await connection.execute(f"DROP {kind} IF EXISTS {name} CASCADE")

    await upgrade_to(backup.manifest.revision)
    left_out = await _load(connection, backup)
    await upgrade_to("head")
    if foreign := dropped - await _objects(connection):
        raise _shared_with(min(foreign)[1])
    await _resume(connection)
    return left_out


def _shared_with(name: str) -> Conflict:
    return Conflict(
        f"This database holds {name}, which OceanDB did not make. "
        "Restore into a database of its own."
    )


async def _require_empty(connection: Driver) -> None:
    for table in await connection.fetch(queries.store_tables):
        most = _ROWS_WHEN_EMPTY.get(table["name"], 0)
        if most is not None and await connection.fetch(
            f"SELECT FROM {table['quoted']} OFFSET {most} LIMIT 1"
        ):
            raise Conflict(
                f"This store is not empty (table {table['name']}), and was left as it is. "
                "Restore into a new one: set another OCEANDB_HOME or OCEANDB_DATABASE_URL."
            )


async def _tables(connection: Driver) -> str:
    return ", ".join(table["quoted"] for table in await connection.fetch(queries.store_tables))


async def _objects(connection: Driver) -> set[tuple[str, str]]:
    return {(row["kind"], row["name"]) for row in await connection.fetch(queries.store_objects)}


async def _load(connection: Driver, backup: Backup) -> list[str]:
    for index in await connection.fetch(queries.vector_indexes):
        await connection.execute(f"DROP INDEX {index['name']}")
    hindrances = await connection.fetch(queries.hindrances_to_loading)
    await connection.execute(";".join(each["lift"] for each in hindrances))
    await connection.execute(f"TRUNCATE {await _tables(connection)} RESTART IDENTITY")
    made = {table["name"] for table in await connection.fetch(queries.store_tables)}
    if absent := made - {table.name for table in backup.manifest.tables}:
        raise BadInput(f"This backup lacks the table {min(absent)}. Take a new one.")
    for table in (table for table in backup.manifest.tables if table.name in made):
        with backup.rows_of(table) as rows:
            status = await connection.copy_to_table(
                table.name, schema_name="public", columns=table.columns, source=rows
            )
        if status != f"COPY {table.rows}":
            raise BadInput(f"The backup is damaged: rows of {table.name} are missing.")
    await connection.executemany(queries.set_sequence, backup.manifest.sequences.items())
    await connection.execute(f"ANALYZE {await _tables(connection)}")
    await connection.execute(";".join(each["return"] for each in hindrances))
    return [table.name for table in backup.manifest.tables if table.name not in made]


async def _resume(connection: Driver) -> None:
    """Makes what a running store has besides its rows."""
    for model in await connection.fetch(queries.forget_dimensions):
        await connection.execute(queries.index_embedding_model, model["id"], model["dimensions"])
    workers = await connection.fetch(queries.busy_workers)
    await connection.executemany(queries.release_jobs_of_worker, workers)
