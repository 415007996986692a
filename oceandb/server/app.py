"""The ASGI application: its routes, and the resources that they share."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket

from graph.database import Database
from graph.embeddings import models
from graph.embeddings.embedder import Embedder
from graph.errors import Unavailable
from graph.queries import queries
from oceandb.mcp.endpoint import McpEndpoint
from oceandb.server import pages
from oceandb.server.graphql_http import GraphQLEndpoint
from oceandb.server.graphql_socket import GraphQLSockets
from oceandb.server.guard import HostAndOriginGuard
from oceandb.settings import Settings
from oceandb.worker.child import child_worker
from resolvers.api import Api

HEALTH_SECONDS = 5


def create_app(settings: Settings, database_url: str) -> Starlette:
    """An application over a database that is already migrated."""

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, object]]:
        database = await Database.connect(database_url, settings.limits, settings.pool_size)
        database.quiet_seconds = settings.quiet_seconds or database.quiet_seconds
        database.embedder = Embedder(settings.embedding_url, settings.embedding_api_key)
        app.state.database = database
        api = Api(database)
        sockets = GraphQLSockets(api)
        try:
            await models.choose(database, settings.embedding_model, settings.embedding_url)
            async with child_worker(settings, database_url):
                yield {
                    "database": database,
                    "graphql": GraphQLEndpoint(api),
                    "sockets": sockets,
                    "api": api,
                }
        finally:
            await sockets.feed.close()
            await database.close()

    middleware = [
        Middleware(HostAndOriginGuard, hosts=settings.allowed_hosts, origins=settings.cors_origins)
    ]
    if settings.cors_origins:
        middleware.append(
            Middleware(
                CORSMiddleware,
                allow_origins=settings.cors_origins,
                allow_methods=["GET", "POST"],
                allow_headers=["*"],
            )
        )
    app = Starlette(
        routes=[
            Route("/graphql", GraphQLOrGraphiQL()),
            WebSocketRoute("/graphql", graphql_socket),
            Route("/mcp", McpEndpoint()),
            Route("/healthz", health),
            *pages.routes(),
        ],
        middleware=middleware,
        lifespan=lifespan,
    )
    app.state.importing = False
    return app


class GraphQLOrGraphiQL:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "GET" and "text/html" in Headers(scope=scope).get("accept", ""):
            await pages.graphiql()(scope, receive, send)
        else:
            await scope["state"]["graphql"](scope, receive, send)


async def graphql_socket(socket: WebSocket) -> None:
    await socket.state.sockets.accept(socket)


async def health(request: Request) -> Response:
    if request.app.state.importing:
        return JSONResponse({"status": "importing"}, status_code=503)
    try:
        async with asyncio.timeout(HEALTH_SECONDS), request.state.database.admin() as db:
            await db.fetchval(queries.schema_revision)
    except (Unavailable, TimeoutError):
        return JSONResponse({"status": "database unavailable"}, status_code=503)
    return JSONResponse({"status": "ok"})
