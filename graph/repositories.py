"""The project that stands for a repository."""

import itertools
import re

from graph import checks
from graph.database import Row, Session
from graph.queries import queries
from graph.redaction import redact
from graph.slugs import slugify


async def project_of(db: Session, workspace_id: str, repository: str) -> str:
    """Its project's id, made if need be. Repositories that only share a name stay apart."""
    repository = _as_stored(repository)
    steps = [step[:80] for step in re.split(r"[/\\]+", repository) if step] or [repository[:80]]
    short, long = steps[-1], "/".join(steps[-2:])
    names = itertools.chain([short, long], (f"{long} {number}" for number in itertools.count(2)))
    project_id: str | None = None
    while not project_id:
        name = next(names)
        project_id = await db.fetchval(
            queries.project_of_repository, workspace_id, repository
        ) or await db.fetchval(
            queries.add_repository_project,
            workspace_id,
            repository,
            slugify(name) or "project",
            name,
        )
    return project_id


async def projects_of(db: Session, repository: str) -> list[Row]:
    """Its project in each of the caller's workspaces that has one."""
    return await db.fetch(queries.projects_of_repository, _as_stored(repository))


def _as_stored(repository: str) -> str:
    return redact(checks.name(repository, "repository", checks.TITLE_CHARACTERS))
