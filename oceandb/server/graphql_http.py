"""GraphQL over HTTP, as a bare ASGI app: a framework would cost as much as a small query."""

import json
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl

import orjson
from starlette.types import Receive, Scope, Send

from graph.database import Session
from graph.errors import BadInput, LimitExceeded, OceanError, Unauthenticated
from graph.limits import Limits
from oceandb.server.patience import HungUp, IfSlow, may_stop, until_hang_up
from resolvers.api import Api
from resolvers.execution.context import Context
from resolvers.execution.errors import refusal
from resolvers.execution.runner import WriteRefused

JSON = b"application/json"
GRAPHQL_JSON = b"application/graphql-response+json"
STATUSES = {"UNAUTHENTICATED": 401, "FORBIDDEN": 403, "INTERNAL": 500, "UNAVAILABLE": 503}
HEADERS = {
    401: [(b"www-authenticate", b"Bearer")],
    405: [(b"allow", b"GET, POST")],
    503: [(b"retry-after", b"1")],
}
# Up to this size, bodies and responses are bounded by the number of requests alone.
SMALL_BYTES = 2**16
# Each parameter's class, and how to ask for it.
PARAMETERS = {
    "variables": (dict, "an object"),
    "operationName": (str, "a string"),
    "extensions": (dict, "an object"),
}


class Rejected(Exception):
    """The request is not GraphQL over HTTP."""

    def __init__(self, status: int, error: OceanError) -> None:
        self.status = status
        self.error = error


class GraphQLEndpoint:
    def __init__(self, api: Api) -> None:
        self._database = api.database
        self._limits = api.database.limits
        self._runner = api.runner

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        media_type = _negotiate(headers.get(b"accept", b""))
        db = None
        try:
            try:
                token = bearer_token(headers)
                if media_type is None:
                    raise Rejected(406, BadInput("Accept application/json."))
                db = self._database.session(token)
                status, body = 200, await self._answer(db, scope, headers, receive)
            except HungUp:
                return
            except Exception as error:
                status, body = _refuse(error, media_type)
            # The caller need not wait for a snapshot to end, nor a snapshot for a slow caller.
            closing = db and IfSlow(db.close)
            try:
                await _respond(send, status, media_type or JSON, body)
            finally:
                if closing:
                    closing.timer.cancel()
                    if closing.task:
                        await closing.task
        finally:
            if db is not None:
                await db.close()

    async def _answer(
        self, db: Session, scope: Scope, headers: dict[bytes, bytes], receive: Receive
    ) -> bytes:
        request, context = await self._read(scope, headers, receive), Context(db)
        prepared = await self._runner.prepare(
            context,
            request["query"],
            request.get("variables"),
            request.get("operationName") or None,
            may_write=scope["method"] == "POST",
        )
        running = self._runner.execute(context, prepared)
        response = await (until_hang_up(receive, running) if may_stop(prepared) else running)
        body = orjson.dumps(response)
        # A mutation is always answered.
        if len(body) > SMALL_BYTES and not prepared.plan.serial and "visit" in scope:
            scope["visit"].require_room(len(body))
        return body

    async def _read(
        self, scope: Scope, headers: dict[bytes, bytes], receive: Receive
    ) -> dict[str, Any]:
        request: Any
        if scope["method"] == "POST":
            content_type = headers.get(b"content-type", b"")
            if content_type != JSON and not _is_json(content_type):
                raise Rejected(415, BadInput("Send Content-Type: application/json, in UTF-8."))
            request = decode(await read_body(headers, receive, self._limits), self._limits)
        elif scope["method"] == "GET":
            request = dict(parse_qsl(scope["query_string"].decode(errors="replace")))
            for name in request.keys() & {"variables", "extensions"}:
                request[name] = decode(request[name].encode(), self._limits)
        else:
            raise Rejected(405, BadInput("Use POST, or GET for a query."))
        return checked_request(request)


async def read_body(headers: dict[bytes, bytes], receive: Receive, limits: Limits) -> bytes:
    most = limits.request_bytes
    # The server has refused a Content-Length that is not a number.
    announced = int(headers.get(b"content-length", 0))
    chunks, size = [], 0
    while max(announced, size) <= most:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Rejected(400, BadInput("The request was cut short."))
        chunks.append(chunk := message.get("body", b""))
        size += len(chunk)
        if size <= most and not message.get("more_body"):
            return b"".join(chunks)
    raise Rejected(413, LimitExceeded(f"A request may have {most:,} bytes. Split it."))


