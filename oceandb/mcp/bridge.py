"""`oceandb mcp`: passes each request on standard input to /mcp, and prints the answer.

The server keeps no sessions, so one that has restarted takes the next request as it comes.
"""

import base64
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import quote

from graph.errors import OceanError, Unavailable
from oceandb.agents.connection import Agent
from oceandb.client import Client
from oceandb.folders import Binding, Folders, Rule
from oceandb.mcp import REPOSITORY_HEADER
from oceandb.place import repository_at

Message = dict[str, Any]

_PARSE_ERROR, _INVALID_REQUEST, _SERVER_ERROR = -32700, -32600, -32000
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_REQUESTS_AT_ONCE = 16


class Bridge:
    def __init__(self, agent: Agent, folder: Path) -> None:
        self._agent = agent
        self._folder = folder
        self._clients: dict[tuple[Binding | None, tuple[Rule, ...]], Client] = {}
        self._connecting, self._printing = threading.Lock(), threading.Lock()
        self._unanswered: set[str | int] = set()
        self._headers = {
            "Accept": "application/json, text/event-stream",
            REPOSITORY_HEADER: quote(repository_at(folder) or ""),
        }

    def run(self) -> None:
        """Serves until standard input ends and every request has its answer."""
        self._client()
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
            for line in filter(bytes.strip, sys.stdin.buffer):
                if request := self._request_in(line):
                    self._unanswered.add(request["id"])
                    threads.submit(self._answer, request, line)

    def _request_in(self, line: bytes) -> Message | None:
        try:
            message = json.loads(line)
        except ValueError, RecursionError:
            self._print(_failure(None, _PARSE_ERROR, "Send one JSON object on each line."))
            return None
        match message:
            case {"method": str(), "id": str() | int()}:
                return dict(message)
            case {
                "method": "notifications/cancelled",
                "params": {"requestId": str() | int() as id},
            }:
                self._unanswered.discard(id)
            case {"method": str()} | {"result": _} | {"error": _}:
                pass  # No other notification matters to a server without sessions.
            case _:
                self._print(_failure(None, _INVALID_REQUEST, "Send one JSON-RPC request."))
        return None

    def _answer(self, request: Message, line: bytes) -> None:
        try:
            answer = self._forward(request, line)
        except Exception as error:
            answer = _failure(request["id"], _SERVER_ERROR, str(error))
        if request["id"] in self._unanswered:
            self._unanswered.discard(request["id"])
            self._print(answer)

    def _forward(self, request: Message, line: bytes) -> Message:
        response = self._client().post("/mcp", line, self._headers | _routing(request))
        if response.status_code == 401:
            self._clients = {}  # The next request takes up a token that has been renewed.
            raise OceanError(f"OceanDB no longer takes this token. {self._agent.cure}")
        try:
            answer = response.json()
        except ValueError:
            answer = None
        match answer:
            case {"result": {"protocolVersion": str(agreed)}} if request["method"] == "initialize":
                self._headers = self._headers | {"MCP-Protocol-Version": agreed}
            case {"result": _} | {"error": dict()}:
                pass
            case _:
                status = response.status_code
                raise Unavailable(f"{response.url} answered {status}: {response.text[:300]}")
        # A refusal that comes before the request is read has no id.
        return {**answer, "id": request["id"]}

    def _client(self) -> Client:
        """Looked up for each request: a folder may be bound while its agent runs."""
        folders = Folders(self._agent.settings.home)
        binding = folders.binding_for(self._folder)
        key = (binding, tuple(folders.rules.values()))
        with self._connecting:
            client = self._clients[key] = self._clients.get(key) or self._agent.client(binding)
            client.relocate()
        return client

    def _print(self, message: Message) -> None:
        with self._printing:
            sys.stdout.write(json.dumps(message, separators=(",", ":")) + "\n")
            sys.stdout.flush()


def _routing(request: Message) -> dict[str, str]:
    """Since the protocol's revision of 2026-07-28, headers repeat these parts of the body."""
    match request:
        case {"params": {"_meta": dict(meta), **params}} if _VERSION_KEY in meta:
            headers = {"MCP-Protocol-Version": str(meta[_VERSION_KEY])}
            if name := str(params.get("name") or params.get("uri") or ""):
                encoded = base64.b64encode(name.encode()).decode()
                is_plain = name.isascii() and name.isprintable() and name == name.strip()
                headers["Mcp-Name"] = name if is_plain else f"=?base64?{encoded}?="
            return headers | {"Mcp-Method": request["method"]}
    return {}


def _failure(request_id: object, code: int, message: str) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}
