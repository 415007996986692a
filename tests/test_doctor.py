"""The doctor finds what is wrong, and its cures work."""

import io
import json

import asyncpg
import pytest

from graph import doctor
from graph.backups import saving
from graph.database import Database
from graph.errors import Conflict
from resolvers.api import Api
from tests.background import run_jobs
from tests.people import add_person
from tests.postgres import as_superuser

DAMAGE = {
    "ALTER TABLE entries DISABLE ROW LEVEL SECURITY": "policies",
    "DROP POLICY reading ON links": "policies",
    "ALTER POLICY reading ON pages USING (true)": "policies",
    "CREATE POLICY open ON claims USING (true)": "policies",
    "ALTER TABLE claims DISABLE TRIGGER only_people_verify": "policies",
    "DROP TRIGGER close_login ON tokens": "policies",
    "ALTER TABLE entries ENABLE REPLICA TRIGGER notes_added": "policies",
    "ALTER TABLE copies DROP CONSTRAINT copies_pkey": "indexes",
    "ALTER TABLE copies DROP CONSTRAINT copies_workspace_id_fkey": "indexes",
    "DROP INDEX links_in": "indexes",
    "UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'links_out'::regclass": "indexes",
    "INSERT INTO embedding_models (name, dimensions, state) VALUES ('m', 3, 'ready')": "indexes",
    "GRANT SELECT ON tokens TO PUBLIC": "privileges",
    "REVOKE INSERT ON insights FROM oceandb_app_oceandb": "privileges",
}


async def faults(url):
    return [(check.name, fault) for check in await doctor.examine(url) for fault in check.faults]


async def test_each_damage_is_found_and_its_cure_mends_it(cluster, new_database):
    url = await new_database()
    name = url.partition("?")[0].rpartition("/")[2]
    await as_superuser(cluster, *DAMAGE, "CREATE INDEX own ON tags (color)", database=name)

    found = await faults(url)

    assert sorted(subject for subject, _ in found) == sorted(DAMAGE.values())
    await as_superuser(cluster, *(fault.cure for _, fault in found), database=name)
    assert await faults(url) == []


async def test_a_lasting_table_with_another_owner_is_named_and_stops_a_backup(
    cluster, new_database
):
    url = await new_database()
    name = url.partition("?")[0].rpartition("/")[2]
    connection = await asyncpg.connect(url)
    tables = await connection.fetch(
        "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace "
        "AND (relkind, relpersistence) = ('r', 'p') AND relname <> 'alembic_version'"
    )
    await connection.close()
    changes = [f"ALTER TABLE {table} OWNER TO postgres" for [table] in tables]
    await as_superuser(cluster, *changes, database=name)

    with pytest.raises(Conflict, match="another owner"):
        await saving.save(url, io.BytesIO())
    cures = [fault.cure for _, fault in await faults(url)]

    assert sorted(cures) == sorted(f"ALTER TABLE {table} OWNER TO oceandb;" for [table] in tables)
    await as_superuser(cluster, *cures, database=name)
    assert await faults(url) == []


async def test_a_failed_job_fails_the_command(command):
    database = await Database.connect(command.settings["database_url"])
    await (await add_person(Api(database))).entry("A note.")
    await run_jobs(database)
    await database.run("UPDATE jobs SET status = 'error', last_error = 'The model is gone.'")
    await database.close()

    report = json.loads(command("doctor", "--json", status=1).stdout)

    [jobs] = [check for check in report["checks"] if check["faults"]]
    assert (report["ok"], jobs["name"]) == (False, "jobs")
    assert "The model is gone." in jobs["faults"][0]["problem"]
    assert "oceandb status --retry" in jobs["faults"][0]["cure"]


async def test_a_database_that_cannot_be_examined_is_a_fault(cluster):
    await as_superuser(cluster, "CREATE DATABASE unmigrated OWNER oceandb")
    [(subject, fault)] = await faults(cluster.url("unmigrated"))
    assert (subject, "oceandb serve" in fault.cure) == ("versions", True)
    [(subject, fault)] = await faults(cluster.url("absent"))
    assert (subject, "OCEANDB_DATABASE_URL" in fault.cure) == ("database", True)
