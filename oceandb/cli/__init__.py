"""The `oceandb` command.

Each module here holds one group of commands. They import what they need when they run, so that
`--help` stays quick.
"""

import sys
from typing import Annotated

import typer

from graph.errors import OceanError
from oceandb.cli import (
    accounts,
    agents,
    demo,
    importing,
    jobs,
    keeping,
    memory,
    query,
    serving,
    sharing,
    sql,
    workspaces,
)
from oceandb.cli.output import printable

app = typer.Typer(
    help="One memory for all your AI agents: a typed link graph, served as GraphQL.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(serving.serve)
app.command()(serving.stop)
app.command()(jobs.status)
app.command()(demo.demo)
app.command("import")(importing.import_)
app.command()(memory.recall)
app.command()(memory.remember)
app.command()(memory.show)
app.command()(memory.why)
app.command()(query.query)
app.command(context_settings={"ignore_unknown_options": True})(sql.sql)
app.command()(agents.connect)
app.command()(agents.disconnect)
app.command()(agents.bind)
app.command()(agents.unbind)
app.command()(agents.mcp)
app.command()(sharing.copy)
app.command()(sharing.join)
app.command()(keeping.backup)
app.command()(keeping.restore)
app.command()(keeping.export)
app.command()(keeping.doctor)
app.command()(jobs.worker)
app.add_typer(accounts.user, name="user")
app.add_typer(accounts.token, name="token")
app.add_typer(workspaces.workspace, name="workspace")
app.add_typer(workspaces.member, name="member")
app.add_typer(sharing.invitation, name="invitation")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"oceandb {version('oceandb')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # httpx would load its own command line, which takes a quarter of a short command's time.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    try:
        app(prog_name="oceandb")
    except (OceanError, OSError) as error:
        sys.exit(printable(f"Error: {error}"))
