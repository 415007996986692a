"""GraphQL over a WebSocket, by the protocol graphql-transport-ws."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import orjson
from starlette.websockets import WebSocket, WebSocketDisconnect

from graph.changes import Changes, Feed, Follower, Inbox
from graph.errors import LimitExceeded, Unauthenticated
from oceandb.server.graphql_http import Rejected, bearer_token, checked_request, decode
from resolvers.api import Api
from resolvers.execution.context import Context
from resolvers.execution.errors import Response, refusal
from resolvers.execution.runner import Prepared

PROTOCOL = "graphql-transport-ws"
INIT_SECONDS = 5
SEND_SECONDS = 10
PAUSE_SECONDS = 0.1
CLOSE_CODES = {"UNAUTHENTICATED": 4403, "LIMIT_EXCEEDED": 1013, "UNAVAILABLE": 1013}
LONGEST_REASON_BYTES = 123


class _Close(Exception):
    def __init__(self, code: int, reason: str) -> None:
        self.code, self.reason = code, reason


class GraphQLSockets:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.feed = Feed(api.database)
        self.limits = api.database.limits
        # One change wakes every subscriber. They must leave connections for other requests.
        self.turns = asyncio.Semaphore(max(1, api.database.pool.get_max_size() // 3))
        # By user; under None, those that have not signed in yet.
        self._open: Counter[str | None] = Counter()

    async def accept(self, socket: WebSocket) -> None:
        try:
            await self._serve(socket)
        except* (WebSocketDisconnect, OSError):
            pass
        except* Exception as errors:
            code, reason = _closing(errors.exceptions[0])
            # A client that has stopped reading will not get this either.
            with suppress(WebSocketDisconnect, OSError, RuntimeError):
                async with asyncio.timeout(1):
                    await socket.close(code, reason)

    async def _serve(self, socket: WebSocket) -> None:
        spoken = PROTOCOL in socket.scope["subprotocols"]
        await socket.accept(PROTOCOL if spoken else None)
        if not spoken:
            raise _Close(4406, f"Ask for the subprotocol {PROTOCOL}.")
        connection = _Connection(self, socket)
        with self._counted(None, self.limits.sockets):
            token = await connection.sign_in()
            async with self.api.database.session(token) as db:
                user_id = (await db.caller())["user_id"]
        with self._counted(user_id, self.limits.sockets_per_user):
            async with self.feed.follow(token) as follower:
                await connection.serve(token, follower)

    @contextmanager
    def _counted(self, user_id: str | None, most: int) -> Iterator[None]:
        if self._open[user_id] >= most or self._open.total() >= self.limits.sockets:
            raise LimitExceeded("Too many sockets are open. Close one, or try again later.")
        self._open[user_id] += 1
        try:
            yield
        finally:
            self._open[user_id] -= 1


class _Connection:
    def __init__(self, server: GraphQLSockets, socket: WebSocket) -> None:
        self._server, self._socket, self._limits = server, socket, server.limits
        self._operations: dict[str, asyncio.Task[None]] = {}
        # Held from reading to sending, so that a slow client keeps one response in memory.
        self._turn = asyncio.Lock()

    async def sign_in(self) -> str:
        try:
            async with asyncio.timeout(INIT_SECONDS):
                message = await self._receive()
        except TimeoutError:
            raise _Close(4408, "Connection initialisation timeout") from None
        if message["type"] != "connection_init":
            raise _Close(4401, "Unauthorized: send connection_init first.")
        payload = message.get("payload")
        given = {k.lower(): v for k, v in payload.items()} if isinstance(payload, dict) else {}
        credentials = given.get("authorization") or self._socket.headers.get("authorization")
        try:
            return bearer_token({b"authorization": str(credentials).encode(errors="replace")})
        except Unauthenticated:
            raise Unauthenticated(
                'Send {"authorization": "Bearer TOKEN"} as the payload of connection_init.'
            ) from None

    async def serve(self, token: str, follower: Follower) -> None:
        self._token, self._follower = token, follower
        await self._send({"type": "connection_ack"})
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._obey(tasks))
            raise await follower.ended

    async def _obey(self, tasks: asyncio.TaskGroup) -> None:
        while True:
            match await self._receive():
                case {"type": "subscribe", "id": str(name), "payload": payload}:
                    if name in self._operations:
                        raise _Close(4409, f"Subscriber for {name} already exists")
                    if len(self._operations) < self._limits.subscriptions:
                        self._operations[name] = tasks.create_task(self._operate(name, payload))
                    else:
                        problem = f"A socket may have {self._limits.subscriptions:,} subscriptions."
                        await self._fail(name, refusal(LimitExceeded(f"{problem} End one first.")))
                case {"type": "complete", "id": str(name)}:
                    if operation := self._operations.pop(name, None):
                        operation.cancel()
                case {"type": "connection_init"}:
                    raise _Close(4429, "Too many initialisation requests")
                case _:
                    raise _Close(4400, f"That is not a message of {PROTOCOL}.")

    async def _operate(self, name: str, payload: object) -> None:
        inbox = Inbox()
        self._follower.inboxes.add(inbox)
        try:
            failure = await self._answer(name, payload, inbox)
        finally:
            self._follower.inboxes.discard(inbox)
        # The client may use the name again as soon as it hears of the end.
        del self._operations[name]
        if failure:
            await self._fail(name, failure)
        else:
            await self._send({"type": "complete", "id": name})

    async def _answer(self, name: str, payload: object, inbox: Inbox) -> Response | None:
        """Sends an operation's results, and returns the errors that ended it, if any did."""
        prepared: Prepared | None = None
        changes: Changes = ()
        last = None
        while True:
            async with self._turn:
                try:
                    prepared, response = await self._run(prepared, payload, changes)
                except Unauthenticated:
                    raise
                except Exception as error:
                    return refusal(error.error if isinstance(error, Rejected) else error)
                if not prepared.subscribes:
                    await self._send({"type": "next", "id": name, "payload": response})
                    return None
                if response["data"] is None:
                    return response
                # A list tells of events, and an object of a state.
                [value] = response["data"].values() or [[]]
                digest = None if isinstance(value, list) else hash(orjson.dumps(value))
                if value and (digest is None or digest != last):
                    await self._send({"type": "next", "id": name, "payload": response})
                last = digest
                del response, value
            if digest is not None:
                await asyncio.sleep(PAUSE_SECONDS)
                inbox.changes.clear()
            changes = await inbox.take(self._limits.first)

    async def _run(
        self, prepared: Prepared | None, payload: object, changes: Changes
    ) -> tuple[Prepared, Response]:
        """Each event has a session of its own, which checks the token again."""
        api = self._server.api
        async with self._server.turns, api.database.session(self._token) as db:
            context = Context(db, {"changes": changes})
            if prepared is None:
                request = checked_request(payload)
                prepared = await api.runner.prepare(
                    context,
                    request["query"],
                    request.get("variables"),
                    request.get("operationName") or None,
                )
            return prepared, await api.runner.execute(context, prepared)

    async def _fail(self, name: str, response: Response) -> None:
        await self._send({"type": "error", "id": name, "payload": response["errors"]})

    async def _receive(self) -> dict[str, Any]:
        """The next message that is neither a ping nor a pong."""
        while True:
            frame = await self._socket.receive()
            if frame["type"] == "websocket.disconnect":
                raise WebSocketDisconnect
            try:
                message = decode((frame.get("text") or "").encode(), self._limits)
            except Rejected as rejected:
                raise _Close(4400, f"{rejected.error.code}: {rejected.error}") from None
            match message:
                case {"type": "ping"}:
                    await self._send({"type": "pong"})
                case {"type": "pong"}:
                    pass
                case {"type": str()} if str(message.get("id")).isprintable():
                    return dict(message)
                case _:
                    raise _Close(4400, f"That is not a message of {PROTOCOL}.")

    async def _send(self, message: dict[str, Any]) -> None:
        try:
            async with asyncio.timeout(SEND_SECONDS):
                await self._socket.send_text(orjson.dumps(message).decode())
        except TimeoutError:
            raise LimitExceeded("Messages were not read in time. Connect and read again.") from None


def _closing(error: Exception) -> tuple[int, str]:
    if isinstance(error, ExceptionGroup):
        return _closing(error.exceptions[0])
    if isinstance(error, _Close):
        code, reason = error.code, error.reason
    else:
        [entry] = refusal(error)["errors"]
        name = entry["extensions"]["code"]
        code, reason = CLOSE_CODES.get(name, 4500), f"{name}: {entry['message']}"
    return code, reason.encode()[:LONGEST_REASON_BYTES].decode(errors="ignore")
