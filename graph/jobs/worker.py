"""The loop that finds due jobs and runs them. Any number of workers can share a database."""

import asyncio
import logging
import os
import secrets
import socket
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress

from graph.database import Database
from graph.errors import Unavailable
from graph.jobs import Handler, JobKind
from graph.jobs.leases import JobOptions, Lease
from graph.queries import queries

log = logging.getLogger(__name__)

# Each kind has its own slots, so that a slow model holds up no other kind of job.
SLOTS = 2
# Workers poll, because transactions that NOTIFY commit one at a time.
_BUSY_POLL_SECONDS = 0.02
_IDLE_POLL_SECONDS = 0.2
_BUSY_FOR_SECONDS = 10
_CHORE_SECONDS = 0.5
_LAST_ID = "~"

Chore = Callable[[Database], Awaitable[None]]


class Worker:
    def __init__(
        self,
        database: Database,
        handlers: Mapping[JobKind, Handler],
        options: JobOptions,
        chores: Sequence[Chore] = (),
    ) -> None:
        """`chores` are the database owner's upkeep, repeated for as long as the worker runs."""
        self._database, self._handlers, self._options = database, handlers, options
        self._chores = [_reap, *chores]
        self._id = f"{secrets.token_hex(4)}@{socket.gethostname()}:{os.getpid()}"
        self._running = dict.fromkeys(handlers, 0)
        self._next_workspace = dict.fromkeys(handlers, "")
        self._slot_freed = asyncio.Event()
        self._last_busy = time.monotonic()

    async def run(self) -> None:
        """Works until it is cancelled, and then puts back the jobs that it holds."""
        try:
            await self._work()
        finally:
            with suppress(Unavailable):
                await self._database.run(queries.release_jobs_of_worker, self._id)

    async def _work(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for chore in self._chores:
                tasks.create_task(self._repeat(chore))
            while True:
                self._slot_freed.clear()
                await _survive(self._dispatch(tasks))
                busy = time.monotonic() - self._last_busy < _BUSY_FOR_SECONDS
                with suppress(TimeoutError):
                    async with asyncio.timeout(_BUSY_POLL_SECONDS if busy else _IDLE_POLL_SECONDS):
                        await self._slot_freed.wait()

    async def _repeat(self, chore: Chore) -> None:
        while True:
            await _survive(chore(self._database))
            await asyncio.sleep(_CHORE_SECONDS)

    async def _dispatch(self, tasks: asyncio.TaskGroup) -> None:
        await self._database.run(queries.fold_job_inputs, self._options.tries)
        free = [kind for kind, running in self._running.items() if running < SLOTS]
        for row in await self._database.run(queries.due_job_kinds, free):
            kind = JobKind(row["kind"])
            while self._running[kind] < SLOTS and (lease := await self._claim(kind)):
                self._running[kind] += 1
                tasks.create_task(self._run(lease))

    async def _claim(self, kind: JobKind) -> Lease | None:
        """Goes round the workspaces, one job each."""
        for first in (self._next_workspace[kind], ""):
            lease = await Lease.claim(
                self._database, self._options, self._id, kind, (first, _LAST_ID)
            )
            if lease:
                self._next_workspace[kind] = lease.job.workspace_id + " "
                return lease
        return None

    async def _run(self, lease: Lease) -> None:
        await _survive(lease.run(self._handlers[lease.job.kind]))
        self._running[lease.job.kind] -= 1
        self._last_busy = time.monotonic()
        self._slot_freed.set()


async def work_remains(database: Database) -> bool:
    """Whether any job could be done now or soon."""
    with suppress(Unavailable):
        return any(row["remains"] for row in await database.run(queries.work_remains))
    return False


async def _reap(database: Database) -> None:
    await database.run(queries.reap_lapsed_leases)


async def _survive(step: Awaitable[object]) -> None:
    try:
        await step
    except Exception as error:
        if not isinstance(error, Unavailable):
            log.exception("The worker met an error, and carries on.")
        await asyncio.sleep(1)
