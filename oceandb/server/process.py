"""The life of a server process: its socket, its database, its signals and its end."""

import asyncio
import logging
import os
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable

import uvloop

from graph.jobs.worker import work_remains
from oceandb import administration, children, logs, pooling
from oceandb.errors import StartupError
from oceandb.home import Home, RunningServer
from oceandb.server.metrics import Metrics
from oceandb.server.serving import DRAIN_SECONDS, HttpServer
from oceandb.signals import on_stop_signal

SUPERVISE_SECONDS = 0.25
RESTART_PAUSE_SECONDS = 5
# Those of a server's worker, of commands and of SQL logins.
OTHER_CONNECTIONS = 90

log = logging.getLogger(__name__)


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except OSError as error:
        raise StartupError(
            f"Cannot listen on {host} port {port}: {error.strerror}. If OceanDB is already "
            "serving there, run `oceandb stop`. Otherwise choose another --port or --host."
        ) from error


def run(
    home: Home,
    listener: socket.socket,
    *,
    background: bool = False,
    processes: int = 1,
    first_import: Callable[[str], None] | None = None,
    on_ready: Callable[[str], None] | None = None,
) -> None:
    """Serve until told to stop. The caller holds the home's server lock.

    `first_import` and then `on_ready` are called with the server's URL, in a thread.
    """
    logs.configure("server")
    on_stop_signal(lambda number: sys.exit(128 + number))
    embedded = not home.settings.database_url
    try:
        if embedded:
            home.cluster.allow_connections(processes * home.settings.pool_size + OTHER_CONNECTIONS)
            home.cluster.start()
        database_url = home.settings.database_url or home.cluster.url()
        asyncio.run(administration.prepare(database_url, home.token_file))
        asyncio.run(pooling.check(home.settings))
        identity = RunningServer(os.getpid(), _url(listener), database_url, embedded, background)
        with tempfile.TemporaryFile(dir=home.folder) as counts:
            metrics = Metrics.first_of(processes, counts.fileno())
            server = _FirstProcess(home, identity, metrics, first_import, on_ready)
            uvloop.run(server.serve_with_siblings(listener, processes))
    finally:
        on_stop_signal(lambda _: None)
        home.withdraw()
        if embedded:
            home.cluster.stop()


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _FirstProcess(HttpServer):
    """It owns the home, and keeps the database and the other processes running."""

    def __init__(
        self,
        home: Home,
        identity: RunningServer,
        metrics: Metrics,
        first_import: Callable[[str], None] | None,
        on_ready: Callable[[str], None] | None,
    ) -> None:
        self._home, self._identity = home, identity
        self._first_import, self._on_ready = first_import, on_ready
        self._requests_seen, self._last_busy = 0, time.monotonic()
        self._siblings: list[asyncio.Task[None]] = []
        super().__init__(home.settings, identity.database_url, metrics, first=True)
        self.app.state.importing = first_import is not None

    async def serve_with_siblings(self, listener: socket.socket, processes: int) -> None:
        files = (listener.fileno(), self.app.state.metrics.file)
        self._siblings = [
            asyncio.create_task(self._keep_sibling(number, files)) for number in range(1, processes)
        ]
        try:
            await self.serve([listener])
        finally:
            self._stop_siblings()
            await asyncio.gather(*self._siblings, return_exceptions=True)

    async def _keep_sibling(self, number: int, files: tuple[int, int]) -> None:
        # A sibling would tell a load balancer that the server is ready.
        while self.app.state.importing:
            await asyncio.sleep(SUPERVISE_SECONDS)
        command = ["oceandb.server.sibling", *map(str, (number, *files))]
        settings, url = self._home.settings, self._identity.database_url
        await children.keep(command, settings, url, DRAIN_SECONDS + 10, files)

    def _stop_siblings(self) -> None:
        for sibling in self._siblings:
            if not sibling.cancelling():
                sibling.cancel()

    async def main_loop(self) -> None:
        self._home.announce(self._identity)
        threading.Thread(target=self._get_ready, daemon=True).start()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._supervise())
            await super().main_loop()
            self._stop_siblings()
            self._home.withdraw()

    async def on_tick(self, counter: int) -> bool:
        if self._identity.background and self._idle_seconds() > self._home.settings.idle_seconds:
            if self._home.settings.worker and await work_remains(self.app.state.database):
                self._last_busy = time.monotonic()
            else:
                self.should_exit = True
        return await super().on_tick(counter)

    def _idle_seconds(self) -> float:
        state = self.server_state
        if state.tasks or state.total_requests != self._requests_seen:
            self._requests_seen, self._last_busy = state.total_requests, time.monotonic()
        return time.monotonic() - self._last_busy

    def _get_ready(self) -> None:
        try:
            if self._first_import:
                self._first_import(self._identity.url)
        except Exception:
            log.exception("The import failed.")
        self.app.state.importing = False
        if self._on_ready and not self.should_exit:
            self._on_ready(self._identity.url)

    async def _supervise(self) -> None:
        cluster, next_try = self._home.cluster, 0.0
        while not self.should_exit:
            if not self._home.is_mine():
                log.error("%s has been deleted or replaced. Stopping.", self._home.folder)
                self.should_exit = True
            elif self._identity.embedded and not cluster.running and time.monotonic() >= next_try:
                log.warning("PostgreSQL has stopped. Starting it again.")
                try:
                    await asyncio.to_thread(cluster.start)
                except (StartupError, OSError) as error:
                    log.error("%s", error)
                    next_try = time.monotonic() + RESTART_PAUSE_SECONDS
            await asyncio.sleep(SUPERVISE_SECONDS)
