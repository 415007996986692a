"""Live updates from a real server, of writes that another process makes."""

import asyncio
import json
from contextlib import asynccontextmanager

import httpx
import pytest
from gql import Client, gql
from gql.transport.exceptions import TransportQueryError
from gql.transport.websockets import WebsocketsTransport
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from graph.database import Database
from resolvers.api import Api
from tests.people import add_person

PROTOCOL = "graphql-transport-ws"
CHANGES = "subscription { changes { id action node { title } link { rel } } }"
PATIENCE = 20


def address(served):
    return served.url.replace("http", "ws") + "/graphql"


class Socket:
    def __init__(self, connection):
        self.connection = connection

    async def send(self, type, **rest):
        await self.connection.send(json.dumps({"type": type, **rest}))

    async def receive(self):
        return json.loads(await asyncio.wait_for(self.connection.recv(), PATIENCE))

    async def subscribe(self, document, id="1"):
        await self.send("subscribe", id=id, payload={"query": document})

    async def value(self):
        message = await self.receive()
        assert message["type"] == "next" and "errors" not in message["payload"], message
        [value] = message["payload"]["data"].values()
        return value

    async def changes_until(self, last_id):
        seen = []
        while last_id not in [change["id"] for change in seen]:
            seen += await self.value()
        return seen

    async def refusal(self):
        message = await self.receive()
        assert message["type"] == "error", message
        return message["payload"][0]["extensions"]["code"]

    async def closing(self):
        with pytest.raises(ConnectionClosed) as closed:
            await self.receive()
        return closed.value.rcvd


@asynccontextmanager
async def opened(served, **options):
    async with connect(address(served), subprotocols=[PROTOCOL], proxy=None, **options) as raw:
        yield Socket(raw)


@asynccontextmanager
async def signed_in(served, caller, document=None):
    async with opened(served) as socket:
        await socket.send("connection_init", payload={"authorization": f"Bearer {caller.token}"})
        assert await socket.receive() == {"type": "connection_ack"}
        if document:
            await socket.subscribe(document)
            await socket.send("ping")
            assert await socket.receive() == {"type": "pong"}
        yield socket


async def test_the_gql_client_subscribes_queries_and_is_told_of_mistakes(served, ada):
    transport = WebsocketsTransport(
        address(served),
        headers={"Authorization": f"Bearer {ada.token}"},
        subprotocols=[PROTOCOL],
        connect_args={"proxy": None},
    )
    async with asyncio.timeout(PATIENCE), Client(transport=transport) as session:
        insights = session.subscribe(gql("subscription { insightsAdded { title body } }"))
        first = asyncio.ensure_future(anext(insights))
        await session.execute(gql('mutation { addEntry(input: {content: "Not one"}) { id } }'))
        await ada.ask('mutation { addInsight(input: {title: "Tide", body: "It turns."}) { id } }')
        assert await first == {"insightsAdded": [{"title": "Tide", "body": "It turns."}]}
        await insights.aclose()
        with pytest.raises(TransportQueryError, match="BAD_INPUT"):
            await anext(session.subscribe(gql("subscription { nothing }")))


async def test_each_kind_of_change_is_reported(served, ada):
    page = await ada.ask('mutation { savePage(input: {title: "Reef", content: "One"}) { id } }')
    async with signed_in(served, ada, CHANGES) as socket:

        async def reported(changed):
            return [c for c in await socket.changes_until(changed) if c["id"] == changed]

        entry = await ada.entry("Kelp")
        assert await reported(entry) == [
            {"id": entry, "action": "ADDED", "node": {"title": "Kelp"}, "link": None}
        ]
        link = await ada.link(entry, "RELATES", page["id"])
        assert await reported(link) == [
            {"id": link, "action": "ADDED", "node": None, "link": {"rel": "RELATES"}}
        ]
        edit = 'title: "Reef", content: "Two", expectedVersion: 1'
        for changed, write in [
            (link, "retireLink(id: $id) { id }"),
            (entry, 'tag(id: $id, add: ["sea"]) { id }'),
            (page["id"], f"savePage(input: {{id: $id, {edit}}}) {{ id }}"),
            (entry, 'retract(id: $id, reason: "Wrong") { __typename }'),
        ]:
            await ada.ask(f"mutation($id: ID!) {{ {write} }}", id=changed)
            assert [change["action"] for change in await reported(changed)] == ["UPDATED"], write
        await ada.ask("mutation($id: ID!) { erase(id: $id) }", id=entry)
        assert await reported(entry) == [
            {"id": entry, "action": "ERASED", "node": None, "link": None}
        ]


async def test_events_follow_membership_and_a_tokens_limits(served, ada, bob):
    limited = await bob.with_token(workspaceIds=[await bob.workspace()])
    async with (
        signed_in(served, bob, CHANGES) as socket,
        signed_in(served, limited, CHANGES) as confined,
    ):
        await ada.entry("Private")
        team = await ada.workspace(VIEWER=bob)
        shared = await ada.entry("Shared", workspaceId=team)
        assert [change["id"] for change in await socket.changes_until(shared)] == [shared]
        await ada.ask(
            "mutation($w: ID!, $u: ID!) { removeMember(workspaceId: $w, userId: $u) }",
            w=team,
            u=bob.user_id,
        )
        await ada.entry("After he left", workspaceId=team)
        own = await limited.entry("Own")
        for listener in (socket, confined):
            assert [change["id"] for change in await listener.changes_until(own)] == [own]
        await socket.subscribe(f'subscription {{ changes(workspaceId: "{team}") {{ id }} }}', "2")
        assert await socket.refusal() == "NOT_FOUND"


