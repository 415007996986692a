"""The server's half of importing a folder of notes. Every step is safe to repeat."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from graph import checks, workspaces
from graph.database import Row, Session
from graph.errors import BadInput, NotFound
from graph.markdown import front_matter
from graph.queries import queries
from graph.wiki import names, resolution, state, text_links, writing
from graph.wiki.state import Page, PageStatus

NOTES_LISTED = 1_000
# Four bytes each must fit in an index entry.
_PATH_CHARACTERS = 600
_LINKED_BYTES = 1_000_000
_RECORD_ID = re.compile(r"\nid: [eimr]_[0-9a-f]{20}\b")


class NoteOutcome(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    RENAMED = "renamed"
    RESTORED = "restored"
    ARCHIVED = "archived"
    UNCHANGED = "unchanged"
    CONFLICT = "conflict"
    MERGED = "merged"
    ERASED = "erased"
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class Note:
    path: str
    content: str
    page_id: str | None = None


async def listed(db: Session, workspace_id: str | None) -> list[Row]:
    return await db.fetch(queries.own_vaults, workspace_id, db.limits.text_bytes)


async def open_vault(
    db: Session, root: str, whole: bool, moved_from: str | None, workspace_id: str | None
) -> Row:
    checks.name(root, "root", _PATH_CHARACTERS)
    workspace_id = await workspaces.for_write(db, workspace_id)
    if moved_from:
        await state.lock(db, workspace_id)
        await db.execute(queries.move_vault, workspace_id, moved_from, root)
    [vault] = await db.fetch(queries.open_vault, workspace_id, root, whole, db.limits.text_bytes)
    return vault


async def notes(db: Session, vault_id: str, prefix: str, after: str | None) -> list[Row]:
    return await db.fetch(queries.vault_notes, vault_id, prefix, after or "", NOTES_LISTED)


async def import_notes(
    db: Session, vault_id: str, given: Sequence[Note], overwrite: bool
) -> list[Row]:
    paths = [note.path for note in given]
    workspace_id, at_path = await _pages_at(db, vault_id, paths, "notes")
    elsewhere = [note.page_id for note in given if note.page_id and note.path not in at_path]
    moved = await state.load(db, workspace_id, elsewhere)
    staying = {page.id for page in at_path.values()}
    hashes = [names.text_hash(note.content) for note in given]
    rows = await db.fetch(queries.erased_notes, workspace_id, vault_id, paths, hashes)
    erased = {row["path"] for row in rows}

    changes = []
    results: list[Row] = []
    for note in given:
        old = at_path.get(note.path) or moved.pop(note.page_id or "", None)
        if old and note.path not in at_path and (old.id in staying or not old.source_path):
            old = None
        if old is None and note.path in erased:
            results.append({"path": note.path, "outcome": NoteOutcome.ERASED})
            continue
        if old is None and _is_exported_record(note.content):
            results.append({"path": note.path, "outcome": NoteOutcome.SKIPPED})
            continue
        new, outcome = _imported(old, note, vault_id, overwrite)
        if new != old:
            changes.append((old, new))
        results.append({"path": note.path, "outcome": outcome})
    await writing.write(db, workspace_id, changes, importing=vault_id)
    return results


def _is_exported_record(content: str) -> bool:
    """As a page, an export's note on a retracted or unverified memory would pass for a source."""
    if not _RECORD_ID.search(content, 0, front_matter.MAX_LENGTH):
        return False
    kinds = front_matter.texts(front_matter.read(content)[0], "type")
    return not {"memory", "entry", "insight", "run"}.isdisjoint(kinds)


