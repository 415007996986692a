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

from bench import text
from bench.graph import generate
from graph import accounts, migrate, tokens
from graph.database import Database, Session
from graph.resources import data_folder
from graph.search import index, terms
from oceandb.postgres.cluster import DATABASE, OWNER, SUPERUSER, Cluster
from oceandb.settings import load_settings

SMALL_WORKSPACE = 1_000
_WHILE_LOADING = {
    "fsync": "off",
    "full_page_writes": "off",
    "max_wal_size": "1GB",
    "maintenance_work_mem": "1GB",
}
# Foreign keys, and the indexes that no ON CONFLICT can need, are cheaper to build at the end.
_DEFERRED = """
    SELECT format('DROP INDEX %s', indexrelid::regclass), pg_get_indexdef(indexrelid)
    FROM pg_index JOIN pg_class c ON c.oid = indrelid
    WHERE c.relnamespace = 'public'::regnamespace AND NOT indisunique
    UNION ALL
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
           format('ALTER TABLE %s ADD CONSTRAINT %I %s',
                  conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint
    WHERE connamespace = 'public'::regnamespace
      AND (contype = 'f' OR contype = 'u' AND conrelid = 'links'::regclass)
"""


@dataclass(frozen=True, slots=True)
class Member:
    """A user with an agent's token, and the workspace that their requests are about."""

    token: str
    workspace_id: str


@dataclass(frozen=True, slots=True)
class Store:
    cluster: Cluster
    url: str
    # By the name of the workspace.
    members: dict[str, Member]


def cache_folder() -> Path:
    return load_settings().cache / "bench"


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
        with _running(Cluster(folder, settings.cache, settings.conda_channel, _WHILE_LOADING)) as c:
            members = asyncio.run(_load(c.url(), nodes))
        members_file.write_bytes(orjson.dumps(members))
        print(f"Loaded in {time.monotonic() - started:.0f} s", file=sys.stderr)
    saved = orjson.loads(members_file.read_bytes())
    with _running(Cluster(folder, settings.cache, settings.conda_channel)) as cluster:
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


@contextmanager
def _running(cluster: Cluster) -> Iterator[Cluster]:
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


async def _load(url: str, nodes: int) -> dict[str, Member]:
    sizes = {"small": SMALL_WORKSPACE}
    if nodes > SMALL_WORKSPACE:
        sizes |= {"second": nodes // 20, "third": nodes // 25}
        sizes["large"] = nodes - sum(sizes.values())
    await migrate.upgrade(url)
    database = await Database.connect(url, pool_size=1)
    connection = await asyncpg.connect(url)
    deferred = await connection.fetch(_DEFERRED)
    for drop, _ in deferred:
        await connection.execute(drop)

    members = {}
    for name, size in sizes.items():
        async with database.admin() as db:
            user_id, members[name] = await _add_member(db, name)
        workspace = generate.Workspace(name, members[name].workspace_id, user_id, size)
        await _copy(connection, workspace.labels())
        for rows, documents in workspace.nodes():
            await _copy(connection, rows)
            async with database.session(members[name].token) as db, db.transaction():
                await index.write(db, documents)
        for rows in workspace.links():
            await _copy(connection, rows)

    await connection.execute("ANALYZE")
    for _, create in deferred:
        await connection.execute(create)
    await connection.execute("VACUUM (FREEZE, ANALYZE)")
    await connection.close()
    await database.close()
    return members


async def _add_member(db: Session, name: str) -> tuple[str, Member]:
    """A user who has a personal workspace and a shared one, so that reads span two."""
    user_id = (await accounts.add_user(db, name))["id"]
    home = await db.fetchval("SELECT found_workspace($1, 'shared', $2, $2)", user_id, name)
    issued = await tokens.issue(db, user_id, tokens.TokenDraft(agent="bench"))
    return user_id, Member(issued["secret"], home)


async def _copy(connection: "asyncpg.Connection[asyncpg.Record]", tables: generate.Rows) -> None:
    for table, rows in tables.items():
        if rows:
            records = [tuple(row.values()) for row in rows]
            await connection.copy_records_to_table(table, columns=list(rows[0]), records=records)
