"""What every process that serves requests has in common."""

import asyncio
import gc
import resource
from collections.abc import Iterator
from contextlib import contextmanager
from socket import socket

import uvicorn

from oceandb.server import protocols
from oceandb.server.app import create_app
from oceandb.server.metrics import Metrics
from oceandb.settings import Settings
from oceandb.signals import on_stop_signal

DRAIN_SECONDS = 30
# A request makes many short-lived objects and few cycles, so collecting often is wasted time.
GC_THRESHOLDS = (50_000, 20, 100)
# With the usual 1,024, a flood would run out of sockets before it was refused.
OPEN_FILES = 10_240
_TICKS_A_SECOND = 10


class HttpServer(uvicorn.Server):
    def __init__(
        self, settings: Settings, database_url: str, metrics: Metrics, *, first: bool
    ) -> None:
        self.app = create_app(settings, database_url, metrics, first=first)
        config = uvicorn.Config(
            self.app,
            http=protocols.Http,
            ws=protocols.Socket,
            ws_max_size=settings.limits.socket_message_bytes,
            ws_per_message_deflate=False,
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            # Longer than clients and proxies keep an idle connection, so that they close it first.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=DRAIN_SECONDS + 2,
        )
        super().__init__(config)
        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= allowed < OPEN_FILES:
            wanted = OPEN_FILES if most == resource.RLIM_INFINITY else min(OPEN_FILES, most)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        # Uvicorn's own version raises the signal again, before the database has been stopped.
        on_stop_signal(lambda number: self.handle_exit(number, None))
        yield

    async def main_loop(self) -> None:
        gc.collect()
        gc.freeze()
        gc.set_threshold(*GC_THRESHOLDS)
        await super().main_loop()

    async def shutdown(self, sockets: list[socket] | None = None) -> None:
        # Just before Uvicorn would end what is left, with a status of 500.
        asyncio.get_running_loop().call_later(DRAIN_SECONDS, self.app.state.admission.drop_all)
        await super().shutdown(sockets)

    async def on_tick(self, counter: int) -> bool:
        state = self.app.state
        state.metrics.publish(state.database, len(state.admission.visits), state.admission.bytes)
        if counter % _TICKS_A_SECOND == 0:
            state.admission.sweep()
        return await super().on_tick(counter)
