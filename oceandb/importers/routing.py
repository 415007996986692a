"""The clients through which imports from bound folders go."""

from collections.abc import Callable
from pathlib import Path
from typing import Self

from graph.errors import Conflict
from oceandb.access import Keyring
from oceandb.client import Client
from oceandb.folders import Binding, Folders
from oceandb.settings import Settings

# The count of files that a bound folder's server did not take.
NOT_SENT = "not sent"


class Router:
    def __init__(self, home: Path, connect: Callable[[Binding], Client]) -> None:
        self._home = home
        self._connect = connect
        self._clients: dict[Binding, Client] = {}

    @classmethod
    def of_person(cls, settings: Settings) -> Self:
        return cls(settings.home, lambda binding: Keyring(settings).client(binding, None))

    def folders(self) -> Folders:
        """As they are now, since an import that watches outlives changes to them."""
        return Folders(self._home)

    def client(self, binding: Binding, named_workspace_id: str | None) -> Client:
        if named_workspace_id not in (None, binding.workspace_id):
            raise Conflict(f"Its folder is bound to {binding.slug}. Leave out --workspace.")
        if binding not in self._clients:
            self._clients[binding] = self._connect(binding)
        return self._clients[binding]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for client in self._clients.values():
            client.close()
