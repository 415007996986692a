"""Commands for users and tokens."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

user = typer.Typer(help="Manage users.", no_args_is_help=True)
token = typer.Typer(help="Manage tokens.", no_args_is_help=True)

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_CREATE_TOKEN = "mutation ($input: TokenInput!) { createToken(input: $input) { secret } }"


def _moment(text: str) -> datetime:
    try:
        if span := re.fullmatch(r"(\d+)([smhdw])", text):
            return datetime.now(UTC) + timedelta(**{_UNITS[span[2]]: int(span[1])})
        return datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise typer.BadParameter(
            "Give a span like 12h or 30d, or a date like 2030-01-31."
        ) from error


@user.command("add")
def add_user(name: Annotated[str, typer.Argument(help="The new user's name.")]) -> None:
    """Create a user with a personal workspace, and print their id."""
    from graph import accounts
    from oceandb.administration import administer
    from oceandb.settings import load_settings

    typer.echo(administer(load_settings(), lambda db: accounts.add_user(db, name))["id"])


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
        typer.Option(parser=_moment, metavar="WHEN", help="A span (12h, 30d) or an ISO date."),
    ] = None,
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
                "readOnly": read_only,
                "workspaceIds": [workspace_id(client, each) for each in workspace or ()] or None,
                "expiresAt": expires and expires.isoformat(),
            }
            issued = client.execute(_CREATE_TOKEN, {"input": wanted})["createToken"]
    else:
        from graph.tokens import TokenDraft
        from oceandb.administration import administer, issue_token

        draft = TokenDraft(agent=agent, read_only=read_only, expires_at=expires)
        issued = administer(settings, lambda db: issue_token(db, user, draft, workspace or ()))
    typer.echo(issued["secret"])
