"""What every format's importer is given and gives back."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, Self

from pathspec import GitIgnoreSpec

from graph.errors import BadInput
from oceandb.client import Client
from oceandb.importers.routing import Router


@dataclass(frozen=True, slots=True)
class Options:
    workspace: str | None = None  # a slug or an id
    ignore: Sequence[str] = ()  # as in .gitignore, relative to each path
    overwrite: bool = False
    progress: Callable[[str], None] = lambda status: None
    router: Router | None = None
    ended: Collection[Path] = ()  # transcripts whose runs are known to be over
    # When a path is imported in parts: that path, and the folders that are not of this part.
    whole: Path | None = None
    apart: Collection[Path] = ()

    def ignored_under(self, path: Path) -> Callable[[str], bool]:
        """Tells whether a printable absolute path is to be left out of this path's import."""
        try:
            patterns = GitIgnoreSpec.from_lines(self.ignore)
        except ValueError as error:
            raise BadInput(str(error), field="--ignore") from error
        path, apart = self.whole or path, tuple(f"{printable(each)}/" for each in self.apart)
        base = printable(path if path.is_dir() else path.parent).rstrip("/") + "/"
        return lambda name: name.startswith(apart) or patterns.match_file(name.removeprefix(base))


@dataclass(frozen=True, slots=True)
class Remark:
    path: str
    message: str


@dataclass(slots=True)
class Report:
    path: str
    format: str | None
    counts: Counter[str] = field(default_factory=Counter)
    # What did not go in, and what did but deserves a look.
    problems: list[Remark] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)

    @classmethod
    def refusal(cls, path: Path, message: str) -> Self:
        return cls(printable(path), None, problems=[Remark(printable(path), message)])

    def fail(self, path: str, message: str, count: str = "failed") -> None:
        self.counts[count] += 1
        self.problems.append(Remark(path, message))

    def warn(self, path: str, message: str) -> None:
        self.warnings.append(Remark(path, message))

    def leave_out(self, path: str, faults: Counter[str]) -> None:
        """Counts and warns of the parts of a file that could not be read."""
        for what, count in faults.items():
            self.counts[f"{what} left out"] += count
            self.warn(path, f"Left out {what}: {count:,}.")


class Format(Protocol):
    """A module that imports one format. Both functions get a path that exists, resolved."""

    def claims(self, path: Path) -> bool: ...

    def run(
        self, client: Client, path: Path, workspace_id: str | None, options: Options
    ) -> Iterable[Report]: ...


def printable(path: Path | str) -> str:
    """A path as text that is the same on every system, whatever bytes its name is made of."""
    return unicodedata.normalize("NFC", os.fsencode(path).decode(errors="backslashreplace"))
