"""The GraphQL API, for callers in this process."""

from typing import Any

from graph.database import Database
from resolvers.execution.errors import Response, refusal
from resolvers.execution.executor import PlannedExecutor
from resolvers.execution.runner import Runner
from resolvers.schema import build_schema


class Api:
    def __init__(self, database: Database, *, planned: bool = True) -> None:
        """Without `planned`, requests run on Strawberry's stock executor, for comparison."""
        self.database = database
        self.schema = build_schema(PlannedExecutor if planned else None)
        self.runner = Runner(self.schema, database.limits)

    async def execute(
        self,
        token: str,
        document: str,
        variables: dict[str, Any] | None = None,
        operation_name: str | None = None,
    ) -> Response:
        """A response ready for JSON. Every failure is in its `errors`, with a code."""
        try:
            async with self.database.session(token) as db:
                return await self.runner.run(db, document, variables, operation_name)
        except Exception as error:
            return refusal(error)
