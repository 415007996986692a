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
from typing import Any, NamedTuple, TypeVar

from oceandb.home import Home
from oceandb.settings import Settings

T = TypeVar("T")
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

    def time(self, name: str, work: Callable[[], T], times: int = 1) -> T:
        """Notes the median of all the times under this name, and gives the last result."""
        spans = self._spans.setdefault(name, [])
        for _ in range(times):
            started = time.perf_counter()
            result = work()
            spans.append(time.perf_counter() - started)
        self.note(name, Cost(statistics.median(spans)))
        return result

    def run(self, *arguments: object, variables: Mapping[str, str] | None = None) -> str:
        return self._run(arguments, variables)[0]

    def stream(
        self, name: str, *arguments: object, variables: Mapping[str, str] | None = None
    ) -> None:
        """Times one long command, with its memory and the server's."""
        server = Path("/proc", str(self.home.server().pid))
        (server / "clear_refs").write_text("5")  # Forgets the peak so far.
        started = time.perf_counter()
        _, usage = self._run(arguments, variables)
        seconds = time.perf_counter() - started
        [peak] = re.findall(r"VmHWM:\s*(\d+)", (server / "status").read_text())
        self.note(name, Cost(seconds, (usage.ru_maxrss / 1024, int(peak) / 1024)))

    def _run(
        self, arguments: tuple[object, ...], variables: Mapping[str, str] | None
    ) -> tuple[str, Any]:
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(
                [PROGRAM, *map(str, arguments)],
                env={**self.environment, **(variables or {})},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )
            _, process.returncode, usage = os.wait4(process.pid, 0)
            for file in (output, errors):
                file.seek(0)
            if process.returncode:
                sys.exit(f"`oceandb {arguments[0]}` failed:\n{output.read()}{errors.read()}")
            return output.read().strip(), usage
