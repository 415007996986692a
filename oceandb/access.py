"""Which server and which token a person or an agent uses in a folder.

The tokens that OceanDB makes for this are kept in the data folder, and nowhere else.
"""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import HttpUrl

from graph.errors import Forbidden, OceanError, Unauthenticated
from oceandb.client import ApiError, Client, connect
from oceandb.files import PrivateJson
from oceandb.folders import Binding, Folders
from oceandb.rendering import Json
from oceandb.settings import Settings

_VIEWER = "{ viewer { user { id } token { id agent workspaceIds } } }"
_CREATE = "mutation ($input: TokenInput!) { createToken(input: $input) { secret } }"
_REVOKE = "mutation ($id: ID!) { revokeToken(id: $id) { id } }"


@dataclass(frozen=True, slots=True)
class Purpose:
    """What a kept token is for."""

    server: str | None
    agent: str | None
    workspace_id: str | None
    # Stands for the OCEANDB_TOKEN that it narrows. None: it serves when that is not set.
    narrows: str | None = None

    @property
    def key(self) -> str:
        return repr(tuple(asdict(self).values()))


def server_of(settings: Settings) -> str | None:
    if not settings.url:
        return None
    return str(settings.url).rstrip("/").removesuffix("/graphql").removesuffix("/mcp")


def connect_in(settings: Settings, folder: Path, agent: str | None = None) -> Client:
    """As `connect`, but within a bound folder the client reaches that folder's workspace alone."""
    return Keyring(settings).client(Folders(settings.home).binding_for(folder), agent)


class Keyring:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._file = PrivateJson(settings.home / "keyring.json")

    def client(self, binding: Binding | None, agent: str | None, *, renew: bool = True) -> Client:
        """A client as the agent or else the person, confined to any binding's workspace.

        Outside bound folders an agent does without their workspaces. Without `renew`, a kept
        token that was revoked stays so.
        """
        if not (binding or agent):
            return connect(self.settings)
        server = binding.server if binding else server_of(self.settings)
        others = () if binding else Folders(self.settings.home).bindings_on(server)
        left_out = "".join(f"~{other.workspace_id}" for other in others)
        purpose = Purpose(server, agent, binding.workspace_id if binding else None)
        return self._connect(server, self._secret(purpose, renew) + left_out)

    def _secret(self, purpose: Purpose, renew: bool) -> str:
        server, agent = purpose.server, purpose.agent
        given = self.settings.token if server == server_of(self.settings) else None
        if given:
            narrows = hashlib.sha256(given.strip().encode()).hexdigest()[:16]
            purpose = Purpose(server, agent, purpose.workspace_id, narrows)
        kept = self._file.read().get(purpose.key)
        if kept and not renew:
            return str(kept["secret"])
        if server and not given:
            if not kept:
                command = "bind" if purpose.workspace_id else "connect"
                raise Unauthenticated(
                    f"There is no token here for {agent or 'you'} on {server}. Set OCEANDB_URL "
                    f"and OCEANDB_TOKEN, and run `oceandb {command}`."
                )
            return str(kept["secret"])
        with self._connect(server, given) as parent:
            return self.provide(parent, purpose)

    def provide(self, parent: Client, purpose: Purpose) -> str:
        """A working token of the parent's user for this: its own, a kept one or a new one."""
        viewer = parent.execute(_VIEWER)["viewer"]
        is_fit = _serves(viewer["token"], purpose)
        if is_fit and purpose.narrows:
            return parent.token
        with self._file.edit() as kept:
            if not is_fit and (old := kept.get(purpose.key)):
                holder = _viewer_of(parent.url, old["secret"])
                if holder and holder["user"] == viewer["user"]:
                    return str(old["secret"])
            secret = parent.token if is_fit else _create(parent, viewer["token"], purpose)
            kept[purpose.key] = {
                "purpose": asdict(purpose),
                "secret": secret,
                "made_here": not is_fit,
            }
        return secret

    def discard(self, is_unwanted: Callable[[Purpose], bool]) -> list[str]:
        """Forgets tokens, and revokes those that were made here. Gives warnings."""
        with self._file.edit() as kept:
            unwanted = [key for key in kept if is_unwanted(Purpose(**kept[key]["purpose"]))]
            dropped = [kept.pop(key) for key in unwanted]
        warnings = []
        for token in (each for each in dropped if each["made_here"]):
            try:
                with self._connect(token["purpose"]["server"], token["secret"]) as client:
                    if viewer := _viewer_of(client.url, client.token):
                        client.execute(_REVOKE, {"id": viewer["token"]["id"]})
            except OceanError as error:
                warnings.append(f"A token was deleted here, but could not be revoked. {error}")
        return warnings

    def _connect(self, server: str | None, token: str | None) -> Client:
        changes = {"url": server and HttpUrl(server), "token": token}
        return connect(self.settings.model_copy(update=changes))


def _serves(token: Json, purpose: Purpose) -> bool:
    acts_as_wanted = token["agent"] or not purpose.agent
    return bool(acts_as_wanted) and (
        not purpose.workspace_id or token["workspaceIds"] == [purpose.workspace_id]
    )


def _viewer_of(url: str, token: str) -> Json | None:
    """None if the token no longer works."""
    with Client(url, token) as client:
        try:
            viewer: Json = client.execute(_VIEWER)["viewer"]
        except ApiError as error:
            if error.code != Unauthenticated.code:
                raise
            return None
    return viewer


def _create(parent: Client, token: Json, purpose: Purpose) -> str:
    wanted = {
        "agent": purpose.agent,
        "name": "bound folders" if purpose.workspace_id else "MCP and hooks",
        "workspaceIds": purpose.workspace_id and [purpose.workspace_id],
    }
    try:
        return str(parent.execute(_CREATE, {"input": wanted})["createToken"]["secret"])
    except ApiError as error:
        if error.code != Forbidden.code:
            raise
        agent = purpose.agent or token["agent"]
        options = f" --agent {agent}" if agent else ""
        options += f" --workspace {purpose.workspace_id}" if purpose.workspace_id else ""
        raise Forbidden(
            f"This needs a token like that of `oceandb token create{options}`. OCEANDB_TOKEN is "
            "not one, and may not make one. Set it to such a token, or to a person's full token."
        ) from error
