"""The database alone: the statements behind our answers, and the textbook way to find a path."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from bench.graph.inputs import Variables
from bench.timing import Timing
from graph.database import Database, Row
from graph.errors import LimitExceeded
from graph.limits import Limits
from resolvers.api import Api

Statements = list[tuple[str, Sequence[object]]]

TEXTBOOK_SECONDS = 1
# Breadth first, with each path in an array against cycles, stopping at the first that arrives.
_TEXTBOOK_PATH = """
    WITH RECURSIVE walk (id, path) AS (
        SELECT $2::text COLLATE "C", ARRAY[$2::text COLLATE "C"]
        UNION ALL
        SELECT next.id, walk.path || next.id
        FROM walk CROSS JOIN LATERAL (
            SELECT dst_id AS id FROM links
            WHERE workspace_id = $1 AND src_id = walk.id AND status = 'active'
            UNION ALL
            SELECT src_id FROM links
            WHERE workspace_id = $1 AND dst_id = walk.id AND status = 'active'
        ) next
        WHERE cardinality(walk.path) <= 6 AND next.id <> ALL (walk.path)
    )
    SELECT cardinality(path) - 1 FROM walk WHERE id = $3 LIMIT 1
"""


async def record(api: Api, token: str, document: str, variables: dict[str, Any]) -> Statements:
    """What a query sends to PostgreSQL."""
    statements: Statements = []
    async with api.database.session(token) as db:
        fetch = db.fetch

        async def recording(query: str, *args: object) -> list[Row]:
            statements.append((query, args))
            return await fetch(query, *args)

        db.fetch = recording  # type: ignore[method-assign]
        await api.runner.run(db, document, variables)
    return statements


async def replay(
    database: Database, token: str, requests: Iterator[Statements], connections: int, seconds: float
) -> Timing:
    """With the token check and the policies, but no HTTP, GraphQL or JSON."""
    latencies = []
    started = time.perf_counter()

    async def client() -> None:
        while (sent := time.perf_counter()) - started < seconds:
            async with database.session(token) as db:
                for query, args in next(requests):
                    await db.fetch(query, *args)
                latencies.append(time.perf_counter() - sent)

    await asyncio.gather(*(client() for _ in range(connections)))
    return Timing.of(latencies, time.perf_counter() - started)


async def textbook_paths(
    url: str, token: str, workspace_id: str, pairs: Variables
) -> list[tuple[int | None, float]]:
    """For each pair, the hops and the seconds taken. No hops: it was stopped at the time limit."""
    database = await Database.connect(url, Limits(statement_seconds=TEXTBOOK_SECONDS))
    found = []
    for pair in pairs:
        async with database.session(token) as db:
            hops, started = None, time.perf_counter()
            with suppress(LimitExceeded):
                hops = await db.fetchval(_TEXTBOOK_PATH, workspace_id, pair["a"], pair["b"])
            found.append((hops, time.perf_counter() - started))
    await database.close()
    return found
