"""The connections of a server or a worker: straight to PostgreSQL, or through a pooler."""

import asyncpg

from graph.database import Database
from graph.errors import Unavailable
from oceandb.errors import StartupError
from oceandb.settings import Settings


async def connect(settings: Settings, database_url: str, pool_size: int) -> Database:
    if not settings.pooler_url:
        return await Database.connect(database_url, settings.limits, pool_size)
    try:
        return await Database.connect(settings.pooler_url, settings.limits, pool_size, pooled=True)
    except (Unavailable, asyncpg.PostgresError) as error:
        cause = error.__cause__ or error
        raise StartupError(f"Cannot connect to OCEANDB_POOLER_URL: {cause}") from error
    except ValueError, OverflowError:
        # The parser's own message may quote a part of the password.
        raise StartupError("OCEANDB_POOLER_URL is malformed.") from None


async def check(settings: Settings) -> None:
    """Raises now, in plain words, what would otherwise stop a server half way through its start."""
    if settings.pooler_url:
        await (await connect(settings, settings.pooler_url, 1)).close()
