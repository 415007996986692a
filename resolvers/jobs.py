"""Background jobs."""

from datetime import datetime
from typing import Annotated

import strawberry

from graph import paging
from graph.database import Row, Session
from graph.jobs import JobKind, status
from graph.jobs.status import IDENTITY, JobStatus, remaining
from resolvers.accounts import Workspace
from resolvers.arguments import After, First, InWorkspace, about, described
from resolvers.connections import Connection
from resolvers.execution import action, column, computed, relation, root

described(
    JobKind,
    "What a job does.",
    EXTRACT="Summarises a run and finds candidate memories in it.",
    CONSOLIDATE="Turns candidates into memories, and keeps generated pages current.",
    EMBED="Makes text findable by its meaning.",
    EXPIRE="Retires memories whose time has passed.",
    INDEX="Makes what an SQL login wrote findable.",
)
described(
    JobStatus,
    "Where an unfinished job stands.",
    PENDING="It waits for a worker, for its next try or for a run to go quiet.",
    RUNNING="A worker has it.",
    FAILED="It is out of tries. `retryJobs` or new input starts it again.",
)

Kinds = Annotated[list[JobKind] | None, about("Only jobs of these kinds. Left out: all.")]


@strawberry.type(description="How many jobs are unfinished in your workspaces.")
class JobCounts:
    pending: int = column(
        description="Those waiting, whether for a worker, to retry or for a run to go quiet."
    )
    running: int = column(description="Those that a worker has now.")
    failed: int = column(description="Those out of tries. `jobs` shows their errors.")


@strawberry.type(description="Background work that is not finished.")
class Job:
    workspace: Workspace = computed(
        lambda row: {"id": row["workspace_id"]}, description="Where it works."
    )
    kind: JobKind = column(description="What it does.")
    key: str = column("job_key", description="What it works on, such as a run's id.")
    status: JobStatus = column(description="Where it stands.")
    run_at: datetime | None = computed(
        lambda row: row["run_at"] if row["status"] == JobStatus.PENDING else None,
        description="When a pending job is due.",
    )
    tries_left: int | None = column(
        "retry_left", description="How many more failures it may have. Null until a worker sees it."
    )
    error: str | None = column("last_error", description="Why its last try did not finish.")
    finished: int = column("progress", description="How many items a long job has got through.")
    remaining: int | None = relation(
        key=IDENTITY,
        load=remaining,
        description="How many passages an EMBED job has left. Null for other kinds.",
    )


async def _job_counts(db: Session, workspace_id: InWorkspace = None) -> Row:
    return await status.counts(db, workspace_id)


async def _jobs(
    db: Session,
    workspace_id: InWorkspace = None,
    statuses: Annotated[list[JobStatus] | None, about("Only these. Left out: all.")] = None,
    kinds: Kinds = None,
    only_errors: Annotated[bool, about("Only jobs whose last try did not finish.")] = False,
    first: First = 20,
    after: After = None,
) -> paging.Slice:
    return await status.listed(db, workspace_id, statuses, kinds, only_errors, first, after)


async def _retry_jobs(db: Session, workspace_id: InWorkspace = None, kinds: Kinds = None) -> int:
    return await status.retry(db, workspace_id, kinds)


@strawberry.type
class JobQueries:
    job_counts: JobCounts = root(
        _job_counts, description="With none pending or running, background work has caught up."
    )
    jobs: Connection[Job] = root(_jobs, description="Unfinished jobs, with errors and progress.")


@strawberry.type
class JobMutations:
    retry_jobs: int | None = action(
        _retry_jobs, description="Give failed jobs their tries again. Returns how many there were."
    )
