"""Reading a run's events. Writing them is in runs.py."""

from collections.abc import Sequence
from enum import StrEnum

from graph import paging
from graph.batches import grouped, rows_by_id
from graph.database import Row, Session
from graph.edges import NodeKey
from graph.errors import NotFound
from graph.queries import queries

_PAST_THE_END = 2**31 - 1


class EventRole(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"
    SYSTEM = "system"


_by_entries = rows_by_id(queries.events_by_entry)


async def by_entries(db: Session, ids: Sequence[str]) -> list[Row]:
    """Each entry's place in its run, all None for a loose entry."""
    loose = dict.fromkeys(("run_id", "role", "actor", "external_id"))
    return [row or loose for row in await _by_entries(db, ids)]


async def of_runs(
    db: Session,
    runs: Sequence[NodeKey],
    role: EventRole | None,
    around: str | None,
    hidden: bool,
    replayed: bool,
    first: int,
    after: str | None,
) -> list[paging.Slice]:
    [position] = paging.start(db, first, after, (0,))
    workspace_ids, run_ids = zip(*runs, strict=True)
    which = ((role,) if role else tuple(EventRole), hidden, replayed)
    starts = dict.fromkeys(run_ids, (position, bool(after)))
    if around is not None and not after:
        starts = dict.fromkeys(run_ids, (_PAST_THE_END, False))
        starts |= await _starts_around(db, (workspace_ids, run_ids, *which), around, first // 2)
    positions = [starts[run_id][0] for run_id in run_ids]
    rows = await db.fetch(
        queries.events_of_runs, workspace_ids, run_ids, *which, positions, first + 1
    )
    pages = []
    for run, page in zip(runs, grouped(run_ids, rows), strict=True):
        pages.append(paging.slice_of(page, first, after, ("position",), (_count, (which, run))))
        pages[-1]["has_previous"] = starts[run[1]][1]
    return pages


async def _starts_around(
    db: Session, which: tuple[object, ...], entry_id: str, before: int
) -> dict[str, tuple[int, bool]]:
    """For each run with the entry: the position to go on from, and whether events precede it."""
    rows = await db.fetch(queries.events_before, *which, entry_id, before + 1)
    if not rows:
        raise NotFound("This run has no such event. Take an entry's id from it.", field="around")
    return {
        row["id"]: (row["earlier"][-1], True) if len(row["earlier"]) > before else (0, False)
        for row in rows
    }


_count = paging.counter_per_node(queries.count_events)
