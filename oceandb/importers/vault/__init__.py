"""Obsidian, Foam and Basic Memory vaults: folders of Markdown notes, which become pages."""

from collections.abc import Callable, Iterator
from pathlib import Path

from oceandb.client import Client
from oceandb.importers.base import Options, Report, printable
from oceandb.importers.vault import files
from oceandb.importers.vault.remote import Remote
from oceandb.importers.vault.sync import Sync


def claims(path: Path) -> bool:
    return path.is_dir() or files.is_note(path.name)


def has_notes(path: Path, ignored: Callable[[str], bool] = lambda name: False) -> bool:
    listing = files.list_notes(path, ignored, Report(printable(path), None))
    return bool(listing.notes or listing.vaults)


def run(client: Client, path: Path, workspace_id: str | None, options: Options) -> Iterator[Report]:
    """One report for the path, and one for each vault of its own that lies inside it."""
    ignored = options.ignored_under(path)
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
            report.fail(report.path, "Found nothing to import here. Its pages, if any, were kept.")
        if report.counts or report.warnings:
            yield report
