"""Keyword search over every kind of node."""

import math
from collections.abc import Sequence
from typing import TypedDict

import orjson

from graph import paging
from graph.database import Row, Session
from graph.filters import NodeFilter
from graph.nodes import NodeKind
from graph.queries import queries
from graph.search import index, query


class Found(TypedDict):
    # Rows of `id`, `workspace_id`, `title`, `score`, `query` and `passage`.
    hits: paging.Slice
    truncated: bool


def shelves_of(kinds: Sequence[NodeKind] | None) -> list[str]:
    shelves = [kind.value for kind in kinds or NodeKind]
    return [*shelves, index.TOOL_SHELF] if NodeKind.ENTRY in shelves else shelves


async def search(
    db: Session,
    text: str,
    kinds: Sequence[NodeKind] | None,
    only: NodeFilter,
    first: int,
    after: str | None,
) -> Found:
    asked = query.parse(text)
    rows = await db.fetch(
        queries.search,
        only.as_sql(),
        shelves_of(kinds),
        orjson.dumps(asked.alternatives).decode(),
        asked.terms,
        asked.bonuses,
        db.limits.search_candidates,
        *paging.start(db, first, after, (math.inf, "")),
        first + 1,
    )
    hits: list[Row] = [hit(row, row["score"], asked) for row in rows if row["id"]]
    return {
        "hits": paging.slice_of(hits, first, after, ("score", "id"), count=None),
        "truncated": rows[0]["truncated"],
    }


def hit(node: Row, score: float, asked: query.Query, passage: int | None = None) -> Row:
    """`passage` is the one to show unless another holds all of the query's words."""
    return {
        "id": node["id"],
        "workspace_id": node["workspace_id"],
        "title": node["title"],
        "score": score,
        "query": asked,
        "passage": passage,
    }
