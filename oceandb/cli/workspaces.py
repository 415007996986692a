"""Commands for workspaces and their members."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from graph.errors import NotFound
from oceandb.cli.output import AsJson, columns, report
from oceandb.rendering import Json

if TYPE_CHECKING:
    from oceandb.client import Client

workspace = typer.Typer(help="Manage workspaces.", no_args_is_help=True)
member = typer.Typer(help="Manage who belongs to a workspace.", no_args_is_help=True)

_FIELDS = "id slug name kind role"
_MEMBERS = "{ viewer { workspaces { id slug members { role user { id name } } } } }"


class Role(StrEnum):
    OWNER = "owner"
    EDITOR = "editor"
    VIEWER = "viewer"


Workspace = Annotated[str, typer.Argument(help="The workspace's slug or id.")]
Name = Annotated[str, typer.Argument(help="Its name for people.")]
User = Annotated[str, typer.Argument(help="The user's id or name.")]


def connected() -> Client:
    from oceandb.client import connect
    from oceandb.settings import load_settings

    return connect(load_settings())


def _line(found: Json) -> str:
    return columns(found["id"], found["slug"], found["role"].lower(), found["name"])


@workspace.command("list")
def list_workspaces(as_json: AsJson = False) -> None:
    """List your workspaces, with your role in each."""
    with connected() as client:
        found = client.execute(f"{{ viewer {{ workspaces {{ {_FIELDS} }} }} }}")["viewer"]
    report(found["workspaces"], map(_line, found["workspaces"]), as_json)


@workspace.command("create")
def create_workspace(
    name: Name,
    slug: Annotated[str | None, typer.Option(help="Its short name. Default: from NAME.")] = None,
    as_json: AsJson = False,
) -> None:
    """Create a shared workspace, with you as its owner."""
    document = f"""mutation ($name: String!, $slug: String) {{
      made: createWorkspace(name: $name, slug: $slug) {{ {_FIELDS} }} }}"""
    with connected() as client:
        made = client.execute(document, {"name": name, "slug": slug})["made"]
    report(made, [_line(made)], as_json)


@workspace.command("rename")
def rename_workspace(workspace: Workspace, name: Name, as_json: AsJson = False) -> None:
    """Change a workspace's name. Its slug stays."""
    document = f"""mutation ($id: ID!, $name: String!) {{
      renamed: renameWorkspace(workspaceId: $id, name: $name) {{ {_FIELDS} }} }}"""
    with connected() as client:
        variables = {"id": _with_members(client, workspace)["id"], "name": name}
        renamed = client.execute(document, variables)["renamed"]
    report(renamed, [_line(renamed)], as_json)


@member.command("list")
def list_members(workspace: Workspace, as_json: AsJson = False) -> None:
    """List a workspace's members and their roles."""
    with connected() as client:
        members = _with_members(client, workspace)["members"]
    lines = [columns(m["user"]["id"], m["role"].lower(), m["user"]["name"]) for m in members]
    report(members, lines, as_json)


@member.command("add")
def add_member(
    workspace: Workspace,
    user: User,
    role: Annotated[Role, typer.Option(help="What they may do.")] = Role.EDITOR,
    as_json: AsJson = False,
) -> None:
    """Add a user to a workspace that you own, or change their role."""
    document = """mutation ($workspaceId: ID!, $userId: ID!, $role: Role!) {
      setMember(workspaceId: $workspaceId, userId: $userId, role: $role) { __typename } }"""
    with connected() as client:
        membership = {**_membership(client, workspace, user), "role": role.name}
        client.execute(document, membership)
    report(membership, [f"{user} is now {role} in {workspace}."], as_json)


@member.command("remove")
def remove_member(workspace: Workspace, user: User, as_json: AsJson = False) -> None:
    """Take a user out of a workspace. What they wrote stays."""
    document = """mutation ($workspaceId: ID!, $userId: ID!) {
      removeMember(workspaceId: $workspaceId, userId: $userId) }"""
    with connected() as client:
        membership = _membership(client, workspace, user)
        if not client.execute(document, membership)["removeMember"]:
            raise NotFound(f"{user} is not a member of {workspace}.")
    report(membership, [f"{user} is no longer in {workspace}."], as_json)


def _with_members(client: Client, wanted: str) -> Json:
    from oceandb.workspaces import pick_workspace

    found: list[Json] = client.execute(_MEMBERS)["viewer"]["workspaces"]
    picked = pick_workspace(found, wanted)
    return next(each for each in found if each["id"] == picked)


def _membership(client: Client, workspace: str, user: str) -> Json:
    found = _with_members(client, workspace)
    named = {m["user"]["name"].lower(): m["user"]["id"] for m in found["members"]}
    user_id = named.get(user.lower()) or (user if user.startswith("u_") else _user_id(user))
    return {"workspaceId": found["id"], "userId": user_id}


def _user_id(name: str) -> str:
    """Only the administrator can look up a stranger."""
    from oceandb.settings import load_settings

    settings = load_settings()
    if settings.url:
        raise NotFound(f"Name {name} by their id, which `oceandb user show` tells them.")
    from graph import accounts
    from oceandb.administration import administer

    user = administer(settings, lambda db: accounts.user_named(db, name))
    if user is None:
        raise NotFound(f"No user is called {name}. `oceandb user list` shows them.")
    return str(user["id"])
