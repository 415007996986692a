"""What waits for a person's judgement."""

from graph import paging
from graph.database import Session
from graph.filters import NodeFilter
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
