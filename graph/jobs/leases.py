"""One job from its claim to its completion or release, under a lease."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Self

from graph.database import Database, Row, Session
from graph.errors import OceanError, Unavailable
from graph.jobs import Handler, Job, JobKind, Save
from graph.queries import queries

log = logging.getLogger(__name__)

_LONGEST_BACKOFF_SECONDS = 600
_LONGEST_STALL_SECONDS = 30
_RECONNECT_SECONDS = 0.5
_ERROR_CHARACTERS = 1_000


@dataclass(frozen=True, slots=True)
class JobOptions:
    lease_seconds: float = 30
    tries: int = 5
    # The wait after a first failure. It grows with each further one.
    backoff_seconds: float = 2


class _LeaseLost(Exception):
    pass


class Lease:
    def __init__(self, database: Database, options: JobOptions, row: Row) -> None:
        self.job = Job(row["workspace_id"], JobKind(row["kind"]), row["job_key"])
        self._database, self._options, self._row = database, options, row
        self._fence = (row["workspace_id"], row["kind"], row["job_key"], row["lease_token"])

    @classmethod
    async def claim(
        cls,
        database: Database,
        options: JobOptions,
        worker_id: str,
        kind: JobKind,
        workspaces: tuple[str, str],
        seconds_ahead: float = 0,
    ) -> Self | None:
        """The next due job of the first workspace that has one, in a range of ids."""
        rows = await database.run(
            queries.claim_job, kind, *workspaces, worker_id, options.lease_seconds, seconds_ahead
        )
        return cls(database, options, rows[0]) if rows else None

    async def run(self, handler: Handler) -> Exception | None:
        """Does the job and records how it went. Returns any error that stopped it."""
        try:
            await self._work_with_heartbeat(handler)
        except Exception as error:
            await self._release(error)
            return error
        return None

    async def _work_with_heartbeat(self, handler: Handler) -> None:
        work = asyncio.create_task(self._work(handler))
        try:
            while not (await asyncio.wait([work], timeout=self._options.lease_seconds / 3))[0]:
                await self._renew()
            work.result()
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)

    async def _work(self, handler: Handler) -> None:
        async with self._session() as db:
            save = await handler(db, self.job)
            await db.write(lambda: self._complete(db, save))

    def _session(self) -> Session:
        # Both ids were made by the database, so they can stand in the text.
        return Session(
            self._database,
            f"SELECT act_for_job('{self.job.workspace_id}', '{self._row['author_id']}', "
            f"{round(self._database.limits.statement_seconds * 1000)}, "
            f"{round(self._options.lease_seconds * 1000)})",
        )

    async def _complete(self, db: Session, save: Save) -> None:
        again = await save()
        await db.execute(queries.resume_as_owner)
        if not await db.fetchval(
            queries.complete_job,
            *self._fence,
            self._row["input_watermark"],
            again.after if again else None,
            again.finished if again else 0,
            self._options.tries,
        ):
            raise _LeaseLost

    async def _renew(self) -> None:
        try:
            held = await self._database.run(
                queries.renew_lease, *self._fence, self._options.lease_seconds
            )
        except Unavailable:
            return  # The lease may well outlast the outage.
        if not held:
            raise _LeaseLost

    async def _release(self, error: Exception) -> None:
        first_wait, stalls = self._options.backoff_seconds, self._row["stalls"]
        outcome: tuple[int, int, float, str | None]
        if isinstance(error, _LeaseLost):
            outcome = (0, stalls, 0, None)
        elif isinstance(error, Unavailable):
            wait = min(first_wait * 2 ** min(stalls, 16), _LONGEST_STALL_SECONDS)
            outcome = (0, stalls + 1, wait, _told(error))
        else:
            # Its key may be a user's text.
            log.error(
                "A job failed: %s in %s.", self.job.kind, self.job.workspace_id, exc_info=error
            )
            failures = max(self._options.tries - self._row["retry_left"], 0)
            wait = max(first_wait * 4**failures, getattr(error, "retry_after", None) or 0)
            outcome = (1, 0, min(wait, _LONGEST_BACKOFF_SECONDS), _told(error))

        while True:
            try:
                if not await self._database.run(queries.release_job, *self._fence, *outcome):
                    await self._database.run(queries.refund_try, *self._fence, self._options.tries)
                return
            except Unavailable:
                await asyncio.sleep(_RECONNECT_SECONDS)


def _told(error: Exception) -> str:
    """What members of the workspace see. SQL and tracebacks go to the log only."""
    if not isinstance(error, OceanError):
        return f"An internal error ({type(error).__name__}). The worker's log has the details."
    return str(error)[:_ERROR_CHARACTERS].replace("\0", "").encode(errors="replace").decode()
