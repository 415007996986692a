"""Processes that a server keeps running. Each gets the settings on one line of a pipe, and stops
when that pipe closes, so none outlives a server that was killed."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from oceandb.settings import Settings

log = logging.getLogger(__name__)

_RESTART_SECONDS = 1


@asynccontextmanager
async def kept(
    command: Sequence[str], settings: Settings, database_url: str, stop_seconds: float
) -> AsyncIterator[None]:
    keeper = asyncio.create_task(keep(command, settings, database_url, stop_seconds))
    try:
        yield
    finally:
        keeper.cancel()
        with suppress(asyncio.CancelledError):
            await keeper


async def keep(
    command: Sequence[str],
    settings: Settings,
    database_url: str,
    stop_seconds: float,
    files: Sequence[int] = (),
) -> None:
    """Runs a module, with the arguments after its name and the open `files`, until cancelled."""
    settings = settings.model_copy(update={"database_url": database_url})
    while True:
        try:
            status = await _run(command, settings, stop_seconds, files)
            log.warning("%s ended with status %s. Starting another.", command[0], status)
        # uvloop raises RuntimeError for the pipe of a child that was killed as it started.
        except (OSError, RuntimeError) as error:
            log.error("Cannot start %s: %s", command[0], error)
        await asyncio.sleep(_RESTART_SECONDS)


async def _run(
    command: Sequence[str], settings: Settings, stop_seconds: float, files: Sequence[int]
) -> int:
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", *command, stdin=asyncio.subprocess.PIPE, pass_fds=files
    )
    assert child.stdin
    try:
        child.stdin.write(settings.model_dump_json().encode() + b"\n")
        return await child.wait()
    finally:
        child.stdin.close()
        with suppress(ProcessLookupError):
            child.terminate()
        try:
            await asyncio.wait_for(child.wait(), stop_seconds)
        except TimeoutError:
            child.kill()
