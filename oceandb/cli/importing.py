"""The command that imports files and folders."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from oceandb.importers import Report


def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    workspace: Annotated[
        str | None, typer.Option(metavar="SLUG", help="Where to. By default your own workspace.")
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Import again after each change, until Ctrl-C.")
    ] = False,
    ignore: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN", help="Leave out what matches, as in .gitignore. Repeatable."
        ),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let a file win when its page was edited too.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print each report as one line of JSON.")
    ] = False,
) -> None:
    """Import files and folders, or what changed in them. Exits with 1 if anything was left out."""
    from rich.console import Console
    from rich.text import Text

    from oceandb.client import connect
    from oceandb.importers import Options, import_paths, watch_paths
    from oceandb.importers.routing import Router
    from oceandb.settings import load_settings

    status = Console(stderr=True).status("")

    def progress(message: str) -> None:
        status.update(Text(message))
        status.start()

    def show(reports: Sequence[Report]) -> None:
        status.stop()
        (_print_json if as_json else print_reports)(reports)

    settings = load_settings()
    router = Router.of_person(settings)
    options = Options(workspace, ignore or (), overwrite, progress, router)
    reports: list[Report] = []
    try:
        with connect(settings) as client, router:
            run = watch_paths if watch else lambda *arguments: [import_paths(*arguments)]
            for reports in run(client, paths, options):
                show(reports)
    finally:
        status.stop()
    if any(report.problems for report in reports):
        raise typer.Exit(1)


def print_reports(reports: Sequence[Report]) -> None:
    for report in reports:
        for kind, remarks in (("Warning", report.warnings), ("Error", report.problems)):
            for remark in remarks:
                typer.echo(_tame(f"{kind}: {remark.path}: {remark.message}"), err=True)
        if counts := ", ".join(f"{count:,} {what}" for what, count in report.counts.items()):
            typer.echo(_tame(f"{report.path} ({report.format}): {counts}"))


def _print_json(reports: Sequence[Report]) -> None:
    for report in reports:
        typer.echo(json.dumps(asdict(report) | {"counts": report.counts}))


def _tame(line: str) -> str:
    """A file's name must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], line)
