"""One data folder with its server, and the times taken on it."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from oceandb.home import Home
from oceandb.settings import Settings

PROGRAM = str(Path(sys.executable).with_name("oceandb"))


class Cost(NamedTuple):
    seconds: float
    # The peaks of the command and of the server, where work is streamed.
    megabytes: tuple[float, float] | None = None


class Rig:
    def __init__(self, folder: Path, scale: int) -> None:
        self.folder, self.scale = folder, scale
        self.costs: dict[str, Cost] = {}
        self._spans: dict[str, list[float]] = {}
        # Jobs run in a part of their own, so that they take no time from anything else.
        self.settings = Settings(home=folder / "home", worker=False)
        self.home = Home(self.settings)
        self.environment = {
            **{name: value for name, value in os.environ.items() if "OCEANDB" not in name},
            "OCEANDB_HOME": str(self.settings.home),
            "OCEANDB_CACHE": str(self.settings.cache),
            "OCEANDB_WORKER": "false",
            "CLAUDE_CONFIG_DIR": str(folder / "claude"),
        }

    def note(self, name: str, cost: Cost) -> None:
        self.costs[name] = cost
        print(f"{self.scale}× {cost.seconds * 1000:10.1f} ms  {name}", file=sys.stderr)

    def time[T](self, name: str, work: Callable[[], T], times: int = 1) -> T:
        """Notes the median of all the times under this name, and gives the last result."""
        spans = self._spans.setdefault(name, [])
        for _ in range(times):
            started = time.perf_counter()
            result = work()
            spans.append(time.perf_counter() - started)
        self.note(name, Cost(statistics.median(spans)))
        return result

    def run(
        self,
        *arguments: object,
        variables: Mapping[str, str] | None = None,
        meanwhile: Callable[[int], object] | None = None,
    ) -> str:
        """`meanwhile` is called with the command's process id, again and again."""
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(
                [PROGRAM, *map(str, arguments)],
                env={**self.environment, **(variables or {})},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )
            while meanwhile and process.poll() is None:
                meanwhile(process.pid)
                time.sleep(0.02)
            failed = process.wait()
            for file in (output, errors):
                file.seek(0)
            if failed:
                sys.exit(f"`oceandb {arguments[0]}` failed:\n{output.read()}{errors.read()}")
            return output.read().strip()

    def stream(
        self, name: str, *arguments: object, variables: Mapping[str, str] | None = None
    ) -> None:
        """Times one long command, with its memory and the server's."""
        server, peaks = self.home.server().pid, []
        Path(f"/proc/{server}/clear_refs").write_text("5")  # Forgets the peak so far.
        started = time.perf_counter()
        self.run(*arguments, variables=variables, meanwhile=lambda pid: peaks.append(_peak(pid)))
        # The first sample may be of this process, before it became the command.
        self.note(name, Cost(time.perf_counter() - started, (max(peaks[1:]), _peak(server))))


def _peak(pid: int) -> float:
    """In MB. One that has just ended has none."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0
