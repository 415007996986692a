"""Connections to PostgreSQL, and the transactions that a caller's requests run in."""

import asyncio
import hashlib
import logging
import random
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TYPE_CHECKING, Any, Protocol, Self

import asyncpg
from pgvector.asyncpg import register_vector

from graph import errors
from graph.limits import Limits
from graph.lingering import WAIT_SECONDS, Lingering
from graph.queries import queries
from graph.turns import Turns

if TYPE_CHECKING:
    from graph.embeddings.embedder import Embedder

log = logging.getLogger(__name__)

_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"
_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED;"
_NARROWED = re.compile(r"[^~]+(?:~w_[0-9a-f]+)+")
_WRITE_TRIES = 6
# PostgreSQL ends a slow statement itself. With no word of that so much later, it is out of reach.
_SILENT_SECONDS = 5
# For the server's own statements over a whole table.
LONG_SECONDS = 3_600
_WRITING_BETWEEN_STATISTICS_SECONDS = 0.05
_SMALL_WRITES_BETWEEN_STATISTICS_SECONDS = 0.25
_DRIVER_ERRORS = (
    asyncpg.PostgresError,
    asyncpg.InterfaceError,
    # Raised between the server's last message on a connection and its closing.
    asyncpg.InternalClientError,
    OSError,
)
_REFUSALS = {
    "OD400": errors.BadInput,
    "OD401": errors.Unauthenticated,
    "OD403": errors.Forbidden,
    "OD404": errors.NotFound,
    "OD409": errors.Conflict,
}


class Row(Protocol):
    """A record from the database, or a dict that stands in for one."""

    def __getitem__(self, column: str, /) -> Any: ...


class Deadlock(errors.Conflict):
    """Two writes waited for each other, and PostgreSQL rolled this one back."""


def hash_secret(secret: str) -> str:
    """Secrets are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@contextmanager
def on_duplicate(error: errors.OceanError) -> Iterator[None]:
    """Raises `error` in place of a unique violation."""
    try:
        yield
    except asyncpg.UniqueViolationError:
        raise error from None


class Database:
    def __init__(self, pool: asyncpg.Pool[Any], limits: Limits, pooled: bool) -> None:
        self.pool = pool
        self.limits = limits
        self.turns = Turns(pool.get_max_size(), limits.queue_seconds)
        self.lingering = Lingering(pool, pooled)
        # Without one, this process embeds nothing and recall goes by keywords.
        self.embedder: Embedder | None = None
        # How long a run that is not finished must have had no new event before it is read.
        self.quiet_seconds = 20.0
        self._seconds_writing = self._statistics_at = 0.0
        self._timeout_ms = round(limits.statement_seconds * 1000)

    @classmethod
    async def connect(
        cls, url: str, limits: Limits | None = None, pool_size: int = 10, *, pooled: bool = False
    ) -> Self:
        """If `pooled`, each transaction may get another backend, so no statement is kept."""
        limits = limits or Limits()
        pool = asyncpg.create_pool(
            url,
            command_timeout=limits.statement_seconds + _SILENT_SECONDS,
            min_size=1,
            max_size=pool_size,
            # A new connection plans every statement again, and maps each buffer as it meets it.
            max_queries=10_000_000,
            statement_cache_size=0 if pooled else 500,
            max_cached_statement_lifetime=0,
            init=_learn_vectors,
            reset=_nothing_to_reset,
        )
        try:
            await pool
        except _DRIVER_ERRORS as error:
            raise _explained(error) from error
        return cls(pool, limits, pooled)

    def session(self, token: str) -> Session:
        """A secret may be followed by `~ID` for each workspace that is to be left out."""
        narrowed = "~" in token and _NARROWED.fullmatch(token)
        secret, *left_out = token.split("~") if narrowed else (token,)
        # The hash and ids need no quoting, so they stand in the text and share BEGIN's round trip.
        hashed = hash_secret(secret)
        ids = f", '{{{','.join(left_out)}}}'" if left_out else ""
        return Session(self, f"SELECT sign_in('{hashed}', {self._timeout_ms}{ids})", hashed)

    @asynccontextmanager
    async def admin(self) -> AsyncIterator[Session]:
        """One transaction with the database owner's rights, outside the policies."""
        async with Session(self, "") as session, session.transaction():
            yield session

    def statistics_are_due(self, seconds_writing: float) -> bool:
        """Time spent on writes stands for how much the tables may have grown."""
        self._seconds_writing += seconds_writing
        now = time.monotonic()
        due = seconds_writing > _WRITING_BETWEEN_STATISTICS_SECONDS or (
            self._seconds_writing > _WRITING_BETWEEN_STATISTICS_SECONDS
            and now > self._statistics_at + _SMALL_WRITES_BETWEEN_STATISTICS_SECONDS
        )
        if due:
            self._seconds_writing, self._statistics_at = 0, now
        return due

    async def run(self, query: str, *args: object, seconds: float | None = None) -> list[Row]:
        """One statement as the owner, committed at once: a frozen caller holds no lock."""
        try:
            connection = await self.lingering.from_pool(min(seconds or WAIT_SECONDS, WAIT_SECONDS))
            try:
                rows: list[Row] = await connection.fetch(query, *args, timeout=seconds)
            except TimeoutError:
                await self.give_up_on(connection)
                raise
            finally:
                await self.pool.release(connection)
        except _DRIVER_ERRORS as error:
            raise _explained(error) from error
        return rows

    async def give_up_on(self, connection: Any) -> None:
        """What silenced one connection, such as a failover, has silenced the idle ones too."""
        with suppress(asyncpg.InterfaceError):
            connection.terminate()
        await self.pool.expire_connections()

    async def close(self) -> None:
        # Cancelled, it cuts off the connections that are left.
        with suppress(TimeoutError):
            await asyncio.wait_for(self.pool.close(), _SILENT_SECONDS)


