"""A user of another workspace can read, change and detect nothing.

The fields come from the schema and the tables from the catalogue, so new ones join by themselves.
"""

import itertools
import json
import re
from dataclasses import dataclass

import asyncpg
import pytest

from graph.database import Database
from graph.embeddings import models
from graph.embeddings.embedder import Embedder
from resolvers.api import Api
from tests.background import run_jobs
from tests.calls import MUTATIONS, QUERIES
from tests.furnish import furnish, leave_work
from tests.people import Caller, add_person

SECRET = "xylophone"
ID = re.compile(r"\b[a-z]_[0-9a-f]{20}\b")
# What differs between two runs of one write.
FRESH = re.compile(rf'{ID.pattern}|\d{{4}}-\d\d-\d\dT[^"]+|odb_[\w-]+|"\w*[cC]ursor": "[^"]*"|\d+')
RELATIONS = """
    SELECT c.oid::regclass::text AS name, c.relkind = 'r' AS is_table, c.relrowsecurity AS guarded,
           has_any_column_privilege(app_role(), c.oid, 'SELECT, INSERT, UPDATE') AS reachable,
           ARRAY(SELECT attname FROM pg_attribute
                 WHERE attrelid = c.oid AND attnum > 0 AND attgenerated = '' AND NOT attisdropped)
           AS columns
    FROM pg_class c WHERE c.relnamespace = 'public'::regnamespace AND c.relkind IN ('r', 'v')"""


@dataclass
class World:
    database: Database
    victim: Caller
    intruder: Caller
    team: str
    intruders_team: str
    relations: list
    # The intruder's answers from before the victim wrote anything.
    unaware: dict

    async def rows(self, workspace):
        """All that the owner sees of a workspace, by table."""
        async with self.database.admin() as db:
            return {
                relation["name"]: await db.fetchval(
                    f"SELECT array_agg(to_jsonb(t)::text ORDER BY t::text) "
                    f"FROM {relation['name']} t WHERE workspace_id = $1",
                    workspace,
                )
                for relation in self.relations
                if relation["is_table"] and "workspace_id" in relation["columns"]
            }


def ids_in(rows):
    """One id of each kind. A user's is left out: it is handed round to be made a member."""
    found = sorted(ID.findall(json.dumps(rows)))
    return [found for kind, found in {i[0]: i for i in found}.items() if kind != "u"]


def defaults(own_id, word=SECRET):
    plain = {"Int": 1, "Float": 0.5, "Boolean": True, "DateTime": "2020-01-01T00:00:00Z"}
    return {**plain, "JSON": {}, "String": word, "ID": own_id}


async def survey(caller):
    """The answer to every query that names no id, asked about the victim's word."""
    variables = {call.name: call.variables(defaults("e_0"), {}) for call in QUERIES}
    return {
        call.name: await caller.send(call.document(), **variables[call.name]) for call in QUERIES
    }


async def furnish_in_mid_work(person, word):
    """Some of its jobs are done, and some still queued."""
    team = await furnish(person, word)
    await run_jobs(person.api.database, team)
    await leave_work(person, team, word)
    return team


@pytest.fixture(scope="module")
async def world(new_database):
    database = await Database.connect(await new_database())
    victim, intruder = await add_person(Api(database)), await add_person(Api(database))
    database.embedder = Embedder()
    await models.choose(database, None)
    intruders_team = await furnish_in_mid_work(intruder, "harmless")
    await run_jobs(database, intruders_team)
    unaware = await survey(intruder)
    team = await furnish_in_mid_work(victim, SECRET)
    async with database.admin() as db:
        relations = await db.fetch(RELATIONS)
    yield World(database, victim, intruder, team, intruders_team, relations, unaware)
    await database.close()


async def test_the_victim_has_a_row_in_every_table(world):
    empty = [table for table, rows in (await world.rows(world.team)).items() if not rows]
    assert empty == [], "Add a write to tests/furnish.py."


async def test_a_neighbours_writes_change_no_answer(world):
    assert SECRET in json.dumps(await survey(world.victim))
    assert await survey(world.intruder) == world.unaware


