"""The data folder, and the one server that owns it."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from typing import IO

from graph.errors import Conflict
from oceandb.errors import StartupError
from oceandb.files import write_private
from oceandb.locks import try_lock, wait_for_lock
from oceandb.postgres.cluster import Cluster
from oceandb.settings import Settings

POLL_SECONDS = 0.01


@dataclass(frozen=True)
class RunningServer:
    pid: int
    url: str
    database_url: str
    embedded: bool
    background: bool


class Home:
    """A server holds `server.lock` for its whole life, so a crash never leaves a false claim.

    Commands that start or stop a server take turns through `start.lock`.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = settings.home
        self.cluster = Cluster(self.folder / "postgres", settings.cache, settings.conda_channel)
        self.token_file = self.folder / "token"
        self._server_file = self.folder / "server.json"

    def token(self) -> str:
        """The token that commands act as: OCEANDB_TOKEN, or else the first user's."""
        return (self.settings.token or self.token_file.read_text()).strip()

    def has_store(self) -> bool:
        """Whether there is an embedded database, or a server that names another."""
        return self.cluster.data.exists() or self._announced() is not None

    def server(self) -> RunningServer:
        """The running server, started in the background if there is none."""
        with self._turn():
            while isinstance(found := self._lock_or_server(), RunningServer):
                if self._suits(found):
                    return found
                if not found.background:
                    raise Conflict(
                        f"The server at {found.url} serves another database from {self.folder}. "
                        "Run `oceandb stop`, or set another OCEANDB_HOME."
                    )
                self._terminate(found)
            with found:
                return self._start_in_background(found)

    def claim(self) -> IO[bytes]:
        """Take the server's lock for this process, from a background server if one has it."""
        with self._turn():
            while isinstance(found := self._lock_or_server(), RunningServer):
                if not found.background:
                    raise Conflict(
                        f"A server for {self.folder} is already running at {found.url}. "
                        "Run `oceandb stop` first, or set another OCEANDB_HOME."
                    )
                self._terminate(found)
            return found

    def claim_or_server(self) -> IO[bytes] | RunningServer:
        """The server's lock, or the server that has it, whichever database that serves."""
        with self._turn():
            return self._lock_or_server()

    def stop(self) -> bool:
        """Stop the server and its database. False if no server was running."""
        if not self.folder.exists():
            return False
        stopped = False
        with self._turn():
            while isinstance(found := self._lock_or_server(), RunningServer):
                self._terminate(found)
                stopped = True
            with found:
                self.cluster.stop()  # A server that was killed leaves it running.
        return stopped

    def announce(self, server: RunningServer) -> None:
        write_private(self._server_file, json.dumps(asdict(server)))

    def is_mine(self) -> bool:
        """False once this process has withdrawn, or its folder has been deleted or replaced."""
        server = self._announced()
        return server is not None and server.pid == os.getpid()

    def withdraw(self) -> None:
        if self.is_mine():
            self._server_file.unlink()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = wait_for_lock(self.folder / "start.lock")
        except OSError as error:
            raise StartupError(
                f"Cannot use {self.folder} for data: {error.strerror}. "
                "Set OCEANDB_HOME to a folder that you can write."
            ) from error
        with lock:
            yield

    def _lock_or_server(self) -> IO[bytes] | RunningServer:
        """The free lock, or else its holder. Waits while a server is starting or stopping."""
        while not (lock := try_lock(self.folder / "server.lock")):
            if server := self._announced():
                return server
            time.sleep(POLL_SECONDS)
        self._server_file.unlink(missing_ok=True)
        return lock

    def _announced(self) -> RunningServer | None:
        try:
            return RunningServer(**json.loads(self._server_file.read_text()))
        except FileNotFoundError:
            return None

    def _suits(self, server: RunningServer) -> bool:
        if self.settings.database_url:
            return server.database_url == self.settings.database_url
        # A server that the user started says which database this folder stands for.
        return server.embedded or not server.background

    def _terminate(self, server: RunningServer) -> None:
        with suppress(ProcessLookupError):
            os.kill(server.pid, signal.SIGTERM)
        time.sleep(POLL_SECONDS)

    def _start_in_background(self, lock: IO[bytes]) -> RunningServer:
        if not self.settings.database_url:
            self.cluster.programs()  # Any download happens here, where its progress shows.
        log_file = self.folder / "server.log"
        if log_file.exists():
            log_file.replace(self.folder / "server.previous.log")
        write_private(log_file, "")
        with log_file.open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "oceandb.server"],
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
        assert process.stdin
        with process.stdin:
            process.stdin.write(self.settings.model_dump_json().encode())
        while not (server := self._announced()):
            if process.poll() is not None:
                reason = log_file.read_text(errors="replace").strip()
                raise StartupError(reason or f"The server ended with status {process.returncode}.")
            time.sleep(POLL_SECONDS)
        return server
