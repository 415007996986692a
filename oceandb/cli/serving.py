"""Commands that start and stop the server."""

from pathlib import Path
from typing import Annotated

import typer

from graph.errors import OceanError
from oceandb.cli.importing import print_reports


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8420,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    workers: Annotated[
        int, typer.Option(min=1, max=64, help="Processes that answer requests: one for each core.")
    ] = 1,
    imports: Annotated[
        list[Path] | None,
        typer.Option("--import", exists=True, help="A file or folder to import first. Repeatable."),
    ] = None,
) -> None:
    """Start the database and serve the API, until Ctrl-C."""
    from oceandb.client import Client
    from oceandb.home import Home
    from oceandb.server import process
    from oceandb.settings import load_settings

    settings = load_settings()
    home = Home(settings.model_copy(update={"allowed_hosts": (*settings.allowed_hosts, host)}))

    def import_first(url: str) -> None:
        from oceandb.importers import Options, import_paths
        from oceandb.importers.routing import Router

        typer.echo("Importing...", err=True)
        try:
            with Client(url, home.token()) as client, Router.of_person(settings) as router:
                print_reports(import_paths(client, imports or [], Options(router=router)))
        except (OceanError, OSError) as error:
            typer.echo(f"The import failed: {error}", err=True)

    def print_link(url: str) -> None:
        typer.echo(f"The API, and GraphiQL once you are signed in: {url}/graphql")
        typer.echo(f"Sign in to the explorer: {url}/#token={home.token()}")

    with process.listen(host, port) as listener, home.claim():
        process.run(
            home,
            listener,
            processes=workers,
            first_import=import_first if imports else None,
            on_ready=print_link,
        )


def stop() -> None:
    """Stop the server and its embedded database."""
    from oceandb.home import Home
    from oceandb.settings import load_settings

    stopped = Home(load_settings()).stop()
    typer.echo("Stopped." if stopped else "No server is running.")
