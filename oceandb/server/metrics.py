"""Prometheus metrics. A scrape reaches any one process, so all count in shared memory."""

import hmac
import mmap
import os
import time
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from graph.database import Database, Row
from graph.errors import Unauthenticated, Unavailable
from graph.jobs import JobKind
from graph.jobs.status import JobStatus
from graph.queries import queries
from oceandb.server.graphql_http import bearer_token
from oceandb.server.probes import PROBE_SECONDS

ROUTES = ("graphql", "mcp", "join")
OUTCOMES = ("answered", "rejected", "failed", "unavailable", "abandoned")
BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
GAUGES = {
    "processes": "Processes that serve requests.",
    "requests_in_progress": "Requests being read, queued, run or sent.",
    "buffered_bytes": "Large bodies and responses in memory.",
    "pool_size": "Connections that may be opened.",
    "pool_connections": "Connections that are open.",
    "pool_connections_in_use": "Connections that are lent out.",
    "pool_waiting": "Requests that wait for a connection.",
}
# A process's row: for each route its buckets, seconds and outcomes; the gauges; when they were set.
_SECONDS = len(BOUNDS) + 1
_OUTCOMES = _SECONDS + 1
_ROUTE_WIDTH = _OUTCOMES + len(OUTCOMES)
_GAUGES = len(ROUTES) * _ROUTE_WIDTH
_WIDTH = _GAUGES + len(GAUGES) + 1
_STALE_SECONDS = 5

Samples = Iterable[tuple[str, float]]


class Metrics:
    def __init__(self, file: int, process: int) -> None:
        """Each process writes only its own row of the file, so none needs a lock."""
        self.file = file
        table = memoryview(mmap.mmap(file, 0)).cast("d")
        self._rows = [table[start : start + _WIDTH] for start in range(0, len(table), _WIDTH)]
        self._mine = self._rows[process]

    @classmethod
    def first_of(cls, processes: int, file: int) -> Metrics:
        os.ftruncate(file, processes * _WIDTH * 8)
        return cls(file, 0)

    def count(self, route: int, outcome: int, seconds: float) -> None:
        row, start = self._mine, route * _ROUTE_WIDTH
        row[start + bisect_left(BOUNDS, seconds)] += 1
        row[start + _SECONDS] += seconds
        row[start + _OUTCOMES + outcome] += 1

    def publish(self, database: Database, requests: int, buffered_bytes: int) -> None:
        size, opened = database.pool.get_max_size(), database.pool.get_size()
        in_use = opened - database.pool.get_idle_size() - len(database.lingering)
        values = (1, requests, buffered_bytes, size, opened, in_use, database.turns.waiting)
        for column, value in enumerate((*values, time.time()), _GAUGES):
            self._mine[column] = value

    def lines(self) -> Iterator[str]:
        totals = [sum(column) for column in zip(*self._rows, strict=True)]
        routes = {name: totals[n * _ROUTE_WIDTH :] for n, name in enumerate(ROUTES)}
        durations = (sample for route in routes.items() for sample in _histogram(*route))
        yield from _family("request_seconds", "histogram", "Time to answer.", durations)
        outcomes = (
            (f'{{route="{route}",outcome="{outcome}"}}', counts[column])
            for route, counts in routes.items()
            for column, outcome in enumerate(OUTCOMES, _OUTCOMES)
        )
        yield from _family("requests_total", "counter", "Requests that have ended.", outcomes)
        alive = [row for row in self._rows if time.time() - row[-1] < _STALE_SECONDS]
        for column, (name, meaning) in enumerate(GAUGES.items(), _GAUGES):
            yield from _family(name, "gauge", meaning, [("", sum(row[column] for row in alive))])


async def scrape(request: Request) -> Response:
    """Totals still tell how busy other people are, so no user's token opens them."""
    secret, given = request.app.state.metrics_token, ""
    if not secret:
        return PlainTextResponse("Set OCEANDB_METRICS_TOKEN to get metrics.\n", 404)
    with suppress(Unauthenticated):
        given = bearer_token(dict(request.scope["headers"]))
    if not hmac.compare_digest(given.encode(), secret.encode()):
        problem = "Send OCEANDB_METRICS_TOKEN as the bearer token.\n"
        return PlainTextResponse(problem, 401, {"WWW-Authenticate": "Bearer"})
    lines, reachable = list(request.app.state.metrics.lines()), False
    with suppress(Unavailable):
        backlog = await request.state.database.run(queries.job_backlog, seconds=PROBE_SECONDS)
        lines += _job_lines(backlog)
        reachable = True
    lines += _family("database_up", "gauge", "Whether the database answered.", [("", reachable)])
    return Response("\n".join([*lines, ""]), media_type="text/plain; version=0.0.4")


def _job_lines(rows: list[Row]) -> Iterator[str]:
    counts = {(row["kind"], row["status"]): row["jobs"] for row in rows}
    lags = {row["kind"]: row["lag"] for row in rows if row["status"] == JobStatus.PENDING}
    jobs = (
        (f'{{kind="{kind}",status="{status}"}}', counts.get((kind, status), 0))
        for kind in JobKind
        for status in JobStatus
    )
    yield from _family("jobs", "gauge", "Unfinished jobs in the database.", jobs)
    lag = ((f'{{kind="{kind}"}}', lags.get(kind, 0)) for kind in JobKind)
    yield from _family("job_lag_seconds", "gauge", "The longest wait of a job that is due.", lag)


def _histogram(route: str, counts: list[float]) -> Samples:
    for bound, count in zip((*BOUNDS, "+Inf"), accumulate(counts), strict=False):
        yield f'_bucket{{route="{route}",le="{bound}"}}', count
    yield f'_sum{{route="{route}"}}', counts[_SECONDS]
    yield f'_count{{route="{route}"}}', sum(counts[:_SECONDS])


def _family(name: str, kind: str, meaning: str, samples: Samples) -> Iterator[str]:
    yield f"# HELP oceandb_{name} {meaning}"
    yield f"# TYPE oceandb_{name} {kind}"
    for suffix, value in samples:
        yield f"oceandb_{name}{suffix} {float(value)}"
