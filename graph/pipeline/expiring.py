"""The expire job, one for each workspace. It sleeps until the next memory is due."""

from graph.database import Session
from graph.jobs import Again, Job, Save
from graph.queries import queries

_RETIRED_AT_ONCE = 500


async def expire(db: Session, job: Job) -> Save:
    async def save() -> Again | None:
        await db.execute(queries.retire_expired_memories, job.workspace_id, _RETIRED_AT_ONCE)
        wait = await db.fetchval(queries.seconds_to_next_expiry, job.workspace_id)
        return None if wait is None else Again(after=max(wait, 0))

    return save
