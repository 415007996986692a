"""Backing up and restoring the store that the settings name."""

import asyncio
from contextlib import nullcontext, suppress
from pathlib import Path

from graph.backups import archive, restoring, saving
from graph.backups.archive import Manifest
from graph.errors import BadInput, Conflict, NotFound
from oceandb.administration import existing_database, require_administrator
from oceandb.files import replacing_privately
from oceandb.home import Home
from oceandb.settings import Settings


def back_up(settings: Settings, path: Path) -> Manifest:
    require_administrator(settings)
    path = path.resolve()
    if not path.parent.is_dir():
        raise NotFound(f"There is no folder {path.parent}. Create it first.")
    replaced_nodes = _nodes_in(path)
    with existing_database(settings) as url, replacing_privately(path) as file:
        manifest = asyncio.run(saving.save(url, file))
        if replaced_nodes and not manifest.rows("nodes"):
            raise Conflict(
                f"This store is empty, and {path} holds one that is not. Check OCEANDB_HOME and "
                "OCEANDB_DATABASE_URL, or choose another name."
            )
        return manifest


def _nodes_in(path: Path) -> int:
    """Raises if the file is not ours to replace."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return 0
    if path.is_file():
        with suppress(BadInput), archive.opened(path) as backup:
            return backup.manifest.rows("nodes")
    raise Conflict(f"{path} exists and is not an OceanDB backup. Choose another name.")


def restore(settings: Settings, path: Path) -> tuple[Manifest, list[str]]:
    """With the tables left out. The next start gives the home a token of the restored first user,
    if it has none."""
    require_administrator(settings)
    home = Home(settings)
    database = (
        nullcontext(settings.database_url) if settings.database_url else home.cluster.started()
    )
    with archive.opened(path) as backup, home.claim(), database as url:
        return backup.manifest, asyncio.run(restoring.restore(url, backup))
