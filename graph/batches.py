"""Batch functions: one statement for many keys, answered in key order.

A hidden row and a missing one look alike.
"""

from collections.abc import Awaitable, Callable, Sequence

from graph.database import Row, Session

RowsById = Callable[[Session, Sequence[str]], Awaitable[Sequence[Row | None]]]
ListsByParent = Callable[[Session, Sequence[str]], Awaitable[Sequence[list[Row]]]]


def rows_by_id(query: str) -> RowsById:
    """For a statement that takes an array of ids and returns rows with an `id`."""

    async def load(db: Session, ids: Sequence[str]) -> list[Row | None]:
        found = {row["id"]: row for row in await db.fetch(query, ids)}
        return [found.get(key) for key in ids]

    return load


def lists_by_parent(query: str) -> ListsByParent:
    """For a statement that takes an array of ids and returns rows with a `parent`."""

    async def load(db: Session, ids: Sequence[str]) -> list[list[Row]]:
        return grouped(ids, await db.fetch(query, ids))

    return load


def grouped(parents: Sequence[str], rows: Sequence[Row]) -> list[list[Row]]:
    lists: dict[str, list[Row]] = {parent: [] for parent in parents}
    for row in rows:
        lists[row["parent"]].append(row)
    return [lists[parent] for parent in parents]
