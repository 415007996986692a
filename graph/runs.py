"""Recording agents' runs. No step reads more of a run than the events it was given."""

import asyncio
import hashlib
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypedDict

from graph import checks, entries, jobs, links, projects, repositories, workspaces
from graph.batches import rows_by_id
from graph.database import Row, Session
from graph.entries import TOOL_ENTRY_TYPES, EntryDraft
from graph.errors import BadInput
from graph.event_text import TOOL_CHARACTERS, stored_text
from graph.events import EventRole
from graph.jobs import JobKind
from graph.links import LinkDraft, Rel
from graph.memory import arrivals
from graph.nodes import NodeKind
from graph.queries import queries
from graph.redaction import redact
from graph.search import index

_TITLE_WIDTH = 100
# A run that never goes quiet is read after this many quiet times all the same.
_LONGEST_WAIT = 15
# Redacting more than this would keep other requests waiting.
_INLINE_CHARACTERS = 50_000

by_ids = rows_by_id(queries.runs_by_id)


@dataclass(frozen=True, slots=True)
class EventDraft:
    external_id: str
    role: EventRole
    content: str
    actor: str | None = None
    occurred_at: datetime | None = None
    entry_type: str | None = None
    tool: str | None = None


@dataclass(frozen=True, slots=True)
class RunDraft:
    external_id: str
    agent: str
    events: Sequence[EventDraft]
    finished: bool | None = None
    project_id: str | None = None
    workspace_id: str | None = None
    title: str | None = None
    occurred_at: datetime | None = None
    repository: str | None = None
    parent_external_id: str | None = None
    shared_event_ids: bool | None = None
    # The external ids of the first and last event of each stretch that was taken back.
    rewinds: Sequence[tuple[str, str]] = ()


class Recording(TypedDict):
    """What one call did to a run."""

    # None: the run was erased, and nothing was stored.
    id: str | None
    workspace_id: str
    created: bool
    added: list[str]
    replayed: int
    # The entries that became abandoned, and those that a fork has taken up again.
    abandoned: list[str]
    revived: list[str]


async def record_all(db: Session, drafts: Sequence[RunDraft]) -> list[Recording]:
    checks.batch(drafts, "inputs", db.limits)
    checks.batch([event for draft in drafts for event in draft.events], "events", db.limits)
    checks.batch([rewind for draft in drafts for rewind in draft.rewinds], "rewinds", db.limits)
    recordings = []
    for position, draft in enumerate(drafts):
        with checks.item(position, drafts):
            recordings.append(await _record(db, draft))
    await arrivals.settle(db, recordings)
    return recordings


async def _record(db: Session, draft: RunDraft) -> Recording:
    events: dict[str, EventDraft] = {}
    for position, event in enumerate(draft.events):
        with checks.item(position, draft.events):
            event = _checked(db, event)
        events.setdefault(event.external_id, event)
    title = checks.optional(draft.title, "title", checks.TITLE_CHARACTERS)

    homes = await projects.workspaces_of(db, [draft.project_id], "projectId")
    home = await workspaces.for_write(db, draft.workspace_id, homes.get(draft.project_id or ""))
    run = await _open(db, home, draft)
    if run is None:
        return Recording(
            id=None,
            workspace_id=home,
            created=False,
            added=[],
            replayed=0,
            abandoned=[],
            revived=[],
        )
    known = await _positions(db, run, list(events))
    new = [event for event in events.values() if event.external_id not in known]
    added, replayed = await _append(db, run, new, bool(draft.shared_event_ids))
    changed = await _rewind(db, run, draft.rewinds, replayed)

    key = (run["workspace_id"], run["id"])
    if title and await db.fetchval(queries.run_has_erased_event, *key):
        title = None  # It may repeat the erased words.
    given = bool(title or run["title_given"])
    if title:
        title = redact(title)[: checks.TITLE_CHARACTERS]
    else:
        title = run["title"] if given else await _title_from_prompt(db, run)
    last_time = new[-1].occurred_at if new else None
    await db.execute(queries.advance_run, *key, len(new), last_time, draft.finished, title, given)
    if new or draft.finished:
        quiet = 0 if draft.finished else db.database.quiet_seconds
        due = {run["id"]: last_time if new else run["last_event_at"]}
        await jobs.enqueue(db, home, JobKind.EXTRACT, due, delay=quiet * _LONGEST_WAIT, quiet=quiet)
    if title != run["title"]:
        document = index.Document(*key, NodeKind.RUN, [title], [])
        await index.write(db, [document], replacing=bool(run["title"]))
    return {
        "id": run["id"],
        "workspace_id": run["workspace_id"],
        "created": not run["title"],
        "added": added,
        "replayed": len(replayed),
        "abandoned": [entry["id"] for entry in changed if entry["abandoned"]],
        "revived": [entry["id"] for entry in changed if not entry["abandoned"]],
    }


def _checked(db: Session, event: EventDraft) -> EventDraft:
    is_tool = event.role == EventRole.TOOL
    entry_type = checks.optional(event.entry_type, "entryType")
    entry_type = entry_type or ("tool_output" if is_tool else "message")
    if is_tool != (entry_type in TOOL_ENTRY_TYPES):
        raise BadInput(
            "The role TOOL goes with the types `tool_call` and `tool_output`, and only with them.",
            field="entryType",
        )
    if not is_tool:
        checks.text(event.content, "content", db.limits, may_be_blank=True)
    return replace(
        event,
        external_id=checks.name(event.external_id, "externalId"),
        actor=checks.optional(event.actor, "actor"),
        tool=checks.optional(event.tool, "tool"),
        entry_type=entry_type,
    )


