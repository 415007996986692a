"""Commands for users and tokens."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from oceandb.cli.output import AsJson, columns, report
from oceandb.cli.workspaces import connected
from oceandb.rendering import Json

user = typer.Typer(help="Manage users.", no_args_is_help=True)
token = typer.Typer(help="Manage tokens.", no_args_is_help=True)

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_CREATE_TOKEN = """
mutation ($input: TokenInput!) { createToken(input: $input) { secret token { id } } }"""
_TOKEN = "id name agent readOnly workspaceIds expiresAt revokedAt createdAt"


def moment(text: str) -> datetime:
    try:
        if span := re.fullmatch(r"(\d+)([smhdw])", text):
            return datetime.now(UTC) + timedelta(**{_UNITS[span[2]]: int(span[1])})
        return datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise typer.BadParameter(
            "Give a span like 12h or 30d, or a date like 2030-01-31."
        ) from error


@user.command("add")
def add_user(
    name: Annotated[str, typer.Argument(help="The new user's name.")], as_json: AsJson = False
) -> None:
    """Create a user with a personal workspace, and print their id."""
    from graph import accounts
    from oceandb.administration import administer
    from oceandb.settings import load_settings

    added = administer(load_settings(), lambda db: accounts.add_user(db, name))
    report({"id": added["id"], "name": added["name"]}, [added["id"]], as_json)


@token.command("create")
def create_token(
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose token it is. Default: yours.")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="The agent that will act for the user.")
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Allow no writes.")] = False,
    workspace: Annotated[
        list[str] | None, typer.Option(metavar="SLUG", help="Reach only this one. Repeatable.")
    ] = None,
    expires: Annotated[
        datetime | None,
        typer.Option(parser=moment, metavar="WHEN", help="A span (12h, 30d) or an ISO date."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="A reminder of what it is for.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a new token, and nothing else. It cannot be shown again."""
    from oceandb.client import connect
    from oceandb.settings import load_settings
    from oceandb.workspaces import workspace_id

    settings = load_settings()
    if user is None and (settings.token or settings.url):
        with connect(settings) as client:
            wanted = {
                "agent": agent,
                "name": name,
                "readOnly": read_only,
                "workspaceIds": [workspace_id(client, each) for each in workspace or ()] or None,
                "expiresAt": expires and expires.isoformat(),
            }
            issued = client.execute(_CREATE_TOKEN, {"input": wanted})["createToken"]
    else:
        from graph.tokens import TokenDraft
        from oceandb.administration import administer, issue_token

        draft = TokenDraft(agent=agent, name=name, read_only=read_only, expires_at=expires)
        issued = administer(settings, lambda db: issue_token(db, user, draft, workspace or ()))
    report({"id": issued["token"]["id"], "secret": issued["secret"]}, [issued["secret"]], as_json)


@token.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List your tokens, without their secrets."""
    with connected() as client:
        tokens = client.execute(f"{{ viewer {{ tokens {{ {_TOKEN} }} }} }}")["viewer"]["tokens"]
    report(tokens, map(_token_line, tokens), as_json)


@token.command("revoke")
def revoke_token(
    id: Annotated[str, typer.Argument(help="The token's id, from `oceandb token list`.")],
    as_json: AsJson = False,
) -> None:
    """End one of your tokens at once, with its subscriptions and its SQL login."""
    document = f"mutation ($id: ID!) {{ revokeToken(id: $id) {{ {_TOKEN} }} }}"
    with connected() as client:
        revoked = client.execute(document, {"id": id})["revokeToken"]
    report(revoked, [_token_line(revoked)], as_json)


def _token_line(token: Json) -> str:
    return columns(
        token["id"],
        f"agent {token['agent']}" if token["agent"] else "person",
        token["readOnly"] and "read-only",
        token["workspaceIds"] and f"only {','.join(token['workspaceIds'])}",
        token["expiresAt"] and f"expires {token['expiresAt'][:16]}Z",
        token["revokedAt"] and "revoked",
        token["name"],
    )


@user.command("list")
def list_users(as_json: AsJson = False) -> None:
    """List every user. For the administrator."""
    from graph.queries import queries
    from oceandb.administration import administer
    from oceandb.settings import load_settings

    rows = administer(load_settings(), lambda db: db.fetch(queries.all_users))
    users = [{"id": row["id"], "name": row["name"]} for row in rows]
    report(users, [columns(*each.values()) for each in users], as_json)


@user.command("revoke")
def revoke_user(name: Annotated[str, typer.Argument(help="The user's name.")]) -> None:
    """Shut a user out: end their tokens and open invitations. For the administrator."""
    from oceandb import administration
    from oceandb.settings import load_settings

    settings = load_settings()
    administration.require_administrator(settings)
    administration.require_store(settings)
    ended = administration.administer(settings, lambda db: administration.revoke_user(db, name))
    typer.echo(f"Tokens revoked: {ended['tokens']:,}.")
    if ended["ownerless"]:
        typer.echo(
            f"Nobody else owns {', '.join(ended['ownerless'])}. To hand that over, make them a "
            "token, run `oceandb member add --role owner` with it, and revoke again."
        )


@user.command("show")
def show_user(as_json: AsJson = False) -> None:
    """Print your id and name. An owner needs the id to add you to a workspace."""
    with connected() as client:
        own = client.execute("{ viewer { user { id name } } }")["viewer"]["user"]
    report(own, [columns(own["id"], own["name"])], as_json)
