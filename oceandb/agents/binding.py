"""Binds folders to workspaces, with the limited tokens that keep them there."""

from dataclasses import asdict
from pathlib import Path

from graph.errors import NotFound
from oceandb.access import Keyring, Purpose, server_of
from oceandb.agents.connection import connected_agents
from oceandb.client import connect
from oceandb.folders import Binding, Folders, rules_file
from oceandb.repository import repository_of
from oceandb.settings import Settings
from oceandb.workspaces import pick_workspace


def bind(
    settings: Settings, folder: Path, workspace: str | None, exclude: bool | None
) -> list[str]:
    """What is None stays as it was. Gives warnings."""
    binding = _with_tokens(settings, workspace) if workspace is not None else None
    with rules_file(settings.home).edit() as rules:
        rule = rules.setdefault(str(folder), {"binding": None, "excluded": False})
        rule["remote"] = repository_of(str(folder)) if (folder / ".git").exists() else None
        if binding:
            rule["binding"] = asdict(binding)
        if exclude is not None:
            rule["excluded"] = exclude
    return _discard_unused(settings)


def unbind(settings: Settings, folder: Path) -> list[str]:
    with rules_file(settings.home).edit() as rules:
        if rules.pop(str(folder), None) is None:
            raise NotFound(f"{folder} has no rule of its own. `oceandb bind` lists those that do.")
    return _discard_unused(settings)


def _with_tokens(settings: Settings, workspace: str) -> Binding:
    with connect(settings) as person:
        theirs = person.execute("{ viewer { workspaces { id slug } } }")["viewer"]["workspaces"]
        workspace_id = pick_workspace(theirs, workspace)
        server = server_of(settings)
        for agent in (None, *(agent.name for agent in connected_agents(settings))):
            Keyring(settings).provide(person, Purpose(server, agent, workspace_id))
    [slug] = [each["slug"] for each in theirs if each["id"] == workspace_id]
    return Binding(server, workspace_id, slug)


def _discard_unused(settings: Settings) -> list[str]:
    rules = Folders(settings.home).rules.values()
    used = {None, *(rule.binding.workspace_id for rule in rules if rule.binding)}
    return Keyring(settings).discard(lambda purpose: purpose.workspace_id not in used)
