"""POST /join, for the one caller who has no token yet: someone with an invitation."""

from pydantic import BaseModel, Field, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from graph import invitations
from graph.errors import BadInput, OceanError
from resolvers.execution.errors import refusal

MOST_BYTES = 4096
_STATUSES = {"NOT_FOUND": 404, "CONFLICT": 409, "UNAVAILABLE": 503}


class _Newcomer(BaseModel):
    invitation: str
    name: str = Field(pattern=r"^[^\p{Cc}]*$")


async def join(request: Request) -> Response:
    try:
        newcomer = _read(await request.body())
        joined = await invitations.join(request.state.database, newcomer.invitation, newcomer.name)
    except OceanError as error:
        return JSONResponse(refusal(error), _STATUSES.get(error.code, 400))
    answer = {
        "user": {key: joined["user"][key] for key in ("id", "name")},
        "workspace": {key: joined["workspace"][key] for key in ("id", "slug", "name")},
        "token": joined["token"],
    }
    return JSONResponse({"data": answer}, headers={"Cache-Control": "no-store"})


def _read(body: bytes) -> _Newcomer:
    try:
        return _Newcomer.model_validate_json(body)
    except ValidationError:
        raise BadInput('Send JSON with an "invitation", and a "name" on one line.') from None
