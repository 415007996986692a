import asyncio
import inspect
from contextlib import asynccontextmanager

import pytest

from graph.database import Database
from graph.embeddings import models, search
from graph.embeddings.embedder import Embedder
from graph.filters import NodeFilter
from resolvers.api import Api
from tests.jobs.endpoint import embedding_endpoint
from tests.people import add_person


async def until(condition, seconds=60):
    """Waits for a true result of the function, and gives it."""
    async with asyncio.timeout(seconds):
        while True:
            result = condition()
            if result := await result if inspect.isawaitable(result) else result:
                return result
            await asyncio.sleep(0.02)


async def nearest(person, question, most=10, kinds=None, **only):
    async with person.api.database.session(person.token) as db:
        return await search.Meaning(question).nearest(db, NodeFilter(**only), kinds, most)


async def complete(person):
    async with person.api.database.session(person.token) as db:
        return await search.is_complete(db, NodeFilter())


async def jobs_of(person):
    found = await person.ask(
        "{ jobs(kinds: [EMBED]) { nodes { key status triesLeft error finished remaining } } }"
    )
    return found["nodes"]


@asynccontextmanager
async def owner_of(url, model, model_url):
    """The first user of a database that has this model."""
    database = await Database.connect(url)
    try:
        database.embedder = Embedder()
        await models.choose(database, model, model_url)
        owner = await add_person(Api(database))
        owner.database, owner.database_url = database, url
        yield owner
    finally:
        await database.close()


@pytest.fixture
def endpoint():
    with embedding_endpoint() as endpoint:
        yield endpoint


@pytest.fixture
async def owner(new_database, endpoint):
    async with owner_of(await new_database(), "words-64", endpoint.url) as owner:
        yield owner
