"""Uvicorn's protocols, with bounds on what it keeps before and after the application sees it."""

from asyncio import TimerHandle, Transport

from uvicorn._types import ASGISendEvent
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol


class Http(HttpToolsProtocol):
    """Left alone, it would collect headers without end, and from a caller with no token."""

    # Received since the parser last passed anything on.
    _unfinished_bytes = 0
    _deadline: TimerHandle | None = None

    def connection_made(self, transport: Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_more()

    def data_received(self, data: bytes | memoryview) -> None:
        self._unfinished_bytes += len(data)
        super().data_received(data)
        if self._unfinished_bytes and not self.transport.is_closing():
            limits = self.app_state["limits"]
            if self._unfinished_bytes > limits.header_bytes:
                self.send_400_response(f"Headers may have {limits.header_bytes:,} bytes.")
            else:
                self._expect_more()

    def on_headers_complete(self) -> None:
        self._settle()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._settle()
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._settle()
        super().on_message_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._settle()
        super().connection_lost(exc)

    def _expect_more(self) -> None:
        if not self._deadline:
            seconds = self.app_state["limits"].stall_seconds
            self._deadline = self.loop.call_later(seconds, self.transport.close)

    def _settle(self) -> None:
        self._unfinished_bytes = 0
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None


class Socket(WebSocketsSansIOProtocol):
    """Left alone, it would keep a message for as long as the client declined to read it."""

    async def send(self, message: ASGISendEvent) -> None:
        await super().send(message)
        await self.writable.wait()

    async def run_asgi(self) -> None:
        await super().run_asgi()
        if not self.writable.is_set():
            self.transport.abort()
