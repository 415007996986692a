"""Agents' runs, and how far importers have read their transcripts."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

import strawberry
from strawberry import ID

from graph import bookmarks, events, nodes, paging, projects, runs
from graph.database import Row, Session
from graph.edges import NodeKey
from graph.events import EventRole
from graph.nodes import NodeKind
from graph.pipeline import summaries
from resolvers.arguments import (
    WORKSPACE_DEFAULT,
    After,
    First,
    Narrowed,
    about,
    node_filter,
    optional,
    required,
)
from resolvers.connections import Connection
from resolvers.entries import Entry
from resolvers.execution import Source, action, column, computed, relation, root
from resolvers.graph_types import NODE, NODE_KEY, Node
from resolvers.labels import Project
from resolvers.summaries import RunSummary

_RUN = Source("id", runs.by_ids)


async def _events(
    db: Session,
    keys: Sequence[NodeKey],
    role: Annotated[EventRole | None, about("Only events with this role.")] = None,
    around: Annotated[
        ID | None, about("An entry of this run, to put in the middle of the first page.")
    ] = None,
    include_hidden: Annotated[
        bool, about("Also give the events that were rewound, archived or retracted.")
    ] = False,
    include_replayed: Annotated[
        bool, about("Also give the events that this fork shares with the run that holds them.")
    ] = False,
    first: First = 20,
    after: After = None,
) -> list[paging.Slice]:
    return await events.of_runs(
        db, keys, role, around, include_hidden, include_replayed, first, after
    )


@strawberry.type(description="One session of an agent. Its events are entries.")
class Run(Node):
    external_id: str | None = column(
        source=_RUN, description="The agent's own id for it; a subagent's is `parent/own`."
    )
    project: Project | None = relation(
        key="project_id", source=NODE, load=projects.by_ids, description="What it worked on."
    )
    occurred_at: datetime = column(source=NODE, description="When it began.")
    last_event_at: datetime | None = column(source=_RUN, description="When it was last active.")
    finished: bool = column(source=_RUN, description="Whether it was reported to be over.")
    subagent: bool = column(source=_RUN, description="Whether another run started it.")
    parent: Run | None = relation(
        key="parent_id",
        source=_RUN,
        load=nodes.by_ids,
        description="The run that started this one as its subagent, once that is recorded.",
    )
    run_summary: RunSummary | None = relation(
        key="id", load=summaries.of_runs, description="Null until extraction has read it."
    )
    events: Connection[Entry] = relation(
        key=NODE_KEY,
        load=_events,
        description="In order. `around` opens the list at that entry, with some turns before it.",
    )


def _run_of(recording: Row) -> Row | None:
    run_id = recording["id"]
    return {"id": run_id, "workspace_id": recording["workspace_id"]} if run_id else None


@strawberry.type(description="What one input of `recordRuns` did.")
class Recording:
    run: Run | None = computed(_run_of, description="The run; null if it was erased.")
    created: bool = column(description="Whether the run is new.")
    added: int = computed(lambda row: len(row["added"]), description="How many events were new.")
    replayed: int = column(description="How many events another run already held.")
    abandoned: int = computed(
        lambda row: len(row["abandoned"]), description="How many entries its rewinds abandoned."
    )


@strawberry.type(description="How far your importer has read a file.")
class Bookmark:
    version: str = column(description="Stands for the file as it was when it was last read.")
    state: str | None = column(description="What the importer needs to go on from there.")


@strawberry.input(description="One thing that happened in a run.")
class EventInput:
    external_id: str = required("Your id for it, unique within the run.")
    role: EventRole = required("Who it came from. USER is only for what a person typed.")
    content: str = required(
        "Its text. Keys, tokens and passwords are redacted, and with the role TOOL the middle is "
        "cut out of a text over 16,000 characters."
    )
    actor: str | None = optional("The speaker's name.")
    occurred_at: datetime | None = optional("When it happened. Left out: now.")
    entry_type: str | None = optional(
        "With the role TOOL, `tool_call` or the default `tool_output`. Otherwise a word of your "
        "choice; default `message`."
    )
    tool: str | None = optional(
        "The tool's name, kept as the entry's `source`. Of the output of a tool with `oceandb` in "
        "its name, only the ids are kept."
    )


@strawberry.input(description="A stretch of a run that was taken back.")
class RewindInput:
    first: str = required("The externalId of its first event.")
    last: str = required("The externalId of its last event.")


@strawberry.input(description="A run, or more of one that you have recorded before.")
class RunInput:
    external_id: str = required("Your id for it. With the agent's name it identifies your run.")
    agent: str = required("The name of the agent whose run it is.")
    events: list[EventInput] = required(
        "Appended in order; an event whose externalId the run already has is skipped. Up to 1,000."
    )
    finished: bool | None = optional(
        "True lets extraction start now instead of after the run has gone quiet."
    )
    project_id: ID | None = optional("Its project. A run keeps the first one that it is given.")
    workspace_id: ID | None = optional(WORKSPACE_DEFAULT)
    title: str | None = optional("One line. Left out: the last one given, else its first prompt.")
    occurred_at: datetime | None = optional("When it began. Left out: with its first event.")
    repository: str | None = optional(
        "Instead of projectId: a git remote as `host/owner/name`, or a folder's full path. Its "
        "project is created if need be."
    )
    parent_external_id: str | None = optional(
        "For a subagent: the run that started it, or an empty text if that is not known."
    )
    shared_event_ids: bool | None = optional(
        "True if this agent's forks replay events under the same ids. An event that another such "
        "run holds, with the same id, role and text, is then stored once."
    )
    rewinds: list[RewindInput] | None = optional(
        "Applied after the events are appended. What they cover is marked abandoned."
    )


@strawberry.input(description="How far an importer has read a file.")
class BookmarkInput:
    source: str = required("The importer's name for the file.")
    version: str = required("Stands for the file as it is now, such as its size and time.")
    state: str | None = optional("What the importer needs to go on. Put none of the text in it.")
    workspace_id: ID | None = optional(WORKSPACE_DEFAULT)


def _draft(given: RunInput) -> runs.RunDraft:
    lists: dict[str, Any] = {
        "events": [runs.EventDraft(**vars(event)) for event in given.events],
        "rewinds": [(rewind.first, rewind.last) for rewind in given.rewinds or ()],
    }
    return runs.RunDraft(**vars(given) | lists)


async def _runs(
    db: Session, filter: Narrowed = None, first: First = 20, after: After = None
) -> paging.Slice:
    return await nodes.listed(db, NodeKind.RUN, node_filter(filter), first, after)


async def _runs_to_summarize(
    db: Session, filter: Narrowed = None, first: First = 20, after: After = None
) -> paging.Slice:
    return await summaries.wanting(db, node_filter(filter), first, after)


async def _extract_again(db: Session, run_id: Annotated[ID, about("The run.")]) -> Row:
    return await summaries.extract_again(db, run_id)


async def _bookmarks(
    db: Session,
    sources: Annotated[list[str], about("Up to 1,000 names of files.")],
    workspace_id: Annotated[ID | None, about("Left out: where you write by default.")] = None,
) -> list[Row | None]:
    return await bookmarks.by_sources(db, workspace_id, sources)


async def _record_run(db: Session, input: Annotated[RunInput, about("The run.")]) -> Row | None:
    [run] = await runs.record_all(db, [_draft(input)])
    return _run_of(run)


async def _record_runs(
    db: Session,
    inputs: Annotated[list[RunInput], about("Runs, with up to 1,000 events in all.")],
    bookmark: Annotated[BookmarkInput | None, about("Saved in the same transaction.")] = None,
) -> list[runs.Recording]:
    recordings = await runs.record_all(db, [_draft(given) for given in inputs])
    if bookmark:
        await bookmarks.save(db, **vars(bookmark))
    return recordings


@strawberry.type
class RunQueries:
    runs: Connection[Run] = root(_runs, description="Agents' runs, the latest to have begun first.")
    runs_to_summarize: Connection[Run] = root(
        _runs_to_summarize,
        description="Runs that no language model or agent has summarised to their end, the latest "
        "first. Read their `events`, then call `submitRunSummary`.",
    )
    bookmarks: list[Bookmark | None] = root(
        _bookmarks, description="For importers: your bookmarks in the order asked, or null."
    )


@strawberry.type
class RunMutations:
    record_run: Run | None = action(
        _record_run,
        description="Store a run, or append to it. Sending the same events again is safe. "
        "A run that was erased is not stored again, and gives null.",
    )
    extract_again: Run | None = action(
        _extract_again,
        description="Have a run read from its start, as after a language model is set. It undoes "
        "nothing that was retracted, refuted, superseded or erased.",
    )
    record_runs: list[Recording] | None = action(
        _record_runs, description="As `recordRun`, for importers: all or none, with counts."
    )
