"""What every process that serves requests has in common."""

import gc
import resource
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from oceandb.server import protocols
from oceandb.server.app import create_app
from oceandb.server.metrics import Metrics
from oceandb.settings import Settings

DRAIN_SECONDS = 30
# A request makes many short-lived objects and few cycles, so collecting often is wasted time.
GC_THRESHOLDS = (50_000, 20, 100)
# With the usual 1,024, a flood would run out of sockets before it was refused.
OPEN_FILES = 10_240
_TICKS_A_SECOND = 10


def on_stop_signal(handle: Callable[[int], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # `nohup` asks for a server that outlives its terminal.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: handle(received))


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
            timeout_graceful_shutdown=DRAIN_SECONDS,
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

    async def on_tick(self, counter: int) -> bool:
        state = self.app.state
        state.metrics.publish(state.database, len(state.admission.visits), state.admission.bytes)
        if counter % _TICKS_A_SECOND == 0:
            state.admission.sweep()
        return await super().on_tick(counter)
