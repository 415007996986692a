"""A PostgreSQL cluster holding the generated graph, loaded once and kept between runs."""

import asyncio
import hashlib
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import asyncpg
import orjson

from bench import loading, text
from bench.graph import generate
from bench.loading import Member, cache_folder
from graph.resources import data_folder
from graph.search import index, terms
from oceandb.postgres.cluster import DATABASE, OWNER, SUPERUSER, Cluster
from oceandb.settings import load_settings

SMALL_WORKSPACE = 1_000


@dataclass(frozen=True, slots=True)
class Store:
    cluster: Cluster
    url: str
    # By the name of the workspace.
    members: dict[str, Member]


@contextmanager
def opened(nodes: int) -> Iterator[Store]:
    """The running cluster. With `nodes` of SMALL_WORKSPACE, it holds that workspace alone."""
    folder = cache_folder() / f"graph-{nodes}-{_recipe()}"
    members_file = folder / "members.json"
    settings = load_settings()
    if not members_file.exists():
        print(f"Loading {nodes:,} nodes into {folder}", file=sys.stderr)
        started = time.monotonic()
        for outdated in cache_folder().glob(f"graph-{nodes}-*"):
            Cluster(outdated, settings.cache).stop()
            shutil.rmtree(outdated)
        with loading.cluster(folder, loading.UNSAFE_AND_QUICK) as c:
            members = asyncio.run(_load(c.url(), nodes))
        members_file.write_bytes(orjson.dumps(members))
        print(f"Loaded in {time.monotonic() - started:.0f} s", file=sys.stderr)
    saved = orjson.loads(members_file.read_bytes())
    with loading.cluster(folder) as cluster:
        yield Store(cluster, cluster.url(), {name: Member(**each) for name, each in saved.items()})


@contextmanager
def scratch_copy(store: Store) -> Iterator[Store]:
    """A database to write to."""

    async def administer(statement: str) -> None:
        connection = await asyncpg.connect(store.cluster.url("postgres", SUPERUSER))
        await connection.execute(statement)
        await connection.close()

    drop = "DROP DATABASE IF EXISTS scratch WITH (FORCE)"
    copy = f"CREATE DATABASE scratch TEMPLATE {DATABASE} OWNER {OWNER} STRATEGY file_copy"
    asyncio.run(administer(drop))
    asyncio.run(administer(copy))
    try:
        yield Store(store.cluster, store.cluster.url("scratch"), store.members)
    finally:
        asyncio.run(administer(drop))


def _recipe() -> str:
    """Changes when the schema or the data would."""
    sources = [Path(str(module.__file__)) for module in (text, generate, index, terms)]
    files = [*sorted(data_folder("migrations").rglob("*.sql")), *sources, Path(__file__)]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


async def _load(url: str, nodes: int) -> dict[str, Member]:
    sizes = {"small": SMALL_WORKSPACE}
    if nodes > SMALL_WORKSPACE:
        sizes |= {"second": nodes // 20, "third": nodes // 25}
        sizes["large"] = nodes - sum(sizes.values())
    members = {}
    async with loading.in_bulk(url) as (database, connection):
        for name, size in sizes.items():
            async with database.admin() as db:
                user_id, members[name] = await loading.add_member(db, name)
            workspace = generate.Workspace(name, members[name].workspace_id, user_id, size)
            await loading.copy(connection, workspace.labels())
            for rows, documents in workspace.nodes():
                await loading.copy(connection, rows)
                async with database.session(members[name].token) as db, db.transaction():
                    await index.write(db, documents)
            for rows in workspace.links():
                await loading.copy(connection, rows)
    return members
