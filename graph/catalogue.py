"""What the database says of its own shape."""

from graph.database import Row, Session
from graph.links import Rel
from graph.queries import queries


async def tables(db: Session) -> list[Row]:
    """Each with its `name`, and its `columns` with their `types` and `defaults`."""
    return await db.fetch(queries.readable_tables)


async def symmetric_relations(db: Session) -> set[Rel]:
    return set(map(Rel, await db.fetchval(queries.symmetric_relations, list(Rel))))
