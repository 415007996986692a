"""Finds the files that may be transcripts by their names and places, without opening any."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

# For each harness: the folders that hold its transcripts, and files that mark its home.
_HOMES = {
    "claude": ({"projects"}, {".credentials.json", "statsig", "shell-snapshots"}),
    "codex": ({"sessions", "archived_sessions"}, {"auth.json", "history.jsonl"}),
    "gemini": ({"tmp"}, {"oauth_creds.json", "installation_id", "google_accounts.json"}),
}
_CANDIDATE = re.compile(r"[^.].*\.(?:json|jsonl|ndjson|jsonl\.zst)", re.IGNORECASE | re.DOTALL)
_PRIVATE = re.compile(
    r"(?:.*[._-])?(?:auth|creds|credentials?|secrets?|tokens?|keys?|accounts?|settings|config"
    r"|hooks|mcp)(?:\.local)?\.json",
    re.IGNORECASE,
)
_PASSED_OVER = frozenset({"node_modules", "tool-results", "site-packages"})


def may_open(name: str) -> bool:
    return bool(_CANDIDATE.fullmatch(name)) and not _PRIVATE.fullmatch(name)


def is_agent_home(folder: Path) -> bool:
    return _transcript_folders(folder, _names(folder)) is not None


def in_agent_home(folder: Path) -> bool:
    """Whether this is a harness's own folder, or lies among its transcripts."""
    return is_agent_home(folder) or any(
        is_agent_home(inner.parent)
        for inner in (folder, *folder.parents)
        if any(inner.name in folders for folders, _ in _HOMES.values())
    )


def candidates(path: Path, on_error: Callable[[OSError], None] | None = None) -> Iterator[Path]:
    if not path.is_dir():
        yield from [path] if may_open(path.name) and path.is_file() else []
        return
    homes = [path] if in_agent_home(path) else []
    for where, folders, files in os.walk(path, onerror=on_error):
        folder, names = Path(where), {*folders, *files}
        if (own := _transcript_folders(folder, names)) is not None:
            homes.append(folder)
            folders[:] = sorted(own.intersection(folders))
            continue
        folders[:] = sorted(filter(_may_enter, folders))
        at_home = any(folder.is_relative_to(home) for home in homes)
        for name in sorted(filter(may_open, files)):
            is_stray = at_home and name.endswith(".json") and "chats" not in folder.parts[-2:]
            has_plain_twin = name.endswith(".zst") and name.removesuffix(".zst") in names
            if not (is_stray or has_plain_twin) and (folder / name).is_file():
                yield folder / name


def _may_enter(name: str) -> bool:
    return name[1:] in _HOMES if name.startswith(".") else name not in _PASSED_OVER


def _names(folder: Path) -> set[str]:
    try:
        return {entry.name for entry in folder.iterdir()}
    except OSError:
        return set()


def _transcript_folders(folder: Path, names: Collection[str]) -> set[str] | None:
    """Where the transcripts are, if this is a harness's home."""
    for harness, (folders, marks) in _HOMES.items():
        is_marked = folder.name == harness or not marks.isdisjoint(names)
        if folder.name == f".{harness}" or (is_marked and not folders.isdisjoint(names)):
            return folders
    return None
