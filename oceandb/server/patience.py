"""What to do about a request that takes long. A quick one pays for a timer, and no task."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from starlette.types import Receive

T = TypeVar("T")
QUICK_SECONDS = 0.05


class HungUp(Exception):
    """Nobody is left to answer."""


class IfSlow:
    """Starts `work` as a task, unless the timer is cancelled first."""

    task: asyncio.Task[None] | None = None

    def __init__(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self.timer = asyncio.get_running_loop().call_later(QUICK_SECONDS, self._start, work)

    def _start(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self.task = asyncio.create_task(work())


async def until_hang_up(receive: Receive, work: Awaitable[T]) -> T:
    """Cancels `work` if the client leaves. The request's body has been dealt with."""
    request = asyncio.current_task()
    assert request

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        request.cancel()

    watcher = IfSlow(watch)
    try:
        return await work
    except asyncio.CancelledError:
        if watcher.task and watcher.task.done() and not request.uncancel():
            raise HungUp from None
        raise
    finally:
        watcher.timer.cancel()
        if watcher.task:
            watcher.task.cancel()
