"""Takes a request from its text to its response, and remembers the documents it has seen."""

import asyncio
import sys
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import strawberry
from graphql import ExecutionResult, OperationType, default_field_resolver, default_type_resolver
from graphql.execution.values import VariableValues
from strawberry.execution import optimized_is_awaitable
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext

from graph.errors import BadInput, OceanError
from graph.limits import Limits
from resolvers.execution.context import Arguments, Context, Refused, Store
from resolvers.execution.cost import Sizes, characters_in, check_cost, check_size, sizes_of
from resolvers.execution.documents import Operation, read_operation
from resolvers.execution.errors import InvalidRequest, Response, field_errors
from resolvers.execution.executor import PlannedExecutor, run_plan
from resolvers.execution.inputs import coerce_variables, count_values
from resolvers.execution.plan import Plan

CACHE_BYTES = 16 * 2**20
# Roughly what a token of a syntax tree, or a field of a plan, keeps in memory.
BYTES_PER_PART = 500
# Reading a document this long costs far more than a thread and a round trip do.
LONG_DOCUMENT = 10_000
# And so does checking this many values of variables.
MANY_VALUES = 10_000

CacheKey = tuple[str, str | None]


class WriteRefused(BadInput):
    """A mutation, from a caller that only runs queries."""


@dataclass(slots=True)
class _Known:
    operation: Operation
    # By the values of the operation's conditions, with the sizes that last passed the cost check.
    plans: dict[tuple[Any, ...], tuple[Plan, Sizes]] = field(default_factory=dict)
    weight: int = 0


class Prepared(NamedTuple):
    """A request that has passed every check. A subscription's is executed for each event."""

    operation: Operation
    values: VariableValues
    plan: Plan
    arguments: list[Arguments]

    @property
    def subscribes(self) -> bool:
        return self.operation.definition.operation is OperationType.SUBSCRIPTION


class Runner:
    def __init__(self, schema: strawberry.Schema, limits: Limits) -> None:
        self._schema = schema._schema
        self._planned = schema.execution_context_class is PlannedExecutor
        self._stock_class = (
            StrawberryGraphQLCoreExecutionContext
            if self._planned
            else schema.execution_context_class
        )
        self._limits = limits
        self._known: OrderedDict[CacheKey, _Known] = OrderedDict()
        self._weight = 0

    async def run(
        self,
        db: Store,
        document: str,
        variables: dict[str, Any] | None = None,
        operation_name: str | None = None,
        *,
        may_write: bool = True,
    ) -> Response:
        """Raises when the request cannot start; `refusal` makes a response of that."""
        context = Context(db)
        prepared = await self.prepare(context, document, variables, operation_name, may_write)
        return await self.execute(context, prepared)

    async def prepare(
        self,
        context: Context,
        document: str,
        variables: dict[str, Any] | None,
        operation_name: str | None,
        may_write: bool = True,
    ) -> Prepared:
        key = (document, operation_name)
        try:
            known = self._known.get(key)
            if known is None:
                known = _Known(await self._read(context, document, operation_name))
            else:
                self._known.move_to_end(key)
            operation = known.operation
            kind = operation.definition.operation
            if kind is OperationType.MUTATION and not may_write:
                raise WriteRefused("This is a mutation, and only queries can be sent this way.")
            if kind is OperationType.SUBSCRIPTION and context.event is None:
                raise BadInput(
                    "This is a subscription. Send it over a WebSocket to /graphql, with the "
                    "protocol graphql-transport-ws."
                )
            given = variables or {}
            if count_values(given, self._limits) < MANY_VALUES:
                values = coerce_variables(self._schema, operation.definition, given)
            else:
                values = await _aside(
                    context, coerce_variables, self._schema, operation.definition, given
                )
            return Prepared(operation, values, *self._plan(key, known, values))
        except OceanError, InvalidRequest:
            # What is wrong with a request tells of the schema.
            await context.authenticate()
            raise

    async def execute(self, context: Context, prepared: Prepared) -> Response:
        operation, values, plan, arguments = prepared
        if not plan.serial:
            await context.authenticate()
        if self._planned and plan.declared:
            result = await run_plan(plan, arguments, context)
        else:
            given = ((each.key, arguments[each.call]) for each in plan.root.fields)
            context.refused = {key: bound for key, bound in given if isinstance(bound, Refused)}
            result = await self._run_stock(context, operation, values)
            if not plan.declared:
                check_size(0, characters_in(result.data), self._limits)
        # Each write checks the caller, but a mutation may have got to none.
        await context.authenticate()
        if result.errors:
            return {"data": result.data, "errors": field_errors(result.errors)}
        return {"data": result.data}

    async def _read(self, context: Context, document: str, name: str | None) -> Operation:
        if len(document) < LONG_DOCUMENT:
            return read_operation(self._schema, document, name, self._limits)
        return await _aside(context, read_operation, self._schema, document, name, self._limits)

    def _plan(
        self, key: CacheKey, known: _Known, values: VariableValues
    ) -> tuple[Plan, list[Arguments]]:
        operation = known.operation
        variant = tuple(map(values.coerced.get, operation.conditions))
        kept = known.plans.get(variant)
        plan, affordable = kept or (
            Plan(self._schema, operation.definition, operation.fragments, values, self._limits),
            None,
        )
        arguments = plan.bind(values)
        sizes = sizes_of(plan, arguments)
        if sizes != affordable:
            check_cost(plan, sizes)
            known.plans[variant] = (plan, sizes)
            if kept is None:
                self._remember(key, known)
        return plan, arguments

    def _remember(self, key: CacheKey, known: _Known) -> None:
        if earlier := self._known.pop(key, None):
            self._weight -= earlier.weight
        parts = known.operation.tokens + sum(plan.size for plan, _ in known.plans.values())
        # The text is kept, and the strings in it once more.
        known.weight = 2 * sys.getsizeof(key[0]) + BYTES_PER_PART * parts
        # One huge document must not push out all the others.
        if known.weight <= CACHE_BYTES // 8:
            self._known[key] = known
            self._weight += known.weight
        while self._weight > CACHE_BYTES:
            self._weight -= self._known.popitem(last=False)[1].weight

    async def _run_stock(
        self, context: Context, operation: Operation, values: VariableValues
    ) -> ExecutionResult:
        executor = self._stock_class(
            self._schema,
            operation.fragment_definitions,
            operation.fragments,
            context.event,
            context,
            operation.definition,
            values,
            default_field_resolver,
            default_type_resolver,
            default_field_resolver,
            is_awaitable=optimized_is_awaitable,  # type: ignore[arg-type]
        )
        outcome: Any = executor.execute_operation()
        result: ExecutionResult = await outcome if optimized_is_awaitable(outcome) else outcome
        # After a failure the stock executor leaves resolvers running, and they use the store.
        while executor.background_futures:
            await asyncio.wait(executor.background_futures)
        await context.finish_reads()
        return result


async def _aside[T](context: Context, work: Callable[..., T], *arguments: Any) -> T:
    """Long work is done only for a known caller, and in a thread, so that other requests go on."""
    await context.authenticate()
    return await asyncio.to_thread(work, *arguments)
