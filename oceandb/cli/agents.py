"""Commands that plug agents in, and keep folders apart."""

import json
import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graph.errors import BadInput

if TYPE_CHECKING:
    from oceandb.agents.setup import Change
    from oceandb.folders import Rule
    from oceandb.settings import Settings


class HarnessName(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"
    GEMINI = "gemini"


Which = Annotated[HarnessName, typer.Argument(help="Claude Code, Codex or Gemini CLI.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first, even in a terminal.")]
Url = Annotated[
    str | None,
    typer.Option(
        "--url", metavar="URL", help="A team's server. Your token comes from OCEANDB_TOKEN."
    ),
]


def mcp(
    agent: Annotated[
        str,
        typer.Option(metavar="NAME", help="The agent to act as, unless OCEANDB_TOKEN is one's."),
    ] = "mcp",
    folder: Annotated[
        Path,
        typer.Option(exists=True, file_okay=False, help="Whose workspace and project to use."),
    ] = Path(),
) -> None:
    """Serve MCP on standard input and output, as an agent. Starts the server if need be."""
    from oceandb.agents.connection import Agent
    from oceandb.mcp.bridge import Bridge
    from oceandb.settings import load_settings

    if not agent.strip():
        raise typer.BadParameter("Give a name.", param_hint="--agent")
    Bridge(Agent(load_settings(), agent), folder.resolve()).run()


def connect(agent: Which, url: Url = None, dry_run: DryRun = False, yes: Yes = False) -> None:
    """Plug an agent in. It gets tools and a briefing, and its runs are recorded."""
    from oceandb.agents.harnesses import HARNESSES
    from oceandb.agents.setup import Setup

    harness, settings = HARNESSES[agent], _settings(url, needs_token=not dry_run)
    setup = Setup(settings, harness)
    typer.echo(f"{harness.title} gets a token for {settings.url or 'the local server'}.")
    if _agreed(setup.additions(), dry_run, yes):
        _warn(setup.connect())
        typer.echo(
            f"Connected. Restart {harness.title}. {harness.advice}".rstrip()
            + f"\nIts runs are recorded from now on. `oceandb import {harness.folder()}` adds "
            "earlier ones."
        )


def disconnect(agent: Which, dry_run: DryRun = False, yes: Yes = False) -> None:
    """Undo `connect`, and revoke the agent's tokens. What was recorded stays."""
    from oceandb.agents.harnesses import HARNESSES
    from oceandb.agents.setup import Setup

    setup = Setup(_settings(None, needs_token=False), HARNESSES[agent])
    if _agreed(setup.removals(), dry_run, yes):
        _warn(setup.disconnect())
        typer.echo(f"{HARNESSES[agent].title} is disconnected.")


def bind(
    folder: Annotated[
        Path | None,
        typer.Argument(exists=True, file_okay=False, resolve_path=True, help="Left out: list all."),
    ] = None,
    workspace: Annotated[
        str | None, typer.Option(metavar="SLUG", help="The only workspace to read and write there.")
    ] = None,
    exclude: Annotated[
        bool | None, typer.Option("--exclude/--record", help="Record and import nothing from it.")
    ] = None,
    url: Url = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Confine a folder to one workspace, or leave it unrecorded. Imports, hooks and MCP obey."""
    from oceandb.agents import binding
    from oceandb.folders import Folders

    if (folder is None) != (workspace is None and exclude is None):
        raise typer.BadParameter("Give a folder with --workspace, --exclude or --record.")
    settings = _settings(url, needs_token=workspace is not None)
    if folder:
        _warn(binding.bind(settings, folder, workspace, exclude))
    rules = [r for r in Folders(settings.home).rules.values() if folder in (None, r.folder)]
    if as_json:
        typer.echo(json.dumps([asdict(rule) for rule in rules], indent=2, default=str))
    else:
        typer.echo("\n".join(map(_described, rules)) or "No folder is bound or excluded.")


def unbind(
    folder: Annotated[Path, typer.Argument(resolve_path=True, help="A folder given to `bind`.")],
) -> None:
    """Undo `bind`, and revoke the tokens that it made. What is stored stays where it is."""
    from oceandb.agents import binding

    _warn(binding.unbind(_settings(None, needs_token=False), folder))
    typer.echo(f"{folder} is no longer bound or excluded.")


def _settings(url: str | None, *, needs_token: bool) -> Settings:
    from pydantic import HttpUrl, ValidationError

    from oceandb.access import server_of
    from oceandb.settings import load_settings

    settings = load_settings()
    try:
        if url is not None:
            settings = settings.model_copy(update={"url": HttpUrl(url)})
    except ValidationError as error:
        raise BadInput("Give an address like https://memory.example.com.", field="--url") from error
    if server := server_of(settings):
        token = settings.token
        if needs_token and not token and sys.stdin.isatty():
            token = typer.prompt(f"Your token for {server}", hide_input=True)
        settings = settings.model_copy(update={"url": HttpUrl(server), "token": token})
    return settings


def _agreed(changes: list[Change], dry_run: bool, yes: bool) -> bool:
    real = [change for change in changes if change.new != change.old]
    for change in real:
        typer.echo(f"\n{'Create' if change.old is None else 'In'} {change.path}:\n{change.shown}")
    typer.echo("" if real else "The agent's settings need no change.")
    if dry_run:
        typer.echo("Nothing was changed.")
    elif real and not yes and sys.stdin.isatty():
        typer.confirm("Go on?", default=True, abort=True)
    return not dry_run


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        typer.echo(f"Warning: {warning}", err=True)


def _described(rule: Rule) -> str:
    recorded = "not recorded" if rule.excluded else "recorded"
    if not rule.binding:
        return f"{rule.folder}: {recorded}"
    server = f" on {rule.binding.server}" if rule.binding.server else ""
    return f"{rule.folder}: workspace {rule.binding.slug}{server}, {recorded}"
