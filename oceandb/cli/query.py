"""The command that runs GraphQL."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from graph.errors import BadInput
from oceandb.cli.output import print_json, printable


def query(
    document: Annotated[str, typer.Argument(help="GraphQL, or - for standard input.")] = "-",
    variables: Annotated[str, typer.Option(metavar="JSON", help="Values of $variables.")] = "{}",
    operation: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which of several operations to run.")
    ] = None,
) -> None:
    """Run GraphQL and print the response as JSON. Exits with 1 if it holds errors."""
    from oceandb.access import connect_in
    from oceandb.settings import load_settings

    values = _parse_variables(variables)
    if document == "-":
        if sys.stdin.isatty():
            typer.echo("Type a GraphQL document, then Ctrl-D.", err=True)
        try:
            document = sys.stdin.buffer.read().decode()
        except UnicodeDecodeError as error:
            raise BadInput("Standard input is not UTF-8 text.") from error
    with connect_in(load_settings(), Path.cwd()) as client:
        response = client.request(document, values, operation)
    print_json(response)
    for failure in response.get("errors", ()):
        typer.echo(printable(f"Error: {failure['message']}"), err=True)
    if response.get("errors"):
        raise typer.Exit(1)


def _parse_variables(text: str) -> dict[str, Any]:
    try:
        values = json.loads(text)
    except ValueError as error:
        raise typer.BadParameter(f"Not JSON: {error}.", param_hint="--variables") from error
    if not isinstance(values, dict):
        raise typer.BadParameter('Give an object, like {"slug": "home"}.', param_hint="--variables")
    return values
