"""Durable background work: how to queue it, and what a handler looks like."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from graph.database import Session
from graph.queries import queries


class JobKind(StrEnum):
    EXTRACT = "extract"
    CONSOLIDATE = "consolidate"
    EMBED = "embed"
    EXPIRE = "expire"
    INDEX = "index"


@dataclass(frozen=True, slots=True)
class Job:
    workspace_id: str
    kind: JobKind
    key: str


@dataclass(frozen=True, slots=True)
class Again:
    """There is more to do, now or after some seconds. Other workspaces get their turn first."""

    after: float = 0
    # How many items this round finished, for the job's progress.
    finished: int = 0


# Writes a job's output, in the transaction that completes the job. A deadlock runs it again.
Save = Callable[[], Awaitable[Again | None]]
# Reads, and does the slow work. It closes the session before anything slow, which ends the
# snapshot. Raising `Unavailable` uses up no try; any other exception uses up one.
Handler = Callable[[Session, Job], Awaitable[Save]]


async def enqueue(
    db: Session,
    workspace_id: str,
    kind: JobKind,
    keys: Mapping[str, datetime | None],
    *,
    delay: float = 0,
    quiet: float | None = None,
) -> None:
    """Queues a job for each key, as part of the current write. It waits for no other writer.

    A key's value is when its input happened (None: now); a workspace's newest jobs go first.
    A job runs after `delay` seconds at the latest, or sooner once it has had no input for `quiet`.
    """
    await db.execute(
        queries.enqueue_jobs, workspace_id, kind, list(keys), list(keys.values()), delay, quiet
    )