def _imported(
    old: Page | None, note: Note, vault_id: str, overwrite: bool
) -> tuple[Page, NoteOutcome]:
    """The page for a note. It follows its file's name even when their texts are in conflict."""
    slug = names.slugify(names.without_extension(note.path))
    digest = names.text_hash(note.content)
    said = described(note.path, note.content)
    if old is None:
        page = Page(slug, content=note.content, kind="note", status=PageStatus.PUBLISHED, **said)
        page = replace(page, vault_id=vault_id, source_path=note.path, source_hash=digest)
        return page, NoteOutcome.ADDED

    new = replace(old, vault_id=vault_id, source_path=note.path, source_missing=False)
    outcome = NoteOutcome.UNCHANGED
    if digest != old.source_hash and old.status == PageStatus.MERGED:
        return new, NoteOutcome.MERGED
    if digest != old.source_hash:
        if _edited_here(old) and old.content != note.content and not overwrite:
            outcome = NoteOutcome.CONFLICT
        else:
            new, outcome = (
                replace(new, content=note.content, source_hash=digest),
                NoteOutcome.UPDATED,
            )

    # A title or summary that was set here stays until the file says something new.
    before, now = described(old.source_path or "", old.content), described(note.path, new.content)
    new = replace(new, **{key: value for key, value in now.items() if value != before[key]})
    if old.source_path != note.path:
        new = replace(new, slug=slug)
    if old.source_missing and old.status == PageStatus.ARCHIVED:
        new = replace(new, status=old.status_before or PageStatus.PUBLISHED)
    if outcome != NoteOutcome.CONFLICT and old.source_missing:
        outcome = NoteOutcome.RESTORED
    elif outcome != NoteOutcome.CONFLICT and old.source_path != note.path:
        outcome = NoteOutcome.RENAMED
    return new, outcome


def described(path: str, content: str) -> dict[str, Any]:
    """What a note's name and properties say of its page."""
    properties, _ = front_matter.read(content)

    def first(most: int, *keys: str) -> str | None:
        return next((text[:most] for text in front_matter.texts(properties, *keys)), None)

    file = names.without_extension(posixpath.basename(path))[: checks.TITLE_CHARACTERS]
    return {
        "title": first(checks.TITLE_CHARACTERS, "title") or file,
        "summary": first(checks.NOTE_CHARACTERS, "summary", "description"),
        "entity_type": first(checks.NAME_CHARACTERS, "type"),
    }


def _edited_here(page: Page) -> bool:
    return names.text_hash(page.content) != page.source_hash


async def archive_notes(
    db: Session, vault_id: str, paths: Sequence[str], overwrite: bool
) -> list[Row]:
    workspace_id, at_path = await _pages_at(db, vault_id, paths, "paths")
    changes: list[tuple[Page | None, Page]] = []
    results: list[Row] = []
    for path, old in at_path.items():
        shown = old.status in (PageStatus.DRAFT, PageStatus.PUBLISHED)
        if old.source_missing:
            continue
        if shown and _edited_here(old) and not overwrite:
            results.append({"path": path, "outcome": NoteOutcome.CONFLICT})
            continue
        status = PageStatus.ARCHIVED if shown else old.status
        changes.append(
            (old, replace(old, source_missing=True, status=status, status_before=old.status))
        )
        results.append({"path": path, "outcome": NoteOutcome.ARCHIVED})
    await writing.write(db, workspace_id, changes, importing=vault_id)
    return results


async def link_notes(db: Session, vault_id: str) -> int:
    workspace_id = await _enter(db, vault_id)
    if rows := await db.fetch(
        queries.take_names_to_check, workspace_id, vault_id, text_links.BATCH
    ):
        misled = await resolution.misled_pages(db, workspace_id, [row["leaf"] for row in rows])
        await db.execute(queries.link_later, workspace_id, vault_id, list(misled), [])
        return len(rows)
    most = text_links.BATCH, _LINKED_BYTES
    rows = await db.fetch(queries.take_pages_to_link, workspace_id, vault_id, *most)
    await text_links.relink(db, workspace_id, [row["page_id"] for row in rows])
    return len(rows)


async def _pages_at(
    db: Session, vault_id: str, paths: Sequence[str], field: str
) -> tuple[str, dict[str, Page]]:
    checks.batch(paths, field, db.limits)
    for position, path in enumerate(paths):
        with checks.item(position, paths):
            checks.name(path, "path", _PATH_CHARACTERS)
            if not {"", ".", ".."}.isdisjoint(path.split("/")):
                raise BadInput("Give a path inside the vault, like dir/Note.md.", field="path")
    if len(set(paths)) < len(paths):
        raise BadInput("Send each path once.", field=field)
    workspace_id = await _enter(db, vault_id)
    rows = await db.fetch(queries.pages_at_paths, workspace_id, vault_id, paths)
    return workspace_id, {row["source_path"]: Page.of(row) for row in rows}


async def _enter(db: Session, vault_id: str) -> str:
    """The vault's workspace, locked for writing pages."""
    home = await db.fetchval(queries.vault_workspace, vault_id)
    if home is None:
        raise NotFound("No such vault. Take its id from openVault.", field="vaultId")
    workspace_id = await workspaces.for_write(db, built_on=home)
    await state.lock(db, workspace_id)
    return workspace_id
