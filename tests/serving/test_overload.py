"""Too many requests, heavy ones, and clients that leave or stall."""

import asyncio
import json

import pytest

from graph.database import Database
from graph.limits import Limits
from resolvers.api import Api
from tests.command import command_on
from tests.jobs.conftest import until
from tests.people import Caller
from tests.serving.visitors import (
    ADD_ENTRY,
    ENTRIES,
    METRICS_TOKEN,
    VIEWER,
    Visitor,
    ask,
    entries_locked,
    fetch,
    message,
    metrics,
    tool_call,
    until_metrics,
)
from tests.test_subscriptions import opened, signed_in

SETTINGS = {
    "worker": False,
    "pool_size": 4,
    "metrics_token": METRICS_TOKEN,
    "limits_requests": 100,
    "limits_queue_seconds": 60,
    "limits_buffered_bytes": 4_000_000,
    "limits_stall_seconds": 2,
    "limits_sockets": 3,
    "limits_socket_bytes_per_user": 10_000,
}
# One token's share of the connections and of the requests.
CONNECTIONS, REQUESTS = 3, 50


@pytest.fixture(scope="module")
async def database_url(new_database):
    """A server chooses an embedding model, which the shared database must not have."""
    return await new_database()


@pytest.fixture(scope="module")
async def api(database_url):
    database = await Database.connect(database_url)
    yield Api(database)
    await database.close()


@pytest.fixture(scope="module")
def server(tmp_path_factory, database_url):
    with (
        command_on(tmp_path_factory.mktemp("small"), database_url=database_url) as command,
        command.serve(**SETTINGS) as server,
    ):
        yield server


def is_unavailable(answer):
    status, body = answer
    return status == 503 and json.loads(body)["errors"][0]["extensions"]["code"] == "UNAVAILABLE"


async def test_a_burst_from_one_token_all_succeeds_by_default(served, ada):
    visitors = [await Visitor.send(served, b"") for _ in range(300)]
    for visitor in visitors:
        visitor.writer.write(message(ada.token, VIEWER))
    answers = {await visitor.answer() for visitor in visitors}
    [(status, body)] = answers
    assert (status, json.loads(body)) == (200, {"data": {"viewer": {"user": {"id": ada.user_id}}}})


async def test_a_flood_of_slow_queries_is_refused_and_starves_nobody(
    server, database_url, person, other
):
    await person.entry("Kept.")
    heavy = message(person.token, ENTRIES)
    async with entries_locked(database_url) as until_blocked:
        admitted = [await Visitor.send(server, heavy) for _ in range(REQUESTS)]
        await until_metrics(server, pool_waiting=REQUESTS - CONNECTIONS)
        await until_blocked(CONNECTIONS)
        assert all([is_unavailable(await fetch(server, heavy)) for _ in range(20)])
        assert (await ask(server, other.token, VIEWER))["user"]["id"] == other.user_id
        assert (await fetch(server, message("", path="/healthz")))[0] == 200
    for visitor in admitted:
        assert await visitor.answer() == (
            200,
            '{"data":{"entries":{"nodes":[{"content":"Kept."}]}}}',
        )


async def test_a_standing_line_refuses_newcomers_and_another_token_goes_first(
    database_url, person, other
):
    database = await Database.connect(database_url, Limits(queue_seconds=0.25), pool_size=1)
    busy, polite = (Caller(Api(database), each.token, each.user_id) for each in (person, other))
    served = []

    async def visit(caller):
        await caller.ask(VIEWER)
        served.append(caller)

    async with asyncio.TaskGroup() as tasks, database.session(busy.token) as db:
        await db.authenticate()
        for caller in [busy] * 5 + [polite]:
            tasks.create_task(visit(caller))
        await until(lambda: database.turns.waiting == 6)
        await asyncio.sleep(0.26)
        assert await busy.code(VIEWER) == "UNAVAILABLE"
    await database.close()
    assert served.index(polite) <= 1
    assert len(served) == 6


async def test_busy_tokens_do_not_keep_the_pool_from_the_servers_own_work(
    database_url, person, other
):
    database = await Database.connect(database_url, pool_size=1)
    api, answered = Api(database), asyncio.Event()

    async def keep_asking(caller):
        while True:
            await Caller(api, caller.token, caller.user_id).ask(VIEWER)
            answered.set()

    asking = [asyncio.create_task(keep_asking(caller)) for caller in (person, other) * 2]
    try:
        await answered.wait()
        assert await asyncio.wait_for(database.run("SELECT true"), 10)
    finally:
        for task in asking:
            task.cancel()
        await asyncio.gather(*asking, return_exceptions=True)
        await database.close()


async def test_one_users_slow_sockets_do_not_hold_up_anothers(server, database_url, person, other):
    await person.entry("Kept.")
    async with (
        signed_in(server, person) as first,
        signed_in(server, person) as second,
        signed_in(server, other) as neighbour,
        entries_locked(database_url) as until_blocked,
    ):
        for socket in (first, second):
            await socket.subscribe(ENTRIES)
        await until_blocked(1)
        await neighbour.subscribe(VIEWER)
        assert await neighbour.value() == {"user": {"id": other.user_id}}


async def test_hanging_up_stops_running_and_waiting_queries(server, database_url, person):
    await person.entry("Kept.")
    abandoned = 'requests_total{route="graphql",outcome="abandoned"}'
    before = (await metrics(server))[abandoned]
    async with entries_locked(database_url) as until_blocked:
        visitors = [await Visitor.send(server, message(person.token, ENTRIES)) for _ in range(6)]
        await until_blocked(CONNECTIONS)
        await until_metrics(server, pool_waiting=6 - CONNECTIONS)
        for visitor in visitors:
            visitor.hang_up()
        await until_blocked(0)
        await until_metrics(server, pool_waiting=0, **{abandoned: before + 6})
    assert await ask(server, person.token, ENTRIES) == {"nodes": [{"content": "Kept."}]}


