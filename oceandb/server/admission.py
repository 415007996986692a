"""Bounds the requests and bytes that a process holds, and counts how each request ends.

One rule shares both: a token may hold no more than is still free. So one token gets at most half,
two get a third each, and there is room for the next.
"""

import asyncio
import logging
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from time import monotonic

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graph.errors import Unavailable
from graph.limits import Limits
from oceandb.server.graphql_http import SMALL_BYTES, refuse
from oceandb.server.metrics import OUTCOMES, ROUTES, Metrics

log = logging.getLogger(__name__)

_ANSWERED, _REJECTED, _FAILED, _UNAVAILABLE, _ABANDONED = range(len(OUTCOMES))
_PIECE_BYTES = 2**18
_BUSY = "The server is busy, and did not run this request. Try again shortly."


class _Share:
    """What one token holds."""

    __slots__ = ("bytes", "requests")

    def __init__(self) -> None:
        self.requests = self.bytes = 0


class Admission:
    def __init__(self, limits: Limits, metrics: Metrics) -> None:
        self.limits, self._metrics = limits, metrics
        self.visits: set[Visit] = set()
        self.bytes = 0
        self._shares: dict[bytes, _Share] = {}
        self._refused = 0

    def guard(self, route_name: str, app: ASGIApp) -> _Guarded:
        return _Guarded(self, ROUTES.index(route_name), app)

    def sweep(self) -> None:
        """Ends the requests of clients that have stopped sending or reading. Call it regularly."""
        long_ago = monotonic() - self.limits.stall_seconds
        for visit in self.visits:
            if visit.waiting_since is not None and visit.waiting_since < long_ago:
                visit.drop("The request's body did not arrive in time. Send it again.")
        if self._refused:
            log.warning("Requests refused as unavailable: %d.", self._refused)
            self._refused = 0

    def drop_all(self) -> None:
        for visit in self.visits:
            visit.drop("The server stopped before this request was done. Send it again.")

    @contextmanager
    def sending(self, token: str, size: int, *, refusable: bool) -> Iterator[None]:
        """Counts a socket's message among the responses."""
        key, size = token.encode(), size if size > SMALL_BYTES else 0
        share = self._enter(key)
        try:
            if refusable and size and not self.has_room(share, size, 0):
                size = 0
                raise Unavailable(_BUSY)
            self.hold(share, size)
            yield
        finally:
            self._leave(key, share, size)

    def has_room(self, share: _Share, size: int, own: int) -> bool:
        free = self.limits.buffered_bytes - self.bytes - size
        # On its own, a request is bounded by the other limits.
        return share.bytes + size <= free or self.bytes == own

    def hold(self, share: _Share, size: int) -> None:
        share.bytes += size
        self.bytes += size

    def _enter(self, token: bytes) -> _Share:
        share = self._shares.get(token) or self._shares.setdefault(token, _Share())
        share.requests += 1
        return share

    def _leave(self, token: bytes, share: _Share, size: int) -> None:
        self.hold(share, -size)
        share.requests -= 1
        if not share.requests:
            del self._shares[token]

    async def serve(
        self, route: int, app: ASGIApp, scope: Scope, receive: Receive, send: Send
    ) -> None:
        token = dict(scope["headers"]).get(b"authorization", b"")[len("Bearer") :].strip()
        share = self._enter(token)
        began, visit = monotonic(), Visit(self, share, receive, send)
        crowded = share.requests > self.limits.requests - len(self.visits)
        self.visits.add(visit)
        scope["visit"] = visit
        try:
            if crowded:
                await refuse(visit.send, Unavailable(_BUSY))
            else:
                await app(scope, visit.receive, visit.send)
        except asyncio.CancelledError:
            if not visit.dropped or visit.task.uncancel():
                raise
            if not visit.sending:
                await refuse(visit.send, Unavailable(visit.dropped))
        except Exception:
            visit.outcome = _FAILED
            raise
        finally:
            self.visits.remove(visit)
            self._leave(token, share, visit.bytes)
            self._refused += visit.outcome == _UNAVAILABLE
            self._metrics.count(route, visit.outcome, (visit.answered_at or monotonic()) - began)


class _Guarded:
    """A class, because Starlette takes a function for a handler of its own kind."""

    def __init__(self, admission: Admission, route: int, app: ASGIApp) -> None:
        self._serve, self._route, self._app = admission.serve, route, app

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        return self._serve(self._route, self._app, scope, receive, send)


class Visit:
    """One request, from its headers to the last byte of its response."""

    bytes = 0
    outcome = _ABANDONED
    answered_at = 0.0
    sending = False
    # Since when it has waited for the client, and why it was ended early.
    waiting_since: float | None = None
    dropped: str | None = None
    _received = 0
    _more_body = True

    def __init__(self, admission: Admission, share: _Share, receive: Receive, send: Send) -> None:
        self._admission, self._share, self._receive, self._send = admission, share, receive, send
        task = asyncio.current_task()
        assert task
        self.task = task

    def drop(self, reason: str) -> None:
        if not self.dropped:
            self.dropped = reason
            self.task.cancel()

    def require_room(self, size: int) -> None:
        if not self._has_room(size):
            raise Unavailable(_BUSY)

    def _has_room(self, size: int) -> bool:
        return self._admission.has_room(self._share, size, self.bytes)

    def _hold(self, size: int) -> None:
        self.bytes += size
        self._admission.hold(self._share, size)

    async def receive(self) -> Message:
        if not self._more_body:
            return await self._receive()
        self.waiting_since = monotonic()
        message = await self._receive()
        self.waiting_since, self._more_body = None, message.get("more_body", False)
        self._received += len(message.get("body", b""))
        if self._received > SMALL_BYTES:
            if not self._has_room(self._received - self.bytes):
                self.drop(_BUSY)
                await asyncio.Future()
            self._hold(self._received - self.bytes)
        return message

    async def send(self, message: Message) -> None:
        self.waiting_since = now = monotonic()
        if not self.sending:
            self.sending, self.answered_at, self.outcome = True, now, _outcome(message["status"])
        if len(body := message.get("body", b"")) <= SMALL_BYTES:
            await self._send(message)
        else:
            # Sent whole, it would stay uncounted in the buffer of a socket that is not read.
            self._hold(len(body))
            for start in range(0, len(body), _PIECE_BYTES):
                piece = body[start : start + _PIECE_BYTES]
                await self._send({**message, "body": piece, "more_body": True})
                self.waiting_since = monotonic()
            await self._send({**message, "body": b""})
        self.waiting_since = None


def _outcome(status: int) -> int:
    if status < 500:
        return _ANSWERED if status < 400 else _REJECTED
    return _UNAVAILABLE if status == 503 else _FAILED
