"""PostgreSQL clusters for benchmarks, and loading them in bulk."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import asyncpg
from pgvector.asyncpg import register_vector

from graph import accounts, migrate, tokens
from graph.database import Database, Session
from graph.limits import Limits
from oceandb.postgres.cluster import Cluster
from oceandb.settings import load_settings

UNSAFE_AND_QUICK = {
    "fsync": "off",
    "full_page_writes": "off",
    "max_wal_size": "1GB",
    "maintenance_work_mem": "3GB",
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


def cache_folder() -> Path:
    return load_settings().cache / "bench"


@contextmanager
def cluster(folder: Path, options: Mapping[str, str] | None = None) -> Iterator[Cluster]:
    settings = load_settings()
    running = Cluster(folder, settings.cache, settings.conda_channel, options)
    try:
        running.start()
        yield running
    finally:
        running.stop()


@asynccontextmanager
async def in_bulk(url: str) -> AsyncIterator[tuple[Database, asyncpg.Connection[Any]]]:
    """Migrates an empty database, and leaves its indexes and foreign keys until it is filled."""
    await migrate.upgrade(url)
    database = await Database.connect(url, Limits(statement_seconds=3600), pool_size=1)
    connection = await asyncpg.connect(url)
    await register_vector(connection)
    deferred = await connection.fetch(_DEFERRED)
    for drop, _ in deferred:
        await connection.execute(drop)
    yield database, connection
    await connection.execute("ANALYZE")
    for _, create in deferred:
        await connection.execute(create)
    await connection.execute("VACUUM (FREEZE, ANALYZE)")
    await connection.close()
    await database.close()


async def add_member(db: Session, name: str) -> tuple[str, Member]:
    """A user who has a personal workspace and a shared one, so that reads span two."""
    user_id = (await accounts.add_user(db, name))["id"]
    home = await db.fetchval("SELECT found_workspace($1, 'shared', $2, $2)", user_id, name)
    issued = await tokens.issue(db, user_id, tokens.TokenDraft(agent="bench"))
    return user_id, Member(issued["secret"], home)


async def copy(
    connection: asyncpg.Connection[Any], tables: Mapping[str, Sequence[Mapping[str, Any]]]
) -> None:
    for table, rows in tables.items():
        if rows:
            records = [tuple(row.values()) for row in rows]
            await connection.copy_records_to_table(table, columns=list(rows[0]), records=records)
