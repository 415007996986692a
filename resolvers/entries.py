"""Entries."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import strawberry
from strawberry import ID

from graph import entries, events, nodes, paging, projects, tags
from graph.database import Row, Session
from graph.events import EventRole
from graph.nodes import NodeKind
from resolvers.arguments import (
    WORKSPACE_DEFAULT,
    After,
    First,
    Narrowed,
    about,
    described,
    node_filter,
    optional,
    required,
)
from resolvers.connections import Connection
from resolvers.execution import Source, action, column, relation, root
from resolvers.graph_types import NODE, NODE_KEY, Node
from resolvers.labels import Project, Tag

if TYPE_CHECKING:
    from resolvers.runs import Run

described(
    EventRole,
    "Who an event of a run came from.",
    USER="What a person typed, and nothing else.",
    ASSISTANT="The agent's reply.",
    TOOL="A tool's call or output; `entryType` tells which.",
    SYSTEM="Written by a program: instructions, a summary, a notice or a subagent's prompt.",
)

_ENTRY = Source("id", entries.by_ids)
_EVENT = Source("id", events.by_entries)


@strawberry.type(description="A piece of the append-only log. Its text never changes.")
class Entry(Node):
    content: str = column(
        source=Source("id", entries.contents_by_ids), description="Its text, as it was sent."
    )
    entry_type: str = column(source=_ENTRY, description="What sort of entry it is; `note` usually.")
    source: str | None = column(source=_ENTRY, description="Where it came from, such as a URL.")
    pinned: bool = column(source=_ENTRY, description="Whether someone marked it to keep at hand.")
    archived: bool = column(source=_ENTRY, description="Whether lists and search leave it out.")
    occurred_at: datetime = column(source=NODE, description="When it happened.")
    project: Project | None = relation(
        key="project_id", source=NODE, load=projects.by_ids, description="What it belongs to."
    )
    tags: list[Tag] = relation(key=NODE_KEY, load=tags.of_nodes, description="Its tags, by name.")
    run: Annotated[Run, strawberry.lazy("resolvers.runs")] | None = relation(
        key="run_id", source=_EVENT, load=nodes.by_ids, description="The run it is an event of."
    )
    role: EventRole | None = column(source=_EVENT, description="For an event: who it came from.")
    actor: str | None = column(source=_EVENT, description="For an event: the speaker's name.")
    external_id: str | None = column(source=_EVENT, description="For an event: the agent's own id.")
    abandoned: bool = column(
        source=_ENTRY, description="Whether it is a turn that was rewound, and so no longer holds."
    )


@strawberry.input(description="A new entry.")
class EntryInput:
    content: str = required("Its text. It cannot be edited later.")
    title: str | None = optional("One line. Left out: the start of the text.")
    entry_type: str | None = optional("A word of your choice, such as `decision`. Default `note`.")
    source: str | None = optional("Where it came from, such as a URL or a file.")
    occurred_at: datetime | None = optional("When it happened. Left out: now.")
    tags: list[str] | None = optional("Names of tags. New ones are created.")
    project_id: ID | None = optional("The project it belongs to.")
    workspace_id: ID | None = optional(WORKSPACE_DEFAULT)
    idempotency_key: str | None = optional(
        "Sending the same key again returns the first entry, which makes a retry safe."
    )


EntryId = Annotated[ID, about("The entry's id.")]


async def _entries(
    db: Session,
    filter: Narrowed = None,
    pinned: Annotated[bool, about("True: only pinned entries.")] = False,
    archived: Annotated[bool, about("True: only archived entries.")] = False,
    first: First = 20,
    after: After = None,
) -> paging.Slice:
    states = ["pinned"] * pinned + ["archived"] * archived
    return await nodes.listed(db, NodeKind.ENTRY, node_filter(filter, states or None), first, after)


async def _add_entry(db: Session, input: Annotated[EntryInput, about("The entry.")]) -> Row:
    [entry] = await _add_entries(db, [input])
    return entry


async def _add_entries(
    db: Session, inputs: Annotated[list[EntryInput], about("Up to 1,000 entries.")]
) -> list[Row]:
    return await entries.add(db, [entries.EntryDraft(**vars(given)) for given in inputs])


async def _pin_entry(
    db: Session, id: EntryId, pinned: Annotated[bool, about("False unpins it.")] = True
) -> Row:
    return await entries.flag(db, id, pinned=pinned)


async def _archive_entry(
    db: Session, id: EntryId, archived: Annotated[bool, about("False brings it back.")] = True
) -> Row:
    return await entries.flag(db, id, archived=archived)


async def _move_entry(
    db: Session,
    id: EntryId,
    project_id: Annotated[ID | None, about("A project in its workspace, or null for none.")] = None,
) -> Row:
    return await entries.move(db, id, project_id)


@strawberry.type
class EntryQueries:
    entries: Connection[Entry] = root(
        _entries, description="Entries, the latest to have happened first."
    )


@strawberry.type
class EntryMutations:
    add_entry: Entry | None = action(
        _add_entry, description="Write something down. Search finds it at once."
    )
    add_entries: list[Entry] | None = action(
        _add_entries, description="As `addEntry`, for many: all or none, returned in order."
    )
    pin_entry: Entry | None = action(_pin_entry, description="Mark an entry to keep at hand.")
    archive_entry: Entry | None = action(
        _archive_entry,
        description="Take an entry out of lists and search. It stays readable by id and by links.",
    )
    move_entry: Entry | None = action(_move_entry, description="Put an entry in another project.")