async def test_revoking_a_token_closes_its_sockets_before_another_event(served, ada):
    agent = await ada.with_token(agent="watcher")
    token = (await agent.ask("{ viewer { token { id } } }"))["token"]["id"]
    async with signed_in(served, agent, CHANGES) as socket, signed_in(served, agent) as idle:
        await ada.ask("mutation($id: ID!) { revokeToken(id: $id) { id } }", id=token)
        await ada.entry("Too late")
        assert (await socket.closing()).code == (await idle.closing()).code == 4403


async def test_a_slow_write_is_reported_after_a_later_one_and_a_failed_one_never(served, ada):
    insert = "INSERT INTO entries (content) VALUES ('Slow') RETURNING id"
    async with signed_in(served, ada, CHANGES) as socket, ada.api.database.session(ada.token) as db:
        with pytest.raises(ZeroDivisionError):
            async with db.transaction():
                await db.fetchval(insert)
                raise ZeroDivisionError
        async with db.transaction():
            slow = await db.fetchval(insert)
            quick = await ada.entry("Quick")
            assert [change["id"] for change in await socket.value()] == [quick]
        assert [change["id"] for change in await socket.value()] == [slow]


async def test_job_progress_comes_at_once_and_when_it_differs(served, ada, drain):
    async with signed_in(served, ada) as socket:
        await socket.subscribe("subscription { jobProgress { counts { pending } jobs { kind } } }")
        assert await socket.value() == {"counts": {"pending": 0}, "jobs": []}
        await ada.entry("To embed")
        queued = await socket.value()
        assert queued["counts"]["pending"] and {"kind": "EMBED"} in queued["jobs"]

        async def save():
            return None

        async def finish(db, job):
            return save

        await drain(ada, handlers={"embed": finish})
        while {"kind": "EMBED"} in (await socket.value())["jobs"]:
            pass


async def test_a_burst_arrives_whole_but_a_client_too_far_behind_is_dropped(served, ada):
    insert = "INSERT INTO entries (content) SELECT 'x' FROM generate_series(1, $1) RETURNING id"
    async with signed_in(served, ada, CHANGES) as socket, ada.api.database.session(ada.token) as db:
        ids = [row["id"] for row in await db.write(lambda: db.fetch(insert, 700))]
        assert [change["id"] for change in await socket.changes_until(ids[-1])] == ids
        await db.write(lambda: db.fetch(insert, 1501))
        closing = await socket.closing()
        assert (closing.code, closing.reason.split(":")[0]) == (1013, "LIMIT_EXCEEDED")


async def test_sockets_subscriptions_and_documents_have_limits(served, ada, bob):
    async with signed_in(served, ada) as socket, signed_in(served, ada), signed_in(served, ada):
        deep = "links { edges { node { " * 7 + "id" + " } } }" * 7
        await socket.subscribe(f"subscription {{ changes {{ node {{ {deep} }} }} }}")
        assert await socket.refusal() == "LIMIT_EXCEEDED"
        for name in "123456":
            await socket.subscribe(CHANGES, name)
        assert await socket.refusal() == "LIMIT_EXCEEDED"
        await socket.send("complete", id="1")
        await socket.subscribe("{ viewer { agent } }", "1")
        assert await socket.value() == {"agent": None}
        assert await socket.receive() == {"type": "complete", "id": "1"}

        async with opened(served) as fourth, signed_in(served, bob):
            await fourth.send("connection_init", payload={"Authorization": f"Bearer {ada.token}"})
            assert (await fourth.closing()).code == 1013


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ('{"type": "connection_init"}', 4403),
        ('{"type": "connection_init", "payload": {"authorization": "Bearer odb_x"}}', 4403),
        ('{"type": "subscribe", "id": "1", "payload": {"query": "{ __typename }"}}', 4401),
        ("[", 4400),
        (b"{}", 4400),
        ('{"type": "subscribe", "id": "\\ud800"}', 4400),
    ],
)
async def test_a_stranger_gets_nothing(served, message, code):
    async with opened(served) as socket:
        await socket.connection.send(message)
        assert (await socket.closing()).code == code


async def test_another_sites_page_cannot_connect(served):
    with pytest.raises(InvalidStatus, match="403"):
        async with opened(served, origin="https://other.example"):
            pass


async def test_a_subscription_over_http_says_where_to_send_it(served, ada):
    headers = {"Authorization": f"Bearer {ada.token}"}
    response = httpx.post(f"{served.url}/graphql", json={"query": CHANGES}, headers=headers).json()
    assert "data" not in response and "WebSocket" in response["errors"][0]["message"]


async def test_writes_record_nothing_while_nobody_subscribes(new_database):
    database = await Database.connect(await new_database())
    await (await add_person(Api(database))).entry("Unwatched")
    assert await database.run("SELECT FROM changes") == []
    await database.close()
