"""Workspaces, their members, and which one a write goes to."""

import itertools
from enum import StrEnum

from graph import checks
from graph.batches import lists_by_parent, rows_by_id
from graph.database import Row, Session
from graph.errors import BadInput, Conflict, Forbidden, NotFound
from graph.queries import queries
from graph.slugs import slugify


class Role(StrEnum):
    OWNER = "owner"
    EDITOR = "editor"
    VIEWER = "viewer"


class WorkspaceKind(StrEnum):
    PERSONAL = "personal"
    SHARED = "shared"


by_ids = rows_by_id(queries.workspaces_by_id)
members_of = lists_by_parent(queries.members_of_workspaces)


async def for_write(db: Session, named: str | None = None, built_on: str | None = None) -> str:
    """The workspace a write goes to, once it is clear that the caller may write there.

    That is the one it names, else that of what it builds on, else the caller's default.
    """
    caller = await db.caller()
    workspace_id: str = named if named is not None else built_on or caller["home"]
    if named is not None and named not in caller["readable"]:
        raise NotFound(
            "No such workspace. `viewer { workspaces }` lists yours.", field="workspaceId"
        )
    if built_on and built_on != workspace_id:
        raise BadInput(
            "What this builds on is in another workspace. Name that one, or none.",
            field="workspaceId",
        )
    if workspace_id in caller["writable"]:
        return workspace_id
    if caller["read_only"]:
        raise Forbidden("This token is read-only. Use one that may write.")
    if workspace_id in caller["readable"]:
        raise Forbidden(f"You are a viewer of {workspace_id}. Ask an owner to make you an editor.")
    raise BadInput(
        "This token has no default workspace. Name one from `viewer { workspaces }`.",
        field="workspaceId",
    )


async def require_person(db: Session, deed: str) -> None:
    """Refuses an agent's token. `deed` completes "Only a person can ..."."""
    if (await db.caller())["agent"] is not None:
        raise Forbidden(f"Only a person can {deed}, and this token is an agent's. Ask your user.")


async def create(db: Session, name: str, slug: str | None) -> Row:
    name = checks.name(name, "name")
    wanted = plain = slugify(checks.optional(slug, "slug") or name) or "workspace"
    for number in itertools.count(2):
        if workspace_id := await db.fetchval(queries.create_workspace, wanted, name):
            break
        if slug:
            raise Conflict(f"You already have a workspace {wanted}. Choose another.", field="slug")
        wanted = f"{plain}-{number}"
    shared = WorkspaceKind.SHARED
    return {"id": workspace_id, "kind": shared, "slug": wanted, "name": name, "role": Role.OWNER}


async def rename(db: Session, workspace_id: str, name: str) -> Row:
    name = checks.name(name, "name")
    await for_write(db, workspace_id)
    renamed = await db.fetchrow(queries.rename_workspace, workspace_id, name)
    if renamed is None:
        raise Forbidden("Only an owner, using a person's token, renames a workspace. Ask one.")
    return renamed


async def set_member(db: Session, workspace_id: str, user_id: str, role: Role | None) -> bool:
    """With no role, removes the user. Says whether they were a member before."""
    was_member: bool = await db.fetchval(queries.set_member, workspace_id, user_id, role)
    return was_member
