"""A further process of `serve --workers`. Its arguments: its number, the socket, the metrics."""

import signal
import socket
import sys

# Ctrl-C reaches the first process too, which then stops this one.
signal.signal(signal.SIGINT, signal.SIG_IGN)

import asyncio  # noqa: E402

import uvloop  # noqa: E402

from oceandb import logs  # noqa: E402
from oceandb.server.metrics import Metrics  # noqa: E402
from oceandb.server.serving import HttpServer  # noqa: E402
from oceandb.settings import Settings  # noqa: E402


async def serve(settings: Settings, number: int, listener: int, metrics: int) -> None:
    assert settings.database_url
    server = HttpServer(settings, settings.database_url, Metrics(metrics, number), first=False)
    loop = asyncio.get_running_loop()

    def stop() -> None:
        loop.remove_reader(sys.stdin)
        server.should_exit = True

    loop.add_reader(sys.stdin, stop)
    await server.serve([socket.socket(fileno=listener)])


if line := sys.stdin.buffer.readline():
    logs.configure("server")
    uvloop.run(serve(Settings.model_validate_json(line), *map(int, sys.argv[1:])))
