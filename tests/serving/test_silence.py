"""Connections to the database that stop answering and stay open, as after a failover."""

import asyncio
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

import pytest

from graph import database as databases
from graph.database import Database
from graph.errors import Unavailable
from graph.limits import Limits
from resolvers.api import Api
from tests.people import Caller
from tests.serving.visitors import ADD_ENTRY, VIEWER


class Relay:
    def __init__(self, socket):
        self.socket, self.writers, self.silenced = socket, [], set()

    def silence(self):
        """New connections still work."""
        self.silenced.update(self.writers)

    async def serve(self, reader, writer):
        far_reader, far_writer = await asyncio.open_unix_connection(self.socket)
        self.writers += [writer, far_writer]
        await asyncio.gather(self.pump(reader, far_writer), self.pump(far_reader, writer))

    async def pump(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                if writer not in self.silenced:
                    writer.write(data)
        if writer not in self.silenced:
            writer.close()


@pytest.fixture
async def relayed(database_url, monkeypatch):
    """The relay, and a pool of three open connections through it."""
    monkeypatch.setattr(databases, "_SILENT_SECONDS", 0.2)
    [folder] = parse_qs(urlsplit(database_url).query)["host"]
    relay = Relay(f"{folder}/.s.PGSQL.5432")
    server = await asyncio.start_server(relay.serve, "127.0.0.1", 0)
    address = f"host=127.0.0.1&port={server.sockets[0].getsockname()[1]}&sslmode=disable"
    url = f"{database_url.partition('?')[0]}?{address}"
    database = await Database.connect(url, Limits(statement_seconds=1), pool_size=3)
    await asyncio.gather(*(database.run("SELECT pg_sleep(0.1)") for _ in range(3)))
    yield relay, database
    await database.close()
    server.close()
    for writer in relay.writers:
        writer.close()


@pytest.mark.parametrize("document", [VIEWER, ADD_ENTRY], ids=["read", "write"])
async def test_one_request_fails_and_the_next_has_a_new_connection(relayed, person, document):
    relay, database = relayed
    caller = Caller(Api(database), person.token, person.user_id)
    relay.silence()
    async with asyncio.timeout(20):
        assert await caller.code(document, text="Kept.") == "UNAVAILABLE"
        assert await caller.ask(document, text="Kept.")


async def test_a_probe_and_closing_end(relayed):
    relay, database = relayed
    relay.silence()
    async with asyncio.timeout(20):
        with pytest.raises(Unavailable):
            await database.run("SELECT 1", seconds=0.1)
        assert await database.run("SELECT 1")
        relay.silence()
        await database.close()
