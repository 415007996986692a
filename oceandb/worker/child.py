"""A server's own worker: a process of its own, so that jobs never hold up a request."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from oceandb.settings import Settings

log = logging.getLogger(__name__)

_RESTART_SECONDS = 1
_STOP_SECONDS = 10


@asynccontextmanager
async def child_worker(settings: Settings, database_url: str) -> AsyncIterator[None]:
    """Keeps a worker running meanwhile, unless the settings want none."""
    if not settings.worker:
        yield
        return
    keeper = asyncio.create_task(_keep(settings.model_copy(update={"database_url": database_url})))
    try:
        yield
    finally:
        keeper.cancel()
        with suppress(asyncio.CancelledError):
            await keeper


async def _keep(settings: Settings) -> None:
    while True:
        try:
            log.warning("The worker ended with status %s. Starting another.", await _run(settings))
        except OSError as error:
            log.error("Cannot start a worker: %s", error)
        await asyncio.sleep(_RESTART_SECONDS)


async def _run(settings: Settings) -> int:
    worker = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "oceandb.worker"), stdin=asyncio.subprocess.PIPE
    )
    assert worker.stdin
    try:
        worker.stdin.write(settings.model_dump_json().encode() + b"\n")
        return await worker.wait()
    finally:
        worker.stdin.close()
        with suppress(ProcessLookupError):
            worker.terminate()
        try:
            await asyncio.wait_for(worker.wait(), _STOP_SECONDS)
        except TimeoutError:
            worker.kill()
