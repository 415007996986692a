"""`oceandb connect` and `disconnect`, and the hooks that they put in place."""

import json
import os
import socket
import stat
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oceandb.agents.json_text import JsonText
from oceandb.agents.settings_files import add_to_json, remove_from_json
from oceandb.files import PrivateJson
from oceandb.locks import wait_for_lock
from tests.transcripts import RUNS, Claude, write

THEIRS = {
    ".claude/.claude.json": '{"numStartups":3,"mcpServers":{"other":{"command":"x"}}}',
    ".claude/settings.json": (
        '\ufeff{\r\n\t"hooks": {\r\n\t\t"Stop": [\r\n\t\t\t{"hooks": [{"command": "say é"}]}\r\n'
        '\t\t],\r\n\t\t"SessionEnd": []\r\n\t}\r\n}\r\n'
    ),
    ".codex/config.toml": (
        '# Mine\nmodel = "o" # why\n\n[mcp_servers.oceandb]\ncommand = "by-hand"\n\n'
        "# About this\n[mcp_servers.other]\ncommand = 'x'"
    ),
    ".gemini/settings.json": (
        '// Top\n{\n  /* A "quoted" } note */\n  "url": "http://a//b",\n  "mcpServers": {\n'
        '    // None yet\n  },\n  "theme": "dark" // Easy on the eye\n}\n'
    ),
}


def settings_of(machine):
    files = (file for file in machine.home.glob(".*/*") if file.is_file())
    return {str(file.relative_to(machine.home)): file.read_bytes().decode() for file in files}


async def working_agents(person):
    tokens = (await person.ask("{ viewer { tokens { agent revokedAt } } }"))["tokens"]
    return sorted(token["agent"] for token in tokens if token["agent"] and not token["revokedAt"])


async def runs_of(person):
    return {run["externalId"]: run for run in (await person.ask(RUNS))["nodes"]}


async def test_connecting_keeps_all_else_can_be_repeated_and_is_undone(machine, served, ada):
    machine.setenv("OCEANDB_TOKEN", ada.token)
    for name, text in THEIRS.items():
        machine.folder(name.partition("/")[0])
        (machine.home / name).write_bytes(text.encode())
    linked = machine.home / ".gemini/settings.json"
    linked.symlink_to(linked.rename(machine.home / "dotfile.json"))
    linked.chmod(0o644)

    def each(*arguments):
        return "".join(machine(*arguments, agent) for agent in ("claude", "codex", "gemini"))

    shown = each("connect", "--url", served.url, "--dry-run")
    assert "[mcp_servers.oceandb]" in shown
    assert (settings_of(machine), await working_agents(ada)) == (THEIRS, [])

    each("connect", "--url", served.url)
    connected = settings_of(machine)
    assert "need no change" in each("connect", "--url", served.url)
    assert settings_of(machine) == connected
    assert await working_agents(ada) == ["claude-code", "codex", "gemini-cli"]
    assert set(json.loads(connected[".claude/.claude.json"])["mcpServers"]) == {"other", "oceandb"}
    assert tomllib.loads(connected[".codex/config.toml"])["mcp_servers"]["oceandb"]["args"]
    gemini = JsonText(connected[".gemini/settings.json"])
    assert gemini.get("hooks", "AfterAgent", 0, "hooks", 0, "timeout") == 3000
    assert linked.is_symlink()
    assert stat.S_IMODE(linked.stat().st_mode) == 0o644
    texts = {file: file.read_text() for file in machine.home.rglob("*") if file.is_file()}
    [keyring] = [file for file, text in texts.items() if "odb_" in text]
    assert stat.S_IMODE(keyring.stat().st_mode) == 0o600
    assert ada.token not in texts[keyring]

    each("disconnect")
    assert (settings_of(machine), await working_agents(ada)) == (THEIRS, [])


async def test_disconnecting_keeps_what_was_added_since(machine, served, ada):
    machine.sign_in(served, ada)
    machine.delenv("CLAUDE_CONFIG_DIR")
    machine("connect", "claude")
    machine("connect", "codex")
    with PrivateJson(machine.home / ".claude.json").edit() as saved:
        saved["numStartups"] = 1
    with (machine.home / ".codex/config.toml").open("a") as file:
        file.write('\n# Mine\n[projects."/src"]\ntrust_level = "trusted"\n')
    machine("disconnect", "claude")
    machine("disconnect", "codex")
    assert json.loads((machine.home / ".claude.json").read_text()) == {"numStartups": 1}
    assert settings_of(machine) == {
        ".codex/config.toml": '\n# Mine\n[projects."/src"]\ntrust_level = "trusted"\n'
    }


