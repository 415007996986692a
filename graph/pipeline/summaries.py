"""A run's summary: what the extract job has read, under what an agent has submitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import Self

import orjson
from pydantic import TypeAdapter

from graph import jobs, nodes, paging, staleness
from graph.batches import rows_by_id
from graph.database import Row, Session
from graph.extraction import Extraction, merge
from graph.extraction.records import KEPT_ITEMS
from graph.filters import NodeFilter
from graph.jobs import JobKind
from graph.nodes import NodeKind
from graph.queries import queries

_JSON_COLUMNS = ("entities", "decisions", "artifacts")
_EXTRACTION = TypeAdapter(Extraction)
_NEWEST = (datetime.max.replace(tzinfo=UTC), "~")

_rows = rows_by_id(queries.summaries_by_run)


class SummarySource(StrEnum):
    BUILT_IN = "built_in"
    MODEL = "model"
    AGENT = "agent"


@dataclass(frozen=True, slots=True)
class Progress:
    """What is known of a run, each part with the position of the last event that it covers."""

    last_position: int
    reading: Extraction
    read_to: int
    submission: Extraction | None
    submitted_to: int

    @classmethod
    async def of(cls, db: Session, workspace_id: str, run_id: str) -> Self | None:
        row = await db.fetchrow(queries.summary_progress, workspace_id, run_id)
        if row is None:
            return None
        reading = _EXTRACTION.validate_json(row["reading"] or "{}")
        submission = _EXTRACTION.validate_json(row["submission"]) if row["submission"] else None
        return cls(row["last_position"], reading, row["read_to"], submission, row["submitted_to"])


async def store(
    db: Session, workspace_id: str, run_id: str, progress: Progress, source: SummarySource
) -> None:
    """The caller holds the workspace's lock, which keeps an erase from coming in between."""
    reading = replace(progress.reading, candidates=progress.reading.candidates[-KEPT_ITEMS:])
    given = progress.submission
    whole = merge([reading, given or Extraction()])
    summary = reading.summary
    if given:
        since = reading.outcome or reading.summary.rpartition("\n")[2]
        grown = progress.read_to > progress.submitted_to
        summary = f"{given.summary}\n{since}".strip() if grown else given.summary
    await db.execute(
        queries.store_summary,
        workspace_id,
        run_id,
        summary,
        "\n".join(dict.fromkeys(candidate.content for candidate in whole.candidates)),
        (given and given.keywords) or reading.keywords,
        *(
            orjson.dumps(value).decode()
            for value in (
                (given and given.entities) or reading.entities,
                whole.decisions,
                whole.artifacts,
            )
        ),
        whole.dropped,
        SummarySource.AGENT if given else source,
        _EXTRACTION.dump_json(reading).decode(),
        progress.read_to,
        given and _EXTRACTION.dump_json(given).decode(),
        progress.submitted_to,
    )


async def store_empty(db: Session, workspace_id: str, run_id: str) -> None:
    """A run that ended with no events has been read too, unless it was erased meanwhile."""
    await staleness.lock(db, workspace_id)
    if progress := await Progress.of(db, workspace_id, run_id):
        await store(db, workspace_id, run_id, progress, SummarySource.BUILT_IN)


async def of_runs(db: Session, ids: Sequence[str]) -> list[Row | None]:
    return [row and _decoded(row) for row in await _rows(db, ids)]


def _decoded(row: Row) -> Row:
    plain = ("summary", "extracted", "keywords", "dropped", "source", "generated_at")
    return {name: row[name] for name in plain} | {
        name: orjson.loads(row[name]) for name in _JSON_COLUMNS
    }


async def wanting(db: Session, only: NodeFilter, first: int, after: str | None) -> paging.Slice:
    """The runs that no model or agent has summarised to their end."""
    start = paging.start(db, first, after, _NEWEST)
    rows = await db.fetch(queries.runs_wanting_summary, only.as_sql(), *start, first + 1)
    count = paging.Statement(queries.count_runs_wanting_summary, only.as_sql(), *_NEWEST, None)
    return paging.slice_of(rows, first, after, ("occurred_at", "id"), (paging.count_rows, count))


async def extract_again(db: Session, run_id: str) -> Row:
    workspace_id = (await nodes.for_change(db, run_id, "runId", NodeKind.RUN))["workspace_id"]
    await staleness.lock(db, workspace_id)
    await db.execute(queries.rewind_summary, workspace_id, run_id)
    await jobs.enqueue(db, workspace_id, JobKind.EXTRACT, {run_id: None})
    return {"id": run_id, "workspace_id": workspace_id}
