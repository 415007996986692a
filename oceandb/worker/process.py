"""The life of a worker process."""

import asyncio
import signal
import sys
from contextlib import suppress

import uvloop

from graph import logins
from graph.database import Database
from graph.embeddings import models
from graph.embeddings.embedder import Embedder
from graph.errors import Unavailable
from graph.jobs import JobKind
from graph.jobs.leases import JobOptions
from graph.jobs.worker import SLOTS, Worker
from oceandb import logs, pooling
from oceandb.settings import Settings
from oceandb.worker.handlers import handlers

_EVERY_CORE = 0
# Beyond one for each job: heartbeats, claims and chores.
_SPARE_CONNECTIONS = 4
_RECONNECT_SECONDS = 0.5


def run(settings: Settings, database_url: str, *, child: bool = False) -> None:
    """Works until told to stop. A server's `child` also stops when its standard input ends."""
    logs.configure("worker")
    with suppress(asyncio.CancelledError):
        uvloop.run(_work(settings, database_url, child))


async def _work(settings: Settings, database_url: str, child: bool) -> None:
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task

    def stop() -> None:
        if child:
            loop.remove_reader(sys.stdin)
        if not task.cancelling():
            task.cancel()

    loop.add_signal_handler(signal.SIGTERM, stop)
    if child:
        loop.add_reader(sys.stdin, stop)
    else:
        loop.add_signal_handler(signal.SIGINT, stop)

    database = await _connect(settings, database_url)
    database.embedder = Embedder(settings.embedding_url, settings.embedding_api_key, _EVERY_CORE)
    options = JobOptions(
        settings.job_lease_seconds, settings.job_tries, settings.job_backoff_seconds
    )
    try:
        # A child that was started again must not undo a later choice.
        if not child:
            await models.choose(database, settings.embedding_model, settings.embedding_url)
        await Worker(database, handlers(settings), options, [models.tend, logins.close_ended]).run()
    finally:
        await database.close()


async def _connect(settings: Settings, database_url: str) -> Database:
    """Waits for a database that is away, as the running worker does."""
    pool_size = SLOTS * len(JobKind) + _SPARE_CONNECTIONS
    while True:
        with suppress(Unavailable):
            return await pooling.connect(settings, database_url, pool_size)
        await asyncio.sleep(_RECONNECT_SECONDS)
