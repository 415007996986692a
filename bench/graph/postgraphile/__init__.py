"""PostGraphile as a peer. It and Node are installed in the download cache."""

import asyncio
import os
import re
import shutil
import subprocess
from contextlib import AbstractContextManager
from pathlib import Path

import asyncpg
import rattler

from bench import servers
from bench.loading import cache_folder
from graph.queries import queries
from oceandb.settings import load_settings

NODE = "nodejs 24.*"
_HERE = Path(__file__).parent


def serve(database_url: str) -> AbstractContextManager[servers.Server]:
    """Adds its schema to that database, and starts one process in production mode."""
    folder = install()
    shutil.copy(_HERE / "server.js", folder)
    asyncio.run(_add_schema(database_url))
    variables = {
        # Its parser wants a host name even when the query names a socket.
        "DATABASE_URL": database_url.replace("@/", "@localhost/"),
        "NODE_ENV": "production",
        "GRAPHILE_ENV": "production",
    }
    return servers.started([folder / "node/bin/node", folder / "server.js"], variables)


def install() -> Path:
    folder = cache_folder() / "postgraphile"
    package, installed = (_HERE / "package.json").read_text(), folder / "installed.json"
    if not installed.exists() or installed.read_text() != package:
        folder.mkdir(parents=True, exist_ok=True)
        asyncio.run(_install_node(folder / "node"))
        (folder / "package.json").write_text(package)
        subprocess.run(
            [
                "npm",
                "install",
                "--ignore-scripts",
                "--no-audit",
                "--no-fund",
                "--no-update-notifier",
            ],
            cwd=folder,
            env=os.environ | {"PATH": f"{folder / 'node/bin'}{os.pathsep}{os.environ['PATH']}"},
            check=True,
        )
        installed.write_text(package)
    return folder


async def _install_node(prefix: Path) -> None:
    settings = load_settings()
    records = await rattler.solve(
        [settings.conda_channel],
        [NODE],
        gateway=rattler.Gateway(cache_dir=settings.cache / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=settings.cache / "packages")


async def _add_schema(database_url: str) -> None:
    script = (_HERE / "schema.sql").read_text()
    connection = await asyncpg.connect(database_url)
    await connection.execute(re.sub(r"\{\{(\w+)\}\}", lambda m: getattr(queries, m[1]), script))
    await connection.close()