def checked_request(request: object) -> dict[str, Any]:
    if not isinstance(request, dict) or not isinstance(request.get("query"), str):
        raise Rejected(400, BadInput('Send one JSON object, with a string as its "query".'))
    for name, (kind, wording) in PARAMETERS.items():
        value = request.get(name)
        if value is not None and not isinstance(value, kind):
            raise Rejected(400, BadInput(f"Send {wording}, or null.", field=name))
    return request


def check_values(body: bytes, limits: Limits) -> None:
    most = limits.input_values
    if len(body) > 2 * most and _holds_more_than(most, body):
        raise Rejected(413, LimitExceeded(f"A request may hold {most:,} values. Split it."))


def decode(body: bytes, limits: Limits) -> Any:
    check_values(body, limits)
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        pass
    # orjson stops at a lone surrogate. Reading on lets the error name the field that has it.
    try:
        return json.loads(body.decode("utf-8-sig"))
    except RecursionError:
        advice = f"The JSON is nested too deeply. Variables may be {limits.input_depth} deep."
        raise Rejected(400, LimitExceeded(advice)) from None
    except ValueError as error:
        raise Rejected(400, BadInput(f"Send valid JSON in UTF-8. {error}")) from None


def _holds_more_than(most: int, body: bytes) -> bool:
    """Counts values without building them: decoded, `[],[],…` takes twenty times its size."""
    if body.count(b",") + body.count(b"[") + body.count(b"{") <= most:
        return False
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    # A value brings at most two strings: its key and itself.
    if unescaped.count(b'"') > 4 * most:
        return True
    structure = b"".join(unescaped.split(b'"')[::2])
    return max(structure.count(b","), structure.count(b"[") + structure.count(b"{")) > most


def bearer_token(headers: dict[bytes, bytes]) -> str:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() != b"bearer" or not token:
        raise Unauthenticated(
            "Send the header `Authorization: Bearer TOKEN`. `oceandb token create` makes a token."
        )
    return token.strip().decode("latin-1")


def _split(media_type: bytes) -> tuple[bytes, dict[bytes, bytes]]:
    name, *parameters = media_type.lower().translate(None, b' \t"').split(b";")
    return name, dict(parameter.partition(b"=")[::2] for parameter in parameters)


def _is_json(content_type: bytes) -> bool:
    name, parameters = _split(content_type)
    return name == JSON and parameters.get(b"charset", b"utf-8") in (b"utf-8", b"utf8")


@lru_cache(maxsize=32)
def _negotiate(accept: bytes) -> bytes | None:
    """The media type that the client likes best, and the first of equals."""
    offered = {GRAPHQL_JSON: GRAPHQL_JSON, JSON: JSON, b"application/*": JSON, b"*/*": JSON}
    best, best_quality = None, 0.0
    for name, parameters in map(_split, (accept or JSON).split(b",")):
        try:
            quality = float(parameters.get(b"q", 1))
        except ValueError:
            continue
        if name in offered and quality > best_quality:
            best, best_quality = offered[name], quality
    return best


def _refuse(error: Exception, media_type: bytes | None) -> tuple[int, bytes]:
    if isinstance(error, Rejected):
        return error.status, orjson.dumps(refusal(error.error))
    response = refusal(error)
    # Clients that ask for plain JSON expect 200 for any request that could be read.
    usual = 405 if isinstance(error, WriteRefused) else 400 if media_type == GRAPHQL_JSON else 200
    return STATUSES.get(response["errors"][0]["extensions"]["code"], usual), orjson.dumps(response)


async def refuse(send: Send, error: OceanError) -> None:
    status, body = _refuse(error, JSON)
    await _respond(send, status, JSON, body)


async def _respond(send: Send, status: int, media_type: bytes, body: bytes) -> None:
    headers = [
        (b"content-type", media_type + b"; charset=utf-8"),
        (b"content-length", b"%d" % len(body)),
        (b"cache-control", b"no-store"),
        *HEADERS.get(status, ()),
    ]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
