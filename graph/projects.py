"""Projects: what a node is about, within one workspace."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from graph import checks, paging, workspaces
from graph.batches import rows_by_id
from graph.database import Row, Session
from graph.errors import BadInput, Conflict, NotFound
from graph.queries import queries
from graph.slugs import slugify


class ProjectStatus(StrEnum):
    ACTIVE = "active"
    ARCHIVED = "archived"


by_ids = rows_by_id(queries.projects_by_id)


async def workspaces_of(db: Session, ids: Iterable[str | None], field: str) -> dict[str, str]:
    """The workspace of each of these projects, which must exist."""
    wanted = list({project_id for project_id in ids if project_id is not None})
    if not wanted:
        return {}
    found = {row["id"]: row["workspace_id"] for row in await by_ids(db, wanted) if row}
    if len(found) < len(wanted):
        raise NotFound("No such project. `projects` lists them.", field=field)
    return found


async def listed(
    db: Session,
    workspace_id: str | None,
    statuses: Sequence[ProjectStatus],
    slug: str | None,
    first: int,
    after: str | None,
) -> paging.Slice:
    which = (workspace_id, statuses, slug)
    position = paging.start(db, first, after, ("", ""))
    rows = await db.fetch(queries.list_projects, *which, *position, first + 1)
    count = paging.Statement(queries.count_projects, *which)
    return paging.slice_of(rows, first, after, ("slug", "id"), (paging.count_rows, count))


async def create(
    db: Session,
    name: str,
    slug: str | None,
    workspace_id: str | None,
    description: str | None = None,
    color: str | None = None,
) -> Row:
    name = checks.name(name, "name")
    slug = slugify(checks.optional(slug, "slug") or name)
    if not slug:
        raise BadInput("Give a slug with a letter or a digit in it.", field="slug")
    project = await db.fetchrow(
        queries.add_project,
        await workspaces.for_write(db, workspace_id),
        slug,
        name,
        checks.optional(description, "description", checks.NOTE_CHARACTERS),
        checks.optional(color, "color"),
    )
    if project is None:
        raise Conflict(
            f'The project {slug} exists. Read it with `projects(slug: "{slug}")`, '
            "or choose another slug.",
            field="slug",
        )
    return project


async def update(
    db: Session,
    project_id: str,
    name: str | None,
    description: str | None,
    color: str | None,
    status: ProjectStatus | None,
) -> Row:
    """None leaves a value as it is, and an empty text clears it."""
    checks.optional(description, "description", checks.NOTE_CHARACTERS)
    checks.optional(color, "color")
    name = None if name is None else checks.name(name, "name")
    homes = await workspaces_of(db, [project_id], "id")
    await workspaces.for_write(db, built_on=homes[project_id])
    [project] = await db.fetch(queries.update_project, project_id, name, description, color, status)
    return project
