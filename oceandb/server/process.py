"""The life of a server process: its socket, its database, its signals and its end."""

import asyncio
import gc
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn
import uvloop

from graph.jobs.worker import work_remains
from oceandb import administration
from oceandb.errors import StartupError
from oceandb.home import Home, RunningServer
from oceandb.server.app import create_app

SUPERVISE_SECONDS = 0.25
RESTART_PAUSE_SECONDS = 5
DRAIN_SECONDS = 30
# A request makes many short-lived objects and few cycles, so collecting often is wasted time.
GC_THRESHOLDS = (50_000, 20, 100)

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
    first_import: Callable[[str], None] | None = None,
    on_ready: Callable[[str], None] | None = None,
) -> None:
    """Serve until told to stop. The caller holds the home's server lock.

    `first_import` and then `on_ready` are called with the server's URL, in a thread.
    """
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    _on_stop_signal(lambda number: sys.exit(128 + number))
    embedded = not home.settings.database_url
    try:
        if embedded:
            home.cluster.start()
        database_url = home.settings.database_url or home.cluster.url()
        asyncio.run(administration.prepare(database_url, home.token_file))
        identity = RunningServer(os.getpid(), _url(listener), database_url, embedded, background)
        uvloop.run(_Server(home, identity, first_import, on_ready).serve([listener]))
    finally:
        _on_stop_signal(lambda _: None)
        home.withdraw()
        if embedded:
            home.cluster.stop()


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _on_stop_signal(handle: Callable[[int], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # `nohup` asks for a server that outlives its terminal.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: handle(received))


class _Server(uvicorn.Server):
    def __init__(
        self,
        home: Home,
        identity: RunningServer,
        first_import: Callable[[str], None] | None,
        on_ready: Callable[[str], None] | None,
    ) -> None:
        self._home, self._identity = home, identity
        self._first_import, self._on_ready = first_import, on_ready
        self._app = create_app(home.settings, identity.database_url)
        self._app.state.importing = first_import is not None
        self._requests_seen, self._last_busy = 0, time.monotonic()
        config = uvicorn.Config(
            self._app,
            http="httptools",
            ws="websockets-sansio",
            ws_max_size=home.settings.limits.socket_message_bytes,
            ws_per_message_deflate=False,
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            # Longer than clients and proxies keep an idle connection, so that they close it first.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        # Uvicorn's own version raises the signal again, before the database has been stopped.
        _on_stop_signal(lambda number: self.handle_exit(number, None))
        yield

    async def main_loop(self) -> None:
        gc.collect()
        gc.freeze()
        gc.set_threshold(*GC_THRESHOLDS)
        self._home.announce(self._identity)
        threading.Thread(target=self._get_ready, daemon=True).start()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._supervise())
            await super().main_loop()
            self._home.withdraw()

    async def on_tick(self, counter: int) -> bool:
        if self._identity.background and self._idle_seconds() > self._home.settings.idle_seconds:
            if self._home.settings.worker and await work_remains(self._app.state.database):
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
        self._app.state.importing = False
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
