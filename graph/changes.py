"""Follows what changes in the database, whichever process wrote it, for this one's subscribers."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from enum import StrEnum
from typing import NamedTuple

from graph import nodes
from graph.database import Database, Row, Session, hash_secret
from graph.errors import LimitExceeded, NotFound, OceanError, Unauthenticated, Unavailable
from graph.queries import queries

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.05
_TOKEN_CHECK_SECONDS = 0.5
# A server that has not polled for this long may have missed something.
_WATCH_SECONDS = 30
_RENEW_SECONDS = 10
_OPEN_WRITE_SECONDS = 5


class ChangeAction(StrEnum):
    # When one id has several, the last of these counts.
    UPDATED = "updated"
    ADDED = "added"
    ERASED = "erased"


_RANKS = {action.value: rank for rank, action in enumerate(ChangeAction)}


class Change(NamedTuple):
    id: str
    action: str
    workspace_id: str


Changes = tuple[Change, ...]


class Inbox:
    """What one subscription has yet to send."""

    def __init__(self) -> None:
        self.changes: deque[Change] = deque()
        self.stirred = asyncio.Event()

    async def take(self, most: int) -> Changes:
        """Waits for news. It is empty if only jobs or memberships have changed."""
        await self.stirred.wait()
        taken = tuple(self.changes.popleft() for _ in range(min(most, len(self.changes))))
        if not self.changes:
            self.stirred.clear()
        return taken


class Follower:
    """One connection. `ended` gets the reason when it can be served no longer."""

    def __init__(self, token: str) -> None:
        self.secret_hash = hash_secret(token)
        self.inboxes: set[Inbox] = set()
        self.readable: list[str] | None = None
        self.ended: asyncio.Future[OceanError] = asyncio.get_running_loop().create_future()

    def end(self, reason: OceanError) -> None:
        self.inboxes.clear()
        if not self.ended.done():
            self.ended.set_result(reason)


class Feed:
    """Polls for as long as it has followers, and costs nothing otherwise."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._followers: set[Follower] = set()
        self._starting = asyncio.Lock()
        self._polling: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def follow(self, token: str) -> AsyncIterator[Follower]:
        """What commits from now on reaches the follower's inboxes."""
        follower = Follower(token)
        async with self._starting:
            if self._polling is None or self._polling.done():
                self._polling = asyncio.create_task(self._poll(await self._watch()))
            self._followers.add(follower)
        try:
            yield follower
        finally:
            self._followers.discard(follower)

    async def _watch(self) -> str:
        [watch] = await self._database.run(queries.watch_changes, _WATCH_SECONDS)
        # Writes under way may have gone unrecorded. Once they end, a client's first read has them.
        deadline, names = time.monotonic() + _OPEN_WRITE_SECONDS, None
        while rows := await self._database.run(queries.open_writes, names):
            if time.monotonic() > deadline:
                break
            names = [row["name"] for row in rows]
            await asyncio.sleep(_POLL_SECONDS)
        snapshot: str = watch["snapshot"]
        return snapshot

    async def _poll(self, snapshot: str) -> None:
        run = self._database.run
        # By the wall clock, which also runs while the machine sleeps.
        renewed = checked = time.time()
        try:
            while self._followers:
                rows = await run(queries.changes_since, snapshot)
                snapshot, now = rows[0]["snapshot"], time.time()
                if now - renewed > _WATCH_SECONDS - _OPEN_WRITE_SECONDS - 1:
                    raise Unavailable("The server fell behind.")
                if rows[0]["workspace"] or abs(now - checked) > _TOKEN_CHECK_SECONDS:
                    await self._deliver(rows)
                    checked = now
                if abs(now - renewed) > _RENEW_SECONDS:
                    await run(queries.watch_changes, _WATCH_SECONDS)
                    await run(queries.forget_changes, _WATCH_SECONDS)
                    renewed = now
                await asyncio.sleep(_POLL_SECONDS)
        except Exception as error:
            if not isinstance(error, Unavailable):
                log.exception("Following changes failed.")
            for follower in self._followers:
                follower.end(Unavailable("Changes may have been missed. Connect and read again."))

    async def _deliver(self, rows: Sequence[Row]) -> None:
        followers = list(self._followers)
        hashes = list({follower.secret_hash for follower in followers})
        tokens = await self._database.run(queries.readable_by_tokens, hashes)
        readable = {token["secret_hash"]: sorted(token["readable"]) for token in tokens}
        followed = {workspace for workspaces in readable.values() for workspace in workspaces}
        news = _by_workspace(row for row in rows if row["workspace"] in followed)
        for follower in followers:
            workspaces = readable.get(follower.secret_hash)
            if workspaces is None:
                follower.end(Unauthenticated("This token has been revoked, or has expired."))
                continue
            theirs = [news[workspace] for workspace in workspaces if workspace in news]
            if theirs or workspaces != follower.readable:
                follower.readable = workspaces
                self._fill(follower, theirs)

    def _fill(self, follower: Follower, news: list[dict[str, Change]]) -> None:
        coming = sum(map(len, news))
        most = self._database.limits.subscription_backlog
        if any(len(inbox.changes) + coming > most for inbox in follower.inboxes):
            follower.end(LimitExceeded(f"Over {most:,} changes behind. Connect and read again."))
        for inbox in follower.inboxes:
            for changes in news:
                inbox.changes.extend(changes.values())
            inbox.stirred.set()

    async def close(self) -> None:
        self._followers.clear()
        if self._polling:
            with suppress(asyncio.CancelledError):
                await self._polling


def _by_workspace(rows: Iterable[Row]) -> dict[str, dict[str, Change]]:
    news: dict[str, dict[str, Change]] = {}
    for row in rows:
        workspace, action = row["workspace"], row["action"]
        changes = news.setdefault(workspace, {})
        for changed in row["ids"]:
            if changed not in changes or _RANKS[action] > _RANKS[changes[changed].action]:
                changes[changed] = Change(changed, action, workspace)
    return news


async def visible(db: Session, changes: Changes, workspace_id: str | None) -> list[Change]:
    """Access may have been lost while the changes waited."""
    readable = (await db.caller())["readable"]
    if workspace_id is not None:
        if workspace_id not in readable:
            raise NotFound(
                "No such workspace. `viewer { workspaces }` lists yours.", field="workspaceId"
            )
        readable = [workspace_id]
    return [change for change in changes if change.workspace_id in readable]


async def new_insights(db: Session, changes: Changes, workspace_id: str | None) -> list[Row]:
    ids = [
        change.id
        for change in await visible(db, changes, workspace_id)
        if change.action == ChangeAction.ADDED and change.id.startswith("i_")
    ]
    return [insight for insight in await nodes.by_ids(db, ids) if insight] if ids else []
