"""What a load balancer or a supervisor asks, with no token."""

import asyncio

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from graph.database import Database, Row
from graph.errors import Unavailable
from graph.migrate import known_revisions
from graph.queries import queries

PROBE_SECONDS = 5


async def alive(_: Request) -> Response:
    return JSONResponse({"status": "ok"})


async def ready(request: Request) -> Response:
    status = await _status(request)
    return JSONResponse({"status": status}, 200 if status == "ok" else 503)


async def _status(request: Request) -> str:
    if request.app.state.importing:
        return "importing"
    try:
        [row] = await promptly(request.state.database, queries.schema_revision)
    except Unavailable:
        return "database unavailable"
    return "ok" if row["version_num"] in known_revisions() else "database is newer than this server"


async def promptly(database: Database, query: str) -> list[Row]:
    try:
        async with asyncio.timeout(PROBE_SECONDS):
            return await database.run(query)
    except TimeoutError:
        raise Unavailable("The database did not answer in time.") from None
