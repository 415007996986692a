"""Where each coding agent keeps its settings, and what OceanDB puts there."""

import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oceandb.agents import hook

_SERVER_ARGUMENTS = ["-P", "-m", "oceandb", "mcp", "--agent"]


@dataclass(frozen=True)
class Harness:
    title: str
    # Its tokens' agent, which is also that of its imported runs.
    agent: str
    folder_name: str
    variable: str
    # Within its folder.
    hooks_file: str
    servers_file: str
    transcript_folders: tuple[str, ...]
    turn_finished: str = "Stop"
    ticks_per_second: int = 1
    server_options: Mapping[str, Any] = field(default_factory=dict)
    # Whether `variable` stands in for the home folder, rather than for the agent's own.
    moves_home: bool = False
    servers_beside_folder: bool = False
    advice: str = ""

    def folder(self) -> Path:
        moved = os.environ.get(self.variable)
        place = Path(moved or Path.home()).expanduser().resolve()
        return place if moved and not self.moves_home else (place / self.folder_name).resolve()

    def hooks_path(self) -> Path:
        return self.folder() / self.hooks_file

    def servers_path(self) -> Path:
        beside = self.servers_beside_folder and not os.environ.get(self.variable)
        return (Path.home() if beside else self.folder()) / self.servers_file

    def server(self, home: Path) -> dict[str, Any]:
        return {
            "command": sys.executable,
            "args": [*_SERVER_ARGUMENTS, self.agent],
            "env": {"OCEANDB_HOME": str(home)},
            **self.server_options,
        }

    def hooks(self, home: Path) -> dict[str, dict[str, Any]]:
        """The hook for each event."""

        def run(action: str, seconds: int) -> dict[str, Any]:
            words = [sys.executable, "-I", "-S", hook.__file__, action, self.agent, str(home)]
            # Python exits with 2 if the script is gone, which agents take for "keep working".
            command = f"{shlex.join(words)} || true"
            return {
                "type": "command",
                "command": command,
                "timeout": seconds * self.ticks_per_second,
            }

        return {
            "SessionStart": run("brief", 2 * hook.BRIEFING_SECONDS),
            # Codex allows no more than three seconds at the end of a run.
            self.turn_finished: run("record", 3),
            "SessionEnd": run("record", 3),
        }


def is_own_server(candidate: object) -> bool:
    match candidate:
        case {"args": [*arguments, _]}:
            return arguments == _SERVER_ARGUMENTS
    return False


def is_own_hook(candidate: object) -> bool:
    """Whichever installation of OceanDB added it."""
    return isinstance(candidate, dict) and "oceandb/agents/hook.py" in str(candidate.get("command"))


HARNESSES = {
    "claude": Harness(
        "Claude Code",
        agent="claude-code",
        folder_name=".claude",
        variable="CLAUDE_CONFIG_DIR",
        hooks_file="settings.json",
        servers_file=".claude.json",
        transcript_folders=("projects",),
        servers_beside_folder=True,
        server_options={"type": "stdio"},
    ),
    "codex": Harness(
        "Codex",
        agent="codex",
        folder_name=".codex",
        variable="CODEX_HOME",
        hooks_file="hooks.json",
        servers_file="config.toml",
        transcript_folders=("sessions", "archived_sessions"),
        server_options={"startup_timeout_sec": 60},
        advice="Codex runs no hook until you trust it: do so in /hooks.",
    ),
    "gemini": Harness(
        "Gemini CLI",
        agent="gemini-cli",
        folder_name=".gemini",
        variable="GEMINI_CLI_HOME",
        moves_home=True,
        hooks_file="settings.json",
        servers_file="settings.json",
        transcript_folders=("tmp",),
        turn_finished="AfterAgent",
        ticks_per_second=1000,
    ),
}