async def _learn_vectors(connection: Any) -> None:
    await register_vector(connection, schema=await connection.fetchval(queries.vector_schema))


async def _nothing_to_reset(_connection: object) -> None:
    """Identity, role and settings are all local to a transaction."""


class Session:
    """One caller's work on one connection: reads share a snapshot, each write commits alone."""

    def __init__(self, database: Database, sign_in: str, token_hash: str | None = None) -> None:
        """Tokens take turns at the pool. The server's own work does not wait behind them."""
        self.database = database
        self.limits = database.limits
        self._pool = database.pool
        self._sign_in = sign_in
        self._token_hash = token_hash
        self._connection: Any = None
        self._in_transaction = False
        # Whether its last statement ran to its end, and was no part of an open write.
        self._at_rest = False
        self._failure: Exception | None = None
        self._caller: Row | None = None
        self._turn = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def authenticate(self) -> None:
        async with self._turn:
            if not self._in_transaction:
                await self._begin(_READ)

    async def caller(self) -> Row:
        """The fields of the SQL type `caller`, as of this transaction."""
        if self._caller is None:
            [self._caller] = await self.fetch(queries.caller)
        return self._caller

    async def fetch(self, query: str, *args: object) -> list[Row]:
        async with self._turn:
            if not self._in_transaction:
                await self._begin(_READ)
            was_at_rest, self._at_rest = self._at_rest, False
            try:
                rows: list[Row] = await self._connection.fetch(query, *args)
            except asyncpg.InFailedSQLTransactionError as error:
                # What ended the snapshot is also why the fields after it have no value.
                raise self._failure or error from None
            except _DRIVER_ERRORS as error:
                self._failure = await self._failed(error)
                raise self._failure from error
            self._at_rest = was_at_rest
        return rows

    async def fetchrow(self, query: str, *args: object) -> Row | None:
        rows = await self.fetch(query, *args)
        return rows[0] if rows else None

    async def fetchval(self, query: str, *args: object) -> Any:
        row: Any = await self.fetchrow(query, *args)
        return None if row is None else row[0]

    async def execute(self, query: str, *args: object) -> None:
        await self.fetch(query, *args)

    async def write[T](self, change: Callable[[], Awaitable[T]]) -> T:
        """Runs `change` in a transaction of its own, and returns once that has committed."""
        attempt = 1
        while True:
            try:
                async with self.transaction():
                    return await change()
            except Deadlock:
                if attempt == _WRITE_TRIES:
                    raise
                await asyncio.sleep(random.uniform(0, 0.02 * 2**attempt))
                attempt += 1

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        """A write with no second try."""
        await self._abandon()
        began = time.monotonic()
        await self._begin(_WRITE)
        try:
            yield
            await self._commit()
        finally:
            await self._abandon()
        if self.database.statistics_are_due(time.monotonic() - began):
            # The write has committed, and must be acknowledged whatever happens here.
            with suppress(*_DRIVER_ERRORS):
                await self._connection.execute(queries.refresh_statistics, timeout=LONG_SECONDS)
        self._at_rest = True

    async def close(self) -> None:
        if self._at_rest and self._token_hash and self.database.lingering.allowed:
            self.database.lingering.leave(self._connection)
            self._connection, self._in_transaction, self._at_rest = None, False, False
            self._end_turn()
            return
        try:
            await self._abandon()
        finally:
            await self._release()

    async def _begin(self, begin: str) -> None:
        self._caller, self._at_rest = None, False
        try:
            if self._connection is None:
                await self._acquire()
            ending = "ROLLBACK;" if self._connection.is_in_transaction() else ""
            self._in_transaction = True
            await self._connection.execute(ending + begin + self._sign_in)
        except _DRIVER_ERRORS as error:
            failure = await self._failed(error)
            await self._abandon()
            raise failure from error
        self._at_rest = begin is _READ

    async def _acquire(self) -> None:
        turns, token = self.database.turns, self._token_hash
        if token and not turns.take_if_free(token):
            async with asyncio.timeout(WAIT_SECONDS):
                await turns.wait(token)
        try:
            lingering = self.database.lingering
            self._connection = lingering.take() or await lingering.from_pool()
        except BaseException:
            self._end_turn()
            raise

    def _end_turn(self) -> None:
        if self._token_hash:
            self.database.turns.give_back(self._token_hash)

    async def _commit(self) -> None:
        try:
            outcome = await self._connection.execute("COMMIT")
        except _DRIVER_ERRORS as error:
            raise await self._failed(error) from error
        self._in_transaction = False
        if outcome != "COMMIT":
            raise RuntimeError("A write went on after one of its statements had failed.")

    async def _abandon(self) -> None:
        self._at_rest = False
        if self._in_transaction:
            self._in_transaction = False
            try:
                await self._connection.execute("ROLLBACK")
            except _DRIVER_ERRORS as error:
                await self._failed(error)
                await self._release()

    async def _failed(self, error: Exception) -> Exception:
        if isinstance(error, TimeoutError) and self._connection is not None:
            await self.database.give_up_on(self._connection)
        return _explained(error)

    async def _release(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            try:
                await self._pool.release(connection)
            finally:
                self._end_turn()


def _explained(error: Exception) -> Exception:
    """The coded error for a failure that a caller can act on; any other stays as it is."""
    state = getattr(error, "sqlstate", None) or ""
    if refusal := _REFUSALS.get(state):
        # As in an OceanError, a message may open with the field at fault.
        field, _, message = error.args[0].partition(": ")
        return refusal(message, field=field) if field.isidentifier() else refusal(error.args[0])
    if isinstance(error, asyncpg.DeadlockDetectedError):
        return Deadlock("This write collided with others and changed nothing. Send it again.")
    if isinstance(error, asyncpg.ForeignKeyViolationError):
        log.info("A write lost a race: %s", error)
        return errors.Conflict("Something this write refers to was just removed. Read it again.")
    if isinstance(error, asyncpg.QueryCanceledError):
        return errors.LimitExceeded("A statement ran past the time limit. Ask for less at once.")
    # Classes 08, 53, 57 and 58: connection, resources, shutdown and I/O. 25P03: idle too long.
    if not state or state.startswith(("08", "53", "57", "58", "25P03")):
        log.warning("The database is unavailable: %s", error)
        return errors.Unavailable("The database is unavailable or busy. Try again shortly.")
    return error
