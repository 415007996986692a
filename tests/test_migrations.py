import asyncio
import itertools
import subprocess
import sys

import asyncpg
import pytest

from graph import migrate
from graph.errors import Unavailable
from tests.postgres import as_superuser

numbers = itertools.count()


@pytest.fixture
def managed_database(cluster):
    """An empty database as a managed service gives it, after an administrator's `statements`."""

    async def create(*statements):
        name = f"managed_{next(numbers)}"
        await as_superuser(
            cluster,
            f"CREATE ROLE {name} LOGIN PASSWORD 'secret'",
            f"CREATE DATABASE {name} TEMPLATE template0 OWNER {name} STRATEGY FILE_COPY",
        )
        await as_superuser(cluster, *(each.format(name) for each in statements), database=name)
        address = cluster.url(name).partition("@")[2]
        return name, f"postgresql://{name}:secret@{address}"

    return create


async def tables(url):
    connection = await asyncpg.connect(url)
    try:
        rows = await connection.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return {row["tablename"] for row in rows}
    finally:
        await connection.close()


async def test_simultaneous_starts_migrate_once_as_an_owner_who_is_no_superuser(managed_database):
    _, url = await managed_database(
        "ALTER ROLE {} CREATEROLE",
        "CREATE SCHEMA extensions",
        "GRANT USAGE ON SCHEMA extensions TO PUBLIC",
        "CREATE EXTENSION vector SCHEMA extensions",
    )
    await asyncio.gather(*(migrate.upgrade(url) for _ in range(4)))
    assert {"entries", "pages", "links"} <= await tables(url)


async def test_the_message_about_missing_rights_holds_their_cure(cluster, managed_database):
    name, url = await managed_database("ALTER DATABASE {} OWNER TO postgres")
    with pytest.raises(Unavailable) as refusal:
        await migrate.upgrade(url)
    assert await tables(url) == set()

    _, *cures = str(refusal.value).splitlines()
    await as_superuser(cluster, *cures, database=name)
    await migrate.upgrade(url)
    assert "pages" in await tables(url)


async def test_a_migration_that_fails_leaves_nothing_behind(managed_database):
    _, url = await managed_database(
        "ALTER ROLE {} CREATEROLE", "CREATE EXTENSION vector", "CREATE TABLE links (url text)"
    )
    with pytest.raises(Unavailable, match='"links" already exists'):
        await migrate.upgrade(url)
    assert await tables(url) == {"links"}


async def test_a_newer_database_is_refused_untouched(new_database):
    url = await new_database()
    connection = await asyncpg.connect(url)
    await connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Unavailable, match="newer than this program"):
        await migrate.upgrade(url)
    assert await connection.fetchval("SELECT version_num FROM alembic_version") == "9999"
    await connection.close()


@pytest.mark.parametrize("password", ["hunter2", "hunter2#x"])
async def test_a_failed_connection_is_explained_without_the_password(cluster, password):
    address = cluster.url().partition("@")[2]
    with pytest.raises(Unavailable, match="OCEANDB_DATABASE_URL") as refusal:
        await migrate.upgrade(f"postgresql://oceandb:{password}@{address}")
    assert "hunter2" not in str(refusal.value)


async def test_a_current_database_does_not_load_alembic(new_database):
    script = (
        "import asyncio, sys; from graph import migrate; asyncio.run(migrate.upgrade(sys.argv[1]));"
        "print({'alembic', 'sqlalchemy'} & sys.modules.keys())"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, await new_database()])
    assert loaded == b"set()\n"
