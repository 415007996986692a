"""A small synchronous client for the GraphQL API."""

import json
from collections.abc import Callable, Mapping
from typing import Any, Self

import httpx

from graph.errors import OceanError, Unauthenticated, Unavailable
from oceandb.home import Home
from oceandb.settings import Settings

# The server bounds its statements' time, so a slow answer is worth waiting for.
TIMEOUT = httpx.Timeout(600, connect=10)


class ApiError(OceanError):
    """The first error of a response, with the server's `code` and `field`."""

    def __init__(self, error: Mapping[str, Any]) -> None:
        super().__init__(error["message"])
        extensions = error.get("extensions") or {}
        self.code = extensions.get("code", self.code)
        self.field = extensions.get("field")


class Client:
    def __init__(self, url: str, token: str, relocate: Callable[[], str] | None = None) -> None:
        """`relocate` gives the server's new address, should it have left this one."""
        self.url = url.rstrip("/").removesuffix("/graphql")
        self.token = token.strip()
        self._relocate = relocate
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=TIMEOUT,
            # A proxy must not be shown a token that is meant for this machine.
            trust_env=httpx.URL(url).host not in ("localhost", "127.0.0.1", "::1"),
        )

    def execute(self, document: str, variables: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The response's `data`. Any failure is an `OceanError`, whose `code` tells which."""
        return _data(self.request(document, variables))

    def join(self, invitation: str, name: str) -> dict[str, Any]:
        """The `user`, `workspace` and `token` of a newcomer. It needs no valid token."""
        return _data(self._answer("/join", {"invitation": invitation, "name": name}))

    def request(
        self,
        document: str,
        variables: Mapping[str, Any] | None = None,
        operation_name: str | None = None,
    ) -> dict[str, Any]:
        """The whole response, with any `errors` beside the `data`."""
        body = {"query": document, "variables": variables, "operationName": operation_name}
        return self._answer("/graphql", body)

    def _answer(self, path: str, body: Mapping[str, Any]) -> dict[str, Any]:
        response = self.post(path, json.dumps(body))
        try:
            answer = response.json()
        except ValueError:
            answer = None
        if not isinstance(answer, dict) or not answer.keys() & {"data", "errors"}:
            raise Unavailable(
                f"{self.url} answered with status {response.status_code} and no GraphQL result. "
                "Check that it is the address of an OceanDB server."
            )
        return answer

    def post(
        self, path: str, body: str | bytes, headers: Mapping[str, str] | None = None
    ) -> httpx.Response:
        """Sends JSON. Raises Unavailable if no answer comes."""

        def send() -> httpx.Response:
            sent = {"Content-Type": "application/json", **(headers or {})}
            return self._http.post(f"{self.url}{path}", content=body, headers=sent)

        try:
            try:
                return send()
            except httpx.ConnectError:
                # Nothing was sent, so even a mutation is safe to send now.
                if not self._relocate:
                    raise
                self.relocate()
                return send()
        except httpx.TransportError as error:
            raise Unavailable(f"No answer from OceanDB at {self.url}: {error}") from error

    def relocate(self) -> None:
        """Follows the local server to where it is now, and starts it if need be."""
        if self._relocate:
            self.url = self._relocate()

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _data(response: Mapping[str, Any]) -> dict[str, Any]:
    if response.get("errors"):
        raise ApiError(response["errors"][0])
    data: dict[str, Any] = response["data"]
    return data


def connect(settings: Settings) -> Client:
    """A client for OCEANDB_URL, or else for the local server, which is started if need be."""
    if settings.url:
        if not settings.token:
            raise Unauthenticated(
                "OCEANDB_URL needs OCEANDB_TOKEN. Get one with `oceandb join`, or from "
                "`oceandb token create --user YOUR_NAME` on the server's machine."
            )
        return Client(str(settings.url), settings.token)
    home = Home(settings)
    return Client(home.server().url, home.token(), relocate=lambda: home.server().url)