@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": [}}'),
        ("gemini", ".gemini/settings.json", '{"hooks": []}'),
        ("codex", ".codex/config.toml", 'mcp_servers = { other = { command = "x" } }'),
    ],
)
async def test_a_file_that_cannot_be_edited_stops_it_all(machine, served, ada, agent, name, text):
    machine.sign_in(served, ada)
    machine.folder(f".{agent}")
    (machine.home / name).write_text(text)
    assert name in machine("connect", agent, fails=True)
    assert (settings_of(machine), await working_agents(ada)) == ({name: text}, [])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.data())
def test_json_in_any_layout_gets_its_text_back(data):
    gaps = st.sampled_from(["", " ", "\n  ", " // a, }\n", '/* "b" */', "\n\n"])
    words = [
        '{ "a" : 1 }',
        '{ "a" : [ 1 , ] , }',
        '{ "hooks" : { "Stop" : [ { } ] } , "b" : "//" }',
    ]
    text = "".join(word + data.draw(gaps) for word in data.draw(st.sampled_from(words)).split())
    server, hook = {"args": ["-P", "-m", "oceandb", "mcp", "--agent", "x"]}, {}
    hook["command"] = "python oceandb/agents/hook.py"
    added, before = add_to_json(text, server, {"Stop": hook})
    assert JsonText(added).get("hooks", "Stop")[-1] == {"hooks": [hook]}
    assert JsonText(added).get("mcpServers") == {"oceandb": server}
    assert remove_from_json(added, before) == text


def test_a_hook_that_fails_says_why_in_its_log_alone(machine, served, ada):
    machine.sign_in(served, ada)
    machine("connect", "claude")
    (machine.data / "agents/claude-code/queue").rmdir()
    assert machine.hook("claude", "Stop") == ""
    assert "Could not record: FileNotFoundError" in (machine.data / "hooks.log").read_text()


async def test_hooks_record_runs_and_catch_up_after_the_server_was_away(machine, served, ada):
    kiln = machine.folder("kiln")
    earlier = machine.transcript("earlier", kiln, "From before connecting.")
    os.utime(earlier, (1, 1))
    machine.sign_in(served, ada)
    machine("connect", "claude")
    machine.sign_out()
    connection = PrivateJson(machine.data / "agents/claude-code/connection.json")
    keyring = machine.data / "keyring.json"

    with socket.create_server(("127.0.0.1", 0)) as silent:
        away = f"http://127.0.0.1:{silent.getsockname()[1]}"
        files = {file: file.read_text() for file in (connection.path, keyring)}
        for file, text in files.items():
            file.write_text(text.replace(served.url, away))
        machine.setenv("OCEANDB_BRIEFING_SECONDS", "0.2")
        assert machine.briefing("claude", kiln) == ""
    queued = machine.transcript("queued", kiln, "Said while it was away.")
    assert machine.hook("claude", "Stop", transcript_path=queued, cwd=kiln) == ""
    assert machine.hook("claude", "Stop", stdin="not JSON") == ""
    machine.wait_for_recorder()
    assert "No answer" in (machine.data / "hooks.log").read_text()

    for file, text in files.items():
        file.write_text(text)
    machine.transcript("missed", kiln, "No hook ran for this.")
    subagent = Claude("missed", cwd=str(kiln), isSidechain=True, agentId="a1")
    write(queued.parent / "missed/subagents/agent-a1.jsonl", subagent.user("Look around."))
    last = machine.transcript("last", kiln, "Goodbye.").rename(kiln / 'é "odd\\".jsonl')
    reply = 'It sends {"transcript_path": "/elsewhere"}.'
    machine.hook("claude", "SessionEnd", last_assistant_message=reply, transcript_path=last)
    machine.wait_for_recorder()

    runs = await runs_of(ada)
    assert set(runs) == {"queued", "missed", "missed/a1", "last"}
    assert (runs["queued"]["finished"], runs["last"]["finished"]) == (False, True)
    assert list((machine.data / "agents/claude-code/queue").iterdir()) == []


async def test_the_recorder_ends_though_a_disconnected_agent_left_a_queue(machine, served, ada):
    machine.sign_in(served, ada)
    machine("connect", "claude")
    machine("disconnect", "claude")
    # A hook that was under way may queue its event after the disconnection.
    left = machine.data / "agents/claude-code/queue/late.json"
    left.parent.mkdir(parents=True, exist_ok=True)
    left.write_text("{}")

    with wait_for_lock(machine.data / "agents/recorder.lock") as lock:
        recorder = [sys.executable, "-m", "oceandb.agents", "record"]
        assert subprocess.run(recorder, stdout=lock, timeout=30).returncode == 0
