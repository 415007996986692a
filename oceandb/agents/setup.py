"""Connects an agent to a server, and disconnects it."""

import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from graph.errors import BadInput, Forbidden
from oceandb.access import Keyring, Purpose, server_of
from oceandb.agents import settings_files
from oceandb.agents.connection import Agent
from oceandb.agents.harnesses import Harness
from oceandb.agents.settings_files import SERVER, Before
from oceandb.client import ApiError, connect
from oceandb.files import write_private
from oceandb.folders import Folders
from oceandb.settings import Settings


@dataclass(frozen=True, slots=True)
class Change:
    path: Path
    # None where there is no file.
    old: str | None
    new: str | None
    shown: str
    before: Before

    def apply(self) -> None:
        """A symbolic link stays one, and the file keeps its permissions."""
        target = self.path.resolve()
        if self.new is None:
            target.unlink(missing_ok=True)
        elif self.new != self.old:
            mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_private(target, self.new)
            target.chmod(mode)


class Setup:
    def __init__(self, settings: Settings, harness: Harness) -> None:
        self._settings = settings
        self._harness = harness
        self._agent = Agent(settings, harness.agent)
        self._keyring = Keyring(settings)

    def additions(self) -> list[Change]:
        harness, home = self._harness, self._settings.home
        changes = []
        for path in dict.fromkeys([harness.servers_path(), harness.hooks_path()]):
            server = harness.server(home) if path == harness.servers_path() else None
            hooks = harness.hooks(home) if path == harness.hooks_path() else {}
            with _editing(path) as old:
                if server and path.suffix == ".toml":
                    new, before = settings_files.add_to_toml(old or "", server)
                    shown = settings_files.toml_table(server).rstrip()
                else:
                    new, before = settings_files.add_to_json(old or "", server, hooks)
                    shown = settings_files.add_to_json("", server, hooks)[0].rstrip()
            before |= {"existed": old is not None}
            changes.append(Change(path, old, new, shown, before))
        return changes

    def removals(self) -> list[Change]:
        """From every file that it was connected through, and those that the agent reads now."""
        files: dict[str, Before] = {
            str(self._harness.hooks_path()): {},
            str(self._harness.servers_path()): {},
            **self._agent.connection.read().get("files", {}),
        }
        changes = []
        for name, before in files.items():
            path = Path(name)
            with _editing(path) as old:
                if old is None:
                    continue
                if path.suffix == ".toml":
                    new = settings_files.remove_from_toml(old, before)
                else:
                    new = settings_files.remove_from_json(old, before)
            if before.get("existed", True) or new.strip() not in ("", "{}"):
                shown = "Take out what `oceandb connect` put in."
                if before.get("server"):
                    shown += f" Put back the server that was called {SERVER}."
                changes.append(Change(path, old, new, shown, before))
            else:
                changes.append(Change(path, old, None, "Delete it: it holds nothing else.", before))
        return changes

    def connect(self) -> list[str]:
        """Gives warnings. The agent's files change last, once all else has worked."""
        server, agent = server_of(self._settings), self._agent
        warnings = []
        with connect(self._settings) as person:
            self._keyring.provide(person, Purpose(server, agent.name, None))
            for binding in Folders(self._settings.home).bindings_on(server):
                try:
                    self._keyring.provide(person, Purpose(server, agent.name, binding.workspace_id))
                except (ApiError, Forbidden) as error:
                    warnings.append(f"It gets nothing in the folders of {binding.slug}. {error}")
        has_moved = agent.is_connected and server_of(agent.settings) != server
        if has_moved:
            left = Purpose(server_of(agent.settings), agent.name, None)
            warnings += Keyring(agent.settings).discard(lambda purpose: purpose == left)
            shutil.rmtree(agent.queue, ignore_errors=True)

        # Read again: the agent may have saved its settings while the person was deciding.
        changes = self.additions()
        agent.queue.mkdir(mode=0o700, parents=True, exist_ok=True)
        with agent.connection.edit() as connection:
            connection["settings"] = self._settings.model_dump(
                mode="json", include=self._settings.model_fields_set - {"token", "home"} | {"cache"}
            )
            # Runs from before this moment are imported only if the person asks.
            earlier = {} if has_moved else connection.get("caught_up", {})
            connection["caught_up"] = {
                str((self._harness.folder() / name).resolve()): time.time()
                for name in self._harness.transcript_folders
            } | earlier
            notes = {str(change.path): change.before for change in changes}
            connection["files"] = notes | connection.get("files", {})
        for change in changes:
            change.apply()
        return warnings

    def disconnect(self) -> list[str]:
        """Gives warnings."""
        for change in self.removals():
            change.apply()
        shutil.rmtree(self._agent.folder, ignore_errors=True)
        keyring = Keyring(self._agent.settings)
        return keyring.discard(lambda purpose: purpose.agent == self._agent.name)


@contextmanager
def _editing(path: Path) -> Iterator[str | None]:
    try:
        yield path.read_bytes().decode() if path.exists() else None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"Cannot edit {path}: {error}. Nothing was changed.") from error
