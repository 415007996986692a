"""Shares the pool's connections between tokens, so that a busy one cannot starve another."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from graph.errors import Unavailable


class Turns:
    """The last few free turns go only to tokens that have none. A turn that ends goes to the
    waiting token that has fewest, and among equals to each in rotation."""

    def __init__(self, size: int, queue_seconds: float) -> None:
        self._free = size
        self._reserved = min(size - 1, max(1, size // 4))
        self._queue_seconds = queue_seconds
        self._held: dict[str, int] = {}
        self._lines: dict[str, deque[tuple[float, asyncio.Future[None]]]] = {}

    @property
    def waiting(self) -> int:
        return sum(map(len, self._lines.values()))

    @asynccontextmanager
    async def held(self, token: str) -> AsyncIterator[None]:
        if not self.take_if_free(token):
            await self.wait(token)
        try:
            yield
        finally:
            self.give_back(token)

    def take_if_free(self, token: str) -> bool:
        held = self._held.get(token, 0)
        if self._free <= (self._reserved if held else 0):
            return False
        self._free -= 1
        self._held[token] = held + 1
        return True

    async def wait(self, token: str) -> None:
        """Takes a turn when none is free. A burst may queue, but a standing line may not grow."""
        line, now = self._lines.setdefault(token, deque()), time.monotonic()
        if line and now - line[0][0] > self._queue_seconds:
            raise Unavailable("This token's earlier requests are still waiting. Try again shortly.")
        turn = asyncio.get_running_loop().create_future()
        line.append(place := (now, turn))
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.give_back(token)
            elif place in line:
                line.remove(place)
                if not line:
                    del self._lines[token]
            raise

    def give_back(self, token: str) -> None:
        self._free += 1
        if held := self._held.pop(token) - 1:
            self._held[token] = held
        while self._lines:
            next_token = min(self._lines, key=lambda waiting: self._held.get(waiting, 0))
            cancelled = self._lines[next_token][0][1].cancelled()
            if not cancelled and not self.take_if_free(next_token):
                return
            line = self._lines.pop(next_token)
            _, turn = line.popleft()
            if line:
                self._lines[next_token] = line
            if not cancelled:
                turn.set_result(None)
