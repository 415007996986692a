"""Reading memories."""

from collections.abc import Sequence

from graph import checks
from graph.batches import grouped, rows_by_id
from graph.database import Row, Session
from graph.filters import NodeFilter
from graph.queries import queries

_ANY_SCOPE = NodeFilter(all_scopes=True)

by_ids = rows_by_id(queries.memories_by_id)


async def predecessors(db: Session, ids: Sequence[str], first: int) -> list[list[Row]]:
    return await _lists(db, queries.superseded_memories, ids, first)


async def source_runs(db: Session, ids: Sequence[str], first: int) -> list[list[Row]]:
    return await _lists(db, queries.source_runs_of_memories, ids, first)


async def history(db: Session, ids: Sequence[str], first: int) -> list[list[Row]]:
    return await _lists(db, queries.history_of_nodes, ids, first)


async def similar(db: Session, ids: Sequence[str], first: int) -> list[list[Row]]:
    """Current memories on the same subject as each, the closest first."""
    return await _lists(db, queries.similar_memories, ids, first, _ANY_SCOPE.as_sql())


async def opposing(db: Session, ids: Sequence[str], first: int) -> list[list[Row]]:
    """The current memories that contradict each. `corrects` marks its proposed corrections."""
    return await _lists(db, queries.opposing_memories, ids, first, _ANY_SCOPE.as_sql())


async def _lists(
    db: Session, query: str, ids: Sequence[str], first: int, *more: object
) -> list[list[Row]]:
    checks.count(first, "first", db.limits.first)
    return grouped(ids, await db.fetch(query, ids, first, *more))
