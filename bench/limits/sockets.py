"""The limits on WebSockets."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from websockets import ConnectionClosed, Subprotocol
from websockets.asyncio.client import ClientConnection, connect

from bench.limits.site import CAP_SECONDS, Refused, Site
from bench.limits.trial import Trial
from graph.limits import Limits
from oceandb.server.graphql_socket import PROTOCOL

_CHANGES = "subscription { changes { id } }"


def trials(site: Site, limits: Limits) -> Iterator[Trial]:
    def run(attempt: Callable[[int], Awaitable[None]]) -> Callable[[int], None]:
        return lambda size: asyncio.run(asyncio.wait_for(attempt(size), CAP_SECONDS))

    most = limits.socket_message_bytes
    yield Trial("a socket's message", most, run(partial(_message, site)), words=str(most))
    yield Trial("subscriptions", limits.subscriptions, run(partial(_subscriptions, site)))
    yield Trial(
        "a user's operations", limits.socket_bytes_per_user, run(partial(_operations, site))
    )
    yield Trial("a user's sockets", limits.sockets_per_user, run(partial(_sockets, [site])))
    users = [site.as_new_user() for _ in range(limits.sockets // limits.sockets_per_user + 1)]
    yield Trial("all sockets", limits.sockets, run(partial(_sockets, users)), quick=False)


@asynccontextmanager
async def signed_in(site: Site) -> AsyncIterator[ClientConnection]:
    address = site.server.url.replace("http", "ws") + "/graphql"
    async with connect(
        address, subprotocols=[Subprotocol(PROTOCOL)], proxy=None, max_size=None
    ) as socket:
        await _exchange(socket, json.dumps({"type": "connection_init", "payload": site.headers}))
        yield socket


def subscribe(name: int, document: str) -> str:
    return json.dumps({"type": "subscribe", "id": str(name), "payload": {"query": document}})


async def _exchange(socket: ClientConnection, *messages: str) -> None:
    try:
        for message in messages:
            await socket.send(message)
        answer = json.loads(await socket.recv())
    except ConnectionClosed as closed:
        raise Refused(closed.rcvd) from None
    if answer["type"] == "error":
        raise Refused(answer["payload"])


async def _message(site: Site, size: int) -> None:
    async with signed_in(site) as socket:
        await _exchange(socket, '{"type": "ping"}'.ljust(size))


async def _subscriptions(site: Site, count: int, each_bytes: int = 0) -> None:
    async with signed_in(site) as socket:
        for name in range(count):
            await _exchange(socket, subscribe(name, _CHANGES).ljust(each_bytes), '{"type": "ping"}')


async def _operations(site: Site, size: int) -> None:
    await _subscriptions(site, size >> 19, 2**19)


async def _sockets(users: Sequence[Site], count: int) -> None:
    async with AsyncExitStack() as opened:
        for number in range(count):
            await opened.enter_async_context(signed_in(users[number % len(users)]))
