"""The folders that are bound to a workspace, or excluded from recording."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from oceandb.files import PrivateJson
from oceandb.repository import main_worktree


@dataclass(frozen=True, slots=True)
class Binding:
    server: str | None  # None for the local one
    workspace_id: str
    slug: str


@dataclass(frozen=True, slots=True)
class Rule:
    folder: Path
    binding: Binding | None
    excluded: bool
    # The git remote, by which a worktree that has since been deleted is known.
    remote: str | None = None


def rules_file(home: Path) -> PrivateJson:
    return PrivateJson(home / "folders.json")


class Folders:
    def __init__(self, home: Path) -> None:
        self.rules = {
            Path(folder): Rule(
                Path(folder),
                saved["binding"] and Binding(**saved["binding"]),
                saved["excluded"],
                saved["remote"],
            )
            for folder, saved in sorted(rules_file(home).read().items())
        }

    def rule_for(self, folder: Path | str, remote: str | None = None) -> Rule | None:
        """The nearest rule. An excluded folder inside a bound one is still bound."""
        real = Path(os.path.realpath(folder))
        found = self._above(real)
        if not found and (main := main_worktree(real)):
            found = self._above(main)
        if not found and remote and "worktrees" in real.parts and not real.exists():
            found = self._of_first(rule for rule in self.rules.values() if rule.remote == remote)
        return found

    def rule_for_hash(self, start: str) -> Rule | None:
        """The rule of the folder whose path has a SHA-256 that starts so."""
        return self._of_first(
            rule
            for rule in self.rules.values()
            if hashlib.sha256(os.fsencode(rule.folder)).hexdigest().startswith(start)
        )

    def binding_for(self, folder: Path | str) -> Binding | None:
        rule = self.rule_for(folder)
        return rule.binding if rule else None

    def bindings_on(self, server: str | None) -> set[Binding]:
        return {r.binding for r in self.rules.values() if r.binding and r.binding.server == server}

    def inside(self, folder: Path) -> list[Path]:
        return [ruled for ruled in self.rules if folder in ruled.parents]

    def _of_first(self, rules: Iterable[Rule]) -> Rule | None:
        return next((self._above(rule.folder) for rule in rules), None)

    def _above(self, folder: Path) -> Rule | None:
        rules = [self.rules[each] for each in (folder, *folder.parents) if each in self.rules]
        if not rules:
            return None
        binding = next((rule.binding for rule in rules if rule.binding), None)
        return Rule(rules[0].folder, binding, rules[0].excluded)
