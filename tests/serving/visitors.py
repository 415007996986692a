"""Requests on bare sockets, and a way to hold them up in the database."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import asyncpg

from tests.jobs.conftest import until

METRICS_TOKEN = "for-the-scraper"
VIEWER = "{ viewer { user { id } } }"
ENTRIES = "{ entries { nodes { content } } }"
ADD_ENTRY = "mutation ($text: String!) { addEntry(input: {content: $text}) { id } }"
_BLOCKED = (
    "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'entries'::regclass "
    "AND mode LIKE $1 "
    "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)


def message(token, document=None, path="/graphql", **variables):
    body = json.dumps({"query": document, "variables": variables}) if document else ""
    return _request(token, path, body)


def tool_call(token, name, **arguments):
    call = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
    return _request(token, "/mcp", json.dumps({"jsonrpc": "2.0", "id": 1, **call}))


def _request(token, path, body):
    return (
        f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {token}\r\nContent-Type: application/json\r\n"
        f"Accept: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


class Visitor:
    @classmethod
    async def send(cls, server, sent):
        visitor, line = cls(), socket.socket()
        # Or the system would take a large response on behalf of a client that does not read.
        line.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
        line.connect(("127.0.0.1", urlsplit(server.url).port))
        visitor.reader, visitor.writer = await asyncio.open_connection(sock=line)
        visitor.writer.write(sent)
        return visitor

    async def answer(self):
        """The status and the body."""
        try:
            async with asyncio.timeout(60):
                head = await self.reader.readuntil(b"\r\n\r\n")
                length = int(head.partition(b"content-length:")[2].split()[0])
                return int(head.split()[1]), (await self.reader.readexactly(length)).decode()
        finally:
            self.hang_up()

    def hang_up(self):
        self.writer.transport.abort()


async def fetch(server, sent):
    return await (await Visitor.send(server, sent)).answer()


async def ask(server, token, document, **variables):
    """The value of the document's only field, which must succeed."""
    _, body = await fetch(server, message(token, document, **variables))
    response = json.loads(body)
    assert "errors" not in response, response
    [value] = response["data"].values()
    return value


async def metrics(server):
    _, body = await fetch(server, message(METRICS_TOKEN, path="/metrics"))
    samples = (line.split() for line in body.splitlines() if not line.startswith("#"))
    return {name.removeprefix("oceandb_"): float(value) for name, value in samples}


async def until_metrics(server, **expected):
    async def reached():
        return expected.items() <= (await metrics(server)).items()

    await until(reached)


@asynccontextmanager
async def entries_locked(database_url):
    """Meanwhile, whatever touches entries is slow. Gives `await until_blocked(statements)`."""
    connection = await asyncpg.connect(database_url)

    async def until_blocked(statements, mode="%"):
        async def reached():
            return await connection.fetchval(_BLOCKED, mode) == statements

        await until(reached, 20)

    try:
        await connection.execute("BEGIN; LOCK entries")
        yield until_blocked
    finally:
        await connection.close()