@pytest.mark.parametrize("call", QUERIES + MUTATIONS, ids=lambda call: call.name)
async def test_a_hidden_id_acts_exactly_as_a_missing_one(world, call):
    before = await world.rows(world.team)
    token = await world.victim.ask("{ viewer { token { id } } }")
    hidden_ids = [*ids_in(before), token["token"]["id"]]
    own_ids = ids_in(await world.rows(world.intruders_team))
    document, writes = call.document(depth=2), call.operation == "mutation"
    # A write needs a name that is not taken. A query is asked alike, so even its scores must agree.
    words = (f"word{n}" if writes else "harmless" for n in itertools.count())

    async def answer(slot, given, own_id):
        variables = call.variables(defaults(own_id, next(words)), {slot: given})
        response = json.dumps(await world.intruder.send(document, **variables))
        assert SECRET not in response
        assert "INTERNAL" not in response
        return FRESH.sub("?", response) if writes else response.replace(given, "?")

    # A key may be an id in a text's clothing.
    slots = [path for path, kind in call.slots() if kind.name == "ID" or path[-1].endswith("Key")]
    for slot, hidden in itertools.product(slots, hidden_ids):
        # The other ids are the intruder's own, so that the call gets as far as it can.
        for own_id in {own for own in own_ids if own[0] in (hidden[0], "e")}:
            missing = f"{hidden[:-7]}{'0' * 7}"
            assert await answer(slot, hidden, own_id) == await answer(slot, missing, own_id), slot
    assert await world.rows(world.team) == before


async def test_every_table_that_the_application_reaches_has_policies(world):
    tables = [r for r in world.relations if r["is_table"] and r["reachable"]]
    assert len(tables) > 10
    assert [table["name"] for table in tables if not table["guarded"]] == []


async def run_as(world, caller, statement, *args):
    """The rows of a statement under the application role, or None if it is refused."""
    async with world.database.session(caller.token) as db:
        try:
            return await db.write(lambda: db.fetch(statement, *args))
        except asyncpg.InsufficientPrivilegeError, asyncpg.GeneratedAlwaysError:
            return None


async def test_sql_shows_none_of_a_neighbours_rows(world):
    seen_by_victim = 0
    for relation in world.relations:
        for column in {"workspace_id", "user_id", "id"} & set(relation["columns"]):
            statement = f"SELECT FROM {relation['name']} WHERE {column}::text = ANY ($1)"
            ids = [world.team, world.victim.user_id]
            assert not await run_as(world, world.intruder, statement, ids), relation["name"]
            seen_by_victim += bool(await run_as(world, world.victim, statement, ids))
    assert seen_by_victim > 10


async def test_sql_changes_none_of_a_neighbours_rows(world):
    before = await world.rows(world.team)
    columns_of = {relation["name"]: relation["columns"] for relation in world.relations}
    for table, rows in before.items():
        theirs = f"WHERE workspace_id = '{world.team}' RETURNING 1"
        assert not await run_as(world, world.intruder, f"DELETE FROM {table} {theirs}")
        for column in columns_of[table]:
            update = f"UPDATE {table} SET {column} = {column} {theirs}"
            assert not await run_as(world, world.intruder, update)
        columns = ", ".join(columns_of[table])
        copy = (
            f"INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE "
            f"SELECT {columns} FROM jsonb_populate_record(NULL::{table}, $1::text::jsonb)"
        )
        for row in rows or ():
            signed = row.replace(world.victim.user_id, world.intruder.user_id)
            assert await run_as(world, world.intruder, copy, signed) is None, table
    assert await world.rows(world.team) == before


async def test_nobody_claims_another_author_or_rewrites_an_entry(world):
    forged = "INSERT INTO entries (content, author_id) VALUES ('x', $1) RETURNING id"
    assert await run_as(world, world.intruder, forged, world.intruder.user_id)
    assert await run_as(world, world.intruder, forged, world.victim.user_id) is None
    assert await run_as(world, world.intruder, "UPDATE entries SET content = 'x'") is None


async def test_functions_with_the_owners_rights_pin_their_search_path(world):
    async with world.database.admin() as db:
        functions = await db.fetch("""
            SELECT proname, proconfig, has_function_privilege('public', oid, 'EXECUTE') AS public
            FROM pg_proc WHERE prosecdef AND pronamespace = 'public'::regnamespace""")
    assert functions
    for function in functions:
        assert any(s.endswith("pg_temp") for s in function["proconfig"]), function["proname"]
        assert not function["public"], function["proname"]
