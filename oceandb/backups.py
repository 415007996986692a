"""Backing up and restoring the store that the settings name."""

import asyncio
from contextlib import nullcontext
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
    if path.exists() and not _is_replaceable(path):
        raise Conflict(f"{path} exists and is not an OceanDB backup. Choose another name.")
    with existing_database(settings) as url, replacing_privately(path) as file:
        return asyncio.run(saving.save(url, file))


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with archive.opened(path):
            return True
    except BadInput:
        return path.stat().st_size == 0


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
