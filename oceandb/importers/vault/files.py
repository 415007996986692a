"""A vault on disk. A note goes by its printable absolute path, its `name`."""

import codecs
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from graph.errors import BadInput
from oceandb.importers.base import Report, printable

_MARKERS = (".obsidian", ".foam")


@dataclass(slots=True)
class Listing:
    ignored: Callable[[str], bool]
    notes: dict[str, str] = field(default_factory=dict)  # each name's path as the system spells it
    vaults: list[Path] = field(default_factory=list)
    passed_over: set[str] = field(default_factory=set)

    def looked_for(self, name: str) -> bool:
        """Whether a note of this name would have been listed, so that its absence means deleted."""
        places = (name, *map(str, PurePosixPath(name).parents))
        return not self.ignored(name) and self.passed_over.isdisjoint(places)


def is_note(name: str) -> bool:
    return name.lower().endswith((".md", ".markdown"))


def is_marked(folder: Path) -> bool:
    """Whether an editor keeps a vault's settings here. In a home folder they are the user's own."""
    return folder != Path.home() and any(os.path.isdir(folder / name) for name in _MARKERS)  # noqa: PTH112


def enclosing(folder: Path) -> Iterator[Path]:
    """The folder, then each one above it whose import would take it in."""
    for place in (folder, *folder.parents):
        yield place
        if _is_hidden(place.name) or is_marked(place):
            return


def list_notes(target: Path, ignored: Callable[[str], bool], report: Report) -> Listing:
    listing = Listing(ignored)
    if not target.is_dir():
        listing.notes[printable(target)] = str(target)
        return listing
    folders = [target]
    for folder in folders:
        try:
            with os.scandir(folder) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError as error:
            listing.passed_over.add(printable(folder))
            report.fail(printable(folder), f"{error.strerror}.")
            continue
        for entry in entries:
            name = printable(entry.path)
            is_folder = entry.is_dir(follow_symlinks=False)
            if _is_hidden(entry.name) or ignored(f"{name}/" if is_folder else name):
                listing.passed_over.add(name)
            elif entry.is_symlink():
                listing.passed_over.add(name)
                _report_symlink(entry.path, target, report)
            elif is_folder and is_marked(Path(entry.path)):
                listing.passed_over.add(name)
                listing.vaults.append(Path(entry.path))
            elif is_folder:
                folders.append(Path(entry.path))
            elif name in listing.notes:
                report.fail(name, "Two files have this name, in different Unicode forms.")
            elif is_note(name):
                listing.notes[name] = entry.path
    return listing


def read_note(path: str, most_bytes: int) -> str:
    """A note's text as it is stored. Raises OSError, or BadInput for what is no note."""
    file = Path(path)
    size = file.stat().st_size
    if not file.is_file():
        raise BadInput("Not a regular file.")
    if size > most_bytes:
        raise BadInput(f"{size:,} bytes is over the server's limit of {most_bytes:,}. Split it.")
    data = file.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise BadInput("This is UTF-16. Save it as UTF-8.")
    text = data.decode("utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("node_modules", "__MACOSX")


def _report_symlink(link: str, target: Path, report: Report) -> None:
    """Links are never followed: one in a cloned vault could lead to any file of the user's."""
    destination = Path(os.path.realpath(link))
    if is_note(link) and not os.access(link, os.F_OK):
        report.fail(printable(link), "This symbolic link leads nowhere.")
    elif not destination.is_relative_to(target) and (is_note(link) or os.path.isdir(link)):  # noqa: PTH112
        report.warn(printable(link), "Symbolic link not followed. Import its target by name.")
