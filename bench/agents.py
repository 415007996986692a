"""Times the hooks and MCP, in milliseconds, as an agent meets them, in a temporary home folder."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from oceandb.home import Home
from oceandb.locks import wait_for_lock
from oceandb.settings import Settings


def median_ms(work: Callable[[], object], times: int, before: Callable[[], object] = list) -> float:
    spans = []
    for _ in range(times):
        before()
        start = time.perf_counter()
        work()
        spans.append(time.perf_counter() - start)
    return round(statistics.median(spans) * 1000, 1)


def measure(folder: Path, home: Home) -> None:
    def shell(command: str, stdin: str = "") -> str:
        return subprocess.check_output(command, shell=True, input=stdin, text=True, cwd=folder)

    def settle() -> None:
        wait_for_lock(home.folder / "agents/recorder.lock").close()

    def brief() -> None:
        assert "cone six" in shell(hooks["SessionStart"][0]["hooks"][0]["command"], event)

    def ask(method: str, **params: object) -> None:
        assert bridge.stdin and bridge.stdout
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(request), file=bridge.stdin, flush=True)
        assert not json.loads(bridge.stdout.readline())["result"].get("isError")

    def recall() -> None:
        ask("tools/call", name="recall", arguments={"query": "How hot is the kiln?"})

    def memory() -> str:
        return shell(f"ps -o rss= -p {home.server().pid}").strip() + " KiB"

    shell(f"{sys.executable} -m oceandb connect claude")
    hooks = json.loads((folder / "settings.json").read_text())["hooks"]
    event = json.dumps({"transcript_path": None, "cwd": str(folder), "hook_event_name": "Stop"})
    record = hooks["Stop"][0]["hooks"][0]["command"]
    bare = f"{sys.executable} -c pass"
    # In turns, so that both meet the same load.
    pairs = [
        (median_ms(lambda: shell(bare), 1, settle), median_ms(lambda: shell(record, event), 1))
        for _ in range(9)
    ]
    print("python -c pass, recording hook:", *map(statistics.median, zip(*pairs, strict=True)))

    settle()
    home.stop()
    print("Server:", memory())
    command, pipe = [sys.executable, "-m", "oceandb", "mcp"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=folder) as bridge:
        print("First answer of `oceandb mcp`:", median_ms(lambda: ask("tools/list"), 1))
        print("Server with the SDK:", memory())
        fact = {"topic": "Kiln", "content": "The kiln fires at cone six."}
        ask("tools/call", name="remember", arguments=fact)
        print("recall over stdio:", median_ms(recall, 51))
        print("Server with the SDK and the model:", memory())
    print("Briefing:", median_ms(brief, 3, settle))
    print("Briefing from a cold start:", median_ms(brief, 3, lambda: (settle(), home.stop())))
    settle()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"CLAUDE_CONFIG_DIR": folder, "OCEANDB_HOME": f"{folder}/data"}
        os.environ |= {"OCEANDB_URL": "", "OCEANDB_TOKEN": "", "OCEANDB_DATABASE_URL": ""}
        home = Home(Settings())
        try:
            measure(Path(folder), home)
        finally:
            home.stop()


main()
