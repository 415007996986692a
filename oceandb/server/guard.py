"""Keeps other sites' pages, open in the user's browser, away from the server."""

from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from graph.errors import Forbidden


class HostAndOriginGuard:
    def __init__(self, app: ASGIApp, hosts: Collection[str], origins: Collection[str]) -> None:
        self._app = app
        self._hosts = {"localhost", *(_host_name(host) for host in hosts)}
        self._origins = set(origins)
        self._refusal = lru_cache(maxsize=64)(self._judge)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            headers = dict(scope["headers"])
            if reason := self._refusal(headers.get(b"host", b""), headers.get(b"origin")):
                body = {"errors": [{"message": reason, "extensions": {"code": Forbidden.code}}]}
                await JSONResponse(body, status_code=403)(scope, receive, send)
                return
        await self._app(scope, receive, send)

    def _judge(self, host_header: bytes, origin_header: bytes | None) -> str | None:
        host = host_header.decode("latin-1").lower()
        if not self._is_ours(_host_name(host)):
            return f"This server does not answer to {host!r}. Add it to OCEANDB_ALLOWED_HOSTS."
        if origin_header is None or "*" in self._origins:
            return None
        origin = origin_header.decode("latin-1").lower()
        if origin in self._origins or origin in (f"http://{host}", f"https://{host}"):
            return None
        return f"Pages from {origin!r} may not call this server. Add it to OCEANDB_CORS_ORIGINS."

    def _is_ours(self, name: str) -> bool:
        # Another site can point its own name at this machine, but cannot own a bare address.
        with suppress(ValueError):
            ip_address(name)
            return True
        return bool(name) and not self._hosts.isdisjoint({name, "*"})


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
