"""Fixtures that do background work inside the test's own process."""

import pytest

from graph.database import Database
from graph.embeddings import models
from graph.embeddings.embedder import Embedder
from graph.jobs.leases import JobOptions, Lease
from graph.queries import queries
from oceandb.settings import Settings
from oceandb.worker.handlers import handlers as configured_handlers
from resolvers.api import Api
from tests.people import add_person

OPTIONS = JobOptions()


async def run_jobs(
    database, workspace_id=None, *, ahead=0, handlers=None, strict=True, options=OPTIONS
):
    """Runs due jobs until none is left.

    Jobs due within `ahead` seconds count as due. With `strict`, a job's failure is raised.
    """
    handlers = handlers or configured_handlers(Settings())
    workspaces = (workspace_id or "", workspace_id or "~")
    busy = True
    while busy:
        busy = False
        await database.run(queries.fold_job_inputs, options.tries)
        for kind, handler in handlers.items():
            if lease := await Lease.claim(database, options, "test", kind, workspaces, ahead):
                busy = True
                if (error := await lease.run(handler)) and strict:
                    raise error


@pytest.fixture
def drain():
    """`await drain(person)` runs the jobs of their workspaces. It takes `run_jobs`' options."""

    async def run(caller, **options):
        viewer = await caller.ask("{ viewer { workspaces { id } } }")
        for workspace in viewer["workspaces"]:
            await run_jobs(caller.api.database, workspace["id"], **options)

    return run


@pytest.fixture(scope="session")
async def embedding_api(new_database):
    """The API on a database of its own, with the default embedding model."""
    database = await Database.connect(await new_database())
    database.embedder = Embedder()
    await models.choose(database, None)
    yield Api(database)
    await database.close()


@pytest.fixture
async def embedding_person(embedding_api):
    """A new user of `embedding_api`. What they write has its vectors after `drain`."""
    return await add_person(embedding_api)
