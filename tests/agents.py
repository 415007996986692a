"""A person's machine in a temporary folder: its commands, its agents' hooks and its MCP clients."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import asynccontextmanager

import httpx2
import pytest
from huggingface_hub.constants import HF_HOME
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from typer.testing import CliRunner

from graph.errors import OceanError
from oceandb.agents.json_text import JsonText
from oceandb.cli import app
from oceandb.locks import wait_for_lock
from oceandb.settings import Settings
from tests.transcripts import Claude, write

NODE_ID = re.compile(r"\b[epirm]_[0-9a-f]{20}\b")
HOOK_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}


class Machine:
    def __init__(self, home, monkeypatch):
        self.home, self.data = home, home / "ocean's data"
        self.setenv, self.delenv = monkeypatch.setenv, monkeypatch.delenv
        cache = Settings().cache
        for name in list(os.environ):
            if name.startswith(("OCEANDB_", "CLAUDE_")) and name != "OCEANDB_CONDA_CHANNEL":
                self.delenv(name)
        places = {
            "HOME": home,
            "CLAUDE_CONFIG_DIR": home / ".claude",
            "CODEX_HOME": home / ".codex",
            "GEMINI_CLI_HOME": home,
            "OCEANDB_HOME": self.data,
            "OCEANDB_CACHE": cache,
            "HF_HOME": HF_HOME,
        }
        for name, place in places.items():
            self.setenv(name, str(place))

    def sign_in(self, server, person):
        self.setenv("OCEANDB_URL", server.url)
        self.setenv("OCEANDB_TOKEN", person.token)

    def sign_out(self):
        self.delenv("OCEANDB_URL")
        self.delenv("OCEANDB_TOKEN")

    def __call__(self, *arguments, fails=False):
        """What the command printed, or else the error that it ended with."""
        result = CliRunner().invoke(app, list(map(str, arguments)))
        if isinstance(result.exception, OceanError):
            assert fails, result.exception
            return str(result.exception)
        if not isinstance(result.exception, SystemExit | None):
            raise result.exception
        assert bool(result.exit_code) == fails, result.output
        return result.output

    def folder(self, name):
        (self.home / name).mkdir(parents=True, exist_ok=True)
        return self.home / name

    def transcript(self, session, folder, said):
        run = Claude(session, cwd=str(folder), timestamp=time.strftime("%FT%TZ", time.gmtime()))
        path = self.home / ".claude/projects/any" / f"{session}.jsonl"
        return write(path, run.user(said), run.reply("Noted."))

    def hook(self, agent, event, stdin=None, **fields):
        """Runs the hook in the agent's settings as the agent would, and gives what it printed."""
        settings = JsonText((self.home / HOOK_FILES[agent]).read_text())
        [hook] = settings.get("hooks", event)[-1]["hooks"]
        stdin = stdin or json.dumps({"hook_event_name": event, **fields}, default=str)
        done = subprocess.run(
            hook["command"], shell=True, input=stdin, capture_output=True, text=True, timeout=60
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def briefing(self, agent, folder):
        printed = self.hook(agent, "SessionStart", cwd=folder, transcript_path=None)
        return printed and json.loads(printed)["hookSpecificOutput"]["additionalContext"]

    def wait_for_recorder(self):
        if (self.data / "agents").exists():
            wait_for_lock(self.data / "agents/recorder.lock").close()


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return Machine(tmp_path.resolve(), monkeypatch)


class Tools:
    """`await tools.recall(query=...)` gives a result's text, and `tools.error(...)` a failure's."""

    def __init__(self, client):
        self.client = client

    def __getattr__(self, name):
        return lambda **arguments: self._call(name, arguments, False)

    async def error(self, name, **arguments):
        return await self._call(name, arguments, True)

    async def new(self, name, **arguments):
        """The id of what the tool wrote."""
        return NODE_ID.search(await self._call(name, arguments, False))[0]

    async def _call(self, name, arguments, fails):
        result = await self.client.call_tool(name, arguments)
        assert result.is_error == fails, result.content
        return result.content[0].text


@asynccontextmanager
async def over_http(url, token, mode="auto", **headers):
    headers["Authorization"] = f"Bearer {token}"
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield Tools(client)


@asynccontextmanager
async def over_stdio(folder, server=None, mode="auto"):
    """`server` is an entry of an agent's settings, which is then given little else."""
    plain = {"command": sys.executable, "args": ["-m", "oceandb", "mcp"], "env": dict(os.environ)}
    program = {key: (server or plain)[key] for key in plain}
    async with Client(StdioServerParameters(**program, cwd=folder), mode=mode) as client:
        yield Tools(client)
