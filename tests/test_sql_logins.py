"""A token's own SQL login has the token's rights, and no others."""

import asyncio
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import asyncpg
import pytest

from graph import logins
from tests.test_subscriptions import CHANGES, signed_in

PASSWORD = "p" * 32
OPEN = "mutation($p: String!) { openSqlLogin(password: $p) { name database } }"
DENIED = asyncpg.InsufficientPrivilegeError


@asynccontextmanager
async def login(served, caller):
    made = await caller.ask(OPEN, p=PASSWORD)
    connection = await asyncpg.connect(served.database_url, user=made["name"], password=PASSWORD)
    try:
        yield connection
    finally:
        await connection.close()


async def test_what_a_login_writes_is_signed_reported_and_processed(served, ada, drain):
    agent = await ada.with_token(agent="analyst")
    async with login(served, agent) as sql, signed_in(served, ada, CHANGES) as socket:
        entry = await sql.fetchval(
            "INSERT INTO entries (content) VALUES ('We decided to use walruses.') RETURNING id"
        )
        insight = await sql.fetchval(
            "INSERT INTO insights (title, body) VALUES ('Tusks', 'Walruses dig.') RETURNING id"
        )
        await socket.changes_until(insight)
        matching = "SELECT id FROM entries WHERE fts @@ websearch_to_tsquery('english', 'walruses')"
        assert await sql.fetchval(matching) == entry
    signed = await ada.node(entry, "agent author { id }")
    assert signed == {"agent": "analyst", "author": {"id": ada.user_id}}
    await drain(ada, handlers={"index": logins.index_written})
    assert set(await ada.search("walruses")) == {entry, insight}
    queued = await ada.ask("{ jobs { nodes { kind } } }")
    assert {job["kind"] for job in queued["nodes"]} == {"EMBED", "EXTRACT"}


async def test_no_setting_role_or_temporary_table_makes_a_login_someone_else(served, ada, bob):
    await bob.entry("Private")
    async with served.api.database.session(bob.token) as db:
        his, home = await db.fetchval("SELECT caller()::text"), (await db.caller())["home"]
    async with login(served, ada) as sql:
        await sql.execute("SELECT set_config('oceandb.caller', $1, false)", his)
        await sql.execute("CREATE TEMP TABLE token_callers (token_id text, caller caller)")
        await sql.execute(
            "INSERT INTO token_callers VALUES (substr(session_user, 9), $1::text::caller)", his
        )
        assert await sql.fetch("SELECT FROM entries") == []
        for statement in [
            "SET ROLE oceandb_app_oceandb",
            "SET ROLE oceandb_sql_oceandb",
            "SET SESSION AUTHORIZATION oceandb",
            "SELECT FROM tokens",
            "SELECT FROM changes",
            "UPDATE entries SET pinned = true",
            "DELETE FROM insights",
            f"INSERT INTO entries (content, workspace_id) VALUES ('x', '{home}')",
            *(
                f"INSERT INTO entries (content, {column}) VALUES ('x', NULL)"
                for column in ("id", "author_id", "agent", "created_at", "pinned")
            ),
        ]:
            with pytest.raises(DENIED):
                await sql.execute(statement)
        functions = await sql.fetchval("""
            SELECT array_agg(proname::text ORDER BY proname) FROM pg_proc p
            WHERE pronamespace = 'public'::regnamespace AND has_function_privilege(oid, 'EXECUTE')
              AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = p.oid AND deptype = 'e')""")
        assert functions == ["caller", "full_text", "login_caller", "new_id"]


async def test_a_login_meets_the_limits_of_the_api(served, ada):
    async with login(served, ada) as sql:
        for values, problem in [
            ("entries (content) VALUES (E' \\n')", "blank"),
            ("entries (content) VALUES (repeat('x', 4194305))", "4 MiB"),
            ("entries (content, occurred_at) VALUES ('x', 'infinity')", "years"),
            ("entries (content, occurred_at) VALUES ('x', '0044-03-15 BC')", "years"),
            ("entries (content, entry_type) VALUES ('x', repeat('x', 201))", "200"),
            ("insights (title, body) VALUES ('', 'x')", "blank"),
            ("insights (title, body, source) VALUES ('x', 'x', repeat('x', 20001))", "20,000"),
        ]:
            with pytest.raises(asyncpg.PostgresError, match=problem):
                await sql.execute(f"INSERT INTO {values}")
        with pytest.raises(asyncpg.PostgresError, match="READ COMMITTED"):
            async with sql.transaction(isolation="repeatable_read"):
                await sql.execute("INSERT INTO entries (content) VALUES ('x')")
        assert await sql.fetch("SELECT FROM nodes") == []


async def test_a_tokens_restrictions_bind_its_login(served, ada):
    team = await ada.workspace()
    await ada.entry("Personal")
    shared = await ada.entry("Shared", workspaceId=team)
    async with login(served, await ada.with_token(readOnly=True, workspaceIds=[team])) as sql:
        assert [row["id"] for row in await sql.fetch("SELECT id FROM entries")] == [shared]
        with pytest.raises(DENIED):
            await sql.execute("INSERT INTO entries (content) VALUES ('x')")


@pytest.mark.parametrize("ending", ["revoked", "expired"])
async def test_a_login_and_its_open_connections_end_with_its_token(served, ada, ending):
    expiry = datetime.now(UTC) + timedelta(hours=1)
    agent = await ada.with_token(agent="analyst", expiresAt=expiry.isoformat())
    token = (await agent.ask("{ viewer { token { id } } }"))["token"]["id"]
    await ada.entry("Seen until then")
    async with login(served, agent) as sql:
        closed = asyncio.Event()
        sql.add_termination_listener(lambda _: closed.set())
        await sql.execute("CREATE TEMP TABLE kept (); SELECT lo_create(0)")
        if ending == "revoked":
            await ada.ask("mutation($id: ID!) { revokeToken(id: $id) { id } }", id=token)
        else:
            await ada.api.database.run("UPDATE tokens SET expires_at = now() WHERE id = $1", token)
            assert await sql.fetch("SELECT FROM entries") == []
            await logins.close_ended(ada.api.database)
        await asyncio.wait_for(closed.wait(), 10)
    with pytest.raises(asyncpg.InvalidAuthorizationSpecificationError):
        await asyncpg.connect(served.database_url, user=f"oceandb_{token}", password=PASSWORD)
