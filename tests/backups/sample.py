"""Makes the sample backup of the present revision: `python -m tests.backups.sample`.

Each released revision keeps its sample here, and every later one must restore it.
"""

import asyncio
import tempfile
from pathlib import Path

from graph import migrate
from graph.backups import saving
from graph.database import Database, hash_secret
from graph.embeddings import models
from graph.embeddings.embedder import Embedder
from oceandb.postgres.cluster import Cluster
from oceandb.settings import Settings
from resolvers.api import Api
from tests.background import run_jobs
from tests.furnish import furnish, leave_work
from tests.people import add_person

FOLDER = Path(__file__).parent
TOKEN = "odb_sample"
WORD = "lighthouse"


async def fill(url):
    """Gives a migrated database one of everything, for the holder of TOKEN."""
    database = await Database.connect(url)
    try:
        database.embedder = Embedder()
        await models.choose(database, None)
        person = await add_person(Api(database))
        team = await furnish(person, WORD)
        await run_jobs(database, team)
        await leave_work(person, team, WORD)
        rename = "UPDATE tokens SET secret_hash = $1 WHERE secret_hash = $2"
        await database.run(rename, hash_secret(TOKEN), hash_secret(person.token))
    finally:
        await database.close()


async def write_sample(url):
    await migrate.upgrade(url)
    await fill(url)
    with (FOLDER / f"revision-{migrate.known_revisions()[-1]}.zip").open("wb") as file:
        await saving.save(url, file)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(Path(folder), Settings().cache, Settings().conda_channel)
        cluster.start()
        try:
            asyncio.run(write_sample(cluster.url()))
        finally:
            cluster.stop()
