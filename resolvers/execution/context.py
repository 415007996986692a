"""What the resolvers of one request share."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, Protocol

from strawberry.dataloader import DataLoader

Arguments = dict[str, Any]
Load = Callable[..., Awaitable[Sequence[Any]]]


class Refused(dict[str, Any]):
    """Stands for the arguments of a mutation field that fails before it writes."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class Store(Protocol):
    """One caller's access to the data. It is passed to every declared function as `db`."""

    async def authenticate(self) -> object: ...

    async def write[T](self, change: Callable[[], Awaitable[T]]) -> T: ...


class Context:
    __slots__ = ("_loaders", "_reads", "authenticated", "db", "event", "refused")

    def __init__(self, db: Store, event: Any = None) -> None:
        self.db = db
        # The row that a subscription's field reads.
        self.event = event
        self.authenticated = False
        # For the stock executor, which converts arguments itself: `Refused` ones by response key.
        self.refused: dict[str | int, Arguments] = {}
        self._loaders: dict[Load, list[tuple[Arguments, DataLoader[Any, Any]]]] = {}
        self._reads: list[asyncio.Future[Any]] = []

    async def authenticate(self) -> None:
        if not self.authenticated:
            await self.db.authenticate()
            self.authenticated = True

    def loader(self, load: Load, arguments: Arguments) -> DataLoader[Any, Any]:
        # Arguments hold lists and input objects, which compare but do not hash.
        loaders = self._loaders.setdefault(load, [])
        for known, loader in loaders:
            if known == arguments:
                return loader
        loader = DataLoader(partial(self.read, load, **arguments))
        loaders.append((arguments, loader))
        return loader

    def read[T](
        self, function: Callable[..., Awaitable[T]], /, *keys: Any, **arguments: Any
    ) -> Awaitable[T]:
        """For resolvers. The stock executor cancels those whose result it no longer needs, and a
        cancelled statement would end the snapshot that the others read."""
        self._reads.append(task := asyncio.ensure_future(function(self.db, *keys, **arguments)))
        return asyncio.shield(task)

    async def finish_reads(self) -> None:
        while self._reads:
            reads, self._reads = self._reads, []
            await asyncio.gather(*reads, return_exceptions=True)

    async def write[T](self, resolve: Callable[..., Awaitable[T]], arguments: Arguments) -> T:
        async def change() -> T:
            # A write checks the caller before it starts the change.
            self.authenticated = True
            return await resolve(self.db, **arguments)

        if isinstance(arguments, Refused):
            # A kept plan raises it again, and must not keep each request's frames.
            raise arguments.error.with_traceback(None)
        await self.finish_reads()
        self._loaders.clear()
        return await self.db.write(change)
