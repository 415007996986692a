"""One PostgreSQL data folder: creating it, starting it and stopping it."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

from oceandb.errors import StartupError
from oceandb.files import write_private
from oceandb.locks import try_lock
from oceandb.postgres import download
from oceandb.postgres.launch import give_to_postgres, launch
from oceandb.postgres.tuning import default_options

OWNER = DATABASE = "oceandb"
SUPERUSER = "postgres"
SOCKET = ".s.PGSQL.5432"
MAX_SOCKET_PATH_BYTES = 103
STOP_SECONDS = 120
POLL_SECONDS = 0.01


class Cluster:
    """The caller makes sure that only one process at a time manages a folder."""

    def __init__(
        self,
        folder: Path,
        cache: Path,
        channel: str = "conda-forge",
        options: Mapping[str, str] | None = None,
    ) -> None:
        self.folder = folder.absolute()
        self.data = self.folder / "data"
        self.log = self.folder / "postgres.log"
        self._pid_file = self.data / "postmaster.pid"
        self._password_file = self.folder / "password"
        self._cache, self._channel = cache, channel
        self._options = default_options() | dict(options or {})
        self._process: subprocess.Popen[bytes] | None = None
        self._socket_folder = self.data

    def allow_connections(self, count: int) -> None:
        """From the next start."""
        self._options["max_connections"] = str(count)

    def programs(self) -> Path:
        """The folder holding `postgres` and `psql`, of the version that made the data."""
        version = self.data / "PG_VERSION"
        major = int(version.read_text()) if version.exists() else download.MAJOR_VERSION
        return download.programs(self._cache, self._channel, major)

    def url(self, database: str = DATABASE, user: str = OWNER) -> str:
        host = quote(os.fsencode(self._socket_folder), safe="")
        password = self._password_file.read_text()
        return f"postgresql://{user}:{password}@/{database}?host={host}&port=5432"

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        """Return once PostgreSQL takes connections, replacing any that a crash left behind."""
        programs = self.programs()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._vacate() as lock, self.log.open("ab") as log:
            if not self.data.exists():
                self._create(programs, log, lock)
            # PostgreSQL would take a reused process id in these for a running server.
            self._pid_file.unlink(missing_ok=True)
            (self.data / f"{SOCKET}.lock").unlink(missing_ok=True)
            options = [f"--{name}={value}" for name, value in self._options.items()]
            self._process = launch(programs / "postgres", options, self.data, log, lock)
        self._shorten_socket_path()
        while self._pid_file_line(7) != "ready":
            if not self.running:
                raise self._failure("PostgreSQL did not start")
            time.sleep(POLL_SECONDS)

    @contextmanager
    def started(self) -> Iterator[str]:
        """Gives the owner's URL, and stops afterwards."""
        try:
            self.start()
            yield self.url()
        finally:
            self.stop()

    def stop(self) -> None:
        """Stop this folder's PostgreSQL, whoever started it."""
        if self._process:
            self._process.send_signal(signal.SIGINT)
            self._process.wait()
            self._process = None
        elif self.folder.exists():
            self._vacate().close()
        if self._socket_folder != self.data:
            shutil.rmtree(self._socket_folder.parent, ignore_errors=True)
            self._socket_folder = self.data

    def _vacate(self) -> IO[bytes]:
        """Take the lock that every PostgreSQL process inherits, ending those that hold it."""
        deadline = time.monotonic() + STOP_SECONDS
        asked = None
        while time.monotonic() < deadline:
            if lock := try_lock(self.folder / "postgres.lock"):
                return lock
            if (pid := self._pid_file_line(0)) and pid != asked:
                asked = pid
                with suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGINT)
            time.sleep(POLL_SECONDS)
        raise self._failure(f"An earlier PostgreSQL still uses {self.data} and does not stop")

    def _create(self, programs: Path, log: IO[bytes], lock: IO[bytes]) -> None:
        # Built aside and renamed, so that an interrupted first start leaves no half-made folder.
        draft = self.folder / "data.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        give_to_postgres(draft)

        def run(program: str, arguments: list[str], script: str = "") -> None:
            process = launch(programs / program, arguments, draft, log, lock, subprocess.PIPE)
            process.communicate(script.encode())
            if process.returncode:
                raise self._failure("PostgreSQL could not create its data folder")

        password = secrets.token_hex(24)
        durable = self._options.get("fsync") != "off"
        run(
            "initdb",
            [
                f"--username={SUPERUSER}",
                "--auth=reject",
                "--encoding=UTF8",
                "--locale=C",
                "--locale-provider=builtin",
                "--builtin-locale=C.UTF-8",
                "--no-instructions",
                *([] if durable else ["--no-sync"]),
            ],
        )
        run(
            "postgres",
            ["--single", "--exit_on_error=on", f"--fsync={durable}", "template1"],
            # A long random password needs no stretching, which would slow each connection.
            "SET scram_iterations = 1\n"
            f"ALTER ROLE {SUPERUSER} PASSWORD '{password}'\n"
            f"CREATE ROLE {OWNER} LOGIN CREATEROLE PASSWORD '{password}'\n"
            "CREATE EXTENSION vector\n"
            f"CREATE DATABASE {DATABASE} OWNER {OWNER}\n",
        )
        write_private(draft / "pg_hba.conf", "local all all scram-sha-256\n")
        give_to_postgres(draft / "pg_hba.conf")
        write_private(self._password_file, password)
        draft.rename(self.data)

    def _shorten_socket_path(self) -> None:
        """Reach a socket whose own path is too long through a short, private symbolic link."""
        path = os.fsencode(self._socket_folder / SOCKET)
        # In a connection string, a comma would separate two hosts.
        if len(path) > MAX_SOCKET_PATH_BYTES or b"," in path:
            self._socket_folder = Path(tempfile.mkdtemp(prefix="oceandb-", dir="/tmp")) / "socket"
            self._socket_folder.symlink_to(self.data)

    def _pid_file_line(self, index: int) -> str | None:
        try:
            return self._pid_file.read_bytes().splitlines()[index].strip().decode()
        except FileNotFoundError, IndexError:
            return None

    def _failure(self, what: str) -> StartupError:
        last_lines = self.log.read_text(errors="replace").strip().splitlines()[-5:]
        return StartupError("\n".join([f"{what}. The end of {self.log}:", *last_lines]))
