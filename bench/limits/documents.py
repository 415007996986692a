"""The limits on a request, whatever is stored."""

import socket
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

from bench.limits.site import CAP_SECONDS, Refused, Site, encoded, tool_call
from bench.limits.trial import Trial
from graph.limits import Limits
from resolvers.execution.documents import DEEPEST_NESTING

_Send = Callable[[str, dict[str, object]], object]

_SMALL = "{ viewer { agent } }"
_GIBIBYTE = 2**30
_NO_NODE = "e_" + "0" * 20


def trials(site: Site, limits: Limits) -> Iterator[Trial]:
    smallest = {"/graphql": encoded(_SMALL), "/mcp": tool_call("graphql", query=_SMALL)}
    most = limits.request_bytes
    for path, body in smallest.items():
        whole, chunked = partial(_whole, site, path, body), partial(_chunked, site, path, body)
        yield Trial(f"body, {path}", most, whole, above=_GIBIBYTE)
        yield Trial(f"chunked body, {path}", most, chunked, above=_GIBIBYTE)
    yield Trial("headers", limits.header_bytes, partial(_headers, site), above=_GIBIBYTE)

    def over_http(document: str, variables: dict[str, object]) -> object:
        return site.ask(document, **variables)

    def over_mcp(document: str, variables: dict[str, object]) -> object:
        return site.post(tool_call("graphql", query=document, variables=variables), "/mcp")

    for path, send in (("/graphql", over_http), ("/mcp", over_mcp)):
        for name, limit, make, below, above in (
            ("characters", limits.document_characters, _SMALL.ljust, 0, most - 1000),
            ("lines", limits.document_lines, lambda n: _SMALL + "\n" * (n - 1), 0, 8 * 10**6),
            ("depth", limits.depth, _deep, 0, 90),
            ("brackets", DEEPEST_NESTING, _bracketed, 0, 150),
            ("fragment chain", DEEPEST_NESTING, _chained, DEEPEST_NESTING - 1, 3000),
            ("fields", limits.fields, _written_out, 0, 10**12),
            ("aliases", limits.aliases, _aliased, 0, 9000),
            ("name", limits.name_characters, lambda n: f"{{ {'a' * n}: __typename }}", 0, 10**6),
            ("cost", limits.cost, _costing, 0, 0),
        ):
            yield Trial(f"{name}, {path}", limit, partial(_document, send, make), below, above)
        values, nested = partial(_values, send), partial(_nested, send)
        yield Trial(
            f"values, {path}", limits.input_values, values, limits.input_values - 20, 7 * 10**6
        )
        yield Trial(
            f"nested values, {path}", limits.input_depth, nested, limits.input_depth - 1, 150
        )
    yield Trial(
        "tokens",
        limits.document_tokens,
        lambda size: site.ask(
            "{ memories(belief: [" + "FACT " * (size - 12) + "]) { totalCount } }"
        ),
        above=10**6,
        words=str(limits.document_tokens),
    )
    yield Trial(
        "brackets, past Python's stack",
        DEEPEST_NESTING,
        partial(_document, over_http, _bracketed),
    )
    yield Trial(
        "characters, oceandb query",
        limits.document_characters,
        lambda size: site.command("query", stdin=_SMALL.ljust(size).encode()),
        above=2 * most,
        words=f"{most:,}",
    )


def _whole(site: Site, path: str, body: bytes, size: int) -> object:
    return site.post(_padded(body, b" ", size), path, {"Content-Length": str(size)})


def _chunked(site: Site, path: str, body: bytes, size: int) -> object:
    return site.post(_padded(body, b" ", size), path)


def _padded(start: bytes, filler: bytes, size: int) -> Iterator[bytes]:
    yield start
    for sent in range(len(start), size, 2**20):
        yield filler * min(2**20, size - sent)


def _headers(site: Site, size: int) -> None:
    start = b"GET /livez HTTP/1.1\r\nHost: localhost\r\nPadding: "
    address = ("127.0.0.1", urlsplit(site.server.url).port)
    with socket.create_connection(address, CAP_SECONDS) as line:
        with suppress(ConnectionError):
            for piece in _padded(start, b"x", size - 4):
                line.sendall(piece)
            line.sendall(b"\r\n\r\n")
        if not (answer := line.recv(4096).decode()).startswith("HTTP/1.1 200"):
            raise Refused(answer)


def _deep(levels: int) -> str:
    inner = "mergedInto { " * (levels - 2) + "id" + " }" * (levels - 2)
    return f'{{ page(slug: "none") {{ {inner} }} }}'


def _bracketed(levels: int) -> str:
    return "{ " + "... { " * (levels - 1) + "__typename" + " }" * levels


def _chained(length: int) -> str:
    steps = "".join(f"fragment f{n} on Query {{ ...f{n + 1} }} " for n in range(1, length))
    return f"{{ ...f1 }} {steps} fragment f{length} on Query {{ __typename }}"


def _written_out(most: int) -> str:
    """Fragments that each spread the last twice, as many as keep to `most` selections."""
    fragments, selections = ["fragment f0 on Query { __typename }"], 1
    while (selections := 2 * selections + 2) < most:
        last = len(fragments) - 1
        fragments.append(f"fragment f{last + 1} on Query {{ ...f{last} ...f{last} }}")
    return f"{{ ...f{len(fragments) - 1} }} {' '.join(fragments)}"


def _aliased(count: int) -> str:
    return "{ " + " ".join(f"a{number}: __typename" for number in range(count)) + " }"


def _costing(most: int) -> str:
    """Three hops, of which the last has 2.1 objects for each link."""
    first = int((most / 2.2) ** (1 / 3)) - 1
    hops = f"links(first: {first}) {{ edges {{ node {{ " * 3
    return f'{{ node(id: "{_NO_NODE}") {{ {hops} id {" } } }" * 3} }} }}'


def _document(send: _Send, make: Callable[[int], str], size: int) -> object:
    return send(make(size), {})


def _values(send: _Send, count: int) -> object:
    return send(_SMALL, {"unused": [[]] * count})


def _nested(send: _Send, levels: int) -> object:
    value: object = 0
    for _ in range(levels):
        value = [value]
    return send(_SMALL, {"unused": value})
