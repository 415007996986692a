"""Writes a workspace as a vault of Markdown files, through GraphQL alone."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from oceandb.client import Client
from oceandb.export import notes, pages
from oceandb.export.reading import Reader
from oceandb.export.vault import Vault, new_vault
from oceandb.rendering import Json


def export(client: Client, workspace_id: str, folder: Path) -> Counter[str]:
    """How many files of each kind were written. Only the pages' names are held in memory."""
    with new_vault(folder) as vault:
        return _write(Reader(client, workspace_id), vault)


def _write(reader: Reader, vault: Vault) -> Counter[str]:
    for page in _notes_first(reader):
        vault.place(page)
    vault.choose_own_folder()

    written: Counter[str] = Counter()
    for page in reader.details(vault.page_ids(), "Page"):
        vault.fill(page, pages.text(page, vault, reader))
        written["pages"] += 1
    for listing, kind, lines in (
        ("memories", "Memory", notes.memory),
        ("entries", "Entry", notes.entry),
        ("insights", "Insight", notes.insight),
        ("runs", "Run", notes.run),
    ):
        for node in reader.details(reader.ids(listing), kind):
            vault.add(node, lines(node, vault, reader))
            written[listing] += 1
    return written


def _notes_first(reader: Reader) -> Iterator[Json]:
    """An imported note has the first claim to its path."""
    others = []
    for page in reader.page_names():
        if page["sourcePath"]:
            yield page
        else:
            others.append(page)
    yield from reversed(others)
