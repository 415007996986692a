"""PostGraphile as a peer. It is installed in the download cache."""

import asyncio
import re
import shutil
import subprocess
from contextlib import AbstractContextManager
from pathlib import Path

import asyncpg

from bench import servers
from bench.loading import cache_folder
from graph.queries import queries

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
    return servers.started(["node", folder / "server.js"], variables)


def install() -> Path:
    folder = cache_folder() / "postgraphile"
    package, installed = (_HERE / "package.json").read_text(), folder / "installed.json"
    if not installed.exists() or installed.read_text() != package:
        folder.mkdir(parents=True, exist_ok=True)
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
            check=True,
        )
        installed.write_text(package)
    return folder


async def _add_schema(database_url: str) -> None:
    script = (_HERE / "schema.sql").read_text()
    connection = await asyncpg.connect(database_url)
    await connection.execute(re.sub(r"\{\{(\w+)\}\}", lambda m: getattr(queries, m[1]), script))
    await connection.close()
