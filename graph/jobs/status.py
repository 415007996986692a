"""Unfinished jobs, as the members of a workspace see them."""

from collections.abc import Sequence
from enum import StrEnum

from graph import paging, workspaces
from graph.database import Row, Session
from graph.jobs import JobKind
from graph.queries import queries

IDENTITY = ("workspace_id", "kind", "job_key")


class JobStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    FAILED = "failed"


async def counts(db: Session, workspace_id: str | None) -> Row:
    [row] = await db.fetch(queries.count_jobs, workspace_id)
    return row


async def listed(
    db: Session,
    workspace_id: str | None,
    statuses: Sequence[JobStatus] | None,
    kinds: Sequence[JobKind] | None,
    only_errors: bool,
    first: int,
    after: str | None,
) -> paging.Slice:
    selection = (workspace_id, statuses or None, kinds or None, only_errors)
    start = paging.start(db, first, after, ("", "", ""))
    rows = await db.fetch(queries.list_jobs, *selection, *start, first + 1)
    count = paging.Statement(queries.count_listed_jobs, *selection)
    return paging.slice_of(rows, first, after, IDENTITY, (paging.count_rows, count))


async def remaining(db: Session, jobs: Sequence[tuple[str, str, str]]) -> list[int | None]:
    rows = await db.fetch(queries.passages_left_to_jobs, *zip(*jobs, strict=True))
    return [row["remaining"] for row in rows]


async def retry(db: Session, workspace_id: str | None, kinds: Sequence[JobKind] | None) -> int:
    """Gives failed jobs their tries again, and says how many there were."""
    writable = (await db.caller())["writable"]
    if workspace_id is not None or not writable:
        writable = [await workspaces.for_write(db, workspace_id)]
    retried: int = await db.fetchval(queries.retry_jobs, writable, kinds or None)
    return retried
