"""Reads files on this machine and sends what they hold to a server, through GraphQL alone."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import watchfiles

from graph.errors import BadInput, NotFound, Unavailable
from oceandb.client import Client
from oceandb.importers import vault
from oceandb.importers.base import Format, Options, Report

__all__ = ["Options", "Report", "import_paths", "watch_paths"]

# A path goes to the first format that claims it. Any folder passes for a vault, so that is last.
FORMATS: tuple[Format, ...] = (vault,)

_RETRY_SECONDS = 5


def import_paths(
    client: Client, paths: Sequence[Path], options: Options | None = None
) -> list[Report]:
    """Imports each path. What is wrong with a file is in a report; the server's refusals raise."""
    options = options or Options()
    workspace_id = _workspace_id(client, options.workspace) if options.workspace else None
    reports = []
    for given in paths:
        path = Path(os.path.realpath(given))
        try:
            path.stat()
            found = next((format for format in FORMATS if format.claims(path)), None)
        except OSError as error:
            reports.append(Report.refusal(path, f"{error.strerror}. Nothing was changed."))
            continue
        if found:
            reports += found.run(client, path, workspace_id, options)
        else:
            reports.append(Report.refusal(path, "Not in a format that OceanDB imports."))
    return reports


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


def _workspace_id(client: Client, wanted: str) -> str:
    workspaces = client.execute("{ viewer { workspaces { id slug } } }")["viewer"]["workspaces"]
    matches = [each["id"] for each in workspaces if wanted in (each["slug"], each["id"])]
    if len(matches) > 1:
        raise BadInput(f"Several workspaces are called {wanted}. Name one of {', '.join(matches)}.")
    if not matches:
        slugs = ", ".join(each["slug"] for each in workspaces)
        raise NotFound(f"You have no workspace {wanted}. Yours are: {slugs}.")
    return str(matches[0])
