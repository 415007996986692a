"""`oceandb serve` with its embedded PostgreSQL and its worker, and ways to kill each."""

import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oceandb.home import Home
from oceandb.settings import Settings

VICTIMS = ("server", "worker", "postmaster", "backend")
_PATIENCE_SECONDS = 300
_LEASE_SECONDS = 2


def wait_until[T](condition: Callable[[], T | None], what: str, log: Path) -> T:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            end = log.read_text(errors="replace")[-4000:]
            raise TimeoutError(f"Waited in vain for {what}. The server's log ends:\n{end}")
        time.sleep(0.05)
    return value


class Service:
    """Only the server is started again from here, as systemd would. The rest is up to it."""

    def __init__(self, home: Path, log: Path, embedding_url: str) -> None:
        self.home, self.log = Home(Settings(home=home)), log
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        settings = {
            "home": home,
            "cache": self.home.settings.cache,
            "embedding_url": embedding_url,
            "embedding_model": "words-64",
            "job_lease_seconds": _LEASE_SECONDS,
            "quiet_seconds": 0.5,
        }
        self._environment = {
            **{name: value for name, value in os.environ.items() if "OCEANDB" not in name},
            **{f"OCEANDB_{name.upper()}": str(value) for name, value in settings.items()},
        }
        self._stopping = threading.Event()
        self._server = self._start()
        self._keeper = threading.Thread(target=self._keep)
        self._keeper.start()

    @property
    def token(self) -> str:
        wait_until(self.home.token_file.exists, "the first start", self.log)
        return self.home.token_file.read_text().strip()

    def database_url(self) -> str:
        return self.home.server().database_url

    def _pid_of(self, victim: str) -> int | None:
        """Only descendants of the running server are ever found."""
        server = self._server.pid
        if victim == "server":
            return server if self._server.returncode is None else None
        if victim == "worker":
            return _child(server, "-m oceandb.worker")
        postmaster = _child(server, "postgres --listen_addresses")
        return postmaster if victim == "postmaster" else postmaster and _child(postmaster, "local")

    def kill(self, victim: str) -> None:
        def killed() -> bool:
            with suppress(ProcessLookupError):
                if pid := self._pid_of(victim):
                    os.kill(pid, signal.SIGKILL)
                    return True
            return False

        wait_until(killed, f"the {victim} to return", self.log)

    def stop(self) -> None:
        self._stopping.set()
        self._keeper.join()
        self._server.terminate()
        self._server.wait()
        self.home.stop()

    def _start(self) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", "oceandb", "serve", "--port", str(self._port)]
        with self.log.open("ab") as log:
            return subprocess.Popen(
                command, env=self._environment, stdout=subprocess.DEVNULL, stderr=log
            )

    def _keep(self) -> None:
        while not self._stopping.wait(0.05):
            if self._server.poll() is not None:
                self._server = self._start()


@contextmanager
def running(home: Path, log: Path, embedding_url: str) -> Iterator[Service]:
    service = Service(home, log, embedding_url)
    try:
        yield service
    finally:
        service.stop()


def _child(parent: int, command: str) -> int | None:
    found = subprocess.run(["pgrep", "-P", str(parent), "-f", "--", command], capture_output=True)
    pids = found.stdout.split()
    return int(random.choice(pids)) if pids else None
