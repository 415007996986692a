"""What to do about a request that takes long. A quick one pays for a timer, and no task."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from starlette.types import Receive

from resolvers.execution.context import Context
from resolvers.execution.errors import Response
from resolvers.execution.runner import Prepared, Runner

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


def may_stop(prepared: Prepared) -> bool:
    """A mutation runs to its end. So does the stock executor, which if cancelled would leave
    resolvers running on a closed session."""
    return prepared.plan.declared and not prepared.plan.serial


async def execute_or_stop(runner: Runner, context: Context, prepared: Prepared) -> Response:
    """For a task that may be cancelled. That waits for an operation which may not stop."""
    running = runner.execute(context, prepared)
    return await (running if may_stop(prepared) else to_its_end(running))


async def to_its_end[T](work: Coroutine[Any, Any, T]) -> T:
    """If the caller is cancelled, that takes effect once `work` has ended, unless it fails."""
    running = asyncio.create_task(work)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        while not running.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([running])
        running.result()
        raise


async def until_hang_up[T](receive: Receive, work: Awaitable[T]) -> T:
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
