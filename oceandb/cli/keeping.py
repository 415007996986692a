"""Commands that take the store out, bring it back and examine it."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oceandb.cli.output import AsJson, printable, report
from oceandb.signals import on_stop_signal

if TYPE_CHECKING:
    from graph.backups.archive import Manifest

_WORKSPACES = "{ viewer { personalWorkspace { id } workspaces { id slug } } }"


def backup(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="A new file, or an older backup.")],
) -> None:
    """Copy the whole store to one file. The server keeps serving."""
    from oceandb.backups import back_up
    from oceandb.settings import load_settings

    _clean_up_when_terminated()
    typer.echo(f"Saved {_contents(back_up(load_settings(), file))} to {file}.")


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")],
) -> None:
    """Fill an empty store from a backup, all or nothing."""
    from oceandb import backups
    from oceandb.settings import load_settings

    _clean_up_when_terminated()
    manifest, left_out = backups.restore(load_settings(), file)
    typer.echo(f"Restored {_contents(manifest)}, as of {manifest.taken_at:%Y-%m-%d %H:%M} UTC.")
    if left_out:
        names = printable(", ".join(left_out))
        typer.echo(f"These tables are not OceanDB's, and stay in the backup alone: {names}.")


def _clean_up_when_terminated() -> None:
    on_stop_signal(lambda number: sys.exit(128 + number))


def _contents(manifest: Manifest) -> str:
    counts = (f"{name}: {manifest.rows(name):,}" for name in ("users", "nodes", "links"))
    return f"the store ({', '.join(counts)})"


def export(
    path: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    workspace: Annotated[
        str | None, typer.Option(metavar="SLUG", help="Default: your personal workspace.")
    ] = None,
) -> None:
    """Write a workspace as Markdown files, a vault for Obsidian."""
    from oceandb import export as vaults
    from oceandb.client import connect
    from oceandb.settings import load_settings
    from oceandb.workspaces import pick_workspace

    _clean_up_when_terminated()
    with connect(load_settings()) as client:
        viewer = client.execute(_WORKSPACES)["viewer"]
        mine = viewer["workspaces"]
        default = mine[0] if len(mine) == 1 else viewer["personalWorkspace"]
        chosen = pick_workspace(mine, workspace or default["id"])
        written = vaults.export(client, chosen, path)
    counts = ", ".join(f"{kind}: {count:,}" for kind, count in written.items())
    typer.echo(f"Exported to {path} ({counts or 'nothing'}).")
    if not workspace and (others := [each["slug"] for each in mine if each["id"] != chosen]):
        typer.echo(f"Your other workspaces need --workspace: {', '.join(others)}.")


def doctor(as_json: AsJson = False) -> None:
    """Check versions, privileges, policies, indexes and jobs. Exits with 1 on any fault."""
    from oceandb.doctor import examine
    from oceandb.settings import load_settings

    _clean_up_when_terminated()
    checks = examine(load_settings())
    lines = []
    for check in checks:
        lines.append(f"{'FAULT' if check.faults else 'ok':6}{check.name:12}{check.detail}".rstrip())
        lines += [f"      {fault.problem}\n        Cure: {fault.cure}" for fault in check.faults]
    healthy = not any(check.faults for check in checks)
    report({"ok": healthy, "checks": list(map(asdict, checks))}, lines, as_json)
    raise typer.Exit(0 if healthy else 1)
