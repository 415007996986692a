"""Fixtures that do background work inside the test's own process."""

import pytest

from graph.jobs.leases import JobOptions, Lease
from graph.queries import queries
from oceandb.settings import Settings
from oceandb.worker.handlers import handlers as configured_handlers

OPTIONS = JobOptions()


async def run_jobs(database, workspace_id=None, *, ahead=0, handlers=None, strict=True):
    """Runs due jobs until none is left, and says how many ran.

    Jobs due within `ahead` seconds count as due. With `strict`, a job's failure is raised.
    """
    handlers = handlers or configured_handlers(Settings())
    workspaces = (workspace_id or "", workspace_id or "~")
    total = 0
    while True:
        await database.run(queries.fold_job_inputs, OPTIONS.tries)
        before = total
        for kind, handler in handlers.items():
            if lease := await Lease.claim(database, OPTIONS, "test", kind, workspaces, ahead):
                total += 1
                if (error := await lease.run(handler)) and strict:
                    raise error
        if total == before:
            return total


@pytest.fixture
def drain():
    """`await drain(person)` runs the jobs of their workspaces. It takes `run_jobs`' options."""

    async def run(caller, **options):
        viewer = await caller.ask("{ viewer { workspaces { id } } }")
        for workspace in viewer["workspaces"]:
            await run_jobs(caller.api.database, workspace["id"], **options)

    return run
