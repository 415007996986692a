"""What one agent was told, another knows, with nothing started, verified or pinned by hand."""

import asyncio
import json
import re
import subprocess
import sys

import pytest

from oceandb.home import Home
from oceandb.settings import Settings
from tests.agents import over_http, over_stdio
from tests.transcripts import Claude, write

DECISION = "We decided to keep the firing log in SQLite instead of MySQL."
CITED = re.compile(
    r"\[(m_\w+), memory, inference, .*via claude-code] .*SQLite.*\n"
    rf'  \[claim \w+ of \1, inference, quoting e_\w+] "{DECISION}?"'
)


@pytest.fixture
async def home(machine, new_database):
    machine.setenv("OCEANDB_DATABASE_URL", await new_database())
    home = Home(Settings())
    yield home
    machine.wait_for_recorder()
    home.stop()


async def test_a_decision_reaches_another_agent_and_its_next_briefing(machine, home):
    kiln, question = machine.folder("kiln"), "Which database holds the firing log?"
    run = Claude(cwd=str(kiln))
    write(machine.home / ".claude/projects/kiln/s1.jsonl", run.user(DECISION), run.reply("Done."))

    async with over_stdio(kiln) as stdio:
        assert '"agent":"mcp"' in await stdio.graphql(query="{ viewer { agent } }")
        machine("import", machine.home / ".claude")
        async with asyncio.timeout(60):
            while "SQLite" not in await stdio.graphql(query="{ memories { nodes { content } } }"):
                await asyncio.sleep(0.1)

        token = (await asyncio.to_thread(machine, "token", "create", "--agent", "codex")).strip()
        async with over_http(home.server().url, token) as http:
            [memory] = CITED.findall(await http.recall(query=question))

        machine("connect", "gemini")
        machine("stop")
        machine.delenv("OCEANDB_DATABASE_URL")
        machine.setenv("OCEANDB_BRIEFING_SECONDS", "50")
        assert re.search(rf"\[{memory}, inference, .*SQLite", machine.briefing("gemini", kiln))

        # The bridge has outlived the server that it started.
        assert CITED.findall(await stdio.recall(query=question)) == [memory]


def test_the_bridge_answers_every_line_even_after_its_input_ends(machine, served, ada):
    machine.sign_in(served, ada)
    hello = {"protocolVersion": "2025-03-26", "capabilities": {}}
    hello["clientInfo"] = {"name": "old", "version": "1"}
    call = {"name": "graphql", "arguments": {"query": "{ viewer { agent user { id } } }"}}
    messages = [
        {"id": 0, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": "call", "method": "tools/call", "params": call},
        {"id": 2, "method": "no/such"},
    ]
    lines = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    done = subprocess.run(
        [sys.executable, "-m", "oceandb", "mcp", "--agent", "scribe"],
        input="\r\n".join(["not JSON", "", *lines]),
        capture_output=True,
        text=True,
        timeout=60,
        check=True,
    )
    answers = {answer["id"]: answer for answer in map(json.loads, done.stdout.splitlines())}
    assert answers[0]["result"]["protocolVersion"] == "2025-03-26"
    viewer = json.loads(answers["call"]["result"]["content"][0]["text"].splitlines()[1])
    assert viewer["data"]["viewer"] == {"agent": "scribe", "user": {"id": ada.user_id}}
    errors = {key: answer["error"]["code"] for key, answer in answers.items() if "error" in answer}
    assert errors == {None: -32700, 2: -32601}
