"""Keyset pagination. A cursor holds sort values that never change, so writes cannot shift it."""

import base64
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import Any, TypedDict

import orjson

from graph import checks
from graph.database import Row, Session
from graph.errors import BadInput

Counter = Callable[[Session, Sequence[Any]], Awaitable[Sequence[int]]]
# Counting waits until somebody asks: a batch function, and this list's key for it.
Count = tuple[Counter, Any]


class Slice(TypedDict):
    """One page of a list."""

    rows: Sequence[Row]
    has_next: bool
    has_previous: bool
    # The columns that the list is sorted by.
    order: tuple[str, ...]
    count: Count | None


def slice_of(
    rows: Sequence[Row], first: int, after: str | None, order: tuple[str, ...], count: Count | None
) -> Slice:
    """`rows` were read with a limit of `first + 1`."""
    return {
        "rows": rows[:first],
        "has_next": len(rows) > first,
        "has_previous": bool(after),
        "order": order,
        "count": count,
    }


def cursor(row: Row, order: Sequence[str]) -> str:
    return base64.urlsafe_b64encode(orjson.dumps([row[column] for column in order])).decode()


def start(db: Session, first: int, after: str | None, beginning: tuple[Any, ...]) -> Sequence[Any]:
    """Checks the paging arguments, and gives the sort values to go on from.

    `beginning` holds those that come before every row.
    """
    checks.count(first, "first", db.limits.first)
    if not after:
        return beginning
    try:
        values = orjson.loads(base64.urlsafe_b64decode(after))
        return [_read(value, like) for value, like in zip(values, beginning, strict=True)]
    except ValueError, TypeError, OverflowError:
        raise BadInput(
            "This is not a cursor of this list. Pass its `pageInfo.endCursor`.", field="after"
        ) from None


def _read(value: Any, like: object) -> object:
    if isinstance(like, datetime):
        return datetime.fromisoformat(value).astimezone(like.tzinfo)
    if type(value) is not type(like):
        raise TypeError(value)
    if "\0" in str(value) or (isinstance(value, int) and abs(value) >= 2**31):
        raise ValueError(value)
    return value


async def totals(db: Session, counts: Sequence[Count]) -> list[int]:
    keys_of: dict[Counter, list[Any]] = {}
    for counter, key in counts:
        keys_of.setdefault(counter, []).append(key)
    found = {counter: iter(await counter(db, keys)) for counter, keys in keys_of.items()}
    return [next(found[counter]) for counter, _ in counts]


class Statement:
    """A counting statement with its arguments: the key of a top-level list's count."""

    def __init__(self, query: str, *args: object) -> None:
        self.query = query
        self.args = args


async def count_rows(db: Session, statements: Sequence[Statement]) -> list[int]:
    return [await db.fetchval(statement.query, *statement.args) for statement in statements]


def counter_per_node(query: str) -> Counter:
    """For a statement that takes workspaces, ids and other arguments, and counts for each node.

    A list's key is those other arguments, and its node's workspace and id.
    """

    async def count(db: Session, lists: Sequence[tuple[Any, tuple[str, str]]]) -> list[int]:
        counts: dict[object, int] = {}
        for which in {which for which, _ in lists}:
            keys = [key for other, key in lists if other == which]
            rows = await db.fetch(query, *zip(*keys, strict=True), *which)
            counts |= {(which, key): row["count"] for key, row in zip(keys, rows, strict=True)}
        return [counts[counted] for counted in lists]

    return count
