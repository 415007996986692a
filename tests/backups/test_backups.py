"""A backup brings the store back whole, or changes nothing."""

import asyncio
import shutil
import zipfile
from contextlib import asynccontextmanager
from types import SimpleNamespace

import asyncpg
import pytest

from graph import doctor, migrate
from graph.backups import archive, restoring, saving
from graph.database import Database
from graph.embeddings.embedder import Embedder
from graph.errors import BadInput, Conflict, OceanError
from graph.resources import data_folder
from oceandb.home import Home
from oceandb.settings import Settings
from resolvers.api import Api
from tests import belief
from tests.background import run_jobs
from tests.backups import sample
from tests.command import command_on
from tests.people import Caller, add_person
from tests.postgres import as_superuser

LATER_REVISION = """
from alembic import op
revision, down_revision = "9999", "%s"
def upgrade():
    op.execute("ALTER TABLE insights RENAME source TO origin")
    op.execute("CREATE TABLE later AS SELECT count(*) FROM entries")
"""


async def fetch(url, statement):
    connection = await asyncpg.connect(url)
    try:
        return await connection.fetch(statement)
    finally:
        await connection.close()


async def contents(url):
    """The rows of every lasting table, the indexes and the sequences."""
    tables = await fetch(
        url,
        "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace "
        "AND relkind = 'r' AND relpersistence = 'p'",
    )
    parts = [f"SELECT '{name}', t::text FROM {name} t" for [name] in tables]
    parts.append("SELECT 'index', indexdef FROM pg_indexes WHERE schemaname = 'public'")
    parts.append(
        "SELECT sequencename, last_value::text FROM pg_sequences WHERE sequencename LIKE '%id_seq'"
    )
    return sorted(map(tuple, await fetch(url, " UNION ALL ".join(parts))), key=str)


async def save(url, path):
    with path.open("wb") as file:
        await saving.save(url, file)
    return path


async def restore(url, path):
    with archive.opened(path) as backup:
        return await restoring.restore(url, backup)


@asynccontextmanager
async def holder(url):
    database = await Database.connect(url)
    try:
        yield Caller(Api(database), sample.TOKEN, None)
    finally:
        await database.close()


@pytest.fixture(scope="module")
async def original(new_database, tmp_path_factory):
    url = await new_database()
    await sample.fill(url)
    async with holder(url) as person:
        await person.entry("Tab\t, line\r\n\\. backslash \\N and 海 🌊")
    path = await save(url, tmp_path_factory.mktemp("backup") / "store.zip")
    return SimpleNamespace(url=url, path=path, contents=await contents(url))


async def test_a_store_comes_back_whole_under_another_owner_and_database(original, cluster):
    password = cluster.url().split(":")[2].partition("@")[0]
    await as_superuser(
        cluster,
        f"CREATE ROLE keeper LOGIN CREATEROLE PASSWORD '{password}'",
        "CREATE DATABASE kept OWNER keeper",
        "ALTER DATABASE kept SET DateStyle = 'SQL, DMY'",
    )
    url = cluster.url("kept", "keeper")
    await restore(url, original.path)
    await fetch(url, "ALTER DATABASE kept RESET DateStyle")

    assert await contents(url) == original.contents
    assert any("hnsw" in text for kind, text in original.contents if kind == "index")
    assert [check for check in await doctor.examine(url) if check.faults] == []


@pytest.mark.parametrize("path", sorted(sample.FOLDER.glob("*.zip")), ids=lambda path: path.stem)
async def test_the_sample_of_each_revision_restores_to_a_working_store(path, new_database):
    url = await new_database()
    await restore(url, path)
    async with holder(url) as person:
        assert {found[0] for found in await person.search(sample.WORD)} == set("epirm")
        [fact] = await belief.listed(person, "belief: [FACT]")
        walk = await person.node(fact, "provenance { links { quote } }")
        assert walk["provenance"]["links"] == [{"quote": sample.WORD}]
        assert await person.entry("A new harbour.") in await person.search("harbour")

        person.api.database.embedder = Embedder()
        assert (await person.ask("{ jobCounts { pending } }"))["pending"]
        await run_jobs(person.api.database)
        assert (await person.ask('{ recall(query: "beacon") { complete } }'))["complete"]


async def test_a_backup_of_an_older_revision_is_migrated(
    original, new_database, tmp_path, monkeypatch
):
    folder = shutil.copytree(data_folder("migrations"), tmp_path / "migrations")
    later = LATER_REVISION % migrate.known_revisions()[-1]
    (folder / "versions" / "9999_later.py").write_text(later)
    monkeypatch.setattr(migrate, "data_folder", lambda _: folder)
    url = await new_database()
    await migrate.upgrade(url)
    await fetch(url, "DELETE FROM later")
    await fetch(url, "CREATE VIEW mine AS SELECT 1")
    with pytest.raises(Conflict, match="mine, which OceanDB did not make"):
        await restore(url, original.path)
    await fetch(url, "DROP VIEW mine")

    await restore(url, original.path)

    entries = sum(kind == "entries" for kind, _ in original.contents)
    assert await fetch(url, "SELECT count FROM later") == [(entries,)]
    newer = await save(url, tmp_path / "newer.zip")
    with archive.opened(newer) as backup:
        assert backup.manifest.rows("later") == 1
    monkeypatch.undo()
    with pytest.raises(BadInput, match="Upgrade OceanDB"):
        await restore(url, newer)


