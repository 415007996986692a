"""The consolidate job, in three steps that its key tells apart.

A user's id promotes their candidates. `memories` compares those that changed with their
neighbours, however they were made. A topic rebuilds its page.
"""

from graph.database import Session
from graph.filters import NodeFilter
from graph.jobs import Again, Job, Save
from graph.pipeline import candidates, conflicts, topics
from graph.queries import queries

_CHANGES_AT_ONCE = 50


async def consolidate(db: Session, job: Job) -> Save:
    if job.key.startswith("u_"):
        return await candidates.promote(db, job)
    if job.key.startswith(topics.PREFIX):
        return await topics.rebuild(db, job)
    return await _examine(db, job.workspace_id)


async def _examine(db: Session, workspace_id: str) -> Save:
    changes = await db.fetch(queries.changed_memories, workspace_id, _CHANGES_AT_ONCE)
    ids = list({change["memory_id"] for change in changes})
    current = NodeFilter(all_scopes=True).as_sql()
    memories = await db.fetch(queries.memory_standings, workspace_id, ids, current)
    pairs = await conflicts.find(db, workspace_id, memories)

    async def save() -> Again | None:
        await conflicts.settle(db, workspace_id, pairs)
        await db.execute(queries.archive_settled_insights, workspace_id, ids, current)
        await topics.file(db, workspace_id, memories)
        await topics.queue(db, workspace_id, ids)
        await db.execute(
            queries.mark_changes_seen, workspace_id, [change["id"] for change in changes]
        )
        return Again(finished=len(changes)) if len(changes) == _CHANGES_AT_ONCE else None

    return save
