"""GraphQL over a WebSocket, by the protocol graphql-transport-ws."""

import asyncio
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import orjson
from starlette.websockets import WebSocket, WebSocketDisconnect

from graph.changes import Changes, Feed, Follower, Inbox
from graph.errors import LimitExceeded, Unauthenticated, Unavailable
from graph.turns import Turns
from oceandb.server.admission import Admission
from oceandb.server.graphql_http import Rejected, bearer_token, checked_request, decode
from oceandb.server.patience import execute_or_stop, to_its_end
from resolvers.api import Api
from resolvers.execution.context import Context
from resolvers.execution.errors import Response, refusal
from resolvers.execution.runner import Prepared

PROTOCOL = "graphql-transport-ws"
INIT_SECONDS = 5
PAUSE_SECONDS = 0.1
CLOSE_CODES = {"UNAUTHENTICATED": 4403, "LIMIT_EXCEEDED": 1013, "UNAVAILABLE": 1013}
LONGEST_REASON_BYTES = 123


class _Close(Exception):
    def __init__(self, code: int, reason: str) -> None:
        self.code, self.reason = code, reason


class GraphQLSockets:
    def __init__(self, api: Api, admission: Admission) -> None:
        self.api, self.admission = api, admission
        self.feed = Feed(api.database)
        self.limits = api.database.limits
        # One change wakes every subscriber. They must leave connections for other requests,
        # and one user's must leave some for another's.
        self.turns = Turns(max(2, api.database.pool.get_max_size() // 3), math.inf)
        # By user; under None, those that have not signed in yet.
        self._open: Counter[str | None] = Counter()
        # By user, the size of the messages whose operations are under way.
        self.operation_bytes: Counter[str] = Counter()

    async def accept(self, socket: WebSocket) -> None:
        try:
            await self._serve(socket)
        except* WebSocketDisconnect, OSError:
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
        with self._counted(None):
            token = await connection.sign_in()
            async with self.api.database.session(token) as db:
                user_id = (await db.caller())["user_id"]
        with self._counted(user_id):
            async with self.feed.follow(token) as follower:
                await connection.serve(token, user_id, follower)

    @contextmanager
    def _counted(self, user_id: str | None) -> Iterator[None]:
        if self._open.total() >= self.limits.sockets:
            raise LimitExceeded(f"The server may have {self.limits.sockets:,} sockets. Try later.")
        if user_id and self._open[user_id] >= self.limits.sockets_per_user:
            raise LimitExceeded(
                f"A user may have {self.limits.sockets_per_user:,} sockets. Close one."
            )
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
                message, _ = await self._receive()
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

    async def serve(self, token: str, user_id: str, follower: Follower) -> None:
        self._token, self._user_id, self._follower = token, user_id, follower
        await self._send({"type": "connection_ack"})
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._obey(tasks))
            raise await follower.ended

    async def _obey(self, tasks: asyncio.TaskGroup) -> None:
        while True:
            message, size = await self._receive()
            match message:
                case {"type": "subscribe", "id": str(name), "payload": payload}:
                    if name in self._operations:
                        raise _Close(4409, f"Subscriber for {name} already exists")
                    if problem := self._no_room_for(size):
                        await self._fail(name, refusal(LimitExceeded(f"{problem} End one first.")))
                    else:
                        self._operations[name] = tasks.create_task(self._operate(name, payload))
                        self._count(self._operations[name], size)
                case {"type": "complete", "id": str(name)}:
                    if operation := self._operations.pop(name, None):
                        operation.cancel()
                case {"type": "connection_init"}:
                    raise _Close(4429, "Too many initialisation requests")
                case _:
                    raise _Close(4400, f"That is not a message of {PROTOCOL}.")

    def _no_room_for(self, size: int) -> str | None:
        if len(self._operations) >= self._limits.subscriptions:
            return f"A socket may have {self._limits.subscriptions:,} subscriptions."
        held, most = self._server.operation_bytes[self._user_id], self._limits.socket_bytes_per_user
        if held and held + size > most:
            return f"The operations on a user's sockets may have {most:,} bytes in all."
        return None

    def _count(self, operation: asyncio.Task[None], size: int) -> None:
        held = self._server.operation_bytes
        held[self._user_id] += size
        operation.add_done_callback(lambda _: held.subtract({self._user_id: size}))

    async def _operate(self, name: str, payload: object) -> None:
        inbox = Inbox()
        self._follower.inboxes.add(inbox)
        try:
            failure = await self._answer(name, payload, inbox)
        except Unavailable as error:
            failure = refusal(error)
        finally:
            self._follower.inboxes.discard(inbox)
        # The client may use the name again as soon as it hears of the end.
        if self._operations.get(name) is not asyncio.current_task():
            return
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
                    await self._next(name, response, refusable=not prepared.plan.serial)
                    return None
                if response["data"] is None:
                    return response
                # A list tells of events, and an object of a state.
                [value] = response["data"].values() or [[]]
                digest = None if isinstance(value, list) else hash(orjson.dumps(value))
                if value and (digest is None or digest != last):
                    await self._next(name, response, refusable=True)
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
        async with self._server.turns.held(self._user_id), api.database.session(self._token) as db:
            context = Context(db, {"changes": changes})
            if prepared is None:
                request = checked_request(payload)
                prepared = await api.runner.prepare(
                    context,
                    request["query"],
                    request.get("variables"),
                    request.get("operationName") or None,
                )
            return prepared, await execute_or_stop(api.runner, context, prepared)

    async def _next(self, name: str, response: Response, *, refusable: bool) -> None:
        encoded = orjson.dumps({"type": "next", "id": name, "payload": response})
        with self._server.admission.sending(self._token, len(encoded), refusable=refusable):
            # Ending the operation does not take back what waits in the socket's buffer.
            await to_its_end(self._send_encoded(encoded))

    async def _fail(self, name: str, response: Response) -> None:
        await self._send({"type": "error", "id": name, "payload": response["errors"]})

    async def _receive(self) -> tuple[dict[str, Any], int]:
        """The next message that is neither a ping nor a pong, and its size."""
        while True:
            frame = await self._socket.receive()
            if frame["type"] == "websocket.disconnect":
                raise WebSocketDisconnect
            encoded = (frame.get("text") or "").encode()
            try:
                message = decode(encoded, self._limits)
            except Rejected as rejected:
                raise _Close(4400, f"{rejected.error.code}: {rejected.error}") from None
            match message:
                case {"type": "ping"}:
                    await self._send({"type": "pong"})
                case {"type": "pong"}:
                    pass
                case {"type": str()} if str(message.get("id")).isprintable():
                    return dict(message), len(encoded)
                case _:
                    raise _Close(4400, f"That is not a message of {PROTOCOL}.")

    async def _send(self, message: dict[str, Any]) -> None:
        await self._send_encoded(orjson.dumps(message))

    async def _send_encoded(self, message: bytes) -> None:
        try:
            async with asyncio.timeout(self._limits.stall_seconds):
                await self._socket.send_text(message.decode())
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
