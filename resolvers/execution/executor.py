"""The planned executor, in the form that Strawberry takes as `execution_context_class`."""

from typing import Any

from graphql import ExecutionResult, GraphQLError
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext

from graph.limits import Limits
from resolvers.execution.context import Arguments, Context
from resolvers.execution.failures import Failures, NullSpreads
from resolvers.execution.levels import Levels
from resolvers.execution.plan import Plan


class PlannedExecutor(StrawberryGraphQLCoreExecutionContext):
    def execute_operation(self, serially: bool | None = None) -> Any:
        plan = Plan(self.schema, self.operation, self.fragments, self.variable_values, Limits())
        if not plan.declared:
            return super().execute_operation()
        return run_plan(plan, plan.bind(self.variable_values), self.context_value)


async def run_plan(plan: Plan, arguments: list[Arguments], context: Context) -> ExecutionResult:
    """For a caller that keeps its plans. Making an executor would cost as much as a small query."""
    data = plan.root.template.copy()
    errors: list[GraphQLError] = []
    levels = Levels(context, arguments, plan.limits)
    fields = plan.root.fields
    for group in [[field] for field in fields] if plan.serial else [fields]:
        await levels.run(group, data)
        if levels.failed:
            try:
                Failures(levels.typed, errors).settle(group, data)
            except NullSpreads:
                return ExecutionResult(None, errors)
    return ExecutionResult(data, errors or None)
