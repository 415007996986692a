"""Reads files on this machine and sends what they hold to a server, through GraphQL alone."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import watchfiles

from graph.errors import OceanError, Unavailable
from oceandb import workspaces
from oceandb.client import Client
from oceandb.importers import mcp_memory, transcripts, vault
from oceandb.importers.base import Format, Options, Report, printable
from oceandb.importers.routing import Router
from oceandb.importers.transcripts.discovery import in_agent_home, is_agent_home

__all__ = ["Options", "Report", "import_paths", "watch_paths"]

_RETRY_SECONDS = 5


def import_paths(
    client: Client, paths: Sequence[Path], options: Options | None = None
) -> list[Report]:
    """Imports each path. What is wrong with a file is in a report; the server's refusals raise."""
    options = options or Options()
    workspace_id = workspaces.workspace_id(client, options.workspace) if options.workspace else None
    reports = []
    for given in paths:
        path = Path(os.path.realpath(given))
        try:
            path.stat()
            found = _formats_of(path)
        except OSError as error:
            reports.append(Report.refusal(path, f"{error.strerror}. Its pages, if any, were kept."))
            continue
        for format in found:
            if options.router and format is not transcripts:
                reports += _by_folder(format, options.router, client, path, workspace_id, options)
            else:
                reports += format.run(client, path, workspace_id, options)
        if not found:
            what = (
                "Holds no transcripts" if path.is_dir() else "Not in a format that OceanDB imports"
            )
            reports.append(Report.refusal(path, f"{what}."))
    return reports


def _by_folder(
    format: Format,
    router: Router,
    client: Client,
    path: Path,
    workspace_id: str | None,
    options: Options,
) -> Iterator[Report]:
    """Imports the path, and each folder in it that has a rule of its own, as its rule says."""
    folders = router.folders()
    parts = [path, *filter(Path.is_dir, folders.inside(path))]
    for part in parts:
        rule = folders.rule_for(part)
        alone = replace(options, whole=path, apart=folders.inside(part))
        if format is vault and parts[1:] and not vault.has_notes(part, alone.ignored_under(part)):
            continue
        if rule and rule.excluded:
            report = Report(printable(part), None)
            report.warn(report.path, "Left out: `oceandb bind` has excluded this folder.")
            yield report
        elif rule and rule.binding:
            try:
                confined = router.client(rule.binding, workspace_id)
                yield from format.run(confined, part, rule.binding.workspace_id, alone)
            except Unavailable:
                raise
            except OceanError as error:
                yield Report.refusal(part, str(error))
        else:
            yield from format.run(client, part, workspace_id, alone)


def _formats_of(path: Path) -> list[Format]:
    """A folder may hold several. The Markdown in an agent's home is its settings, and no vault."""
    by_content: tuple[Format, ...] = (transcripts, mcp_memory)
    found = [format for format in by_content if format.claims(path)]
    if found:
        beside = path.is_dir() and not in_agent_home(path) and vault.has_notes(path)
        return [*found, vault] if beside else found
    is_empty_home = path.name.startswith(".") and is_agent_home(path)
    return [vault] if vault.claims(path) and not is_empty_home else []


def watch_paths(
    client: Client, paths: Sequence[Path], options: Options | None = None
) -> Iterator[list[Report]]:
    """Imports the paths now and after every change to them, for as long as it is iterated."""
    targets = [Path(os.path.realpath(path)) for path in paths]
    # Editors replace a file rather than write to it, which only its folder sees.
    folders = {path if path.is_dir() else path.parent for path in targets if path.exists()}
    if not all(path.exists() for path in targets):
        yield import_paths(client, paths, options)
        return

    def matters(_: watchfiles.Change, name: str) -> bool:
        path = Path(name)
        return any(
            path.is_relative_to(target)
            and not any(part.startswith(".") for part in path.relative_to(target).parts)
            for target in targets
        )

    # The first import waits for the first time-out, so that no change slips in before the watch.
    due = True
    for changes in watchfiles.watch(
        *folders,
        watch_filter=matters,
        rust_timeout=200,
        yield_on_timeout=True,
        recursive=any(path.is_dir() for path in targets),
        ignore_permission_denied=True,
    ):
        if changes or due:
            try:
                reports, due = import_paths(client, paths, options), False
            except Unavailable as error:
                yield [Report.refusal(targets[0], f"{error} Trying again.")]
                due = True
                time.sleep(_RETRY_SECONDS)
            else:
                yield reports
