"""Turns any failure into a GraphQL error with a code. Unexpected ones go to the log only."""

import logging
from collections.abc import Iterable
from typing import Any

from graphql import GraphQLError, TokenKind, ValueNode

from graph.errors import BadInput, OceanError

Response = dict[str, Any]

log = logging.getLogger(__name__)
MASKED = "The server failed. Try again; if it fails again, the server's log has the cause."
LONGEST_MESSAGE = 2_000


class InvalidRequest(Exception):
    """What graphql-core found wrong with a document or its variables."""

    def __init__(self, errors: list[GraphQLError]) -> None:
        self.errors = errors


def refusal(error: Exception) -> Response:
    """The response to a request that never started to run. It has no `data`."""
    if isinstance(error, InvalidRequest):
        return {"errors": [_entry(each, _as_bad_input(each)) for each in error.errors]}
    return {"errors": field_errors([GraphQLError("", original_error=error)])}


def field_errors(errors: Iterable[GraphQLError]) -> list[Response]:
    entries = []
    logged = set()
    for error in errors:
        cause = error.original_error or error
        if not isinstance(cause, OceanError) or cause.code == OceanError.code:
            # One failed batch fails many fields.
            if (kind := (type(cause), str(cause))) not in logged:
                logged.add(kind)
                log.error("GraphQL failed.", exc_info=cause)
            cause = OceanError(MASKED)
        entries.append(_entry(error, cause))
    return entries


def _as_bad_input(error: GraphQLError) -> BadInput:
    """graphql-core locates a bad literal, but does not name the field that it was given for."""
    node = error.nodes[0] if error.nodes else None
    before = node.loc.start_token.prev if isinstance(node, ValueNode) and node.loc else None
    named = before.prev if before and before.kind is TokenKind.COLON else None
    return BadInput(error.message, field=named.value if named else None)


def _entry(error: GraphQLError, cause: OceanError) -> Response:
    extensions = {name: _printable(text) for name, text in cause.extensions.items()}
    return {**error.formatted, "message": _printable(str(cause)), "extensions": extensions}


def _printable(text: str) -> str:
    """Messages quote the caller's input, which may be huge, or not valid Unicode."""
    return text[:LONGEST_MESSAGE].encode(errors="backslashreplace").decode()
