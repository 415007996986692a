"""The ASGI application: its routes, and the resources that they share."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route, WebSocketRoute, request_response
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket

from graph.embeddings import models
from graph.embeddings.embedder import Embedder
from oceandb import children, pooling
from oceandb.mcp.endpoint import McpEndpoint
from oceandb.server import joining, pages, probes
from oceandb.server.admission import Admission
from oceandb.server.graphql_http import GraphQLEndpoint
from oceandb.server.graphql_socket import GraphQLSockets
from oceandb.server.guard import HostAndOriginGuard
from oceandb.server.metrics import Metrics, scrape
from oceandb.settings import Settings
from resolvers.api import Api

WORKER_STOP_SECONDS = 10


def create_app(
    settings: Settings, database_url: str, metrics: Metrics, *, first: bool
) -> Starlette:
    """An application over a migrated database. A server's `first` process keeps its worker."""
    admission = Admission(settings.limits, metrics)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, object]]:
        database = await pooling.connect(settings, database_url, settings.pool_size)
        database.quiet_seconds = settings.quiet_seconds or database.quiet_seconds
        database.embedder = Embedder(settings.embedding_url, settings.embedding_api_key)
        app.state.database = database
        api = Api(database)
        sockets = GraphQLSockets(api, admission)
        try:
            async with AsyncExitStack() as running:
                if first:
                    await models.choose(database, settings.embedding_model, settings.embedding_url)
                if first and settings.worker:
                    # A process of its own, so that jobs never hold up a request.
                    worker = children.kept(
                        ["oceandb.worker"], settings, database_url, WORKER_STOP_SECONDS
                    )
                    await running.enter_async_context(worker)
                yield {
                    "database": database,
                    "graphql": GraphQLEndpoint(api),
                    "sockets": sockets,
                    "api": api,
                    "limits": settings.limits,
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
    join = admission.guard("join", request_response(joining.join))
    app = Starlette(
        routes=[
            Route("/graphql", admission.guard("graphql", graphql_or_graphiql)),
            WebSocketRoute("/graphql", graphql_socket),
            Route("/mcp", admission.guard("mcp", McpEndpoint())),
            Route("/join", join, methods=["POST"], max_body_size=joining.MOST_BYTES),
            Route("/healthz", probes.ready),
            Route("/livez", probes.alive),
            Route("/metrics", scrape),
            *pages.routes(),
        ],
        middleware=middleware,
        lifespan=lifespan,
    )
    # A redirect would name http://, and so lead a caller out of a proxy's TLS.
    app.router.redirect_slashes, app.router.default = False, _without_last_slash
    app.state.importing = False
    app.state.admission = admission
    app.state.metrics, app.state.metrics_token = metrics, settings.metrics_token
    return app


async def _without_last_slash(scope: Scope, receive: Receive, send: Send) -> None:
    router, path = scope["router"], scope["path"].rstrip("/") or "/"
    handle = router.not_found if path == scope["path"] else router
    await handle({**scope, "path": path}, receive, send)


async def graphql_or_graphiql(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["method"] == "GET" and "text/html" in Headers(scope=scope).get("accept", ""):
        await pages.graphiql()(scope, receive, send)
    else:
        await scope["state"]["graphql"](scope, receive, send)


async def graphql_socket(socket: WebSocket) -> None:
    await socket.state.sockets.accept(socket)