async def _open(db: Session, workspace_id: str, draft: RunDraft) -> Row | None:
    """The run, locked, with its project, or None if it was erased. A new one has an empty title."""
    agent = checks.name(draft.agent, "agent")
    external_id = checks.name(draft.external_id, "externalId")
    parent = draft.parent_external_id and checks.name(draft.parent_external_id, "parentExternalId")
    if await db.fetchval(queries.run_is_erased, workspace_id, agent, external_id):
        return None
    if draft.shared_event_ids:
        await db.execute(queries.lock_forks, workspace_id, agent)
    started = draft.occurred_at or next(filter(None, (e.occurred_at for e in draft.events)), None)
    [run] = await db.fetch(queries.open_run, workspace_id, agent, external_id, parent, started)
    if run["project_id"] or not (draft.project_id or draft.repository):
        return run
    project_id = draft.project_id or await repositories.project_of(
        db, workspace_id, draft.repository or ""
    )
    await db.execute(queries.set_run_project, workspace_id, run["id"], project_id)
    [run] = await db.fetch(queries.open_run, workspace_id, agent, external_id, parent, started)
    return run


async def _positions(db: Session, run: Row, external_ids: Sequence[str]) -> dict[str, int]:
    if not external_ids:
        return {}
    rows = await db.fetch(queries.positions_of_events, run["workspace_id"], run["id"], external_ids)
    return {row["external_id"]: row["position"] for row in rows}


async def _append(
    db: Session, run: Row, events: Sequence[EventDraft], shared: bool
) -> tuple[list[str], list[str | None]]:
    """The entries that were added, and those that another run already held."""
    if not events:
        return [], []
    workspace_id = run["workspace_id"]
    if sum(len(event.content) for event in events) > _INLINE_CHARACTERS:
        texts = await asyncio.to_thread(list, map(_text, events))
    else:
        texts = list(map(_text, events))
    keys = [
        _replay_key(run, event, text) if shared else None
        for event, text in zip(events, texts, strict=True)
    ]
    rows = await db.fetch(queries.entries_by_replay_key, workspace_id, keys) if shared else []
    held = {row["replay_key"]: row["entry_id"] for row in rows}
    times = [event.occurred_at for event in events]
    erased = await arrivals.erased_among(db, run, keys, times, texts)
    is_new = [key not in held and place not in erased for place, key in enumerate(keys)]

    drafts = [
        EntryDraft(
            text,
            entry_type=event.entry_type,
            source=event.tool,
            occurred_at=event.occurred_at,
            project_id=run["project_id"],
            workspace_id=workspace_id,
            agent=run["agent"],
            in_run=True,
        )
        for event, text, new in zip(events, texts, is_new, strict=True)
        if new
    ]
    added = [entry["id"] for entry in await entries.add(db, drafts)]
    memberships = [LinkDraft(entry_id, run["id"], Rel.PART_OF) for entry_id in added]
    await links.add(db, memberships, new_sources=True)

    fresh = iter(added)
    values = [
        (
            e.external_id,
            next(fresh) if new else held.get(key),
            e.role,
            e.actor if new or held.get(key) else None,
            key,
            key in held,
        )
        for e, key, new in zip(events, keys, is_new, strict=True)
    ]
    columns = zip(*values, strict=True)
    await db.execute(queries.add_events, workspace_id, run["id"], run["last_position"], *columns)
    return added, list(held.values())


def _text(event: EventDraft) -> str:
    most = TOOL_CHARACTERS if event.role == EventRole.TOOL else None
    text = stored_text(event.content, event.entry_type or "", event.tool, most)
    return text if text.strip() else "[empty]"


def _replay_key(run: Row, event: EventDraft, text: str) -> bytes:
    identity = "\0".join((run["author_id"], run["agent"], event.external_id, event.role, text))
    return hashlib.blake2b(identity.encode(), digest_size=16).digest()


async def _rewind(
    db: Session, run: Row, rewinds: Sequence[tuple[str, str]], replayed: Sequence[str | None]
) -> Sequence[Row]:
    """The entries whose `abandoned` changed: a replay can take up what another run gave up."""
    touched = list(replayed)
    positions = await _positions(db, run, [end for rewind in rewinds for end in rewind])
    for first, last in rewinds:
        if first not in positions or last not in positions:
            raise BadInput(
                "Name both ends by the externalId of an event of this run.", field="rewinds"
            )
        ends = sorted((positions[first], positions[last]))
        rows = await db.fetch(queries.rewind_events, run["workspace_id"], run["id"], *ends)
        touched += [row["entry_id"] for row in rows]
    return await db.fetch(queries.settle_abandoned, run["workspace_id"], touched) if touched else []


async def forget_title(db: Session, workspace_id: str, run_id: str) -> None:
    """Names a run after its first remaining prompt: its title may repeat words that were erased."""
    [run] = await db.fetch(queries.forget_run_title, workspace_id, run_id)
    title = await _title_from_prompt(db, run)
    await db.execute(queries.set_run_title, workspace_id, run_id, title)
    document = index.Document(workspace_id, run_id, NodeKind.RUN, [title], [])
    await index.write(db, [document], replacing=True)


async def _title_from_prompt(db: Session, run: Row) -> str:
    opening = await db.fetchval(queries.first_prompt, run["workspace_id"], run["id"]) or ""
    lines = textwrap.wrap(" ".join(opening.split()), _TITLE_WIDTH, break_on_hyphens=False)
    if not lines:
        return f"{run['agent']} run {run['external_id']}"
    return lines[0] + "…" * (len(lines) > 1)
