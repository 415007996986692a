"""A server and commands under a cap on memory and time, and ways to ask things of them."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from bench.servers import Server, started

CAP_MEBIBYTES = 1536
CAP_SECONDS = 300
_CAPPED = ("prlimit", f"--data={CAP_MEBIBYTES << 20}", sys.executable, "-m", "oceandb")


class Refused(Exception):
    """With the words that the caller got."""


def encoded(document: str, **variables: object) -> bytes:
    return json.dumps({"query": document, "variables": variables}).encode()


def tool_call(name: str, **arguments: object) -> bytes:
    call = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
    return json.dumps({"jsonrpc": "2.0", "id": 1, **call}).encode()


@dataclass
class Site:
    server: Server
    folder: Path
    token: str

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}

    def post(
        self,
        body: bytes | Iterable[bytes],
        path: str = "/graphql",
        headers: dict[str, str] | None = None,
    ) -> Any:
        """The answer's JSON, if it tells of no failure."""
        answer = httpx.post(
            self.server.url + path,
            content=body,
            headers=self.headers | (headers or {}),
            timeout=CAP_SECONDS,
            trust_env=False,
        ).json()
        if "errors" in answer or "error" in answer or answer.get("result", {}).get("isError"):
            raise Refused(json.dumps(answer.get("errors", answer))[:1000])
        return answer

    def ask(self, document: str, **variables: object) -> Any:
        """The value of the document's first field."""
        return next(iter(self.post(encoded(document, **variables))["data"].values()))

    def command(self, *arguments: str | Path, stdin: bytes = b"") -> str:
        """What it printed, if it had nothing to complain of."""
        inherited = {name: value for name, value in os.environ.items() if "OCEANDB" not in name}
        done = subprocess.run(
            [*_CAPPED, *arguments],
            input=stdin,
            env=inherited | _settings(self.folder),
            cwd=self.folder,
            capture_output=True,
            timeout=CAP_SECONDS,
        )
        if done.returncode or done.stderr:
            raise Refused((done.stderr + done.stdout).decode()[:2000])
        return done.stdout.decode()

    def as_new_user(self) -> Site:
        team = self.ask('mutation { createWorkspace(name: "Door") { id } }')["id"]
        secret = self.ask(f'mutation {{ invite(workspaceId: "{team}") {{ secret }} }}')["secret"]
        joined = self.post(json.dumps({"invitation": secret, "name": team}).encode(), "/join")
        return Site(self.server, self.folder, joined["data"]["token"])

    def stored(self) -> object:
        counts = " ".join(f"{kind} {{ totalCount }}" for kind in ("entries", "pages", "runs"))
        return self.post(encoded(f"{{ {counts} }}"))

    def peak_mebibytes(self) -> int:
        """The most that the server has had resident since this was last asked."""
        process = Path("/proc", str(self.server.pid))
        [peak] = re.findall(r"VmHWM:\s+(\d+)", (process / "status").read_text())
        (process / "clear_refs").write_text("5")
        return int(peak) >> 10


def _settings(folder: Path) -> dict[str, str]:
    return {"OCEANDB_HOME": str(folder / "home"), "OCEANDB_WORKER": "false"}


@contextmanager
def running() -> Iterator[Site]:
    """With the default limits and the embedded database, which inherits the cap."""
    with (
        tempfile.TemporaryDirectory() as name,
        started([*_CAPPED, "serve", "--port", "0"], _settings(Path(name))) as server,
    ):
        site = Site(server, Path(name), "")
        site.token = site.command("token", "create").strip()
        yield site
