"""/mcp. The SDK takes a second and 35 MB to load, so that waits for the first client."""

import asyncio
import gc
import importlib
from urllib.parse import unquote

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from graph.errors import OceanError, Unauthenticated
from oceandb.mcp import REPOSITORY_HEADER
from oceandb.server.graphql_http import STATUSES, bearer_token
from resolvers.api import Api

_SERVER_ERROR = -32000


class McpEndpoint:
    def __init__(self) -> None:
        self._serve: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        api: Api = scope["state"]["api"]
        try:
            token = bearer_token(dict(scope["headers"]))
            async with api.database.session(token) as db:
                await db.authenticate()
        except OceanError as error:
            await _refusal(error)(scope, receive, send)
            return
        if self._serve is None:
            server = await asyncio.to_thread(importlib.import_module, "oceandb.mcp.server")
            self._serve = server.application(api)
            gc.freeze()  # Or every full collection would go through all that was just loaded.
        repository = unquote(Headers(scope=scope).get(REPOSITORY_HEADER, "")).strip() or None
        await self._serve({**scope, "token": token, "repository": repository}, receive, send)


def _refusal(error: OceanError) -> JSONResponse:
    return JSONResponse(
        {"jsonrpc": "2.0", "id": None, "error": {"code": _SERVER_ERROR, "message": str(error)}},
        STATUSES.get(error.code, 400),
        {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthenticated) else None,
    )
