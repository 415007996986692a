"""Brings a database to this program's schema, or says why it cannot."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

import asyncpg

from graph.errors import Unavailable
from graph.queries import queries
from graph.resources import data_folder

if TYPE_CHECKING:
    from sqlalchemy import Connection

OLDEST_POSTGRES = 16
CONNECT_SECONDS = 10

type Driver = asyncpg.Connection[Any]
# Applies the missing revisions up to the one named, or "head".
UpgradeTo = Callable[[str], Awaitable[None]]


async def upgrade(url: str) -> None:
    """Apply the missing revisions, all or none. Any number of processes may call this at once."""
    connection = await connect(url)
    try:
        if await _is_current(connection):
            return
        # Held until the connection closes.
        await connection.execute(queries.lock_migrations)
        if not await _is_current(connection):
            await prepare(connection)
            async with transaction(url) as (_, upgrade_to):
                await upgrade_to("head")
    except asyncpg.PostgresError as error:
        raise Unavailable(f"The database could not be migrated: {error}") from error
    finally:
        await connection.close()


async def connect(url: str) -> Driver:
    try:
        return await asyncpg.connect(url, timeout=CONNECT_SECONDS)
    except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise Unavailable(
            f"Cannot connect to PostgreSQL: {str(error) or 'no answer'}. "
            "Check that it is running, and check OCEANDB_DATABASE_URL."
        ) from error
    except ValueError, OverflowError:
        # The parser's own message may quote a part of the password.
        raise Unavailable(
            "OCEANDB_DATABASE_URL is malformed. Write it as postgresql://user:password@host/name, "
            "with any punctuation in the password percent-encoded."
        ) from None


def known_revisions() -> list[str]:
    """Oldest first."""
    # A revision's file name starts with its id, which spares a current database loading Alembic.
    files = (data_folder("migrations") / "versions").glob("[0-9]*.py")
    return sorted(file.name.partition("_")[0] for file in files)


async def revision_of(connection: Driver) -> str | None:
    """None before the first migration. Call it outside a transaction."""
    try:
        revision: str | None = await connection.fetchval(queries.schema_revision)
    except asyncpg.UndefinedTableError:
        return None
    return revision


async def _is_current(connection: Driver) -> bool:
    known, revision = known_revisions(), await revision_of(connection)
    if revision and revision not in known:
        raise Unavailable(
            f"The database is at revision {revision}, which is newer than this program "
            f"(revision {known[-1]}). It was left untouched. Upgrade OceanDB to use it."
        )
    return revision == known[-1]


async def prepare(connection: Driver) -> None:
    """Name everything that an administrator has to do, in one message."""
    [found] = await connection.fetch(queries.migration_prerequisites)
    if found["version"] < OLDEST_POSTGRES:
        raise Unavailable(
            f"This is PostgreSQL {found['version']}. Use version {OLDEST_POSTGRES} or later."
        )
    if found["encoding"] != "UTF8":
        raise Unavailable(
            f"The database's encoding is {found['encoding']}. Use one created with "
            "`ENCODING 'UTF8' TEMPLATE template0`."
        )
    if not found["vector_available"]:
        raise Unavailable(
            "This PostgreSQL lacks the extension `vector`. Install pgvector on its machine, then "
            f"run `CREATE EXTENSION vector;` in database {found['database']} as an administrator."
        )
    cures = []
    if not found["creates_roles"]:
        cures.append(f"ALTER ROLE {found['role']} CREATEROLE;")
    if not found["creates_tables"]:
        cures.append(f"ALTER DATABASE {found['database']} OWNER TO {found['role']};")
        cures.append(f"GRANT USAGE, CREATE ON SCHEMA public TO {found['role']};")
    try:
        await connection.execute(queries.install_vector)
    except asyncpg.InsufficientPrivilegeError:
        cures.append("CREATE EXTENSION vector;")
    if cures:
        heading = (
            f"The role {found['role']} lacks a privilege or an extension. "
            f"As an administrator, run this in database {found['database']}:"
        )
        raise Unavailable("\n  ".join([heading, *cures]))


@asynccontextmanager
async def transaction(url: str) -> AsyncIterator[tuple[Driver, UpgradeTo]]:
    """One transaction in which revisions can be applied. The caller holds the migrations' lock."""
    from alembic import command
    from alembic.config import Config
    from sqlalchemy import NullPool
    from sqlalchemy.exc import DBAPIError
    from sqlalchemy.ext.asyncio import create_async_engine

    def run_alembic(connection: Connection, revision: str) -> None:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(data_folder("migrations")).replace("%", "%%"))
        command.upgrade(config, revision)

    engine = create_async_engine(
        "postgresql+asyncpg://", async_creator=lambda: connect(url), poolclass=NullPool
    )
    try:
        async with engine.begin() as connection:
            await connection.exec_driver_sql(queries.set_migration_search_path)
            driver: Any = (await connection.get_raw_connection()).driver_connection
            yield driver, lambda revision: connection.run_sync(run_alembic, revision)
    except DBAPIError as error:
        raise Unavailable(f"The database could not be migrated: {error.orig}") from error
