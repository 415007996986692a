"""What commands print. Stored text must not reach a terminal as control codes."""

import json
import re
from collections.abc import Iterable
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Escapes as JSON does, so that JSON keeps its meaning."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def print_json(data: object) -> None:
    typer.echo(printable(json.dumps(data, indent=2, ensure_ascii=False)).encode())


def report(data: object, lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        print_json(data)
    else:
        for line in lines:
            typer.echo(printable(line))


def columns(*cells: object) -> str:
    """One line, whatever the cells hold."""
    return "  ".join(" ".join(str(cell).split()) for cell in cells if cell)
