"""What waits for a person's judgement."""

from collections.abc import Sequence
from dataclasses import replace

from graph import nodes, paging
from graph.database import Session
from graph.filters import NodeFilter
from graph.nodes import NodeKind
from graph.queries import queries

_NEWEST = ("~",)


async def contradictions(
    db: Session, only: NodeFilter, first: int, after: str | None
) -> paging.Slice:
    """Active `contradicts` links between current nodes, other than proposed corrections."""
    statements = queries.list_contradictions, queries.count_contradictions
    return await _listed(db, *statements, only, first, after, False)


async def corrections(db: Session, only: NodeFilter, first: int, after: str | None) -> paging.Slice:
    """The links of proposed corrections, each with `correction_id` and `fact_id`."""
    statements = queries.list_contradictions, queries.count_contradictions
    return await _listed(db, *statements, only, first, after, True)


async def unverified(
    db: Session, only: NodeFilter, states: Sequence[str], first: int, after: str | None
) -> paging.Slice:
    """The memories in these states, but for those that already wait as corrections."""
    proposed = await db.fetch(queries.list_contradictions, *_NEWEST, None, only.as_sql(), True)
    waiting = [link["correction_id"] for link in proposed]
    only = replace(only, states=states)
    return await nodes.listed(db, NodeKind.MEMORY, only, first, after, waiting)


async def stale(db: Session, only: NodeFilter, first: int, after: str | None) -> paging.Slice:
    return await _listed(db, queries.list_stale, queries.count_stale, only, first, after)


async def _listed(
    db: Session,
    listing: str,
    counting: str,
    only: NodeFilter,
    first: int,
    after: str | None,
    *more: object,
) -> paging.Slice:
    [position] = paging.start(db, first, after, _NEWEST)
    rows = await db.fetch(listing, position, first + 1, only.as_sql(), *more)
    count = paging.Statement(counting, *_NEWEST, None, only.as_sql(), *more)
    return paging.slice_of(rows, first, after, ("id",), (paging.count_rows, count))
