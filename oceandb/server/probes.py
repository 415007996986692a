"""What a load balancer or a supervisor asks, with no token."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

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
        [row] = await request.state.database.run(queries.schema_revision, seconds=PROBE_SECONDS)
    except Unavailable:
        return "database unavailable"
    return "ok" if row["version_num"] in known_revisions() else "database is newer than this server"
