"""How far an importer has read a file. Kept in the store, it is always true of that store."""

from collections.abc import Sequence

from graph import checks, workspaces
from graph.database import Row, Session
from graph.queries import queries


async def by_sources(
    db: Session, workspace_id: str | None, sources: Sequence[str]
) -> list[Row | None]:
    checks.batch(sources, "sources", db.limits)
    rows = await db.fetch(queries.bookmarks_by_source, workspace_id, sources)
    found = {row["id"]: row for row in rows}
    return [found.get(source) for source in sources]


async def save(
    db: Session, source: str, version: str, state: str | None, workspace_id: str | None
) -> None:
    checks.name(source, "source")
    checks.name(version, "version")
    checks.text(state or "", "state", db.limits, may_be_blank=True)
    workspace_id = await workspaces.for_write(db, workspace_id)
    await db.execute(queries.save_bookmark, workspace_id, source, version, state)
