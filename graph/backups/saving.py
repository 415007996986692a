"""Writes one snapshot of the store. Readers and writers go on meanwhile."""

import zipfile
from datetime import UTC, datetime
from typing import IO, BinaryIO, cast

import asyncpg

from graph import migrate
from graph.backups.archive import MANIFEST, Manifest, Table, member_of
from graph.database import Row
from graph.errors import Conflict, NotFound, Unavailable
from graph.migrate import Driver
from graph.queries import queries


async def save(url: str, file: IO[bytes]) -> Manifest:
    """The store is taken at the revision that it has, and is not migrated."""
    connection = await migrate.connect(url)
    try:
        await connection.execute(queries.lock_migrations_shared)
        revision = await migrate.revision_of(connection)
        if revision is None:
            raise NotFound("This database holds no OceanDB store. Check OCEANDB_DATABASE_URL.")
        if table := await connection.fetchrow(queries.disowned_tables):
            raise Conflict(f"{table['problem']} So that it is saved too, run: {table['cure']}")
        async with connection.transaction(isolation="repeatable_read", readonly=True):
            return await _write(connection, revision, file)
    except (asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise Unavailable(f"The store could not be read: {error}") from error
    finally:
        connection.terminate()


async def _write(connection: Driver, revision: str, file: IO[bytes]) -> Manifest:
    taken_at = datetime.now(UTC)
    await connection.execute(queries.settle_for_copying)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        listed = await connection.fetch(queries.store_tables)
        tables = [await _write_table(connection, table, archive) for table in listed]
        # Read after the snapshot began, so that each is past every value in the rows.
        sequences = await connection.fetch(queries.store_sequences)
        manifest = Manifest(
            format=1,
            revision=revision,
            taken_at=taken_at,
            tables=tables,
            sequences={sequence["name"]: sequence["value"] for sequence in sequences},
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


async def _write_table(connection: Driver, table: Row, archive: zipfile.ZipFile) -> Table:
    name, columns = table["name"], table["columns"]
    with archive.open(member_of(name), "w", force_zip64=True) as member:
        status = await connection.copy_from_table(
            name, schema_name="public", columns=columns, output=cast(BinaryIO, member)
        )
    return Table(name=name, columns=columns, rows=int(status.split()[-1]))