async def test_a_damaged_or_foreign_file_changes_nothing(original, new_database, tmp_path):
    whole = original.path.read_bytes()
    with zipfile.ZipFile(original.path) as source:
        place = source.getinfo(archive.member_of("tokens")).header_offset + 90
        with zipfile.ZipFile(tmp_path / "short", "w") as short:
            for name in source.namelist():
                short.writestr(name, b"" if "claims" in name else source.read(name))
    with zipfile.ZipFile(tmp_path / "foreign", "w") as foreign:
        foreign.writestr("notes.txt", "Hello.")
    (tmp_path / "cut").write_bytes(whole[:-30])
    (tmp_path / "empty").touch()
    (tmp_path / "flipped").write_bytes(whole[:place] + b"\xff" * 8 + whole[place + 8 :])
    url = await new_database()
    async with holder(url) as nobody:
        first = await add_person(nobody.api)
        before = await contents(url)
        for path in tmp_path.iterdir():
            with pytest.raises(OceanError, match="damaged"):
                await restore(url, path)
        assert await contents(url) == before

        await first.entry("Now it is in use.")
        before = await contents(url)
        with pytest.raises(Conflict, match="not empty"):
            await restore(url, original.path)
        assert await contents(url) == before


async def test_tables_that_are_not_ours_are_neither_emptied_nor_in_the_way(
    original, new_database, cluster, tmp_path
):
    await as_superuser(cluster, "CREATE DATABASE shop OWNER oceandb")
    shop = cluster.url("shop")
    await fetch(shop, "CREATE TABLE orders AS SELECT 1 AS number")
    with pytest.raises(Conflict, match="orders"):
        await restore(shop, original.path)
    assert await fetch(shop, "TABLE orders") == [(1,)]

    await migrate.upgrade(shop)
    await fetch(shop, "ALTER TABLE orders ADD COLUMN id serial")
    assert await restore(await new_database(), await save(shop, tmp_path / "s.zip")) == ["orders"]


async def test_a_backup_amid_writes_is_one_moment(new_database, tmp_path):
    source, target = await new_database(), await new_database()
    async with holder(source) as nobody:
        writer, written = await add_person(nobody.api), []
        await writer.entry("First.")
        await run_jobs(nobody.api.database)
        await fetch(source, "UPDATE jobs SET status = 'running', worker_id = 'gone'")

        async def write():
            while not backup.done():
                written.append(await writer.entry("Another.", tags=["busy"]))

        backup = asyncio.create_task(save(source, tmp_path / "busy.zip"))
        await asyncio.gather(backup, write(), write())
    await restore(target, tmp_path / "busy.zip")

    counts = "SELECT (SELECT count(*) FROM nodes), (SELECT count(*) + 1 FROM entry_tags)"
    [(nodes, tagged)] = await fetch(target, counts)
    assert nodes == tagged <= len(written)
    assert await fetch(target, "SELECT DISTINCT status FROM jobs") == [("pending",)]


async def test_the_commands_move_a_store_to_embedded_postgres_and_back(
    original, new_database, tmp_path
):
    file, precious = tmp_path / "moved.zip", tmp_path / "thesis.md"
    precious.write_text("Mine.")
    with command_on(tmp_path / "home", worker=False) as command:
        assert "no store" in command("backup", file, status=1).stderr
        assert command.query("{ entries { totalCount } }") == {"entries": {"totalCount": 0}}
        command("restore", original.path)
        asked = "{ viewer { user { id } } entries { totalCount } }"
        assert command.query(asked) == command.query(asked, token=sample.TOKEN)
        command("backup", precious, status=1)
        shutil.copy(original.path, file)
        command("backup", file)
    assert precious.read_text() == "Mine."
    assert file.stat().st_mode & 0o777 == 0o600
    assert {path.name for path in tmp_path.iterdir()} == {"home", "moved.zip", "thesis.md"}

    url = await new_database()
    await restore(url, file)
    assert {row[0] for row in set(await contents(url)) ^ set(original.contents)} == {"tokens"}


async def test_backup_and_doctor_leave_a_stopped_store_at_its_revision(tmp_path):
    with command_on(tmp_path / "home", worker=False) as command:
        command.query("{ __typename }")
        url = Home(Settings(home=tmp_path / "home")).server().database_url
        await fetch(url, "UPDATE alembic_version SET version_num = '9999'")
        command("stop")
        assert "Upgrade OceanDB" in command("doctor", status=1).stdout
        command("backup", tmp_path / "newer.zip")
    with archive.opened(tmp_path / "newer.zip") as backup:
        assert backup.manifest.revision == "9999"


async def test_a_backup_without_the_url_takes_what_is_served_and_never_loses_one(
    new_database, tmp_path
):
    file, url = tmp_path / "nightly.zip", await new_database()
    with command_on(tmp_path / "home", worker=False, database_url=url) as command:
        command.query('mutation { addEntry(input: {content: "Kept."}) { id } }')
        command("backup", file, database_url="")
        assert (
            "is empty"
            in command("backup", file, database_url=await new_database(), status=1).stderr
        )
    with archive.opened(file) as backup:
        assert backup.manifest.rows("entries") == 1
