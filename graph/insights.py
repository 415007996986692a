"""Insights: what an agent wants its user to see."""

from dataclasses import dataclass

from graph import checks, nodes, workspaces
from graph.batches import rows_by_id
from graph.database import Row, Session
from graph.nodes import NodeKind
from graph.queries import queries
from graph.search import index

by_ids = rows_by_id(queries.insights_by_id)
bodies_by_ids = rows_by_id(queries.insight_bodies)


@dataclass(frozen=True, slots=True)
class InsightDraft:
    title: str
    body: str
    kind: str | None = None
    source: str | None = None
    workspace_id: str | None = None


async def add(db: Session, draft: InsightDraft) -> Row:
    title = checks.name(draft.title, "title", checks.TITLE_CHARACTERS)
    checks.text(draft.body, "body", db.limits)
    workspace_id = await workspaces.for_write(db, draft.workspace_id)
    [insight] = await db.fetch(
        queries.add_insight,
        workspace_id,
        title,
        draft.body,
        checks.optional(draft.kind, "kind") or "observation",
        checks.optional(draft.source, "source", checks.NOTE_CHARACTERS),
    )
    document = index.Document(workspace_id, insight["id"], NodeKind.INSIGHT, [title], [draft.body])
    await index.write(db, [document])
    return insight


async def archive(db: Session, insight_id: str, archived: bool) -> Row:
    insight = await nodes.for_change(db, insight_id, "id", NodeKind.INSIGHT)
    await db.execute(queries.archive_insight, insight_id, archived)
    return insight
