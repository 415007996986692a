"""The pages that a browser gets, and the files that they load."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from oceandb.errors import StartupError

ASSETS = Path(__file__).with_name("assets")
# The addresses of web/src/shell/App.tsx.
EXPLORER_PATHS = ("/", "/review", "/write", "/page", "/node/{id}", "/node/{id}/{tab}")

_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
# GraphiQL's editor writes its own styles. It shows stored text only as JSON.
_GRAPHIQL_HEADERS = _HEADERS | {
    "Content-Security-Policy": (
        f"{_POLICY}; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self' data:"
    ),
    "Vary": "Accept",
}


def routes() -> list[BaseRoute]:
    if not (ASSETS / "explorer.html").exists():
        raise StartupError(
            f"The explorer and GraphiQL are missing from {ASSETS}. Installing OceanDB builds "
            "them: in its source folder, run `uv sync --reinstall-package oceandb`."
        )
    explorer = [Route(path, _explorer) for path in EXPLORER_PATHS]
    return [*explorer, Mount("/assets", _Assets(directory=ASSETS))]


def graphiql() -> Response:
    return FileResponse(ASSETS / "graphiql.html", headers=_GRAPHIQL_HEADERS)


async def _explorer(request: Request) -> Response:
    return FileResponse(ASSETS / "explorer.html", headers=_HEADERS)


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response
