"""What an agent meets: the hooks, and every tool of `oceandb mcp`."""

import json
import re
import secrets
import subprocess
import sys
from functools import partial
from typing import Any

from bench.corners.rig import PROGRAM, Rig
from oceandb.locks import wait_for_lock

_READS = 7


def measure(rig: Rig) -> None:
    rig.time("Command: `connect`", lambda: rig.run("connect", "claude"))
    _hooks(rig)
    _tools(rig)
    rig.time("Command: `disconnect`", lambda: rig.run("disconnect", "claude"))


def _hooks(rig: Rig) -> None:
    def shell(command: str) -> None:
        event = {"transcript_path": None, "cwd": str(rig.folder), "hook_event_name": "Stop"}
        run = partial(subprocess.check_output, shell=True, text=True, env=rig.environment)
        run(command, input=json.dumps(event))

    def settled(name: str, command: str) -> None:
        rig.time(name, lambda: shell(command))
        wait_for_lock(rig.home.folder / "agents/recorder.lock").close()

    hooks = json.loads((rig.folder / "claude/settings.json").read_text())["hooks"]
    recording, briefing = (hooks[on][0]["hooks"][0]["command"] for on in ("Stop", "SessionStart"))
    rig.time("Hook: `python -c pass`, to compare", lambda: shell(f"{sys.executable} -c pass"), 3)
    settled("Hook: recording", recording)
    settled("Hook: a briefing", briefing)
    rig.run("stop")
    settled("Hook: a briefing from a cold start", briefing)


def _tools(rig: Rig) -> None:
    def ask(method: str, **params: object) -> Any:
        assert bridge.stdin and bridge.stdout
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(request), file=bridge.stdin, flush=True)
        result = json.loads(bridge.stdout.readline())["result"]
        if result.get("isError"):
            raise RuntimeError(result)
        return result

    def tool(name: str, remark: str = "", times: int = _READS, **arguments: object) -> list[str]:
        """Gives the ids in the answer."""
        untimed.discard(name)
        call = partial(ask, "tools/call", name=name, arguments=arguments)
        answer = rig.time(f"MCP: `{name}`{remark}", call, times)
        return re.findall(r"\b[epirm]_[0-9a-f]{20}\b", answer["content"][0]["text"])

    pipe, name = subprocess.PIPE, secrets.token_hex(4)
    with subprocess.Popen(
        [PROGRAM, "mcp"], stdin=pipe, stdout=pipe, text=True, cwd=rig.folder, env=rig.environment
    ) as bridge:
        offered = rig.time("MCP: the first answer", lambda: ask("tools/list"))
        untimed = {each["name"] for each in offered["tools"]}
        question = "What did we decide to use for the database migration?"
        tool("recall", ", the first", 1, query=question, project="all")
        [memory, *_] = tool("recall", query=question, project="all", kinds=["MEMORY"])
        tool("context", query=question, project="all")
        tool("read", ", the hub", id="Hub")
        tool("walk", id="Note 21")
        tool("walk", ", a path", id="Note 21", to="Note 1999")
        tool("why", id=memory)
        [run] = tool("graphql", query="{ runs(first: 1) { nodes { id } } }")
        tool("read", ", a run", id=run)
        tool("submit_run_summary", run_id=run, summary="It went well.")
        [entry] = tool("add_entry", content=f"Kiln {name} fires at cone six.")
        said = {"content": f"Kiln {name} fires at cone six.", "quote": "fires at cone six"}
        tool("remember", times=1, topic="Kiln", evidence_id=entry, **said)
        tool("save_page", times=1, title=name, content="See [[Hub]].")
        tool("add_insight", title="A risk", body="The kiln is old.")
        tool("graphql_write", query=f'mutation {{ pinEntry(id: "{entry}") {{ id }} }}')
        tool("retract", times=1, id=entry, reason="Wrong.")
    if untimed:
        raise RuntimeError(f"Not timed: {', '.join(sorted(untimed))}")
