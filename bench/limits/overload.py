"""More than the server can take, in waves. Its memory must not follow the load."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from functools import partial
from urllib.parse import urlsplit

from bench.limits.content import ADD, copies
from bench.limits.site import CAP_SECONDS, Site, encoded, tool_call
from bench.limits.sockets import signed_in, subscribe
from bench.limits.trial import require

# Under four times the load the peak may be this much higher, besides what connections cost.
FLAT = 1.25
CONNECTION_KIBIBYTES = 20
_SMALL = "{ entries(first: 200) { nodes { id } } }"
_LARGE_BYTES = 2**24
_Wave = Callable[[Site, Site, int], Awaitable[Counter[str]]]


def floods() -> Iterator[tuple[str, Callable[[Site], str]]]:
    """Each wants a new server, whose memory no earlier one has raised."""
    for path, body in (("/graphql", encoded(_SMALL)), ("/mcp", tool_call("graphql", query=_SMALL))):
        yield f"small queries, {path}", partial(_flood, partial(_requests, path, body), 2000)
        large = partial(_requests, path, body.ljust(_LARGE_BYTES))
        # Fewer do not always fill the token's share, so their peak would be no baseline.
        yield f"bodies of 16 MiB, {path}", partial(_flood, large, 160)
    yield "unread responses of 16 MiB", partial(_flood, _deaf_requests, 40)
    yield "unread socket messages of 16 MiB", partial(_flood, _deaf_sockets, 24)


def _flood(wave: _Wave, clients: int, site: Site) -> str:
    neighbour, peaks, outcomes = site.as_new_user(), [], Counter[str]()
    for size in (clients, clients, 4 * clients, 4 * clients):
        outcomes = asyncio.run(asyncio.wait_for(wave(site, neighbour, size), CAP_SECONDS))
        require(outcomes.keys() <= {"answered", "unavailable"}, f"It ended so: {outcomes}")
        peaks.append(site.peak_mebibytes())
    low, high = max(peaks[:2]), max(peaks[2:])
    told = f"peak {low} MiB with {clients:,} clients, {high} with {4 * clients:,}"
    require(outcomes["unavailable"], f"This was no overload: {told}.")
    require(high < FLAT * low + 3 * clients * CONNECTION_KIBIBYTES / 1024, f"It grew: {told}.")
    return f"{told}, of which {outcomes['unavailable']:,} were refused"


def _large_query(site: Site) -> str:
    [entry] = site.ask(ADD, all=[{"content": "." * 2**20}])
    return copies(entry["id"], _LARGE_BYTES >> 20)


async def _deaf_requests(site: Site, neighbour: Site, clients: int) -> Counter[str]:
    return await _requests("/graphql", encoded(_large_query(site)), site, neighbour, clients)


async def _requests(
    path: str, body: bytes, site: Site, neighbour: Site, clients: int
) -> Counter[str]:
    """All send at once, and none reads past its status until every one has that."""
    headers = site.headers | {"Host": "localhost", "Accept": "*/*", "Content-Length": len(body)}
    lines = [f"POST {path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
    head, port = "\r\n".join([*lines, "", ""]).encode(), urlsplit(site.server.url).port
    streams = [await asyncio.open_connection("127.0.0.1", port) for _ in range(clients)]

    async def visit(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> str:
        for start in range(0, len(body), 2**20):
            writer.write(head * (not start) + body[start : start + 2**20])
            await writer.drain()
        status = (await reader.readline()).decode()
        return {"200": "answered", "503": "unavailable"}.get(status[9:12], status)

    try:
        _, *outcomes = await asyncio.gather(_is_served(neighbour), *(visit(*s) for s in streams))
        return Counter(map(str, outcomes))
    finally:
        for _, writer in streams:
            writer.transport.abort()


async def _deaf_sockets(site: Site, neighbour: Site, clients: int) -> Counter[str]:
    document = _large_query(site)
    async with AsyncExitStack() as opened:
        sockets = [await opened.enter_async_context(signed_in(site)) for _ in range(clients)]
        for socket in sockets:
            socket.transport.pause_reading()
            await socket.send(subscribe(1, document))
        # One user's sockets take turns in order, so the second answer comes once all had theirs.
        for asker in (neighbour, site):
            async with signed_in(asker) as last:
                await last.send(subscribe(1, "{ viewer { agent } }"))
                require('"next"' in str(await last.recv()), "A small query was not served.")
        outcomes = Counter[str]()
        for socket in sockets:
            socket.transport.resume_reading()
            start = str(await socket.recv())[:300]
            refused = "UNAVAILABLE" in start
            outcomes["answered" if '"next"' in start else "unavailable" if refused else start] += 1
        return outcomes


async def _is_served(neighbour: Site) -> None:
    await asyncio.sleep(0.2)
    await asyncio.to_thread(neighbour.ask, "{ viewer { agent } }")
