"""/mcp. The SDK takes a second and 35 MB to load, so that waits for the first client."""

import asyncio
import gc
import importlib
from urllib.parse import unquote

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graph.errors import OceanError, Unauthenticated
from oceandb.mcp import REPOSITORY_HEADER
from oceandb.server.graphql_http import STATUSES, Rejected, bearer_token, check_values, read_body
from resolvers.api import Api

_SERVER_ERROR = -32000


class McpEndpoint:
    def __init__(self) -> None:
        self._serve: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        api: Api = scope["state"]["api"]
        headers, limits = dict(scope["headers"]), api.database.limits
        try:
            token = bearer_token(headers)
            async with api.database.session(token) as db:
                await db.authenticate()
            # The SDK would neither name the limit on bytes nor count the values.
            unread = [await read_body(headers, receive, limits)]
            check_values(unread[0], limits)
        except Rejected as rejected:
            await _refusal(rejected.error, rejected.status)(scope, receive, send)
            return
        except OceanError as error:
            await _refusal(error, STATUSES.get(error.code, 400))(scope, receive, send)
            return
        if self._serve is None:
            server = await asyncio.to_thread(importlib.import_module, "oceandb.mcp.server")
            self._serve = server.application(api)
            gc.freeze()  # Or every full collection would go through all that was just loaded.
        repository = unquote(Headers(scope=scope).get(REPOSITORY_HEADER, "")).strip() or None

        async def replay() -> Message:
            return {"type": "http.request", "body": unread.pop()} if unread else await receive()

        await self._serve({**scope, "token": token, "repository": repository}, replay, send)


def _refusal(error: OceanError, status: int) -> JSONResponse:
    return JSONResponse(
        {"jsonrpc": "2.0", "id": None, "error": {"code": _SERVER_ERROR, "message": str(error)}},
        status,
        {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthenticated) else None,
    )
