"""Which model a database uses. Every server and worker follows the database."""

from dataclasses import dataclass

from graph.database import LONG_SECONDS, Database, Session
from graph.errors import OceanError
from graph.queries import queries

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


class ModelFailed(OceanError):
    """The model answered, and the answer is of no use."""


class TextRefused(ModelFailed):
    """The fault may lie with one of the texts."""


@dataclass(frozen=True, slots=True)
class Model:
    id: int
    # A name on the hub or an absolute folder; with a URL, the endpoint's name for it.
    name: str
    url: str | None
    dimensions: int | None
    state: str


async def in_use(db: Session) -> list[Model]:
    """The chosen model, and during a change then the one that it replaces."""
    rows = await db.fetch(queries.embedding_models)
    return [Model(r["id"], r["name"], r["url"], r["dimensions"], r["state"]) for r in rows]


async def choose(database: Database, name: str | None, url: str | None = None) -> None:
    """Makes this the database's model. With no name it keeps its own, or gets the default."""
    if name or not await database.run(queries.embedding_models):
        await database.run(
            queries.choose_embedding_model, name or DEFAULT_MODEL, url, seconds=LONG_SECONDS
        )


async def tend(database: Database) -> None:
    """Takes any change of model a step further."""
    await database.run(queries.tend_embedding_models, seconds=LONG_SECONDS)
