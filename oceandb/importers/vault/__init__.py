"""Obsidian, Foam and Basic Memory vaults: folders of Markdown notes, which become pages."""

from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from graph.errors import BadInput
from oceandb.client import Client
from oceandb.importers.base import Options, Report, printable
from oceandb.importers.vault import files
from oceandb.importers.vault.remote import Remote
from oceandb.importers.vault.sync import Sync


def claims(path: Path) -> bool:
    return path.is_dir() or files.is_note(path.name)


def run(client: Client, path: Path, workspace_id: str | None, options: Options) -> Iterator[Report]:
    """One report for the path, and one for each vault of its own that lies inside it."""
    try:
        patterns = GitIgnoreSpec.from_lines(options.ignore)
    except ValueError as error:
        raise BadInput(str(error), field="--ignore") from error
    base = printable(path if path.is_dir() else path.parent).rstrip("/") + "/"

    def ignored(name: str) -> bool:
        return patterns.match_file(name.removeprefix(base))

    remote = Remote(client, workspace_id, options.overwrite)
    targets = [path]
    for target in targets:
        report = Report(printable(target), "vault")
        listing = files.list_notes(target, ignored, report)
        targets += listing.vaults
        if listing.notes:
            Sync(remote, target, listing, report, options.progress).run()
        elif not listing.vaults:
            # An empty mount point looks just like a vault whose notes were all deleted.
            report.fail(report.path, "Found nothing to import here. Nothing was changed.")
        if report.counts or report.warnings:
            yield report
