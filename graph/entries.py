"""Entries: the append-only log. An entry's text never changes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from graph import checks, nodes, projects, tags, workspaces
from graph.batches import rows_by_id
from graph.database import Row, Session
from graph.errors import BadInput, Conflict
from graph.nodes import NodeKind
from graph.queries import queries
from graph.search import index

TOOL_ENTRY_TYPES = ("tool_call", "tool_output")

by_ids = rows_by_id(queries.entries_by_id)
contents_by_ids = rows_by_id(queries.entry_contents)


@dataclass(frozen=True, slots=True)
class EntryDraft:
    content: str
    title: str | None = None
    entry_type: str | None = None
    source: str | None = None
    occurred_at: datetime | None = None
    tags: Sequence[str] | None = None
    project_id: str | None = None
    workspace_id: str | None = None
    idempotency_key: str | None = None
    # None: the caller's own.
    agent: str | None = None
    in_run: bool = False


async def add(db: Session, drafts: Sequence[EntryDraft]) -> list[Row]:
    """The entry for each draft, in order: a new one, or the first one sent with its key."""
    checks.batch(drafts, "inputs", db.limits)
    if not drafts:
        return []
    homes = await projects.workspaces_of(db, (draft.project_id for draft in drafts), "projectId")
    values = []
    for position, draft in enumerate(drafts):
        with checks.item(position, drafts):
            values.append(await _checked(db, draft, homes.get(draft.project_id or "")))
    rows = await db.fetch(queries.add_entries, *zip(*values, strict=True))

    documents = []
    labels: dict[str, dict[str, Sequence[str]]] = defaultdict(dict)
    repeats = {}
    for position, (row, draft) in enumerate(zip(rows, drafts, strict=True)):
        if row["erased"]:
            with checks.item(position, drafts):
                raise Conflict(
                    "The entry with this key was erased. Skip it.", field="idempotencyKey"
                )
        if not row["added"]:
            repeats[position] = (row["workspace_id"], draft.idempotency_key)
            continue
        shelf = index.TOOL_SHELF if draft.entry_type in TOOL_ENTRY_TYPES else NodeKind.ENTRY
        titles = [draft.title] if draft.title else []
        documents.append(
            index.Document(row["workspace_id"], row["id"], shelf, titles, [draft.content])
        )
        if draft.tags:
            labels[row["workspace_id"]][row["id"]] = draft.tags
    await index.write(db, documents)
    for workspace_id, tags_by_entry in labels.items():
        await tags.attach(db, workspace_id, tags_by_entry)
    if repeats:
        keys = zip(*repeats.values(), strict=True)
        firsts = await db.fetch(queries.entries_by_idempotency_key, *keys)
        for position, row in zip(repeats, firsts, strict=True):
            rows[position] = row
    return rows


async def _checked(db: Session, draft: EntryDraft, project_home: str | None) -> tuple[object, ...]:
    """The draft as a row of `add_entries`."""
    checks.text(draft.content, "content", db.limits)
    checks.optional(draft.idempotency_key, "idempotencyKey", checks.TITLE_CHARACTERS)
    return (
        await workspaces.for_write(db, draft.workspace_id, project_home),
        draft.project_id,
        checks.optional(draft.title, "title", checks.TITLE_CHARACTERS),
        draft.content,
        checks.optional(draft.entry_type, "entryType") or "note",
        checks.optional(draft.source, "source", checks.NOTE_CHARACTERS),
        draft.idempotency_key or None,
        draft.occurred_at,
        draft.agent or (await db.caller())["agent"],
        draft.in_run,
    )


async def flag(
    db: Session, entry_id: str, *, pinned: bool | None = None, archived: bool | None = None
) -> Row:
    entry = await nodes.for_change(db, entry_id, "id", NodeKind.ENTRY)
    await db.execute(queries.flag_entry, entry_id, pinned, archived)
    return entry


async def move(db: Session, entry_id: str, project_id: str | None) -> Row:
    entry = await nodes.for_change(db, entry_id, "id", NodeKind.ENTRY)
    for home in (await projects.workspaces_of(db, [project_id], "projectId")).values():
        if home != entry["workspace_id"]:
            raise BadInput("Choose a project in the entry's own workspace.", field="projectId")
    await db.execute(queries.move_entry, entry_id, project_id)
    return {"id": entry_id, "workspace_id": entry["workspace_id"]}
