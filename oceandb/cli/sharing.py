"""Commands that bring people into a workspace, and copy knowledge to it."""

import shlex
import sys
from datetime import datetime
from typing import Annotated

import typer

from graph.errors import BadInput, NotFound
from oceandb.cli.accounts import moment
from oceandb.cli.output import AsJson, columns, report
from oceandb.cli.workspaces import Role, connected
from oceandb.rendering import Json, quoted

invitation = typer.Typer(help="Invite people to a shared workspace.", no_args_is_help=True)

_INVITE = """mutation ($workspace: ID!, $role: Role!, $note: String, $expires: DateTime) {
  invite(workspaceId: $workspace, role: $role, note: $note, expiresAt: $expires) {
    secret invitation { expiresAt }
  }
}"""
_LIST = """query ($after: String) { invitations(first: 200, after: $after) {
  pageInfo { hasNextPage endCursor }
  nodes { id status role workspace { slug } expiresAt note acceptedBy { name } }
} }"""
_REVOKE = "mutation ($id: ID!) { revokeInvitation(id: $id) { id } }"
_ACCEPT = "mutation ($secret: String!) { acceptInvitation(invitation: $secret) { slug } }"
_PROJECTS = """query ($slug: String) {
  projects(slug: $slug, status: [ACTIVE, ARCHIVED], first: 200) {
    nodes { id workspace { id } }
  }
}"""
_PREVIEW = """query ($input: CopyInput!) { copyPreview(input: $input) {
  digest nodes { id kind title statement labels } withheld { id title statement } skipped claims
  quotes remarks links tags projects { name repository joins }
} }"""
_COPY = """mutation ($input: CopyInput!, $digest: String!) {
  copy(input: $input, digest: $digest) { digest }
}"""


@invitation.command("create")
def create_invitation(
    workspace: Annotated[str, typer.Argument(help="The slug of a shared workspace that you own.")],
    role: Annotated[
        Role, typer.Option(case_sensitive=False, help="What they may do.")
    ] = Role.EDITOR,
    note: Annotated[str | None, typer.Option(help="A reminder of whom it is for.")] = None,
    expires: Annotated[
        datetime | None,
        typer.Option(parser=moment, metavar="WHEN", help="A span or an ISO date. Default: 7d."),
    ] = None,
) -> None:
    """Print an invitation that one person can use. It cannot be shown again."""
    from oceandb.client import connect
    from oceandb.settings import load_settings
    from oceandb.workspaces import workspace_id

    settings = load_settings()
    with connect(settings) as client:
        wanted = {"role": role.name, "note": note, "expires": expires and expires.isoformat()}
        issued = client.execute(_INVITE, {"workspace": workspace_id(client, workspace), **wanted})
    typer.echo(issued["invite"]["secret"])
    address = shlex.quote(client.url) if settings.url else "YOUR_SERVER"
    typer.echo(
        f"It works once, until {issued['invite']['invitation']['expiresAt'][:16]} UTC. They run:\n"
        f"  OCEANDB_URL={address} oceandb join INVITATION --name NAME",
        err=True,
    )


@invitation.command("list")
def list_invitations(as_json: AsJson = False) -> None:
    """List the invitations of the workspaces that you own, newest first."""
    found = []
    with connected() as client:
        more = {"hasNextPage": True, "endCursor": None}
        while more["hasNextPage"]:
            listed = client.execute(_LIST, {"after": more["endCursor"]})["invitations"]
            found += listed["nodes"]
            more = listed["pageInfo"]
    report(found, map(_invitation_line, found), as_json)


def _invitation_line(found: Json) -> str:
    return columns(
        found["id"],
        found["workspace"]["slug"],
        found["role"].lower(),
        found["status"].lower(),
        found["acceptedBy"] and f"by {found['acceptedBy']['name']}",
        found["status"] == "OPEN" and f"until {found['expiresAt'][:16]}",
        found["note"],
    )


@invitation.command("revoke")
def revoke_invitation(id: Annotated[str, typer.Argument(help="Its id, from the list.")]) -> None:
    """Take back an invitation that nobody has used."""
    with connected() as client:
        client.execute(_REVOKE, {"id": id})
    typer.echo("Revoked.")


