"""What the administrator does with the database owner's rights, outside the API."""

import asyncio
import getpass
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from graph import accounts, migrate, tokens
from graph.database import Database, Row, Session
from graph.errors import Conflict, Forbidden, NotFound, Unauthenticated
from graph.queries import queries
from graph.tokens import TokenDraft
from oceandb.client import Client
from oceandb.files import write_private
from oceandb.home import Home, RunningServer
from oceandb.settings import Settings
from oceandb.workspaces import pick_workspace


def require_administrator(settings: Settings) -> None:
    if settings.url:
        raise Forbidden(
            "Only the administrator can do this. Run it on the server's machine, "
            "without OCEANDB_URL."
        )


@contextmanager
def existing_database(settings: Settings) -> Iterator[str]:
    """The owner's URL. It starts no server, which would migrate the store or make an empty one."""
    if settings.database_url:
        yield settings.database_url
        return
    home = require_store(settings)
    found = home.claim_or_server()
    if isinstance(found, RunningServer):
        # A request keeps a background server from leaving soon, with its database.
        with Client(found.url, home.token()) as client:
            client.request("{ __typename }")
        yield found.database_url
    else:
        # What passed for a store may have been the notice of a server that was killed.
        with found, require_store(settings).cluster.started() as url:
            yield url


def require_store(settings: Settings) -> Home:
    home = Home(settings)
    if not (settings.database_url or home.has_store()):
        raise NotFound(
            f"There is no store in {home.folder}. Check OCEANDB_HOME and OCEANDB_DATABASE_URL, "
            "or run `oceandb serve`."
        )
    return home


def administer[T](settings: Settings, work: Callable[[Session], Awaitable[T]]) -> T:
    """Run `work` in one transaction. An embedded database is started if need be."""
    require_administrator(settings)

    async def run(url: str) -> T:
        async with _opened(url) as database, database.admin() as db:
            return await work(db)

    return asyncio.run(run(settings.database_url or Home(settings).server().database_url))


async def prepare(url: str, token_file: Path) -> None:
    """Make the database ready to serve, and keep a working token of its first user."""
    async with _opened(url) as database:
        with suppress(FileNotFoundError, Unauthenticated):
            async with database.session(token_file.read_text().strip()) as db:
                await db.authenticate()
                return
        async with database.admin() as db:
            issued = await issue_token(db, None, TokenDraft(name="command line"))
        write_private(token_file, issued["secret"])


async def issue_token(
    db: Session, user_name: str | None, draft: TokenDraft, workspaces: Sequence[str] = ()
) -> Row:
    """A token of the named user or else the first, limited to any `workspaces` (slugs or ids)."""
    user = await _user(db, user_name)
    if workspaces:
        theirs = await db.fetch(queries.workspaces_of_user, user["id"])
        draft = replace(draft, workspace_ids=[pick_workspace(theirs, each) for each in workspaces])
    return await tokens.issue(db, user["id"], draft)


async def revoke_user(db: Session, user_name: str) -> Row:
    """Ends their tokens and open invitations."""
    [outcome] = await db.fetch(queries.revoke_user, (await _user(db, user_name))["id"])
    return outcome


async def _user(db: Session, name: str | None) -> Row:
    user = await accounts.user_named(db, name)
    if user is None:
        raise NotFound(
            f"No user is called {name}. `oceandb user list` lists them, and `oceandb user add` "
            "creates one."
        )
    return user


@asynccontextmanager
async def _opened(url: str) -> AsyncIterator[Database]:
    """The database, migrated and with its first user."""
    await migrate.upgrade(url)
    database = await Database.connect(url, pool_size=1)
    try:
        async with database.admin() as db:
            if await accounts.user_named(db, None) is None:
                with suppress(Conflict):  # Another process got there first.
                    await accounts.add_user(db, _login_name())
        yield database
    finally:
        await database.close()


def _login_name() -> str:
    try:
        return getpass.getuser()
    except OSError:
        return "owner"
