"""Projects and tags."""

from __future__ import annotations

from typing import Annotated

import strawberry
from strawberry import ID

from graph import paging, projects, tags
from graph.database import Row, Session
from graph.projects import ProjectStatus
from graph.tags import TagStatus
from resolvers.accounts import Workspace
from resolvers.arguments import After, First, InWorkspace, WriteTo, about, described
from resolvers.connections import Connection
from resolvers.execution import Source, action, column, computed, relation, root

described(
    ProjectStatus,
    "Whether a project is still worked on.",
    ACTIVE="In use.",
    ARCHIVED="Left out of `projects` by default. Its nodes are untouched.",
)
described(
    TagStatus,
    "Whether a tag is in use.",
    ACTIVE="In use.",
    ARCHIVED="Left out of `tags` by default. It stays on its nodes.",
    MERGED="Its name now leads to `mergedInto`.",
)

_TAG = Source("id", tags.by_ids)


async def workspace_stubs(db: Session, ids: list[str]) -> list[Row]:
    return [{"id": workspace_id} for workspace_id in ids]


@strawberry.type(description="A body of work, such as a repository, that nodes can belong to.")
class Project:
    id: ID = column(description="Starts with `j_`.")
    slug: str = column(description="Its short name, unique in its workspace.")
    name: str = column(description="Its name for people.")
    description: str | None = column(description="What it is about.")
    color: str | None = column(description="A colour for frontends to show it in.")
    status: ProjectStatus = column(description="Active or archived.")
    workspace: Workspace = computed(
        lambda row: {"id": row["workspace_id"]}, description="Where it lives."
    )


@strawberry.type(description="A label on entries and pages. It is made by first being used.")
class Tag:
    id: ID = column(description="Starts with `t_`.")
    name: str = column(description="As first written. Unique in its workspace, ignoring case.")
    color: str | None = column(source=_TAG, description="A colour for frontends to show it in.")
    status: TagStatus = column(source=_TAG, description="Active, archived or merged.")
    merged_into: Tag | None = relation(
        key="merged_into", source=_TAG, load=tags.by_ids, description="The tag that replaced it."
    )
    workspace: Workspace = relation(
        key="workspace_id", source=_TAG, load=workspace_stubs, description="Where it lives."
    )


NewName = Annotated[str | None, about("Its new name. Left out: unchanged.")]
NewColor = Annotated[str | None, about("Such as `#1e90ff`. Empty: none. Left out: unchanged.")]


async def _projects(
    db: Session,
    workspace_id: InWorkspace = None,
    status: Annotated[list[ProjectStatus] | None, about("Left out: ACTIVE.")] = None,
    slug: Annotated[str | None, about("Only the projects with this slug.")] = None,
    first: First = 20,
    after: After = None,
) -> paging.Slice:
    statuses = status or [ProjectStatus.ACTIVE]
    return await projects.listed(db, workspace_id, statuses, slug, first, after)


async def _tags(
    db: Session,
    workspace_id: InWorkspace = None,
    status: Annotated[list[TagStatus] | None, about("Left out: ACTIVE.")] = None,
    first: First = 20,
    after: After = None,
) -> paging.Slice:
    return await tags.listed(db, workspace_id, status or [TagStatus.ACTIVE], first, after)


async def _create_project(
    db: Session,
    name: Annotated[str, about("Its name for people.")],
    slug: Annotated[str | None, about("Its short name. Left out: made from the name.")] = None,
    workspace_id: WriteTo = None,
    description: Annotated[str | None, about("What it is about.")] = None,
    color: Annotated[str | None, about("Such as `#1e90ff`.")] = None,
) -> Row:
    return await projects.create(db, name, slug, workspace_id, description, color)


async def _update_project(
    db: Session,
    id: Annotated[ID, about("The project.")],
    name: NewName = None,
    description: Annotated[str | None, about("Empty: none. Left out: unchanged.")] = None,
    color: NewColor = None,
    status: Annotated[ProjectStatus | None, about("Left out: unchanged.")] = None,
) -> Row:
    return await projects.update(db, id, name, description, color, status)


async def _update_tag(
    db: Session,
    id: Annotated[ID, about("The tag.")],
    name: NewName = None,
    color: NewColor = None,
    archived: Annotated[bool | None, about("Left out: unchanged.")] = None,
) -> Row:
    return await tags.update(db, id, name, color, archived)


async def _merge_tags(
    db: Session,
    from_: Annotated[ID, strawberry.argument(name="from", description="The tag that goes.")],
    into: Annotated[ID, about("The tag that stays, in the same workspace.")],
) -> Row:
    return await tags.merge(db, from_, into)


@strawberry.type
class LabelQueries:
    projects: Connection[Project] = root(_projects, description="Projects, by slug.")
    tags: Connection[Tag] = root(_tags, description="Tags, oldest first.")


@strawberry.type
class LabelMutations:
    create_project: Project | None = action(
        _create_project, description="Make a project. CONFLICT if the slug is taken."
    )
    update_project: Project | None = action(
        _update_project, description="Rename, describe, colour or archive a project."
    )
    update_tag: Tag | None = action(_update_tag, description="Rename, colour or archive a tag.")
    merge_tags: Tag | None = action(
        _merge_tags,
        description="Move one tag's nodes to another, which is returned. The old name leads to it "
        "from then on, in filters and in writes.",
    )
