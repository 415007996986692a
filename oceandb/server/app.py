"""The ASGI application: its routes, and the resources that they share."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from graph.database import Database
from graph.embeddings import models
from graph.embeddings.embedder import Embedder
from graph.errors import Unavailable
from graph.queries import queries
from oceandb.server.graphql_http import GraphQLEndpoint
from oceandb.server.guard import HostAndOriginGuard
from oceandb.settings import Settings
from oceandb.worker.child import child_worker
from resolvers.api import Api

ASSETS = Path(__file__).with_name("assets")
HEALTH_SECONDS = 5
PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "font-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
    "Vary": "Accept",
}


def create_app(settings: Settings, database_url: str) -> Starlette:
    """An application over a database that is already migrated."""

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, object]]:
        database = await Database.connect(database_url, settings.limits, settings.pool_size)
        database.embedder = Embedder(settings.embedding_url, settings.embedding_api_key)
        app.state.database = database
        try:
            await models.choose(database, settings.embedding_model, settings.embedding_url)
            async with child_worker(settings, database_url):
                yield {"database": database, "graphql": GraphQLEndpoint(Api(database))}
        finally:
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
            Route("/healthz", health),
            Route("/", RedirectResponse("/graphql"), methods=["GET"]),
            Mount("/assets", Assets(directory=ASSETS)),
        ],
        middleware=middleware,
        lifespan=lifespan,
    )
    app.state.importing = False
    return app


class GraphQLOrGraphiQL:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "GET" and "text/html" in Headers(scope=scope).get("accept", ""):
            await FileResponse(ASSETS / "graphiql.html", headers=PAGE_HEADERS)(scope, receive, send)
        else:
            await scope["state"]["graphql"](scope, receive, send)


class Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(PAGE_HEADERS)
        return response


async def health(request: Request) -> Response:
    if request.app.state.importing:
        return JSONResponse({"status": "importing"}, status_code=503)
    try:
        async with asyncio.timeout(HEALTH_SECONDS), request.state.database.admin() as db:
            await db.fetchval(queries.schema_revision)
    except (Unavailable, TimeoutError):
        return JSONResponse({"status": "database unavailable"}, status_code=503)
    return JSONResponse({"status": "ok"})
