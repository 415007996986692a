"""Times `oceandb import` and `recordRun` on generated Claude Code transcripts: docs/runs.md."""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bench.text import prose
from oceandb.client import Client, connect
from oceandb.home import Home
from oceandb.settings import Settings

_RECORD = "mutation ($input: RunInput!) { recordRun(input: $input) { id } }"


def _lines(rng: random.Random) -> Iterator[str]:
    """Endless turns of a prompt, three tool calls and a reply. One output in fifty is 200 kB."""
    session, parent = str(uuid.uuid4()), None
    common = {"sessionId": session, "cwd": f"/src/p{rng.randrange(20)}"}

    def line(kind: str, content: object, **fields: object) -> str:
        nonlocal parent
        record = {"type": kind, "parentUuid": parent, "uuid": (parent := str(uuid.uuid4()))}
        return json.dumps(common | record | fields | {"message": {"content": content}}) + "\n"

    while True:
        yield line("user", prose(rng, 20))
        for _ in range(3):
            call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"c": prose(rng, 8)}}
            yield line("assistant", [call])
            output = prose(rng, 150)
            output *= 200_000 // len(output) if rng.random() < 0.02 else 1
            result = {"type": "tool_result", "tool_use_id": "t", "content": output}
            yield line("user", [result], toolUseResult=output)
        yield line("assistant", [{"type": "text", "text": prose(rng, 60)}])


def _import(label: str, home: Path, path: Path) -> None:
    started = time.perf_counter()
    command = [str(Path(sys.executable).with_name("oceandb")), "import", "--json", str(path)]
    environment = {name: value for name, value in os.environ.items() if "OCEANDB" not in name}
    with subprocess.Popen(
        command, env=environment | {"OCEANDB_HOME": str(home)}, stdout=subprocess.PIPE
    ) as process:
        counts = json.loads(process.stdout.read() if process.stdout else "")["counts"]
        usage = os.wait4(process.pid, 0)[2]
    seconds, megabytes = time.perf_counter() - started, usage.ru_maxrss / 1024
    print(f"| {label} | {counts.get('new events', 0):,} | {seconds:.1f} s | {megabytes:.0f} MB |")


def _append_milliseconds(client: Client, length: int) -> float:
    def record(numbers: range) -> float:
        events = [{"externalId": str(n), "role": "USER", "content": f"turn {n}"} for n in numbers]
        run = {"externalId": f"of {length}", "agent": "bench", "events": events}
        started = time.perf_counter()
        client.execute(_RECORD, {"input": run | {"sharedEventIds": True}})
        return (time.perf_counter() - started) * 1000

    for start in range(0, length, 1000):
        record(range(start, min(start + 1000, length)))
    return statistics.median(record(range(n, n + 1)) for n in range(length, length + 200))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.runs", description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="*", default=[50, 500])
    parser.add_argument("--files", type=int, nargs="*", default=[500, 5000])
    parser.add_argument("--lengths", type=int, nargs="*", default=[10, 20_000])
    options = parser.parse_args()
    rng = random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(home=Path(scratch, "home"))
        try:
            with connect(settings) as client:
                for length in options.lengths:
                    took = _append_milliseconds(client, length)
                    print(f"Appending a turn to a run of {length:,}: {took:.1f} ms")
            for megabytes in options.megabytes:
                path, lines = Path(scratch, f"{megabytes}.jsonl"), _lines(rng)
                with path.open("w") as file:
                    while file.tell() < megabytes * 10**6:
                        file.writelines(islice(lines, 8))
                _import(f"One transcript of {megabytes} MB", settings.home, path)
                with path.open("a") as file:
                    file.writelines(islice(lines, 8))
                _import("The same, grown by a turn", settings.home, path)
            for count in options.files:
                folder = Path(scratch, str(count))
                folder.mkdir()
                for number in range(count):
                    (folder / f"{number}.jsonl").write_text("".join(islice(_lines(rng), 16)))
                _import(f"{count:,} transcripts", settings.home, folder)
                _import("The same, unchanged", settings.home, folder)
        finally:
            Home(settings).stop()


main()
