"""Live updates. The row that these fields read holds the latest changes."""

from collections.abc import Sequence

import strawberry
from strawberry import ID

from graph import changes, links, nodes
from graph.changes import ChangeAction, Changes
from graph.database import Row, Session
from graph.jobs import status
from resolvers.arguments import First, InWorkspace, described
from resolvers.execution import column, relation
from resolvers.graph_types import Link, Node
from resolvers.insights import Insight
from resolvers.jobs import Job, JobCounts

described(
    ChangeAction,
    "What happened to a node or a link.",
    ADDED="It is new.",
    UPDATED="Its text, status, labels, evidence or staleness may have changed; retracting and "
    "retiring count here.",
    ERASED="It is gone for good.",
)


@strawberry.type(description="A node or a link that has just changed.")
class Change:
    id: ID = column(description="The node's id, or the link's, which starts with `l_`.")
    action: ChangeAction = column(description="What happened.")
    workspace_id: ID = column(description="Where it happened.")
    node: Node | None = relation(
        key="id", load=nodes.by_ids, description="The node as it is now. Null if none, or erased."
    )
    link: Link | None = relation(
        key="id", load=links.by_ids, description="The link as it is now. Null if none, or erased."
    )


async def _counts(db: Session, scopes: Sequence[str]) -> list[Row]:
    return [await status.counts(db, scope or None) for scope in scopes]


async def _jobs(db: Session, scopes: Sequence[str], first: First = 20) -> list[Sequence[Row]]:
    listed = [
        await status.listed(db, scope or None, None, None, False, first, None) for scope in scopes
    ]
    return [page["rows"] for page in listed]


@strawberry.type(description="Where background work stands.")
class JobProgress:
    counts: JobCounts = relation(key="scope", load=_counts, description="How much is unfinished.")
    jobs: list[Job] = relation(
        key="scope", load=_jobs, description="Unfinished jobs, with errors and progress."
    )


async def _changes(
    db: Session, events: Sequence[Changes], workspace_id: InWorkspace = None
) -> list[list[Row]]:
    return [
        [change._asdict() for change in await changes.visible(db, event, workspace_id)]
        for event in events
    ]


async def _insights_added(
    db: Session, events: Sequence[Changes], workspace_id: InWorkspace = None
) -> list[list[Row]]:
    return [await changes.new_insights(db, event, workspace_id) for event in events]


async def _job_progress(
    db: Session, events: Sequence[Changes], workspace_id: InWorkspace = None
) -> list[Row]:
    await changes.visible(db, (), workspace_id)
    return [{"scope": workspace_id or ""} for _ in events]


@strawberry.type(
    description="Live updates, over a WebSocket to /graphql with the protocol "
    "graphql-transport-ws. Nothing is replayed: after connecting again, read what you show again."
)
class Subscription:
    changes: list[Change] = relation(
        key="changes",
        load=_changes,
        description="Nodes and links as they are added, updated or erased in your workspaces, by "
        "anyone. Each message has one or more.",
    )
    insights_added: list[Insight] = relation(
        key="changes", load=_insights_added, description="New insights, as they are left."
    )
    job_progress: JobProgress = relation(
        key="changes",
        load=_job_progress,
        description="Background work: sent at once, and again whenever what you select differs.",
    )
