"""The projects that stand for repositories."""

from typing import Annotated

import strawberry

from graph import projects, repositories, workspaces
from graph.database import Row, Session
from resolvers.arguments import WriteTo, about
from resolvers.execution import action, root
from resolvers.labels import Project

Repository = Annotated[str, about("A git remote as `host/owner/name`, or a folder's full path.")]


async def _repository_projects(db: Session, repository: Repository) -> list[Row]:
    return await repositories.projects_of(db, repository)


async def _open_project(
    db: Session, repository: Repository, workspace_id: WriteTo = None
) -> Row | None:
    workspace = await workspaces.for_write(db, workspace_id)
    [project] = await projects.by_ids(
        db, [await repositories.project_of(db, workspace, repository)]
    )
    return project


@strawberry.type
class RepositoryQueries:
    repository_projects: list[Project] = root(
        _repository_projects,
        description="A repository's project in each workspace that has one, with that of your "
        "default workspace first.",
    )


@strawberry.type
class RepositoryMutations:
    open_project: Project | None = action(
        _open_project, description="The project that a repository's runs go to, made if need be."
    )
