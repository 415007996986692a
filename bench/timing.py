"""A closed-loop HTTP load generator, light enough to share a small machine with the server."""

import re
import selectors
import socket
import statistics
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import orjson

_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
_PATIENCE_SECONDS = 120


@dataclass(frozen=True, slots=True)
class Timing:
    per_second: float
    median_ms: float

    @classmethod
    def of(cls, latencies: list[float], seconds: float) -> Timing:
        return cls(len(latencies) / seconds, statistics.median(latencies) * 1000)

    @classmethod
    def median(cls, repeats: list[Timing]) -> Timing:
        return cls(
            statistics.median(timing.per_second for timing in repeats),
            statistics.median(timing.median_ms for timing in repeats),
        )


def request(token: str, document: str, variables: Mapping[str, Any]) -> bytes:
    """A whole HTTP request. Build these beforehand, so that timing leaves their cost out."""
    body = orjson.dumps({"query": document, "variables": variables})
    return (
        "POST /graphql HTTP/1.1\r\nHost: localhost\r\nAccept: application/json\r\n"
        f"Authorization: Bearer {token}\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\n\r\n"
    ).encode() + body


class Connection:
    def __init__(self, url: str) -> None:
        address = urlsplit(url)
        self.socket = socket.create_connection((address.hostname, address.port), _PATIENCE_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.sent_at = 0.0
        self._received = b""

    def __enter__(self) -> Connection:
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    def ask(self, message: bytes) -> Any:
        """The `data` of the response."""
        self.send(message)
        while (body := self.receive()) is None:
            pass
        return orjson.loads(body)["data"]

    def send(self, message: bytes) -> None:
        self._received = b""
        self.sent_at = time.perf_counter()
        self.socket.sendall(message)

    def receive(self) -> bytes | None:
        """Reads once, and gives the body if that completes it. An error is never timed."""
        chunk = self.socket.recv(1 << 16)
        if not chunk:
            raise ConnectionError("The server closed the connection.")
        self._received += chunk
        head, _, body = self._received.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if not body or length is None or len(body) < int(length[1]):
            return None
        if not head.startswith(b"HTTP/1.1 200") or b'"errors":[' in body:
            raise RuntimeError(f"The request failed: {body[:2000].decode(errors='replace')}")
        return body


def drive(url: str, requests: Iterator[bytes], connections: int, seconds: float) -> Timing:
    """Each connection sends its next request once it has an answer, until the time is up."""
    latencies = []
    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        opened = [stack.enter_context(Connection(url)) for _ in range(connections)]
        started = now = time.perf_counter()
        for connection in opened:
            selector.register(connection.socket, selectors.EVENT_READ, connection)
            connection.send(next(requests))
        while selector.get_map():
            ready = selector.select(_PATIENCE_SECONDS)
            if not ready:
                raise TimeoutError(f"{url} does not answer.")
            for key, _ in ready:
                connection = key.data
                if connection.receive() is not None:
                    now = time.perf_counter()
                    latencies.append(now - connection.sent_at)
                    if now - started < seconds:
                        connection.send(next(requests))
                    else:
                        selector.unregister(connection.socket)
    return Timing.of(latencies, now - started)
