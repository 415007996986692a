"""Server processes for benchmarks, on loopback."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

_START_SECONDS = 120
_URL = re.compile(r"http://127\.0\.0\.1:\d+")
_OCEANDB = "from oceandb.cli import main; main()"
_ON_STOCK_EXECUTOR = (
    "import functools, oceandb.server.app as app;"
    "app.Api = functools.partial(app.Api, planned=False);"
)


@dataclass(frozen=True, slots=True)
class Server:
    url: str
    pid: int

    def resident_megabytes(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) / 1024


@contextmanager
def started(command: Sequence[str | Path], variables: Mapping[str, str]) -> Iterator[Server]:
    """Runs a command that prints its URL once it is serving."""
    environment = {name: value for name, value in os.environ.items() if "OCEANDB" not in name}
    environment |= {"PYTHONUNBUFFERED": "1", **variables}
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not (url := _URL.search(output := Path(log.name).read_text())):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{output}")
                time.sleep(0.05)
            yield Server(url[0], process.pid)
        finally:
            process.terminate()


@contextmanager
def oceandb(database_url: str, *, planned: bool = True, **settings: str) -> Iterator[Server]:
    """`oceandb serve` over that database. `settings` are OCEANDB_* variables, in lower case."""
    program = _OCEANDB if planned else _ON_STOCK_EXECUTOR + _OCEANDB
    with tempfile.TemporaryDirectory() as home:
        settings |= {"home": home, "database_url": database_url}
        variables = {f"OCEANDB_{name.upper()}": value for name, value in settings.items()}
        with started([sys.executable, "-c", program, "serve", "--port", "0"], variables) as server:
            yield server
