"""Connections that requests have just left, kept out of the pool for a moment.

On a busy server the next request takes one over, and ends the old snapshot in the round trip that
begins its own.
"""

import asyncio
from collections import deque
from contextlib import suppress
from time import monotonic
from typing import Any

import asyncpg

_SECONDS = 0.01
WAIT_SECONDS = 30


class Lingering:
    def __init__(self, pool: asyncpg.Pool[Any], pooled: bool) -> None:
        self._pool, self._pooled = pool, pooled
        self._waiting = 0
        self._left: deque[tuple[float, Any]] = deque()
        self._sweeper: asyncio.Task[None] | None = None

    def __len__(self) -> int:
        return len(self._left)

    @property
    def allowed(self) -> bool:
        """Busy requests would keep a connection among themselves: from whoever waits at the pool,
        and from a pooler's other clients, since it would never be seen idle."""
        return not (self._waiting or self._pooled)

    async def from_pool(self, seconds: float = WAIT_SECONDS) -> Any:
        self._waiting += 1
        try:
            # The pool's own timeout costs a task.
            async with asyncio.timeout(seconds):
                return await self._pool.acquire()
        finally:
            self._waiting -= 1

    def leave(self, connection: Any) -> None:
        """It must have no statement under way, and nothing to commit."""
        self._left.append((monotonic() + _SECONDS, connection))
        if self._sweeper is None:
            self._sweeper = asyncio.create_task(self._sweep())

    def take(self) -> Any:
        """None if there is none."""
        while self._left:
            _, connection = self._left.pop()
            # The pool has already taken back one that the server closed.
            with suppress(asyncpg.InterfaceError):
                if not connection.is_closed():
                    return connection
        return None

    async def _sweep(self) -> None:
        try:
            while self._left:
                if (wait := self._left[0][0] - monotonic()) > 0:
                    await asyncio.sleep(wait)
                else:
                    await self._give_back(self._left.popleft()[1])
        finally:
            self._sweeper = None

    async def _give_back(self, connection: Any) -> None:
        # Whatever failed, the pool closes a connection that it cannot use again.
        with suppress(Exception):
            try:
                if connection.is_in_transaction():
                    await connection.execute("ROLLBACK")
            finally:
                await self._pool.release(connection)
