"""The command that loads something to look at."""

from typing import Annotated

import typer


def demo(
    remove: Annotated[
        bool, typer.Option("--remove", help="Erase the demo's workspace, with all that is in it.")
    ] = False,
) -> None:
    """Load a small invented history into a workspace of its own."""
    from oceandb import demo
    from oceandb.client import connect
    from oceandb.home import Home
    from oceandb.settings import load_settings

    settings = load_settings()
    with connect(settings) as client:
        if remove:
            typer.echo("Removed." if demo.remove(client) else "There is no demo.")
            return
        page = demo.load(client)
    typer.echo(
        f"The demo is in the workspace {demo.SLUG}. Your agents can recall it too, until you run "
        f"`oceandb demo --remove`.\nSee why it believes what it does: "
        f"{client.url}/node/{page}/why#token={Home(settings).token()}"
    )