def join(
    invitation: Annotated[str, typer.Argument(help="What an owner sent you.")],
    name: Annotated[
        str | None, typer.Option(help="Join as a new user of this name, and print their token.")
    ] = None,
) -> None:
    """Join a workspace at OCEANDB_URL. Give --name if you are new there, else OCEANDB_TOKEN."""
    from oceandb.client import Client, connect
    from oceandb.settings import load_settings

    settings = load_settings()
    if name is None and settings.token:
        with connect(settings) as client:
            joined = client.execute(_ACCEPT, {"secret": invitation})["acceptInvitation"]
        typer.echo(f"You have joined {joined['slug']}.", err=True)
        return
    if name is None or not settings.url:
        raise BadInput(
            "Set OCEANDB_URL to the team's server. Then give --name if you are new there, "
            "or set OCEANDB_TOKEN if you are not."
        )
    with Client(str(settings.url), "none") as client:
        joined = client.join(invitation, name)
    typer.echo(joined["token"])
    typer.echo(
        f"You have joined {joined['workspace']['slug']}. That is your token, which cannot be shown "
        "again. Set OCEANDB_TOKEN to it, and run `oceandb connect` to bring your agents.",
        err=True,
    )


def copy(
    to: Annotated[str, typer.Option(metavar="SLUG", help="The workspace to copy to.")],
    nodes: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Nodes.")] = None,
    project: Annotated[str | None, typer.Option(metavar="SLUG", help="A whole project.")] = None,
    whole_runs: Annotated[
        bool, typer.Option("--whole-runs", help="Copy runs too, and not only their quoted words.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Copy without being asked.")] = False,
) -> None:
    """Copy nodes to another workspace, after showing what would go."""
    from oceandb.workspaces import workspace_id

    if not (nodes or project):
        raise typer.BadParameter("Name some nodes, or give --project.")
    with connected() as client:
        target = workspace_id(client, to)
        wanted = {"to": target, "nodeIds": nodes, "wholeRuns": whole_runs, "projectId": project}
        if project and not project.startswith("j_"):
            found = client.execute(_PROJECTS, {"slug": project})["projects"]["nodes"]
            wanted["projectId"] = _only_project(project, found, target)
        preview = client.execute(_PREVIEW, {"input": wanted})["copyPreview"]
        typer.echo("\n".join(_preview_lines(preview)))
        if not preview["nodes"]:
            return
        if not (yes or (sys.stdin.isatty() and typer.confirm(f"Show this to everyone in {to}?"))):
            typer.echo("Nothing was copied. Add --yes to copy this.")
            return
        client.execute(_COPY, {"input": wanted, "digest": preview["digest"]})
    typer.echo(f"Copied to {to}.")


def _only_project(slug: str, found: list[Json], target: str) -> str:
    ids = [each["id"] for each in found if each["workspace"]["id"] != target]
    if not found:
        raise NotFound(
            f"There is no project {slug}. `{{ projects {{ nodes {{ slug }} }} }}` lists them."
        )
    if not ids:
        raise BadInput(f"The project {slug} is in that workspace already.")
    if len(ids) > 1:
        raise BadInput(f"Several projects are called {slug}. Name one of {', '.join(ids)}.")
    return str(ids[0])


def _preview_lines(preview: Json) -> list[str]:
    lines = [
        f"{n['kind'].lower():8}{n['id']}  {_texts(n['title'], n['statement'], *n['labels'])}"
        for n in preview["nodes"]
    ]
    for project in preview["projects"]:
        joins = "  joins the one that is there" if project["joins"] else ""
        lines.append(f"project {_texts(project['name'], project['repository'])}{joins}")
    for kind in ("quote", "remark", "tag"):
        lines += [f"{kind:8}{quoted(text, None)}" for text in preview[f"{kind}s"]]
    lines += [
        f"Stays behind, as it was taken back there: {n['id']}  {_texts(n['title'], n['statement'])}"
        for n in preview["withheld"]
    ]
    if any(node["kind"] != "MEMORY" for node in preview["nodes"]):
        lines.append("Each node goes with its whole text, which `oceandb show ID` prints.")
    counts = "claims: {claims:,}, links: {links:,}. Copied before: {skipped:,}.".format(**preview)
    return [*lines, f"New nodes: {len(preview['nodes']):,}, {counts}"]


def _texts(*texts: str | None) -> str:
    return "  ".join(quoted(text, None) for text in texts if text)