async def test_hanging_up_does_not_stop_a_mutation_half_way(server, database_url, person):
    both = """mutation {
        a: addEntry(input: {content: "one"}) { id } b: addEntry(input: {content: "two"}) { id }
    }"""
    async with entries_locked(database_url) as until_blocked:
        visitor = await Visitor.send(server, message(person.token, both))
        await until_blocked(1)
        visitor.hang_up()
        await asyncio.sleep(0.15)
        await until_metrics(server, requests_in_progress=1)
    await until_metrics(server, requests_in_progress=0)
    assert len((await person.ask(ENTRIES))["nodes"]) == 2


async def test_hanging_up_on_mcp_stops_a_read_but_not_a_write(server, database_url, person):
    reads = [
        tool_call(person.token, "graphql", query=ENTRIES),
        tool_call(person.token, "read", id=await person.entry("Kept.")),
    ]
    async with entries_locked(database_url) as until_blocked:
        write = tool_call(person.token, "add_entry", content="Also kept.")
        visitors = [await Visitor.send(server, sent) for sent in (*reads, write)]
        await until_blocked(3)
        for visitor in visitors:
            visitor.hang_up()
        await until_blocked(1)
        await until_metrics(server, requests_in_progress=1, pool_connections_in_use=1)
    await until_metrics(server, requests_in_progress=0)
    assert len((await person.ask(ENTRIES))["nodes"]) == 2


async def test_leaving_a_socket_neither_splits_a_mutation_nor_loses_a_connection(
    server, database_url, person
):
    await person.entry("Kept.")
    add = 'addEntry(input: {content: "More."}) { id }'
    introspective = "{ __schema { description } entries { nodes { content author { name } } } }"

    async def all_stored():
        return len((await person.ask(ENTRIES))["nodes"]) == 3

    for document in (f"mutation {{ a: {add} b: {add} }}", introspective):
        async with signed_in(server, person) as socket, entries_locked(database_url) as blocked:
            await socket.subscribe(document)
            await blocked(1)
            await socket.connection.close()
            await asyncio.sleep(0.15)
        await until(all_stored, 10)
        await until_metrics(server, pool_connections_in_use=0)


async def test_a_subscriber_that_stops_reading_is_dropped_and_so_are_unfinished_headers(
    server, person
):
    copies = " ".join(f"c{number}: content" for number in range(200))
    large = f"subscription {{ changes {{ node {{ ... on Entry {{ {copies} }} }} }} }}"
    unfinished = await Visitor.send(server, b"GET /livez HTTP/1.1\r\nHost: local")
    silent = await Visitor.send(server, b"")

    async def held():
        return (await metrics(server))["buffered_bytes"] > 10**7

    async with signed_in(server, person, large) as deaf, signed_in(server, person) as second:
        deaf.connection.transport.pause_reading()
        await person.entry("." * 100_000)
        await until(held, 10)
        await second.subscribe(ENTRIES)
        assert await second.refusal() == "UNAVAILABLE"
        await until_metrics(server, buffered_bytes=0)
        await asyncio.sleep(1.2)  # The server's last try at saying why.
        deaf.connection.transport.resume_reading()
        assert await deaf.closing() is None
    for visitor in (unfinished, silent):
        assert await asyncio.wait_for(visitor.reader.read(), 10) == b""
        visitor.hang_up()


async def test_stalled_clients_hold_no_connection_and_bounded_memory_for_a_while(
    server, person, other
):
    text = "." * 100_000
    await person.entry(text)
    copies = " ".join(f"c{number}: content" for number in range(100))
    large = message(person.token, f"{{ entries {{ nodes {{ {copies} }} }} }}")
    status, body = await fetch(server, large)
    assert (status, body.count(text)) == (200, 100)

    writer = await Visitor.send(server, message(other.token, VIEWER)[:-1])
    reader = await Visitor.send(server, large)

    async def held_with_no_connection():
        now = await metrics(server)
        return now["buffered_bytes"] > 10**7 and now["pool_connections_in_use"] == 0

    await reader.reader.readexactly(1)
    await until(held_with_no_connection, 10)
    assert is_unavailable(await fetch(server, message(person.token, ADD_ENTRY, text=text)))
    assert is_unavailable(await fetch(server, message(person.token, ENTRIES)))
    assert await ask(server, person.token, VIEWER)

    await until_metrics(server, buffered_bytes=0, requests_in_progress=0)
    assert is_unavailable(await writer.answer())
    assert len(await reader.reader.read()) < len(body)
    reader.hang_up()
    assert await ask(server, person.token, ENTRIES) == {"nodes": [{"content": text}]}


async def test_all_users_sockets_and_one_users_operations_are_bounded(server, person, other):
    padded = "subscription { changes { id } }".ljust(6_000)
    async with (
        signed_in(server, person, padded),
        signed_in(server, other, padded),
        signed_in(server, person) as third,
    ):
        async with opened(server) as fourth:
            closing = await fourth.closing()
        assert (closing.code, "may have 3 sockets" in closing.reason) == (1013, True)
        await third.subscribe(padded)
        assert await third.refusal() == "LIMIT_EXCEEDED"
        for _ in range(3):
            await third.subscribe(VIEWER.ljust(3_000))
            assert await third.value() == {"user": {"id": person.user_id}}
            assert (await third.receive())["type"] == "complete"
