"""Users. Adding and finding them by name is the administrator's work."""

from graph import checks
from graph.batches import rows_by_id
from graph.database import Row, Session
from graph.errors import Conflict
from graph.queries import queries

by_ids = rows_by_id(queries.users_by_id)


async def add_user(db: Session, name: str) -> Row:
    """Creates a user with a personal workspace."""
    name = checks.name(name, "name")
    user = await db.fetchrow(queries.add_user, name)
    if user is None:
        raise Conflict(f"There is a user called {name} already. Choose another.", field="name")
    await db.execute(queries.add_personal_workspace, user["id"], name)
    return user


async def user_named(db: Session, name: str | None) -> Row | None:
    """With no name, the first user."""
    return await db.fetchrow(queries.user_named, name)
