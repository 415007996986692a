"""The GraphQL API, for callers in this process."""

from typing import Any

from graph.database import Database
from graph.errors import OceanError
from resolvers.execution.context import Context
from resolvers.schema import build_schema


class Api:
    def __init__(self, database: Database, *, planned: bool = True) -> None:
        self.database = database
        self.schema = build_schema(None)

    async def execute(
        self,
        token: str,
        document: str,
        variables: dict[str, Any] | None = None,
        operation_name: str | None = None,
    ) -> dict[str, Any]:
        async with self.database.session(token) as db:
            result = await self.schema.execute(
                document, variables, Context(db), operation_name=operation_name
            )
        response: dict[str, Any] = {"data": result.data}
        for error in result.errors or ():
            cause = error.original_error
            extensions = cause.extensions if isinstance(cause, OceanError) else {"code": "INTERNAL"}
            response.setdefault("errors", []).append({**error.formatted, "extensions": extensions})
        return response
