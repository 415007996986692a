"""Fixtures that run the real `oceandb` command on a temporary home."""

import json
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from oceandb.home import Home
from oceandb.settings import Settings

PROGRAM = Path(sys.executable).with_name("oceandb")
TIMEOUT_SECONDS = 90


class Command:
    """`command("user", "add", "ada")` runs it. Keyword arguments set OCEANDB_* variables."""

    def __init__(self, home, **settings):
        self.home = home
        self.settings = {"home": home, "idle_seconds": 120, **settings}

    def start(self, *arguments, **settings):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("OCEANDB_") or name in ("OCEANDB_CACHE", "OCEANDB_CONDA_CHANNEL")
        }
        own = {f"OCEANDB_{k.upper()}": str(v) for k, v in (self.settings | settings).items()}
        return subprocess.Popen(
            [PROGRAM, *map(str, arguments)],
            env=inherited | own,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def __call__(self, *arguments, stdin="", status=0, **settings):
        process = self.start(*arguments, **settings)
        stdout, stderr = process.communicate(stdin, timeout=TIMEOUT_SECONDS)
        assert process.returncode == status, stderr
        assert "Traceback" not in stderr
        return SimpleNamespace(stdout=stdout, stderr=stderr)

    def query(self, document, **settings):
        return json.loads(self("query", document, **settings).stdout)["data"]

    @contextmanager
    def serve(self, *arguments, **settings):
        """A foreground server's `process`, `url`, `token` and `output` up to its sign-in link."""
        with self.start("serve", "--port", 0, *arguments, **settings) as process:
            # A server that never prints its link must fail the test rather than hang it.
            watchdog = threading.Timer(TIMEOUT_SECONDS, process.terminate)
            watchdog.start()
            try:
                output = ""
                while not (link := re.search(r"(http://\S+)/#token=(\S+)", output)):
                    line = process.stdout.readline()
                    assert line, process.stderr.read()
                    output += line
                watchdog.cancel()
                yield SimpleNamespace(process=process, url=link[1], token=link[2], output=output)
            finally:
                watchdog.cancel()
                process.terminate()


@contextmanager
def command_on(home, **settings):
    """Whatever server the commands started is stopped at the end."""
    command = Command(home, **settings)
    try:
        yield command
    finally:
        Home(Settings(home=home)).stop()


@pytest.fixture
async def command(tmp_path, new_database):
    """The command on a fresh database of the shared cluster, which is quicker than its own."""
    with command_on(tmp_path / "home", database_url=await new_database()) as command:
        yield command
