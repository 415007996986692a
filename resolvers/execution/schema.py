"""Assembles a Strawberry schema from declared types."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import strawberry
from graphql import Executor, GraphQLEnumType, GraphQLObjectType
from strawberry.schema.config import StrawberryConfig

LONGEST_ENUM_VALUE = 200

# The driver stores the first and last moments as infinities, and reads those without a zone.
# So their neighbours stand in for them.
_FIRST, _LAST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
_STAND_INS = {_FIRST: _FIRST + timedelta.resolution, _LAST: _LAST - timedelta.resolution}
_EXTREMES = {stand_in: extreme for extreme, stand_in in _STAND_INS.items()}


def _parse_time(value: object) -> datetime:
    try:
        moment = datetime.fromisoformat(value.upper() if isinstance(value, str) else "")
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except ValueError, OverflowError:
        raise ValueError(
            "Write a DateTime in ISO 8601, such as 2026-03-14T09:30:00Z, in the years 1 to 9999."
        ) from None
    return _STAND_INS.get(moment, moment)


def _write_time(moment: datetime) -> str:
    return _EXTREMES.get(moment, moment).isoformat()


DATE_TIME = strawberry.scalar(
    name="DateTime",
    description="A moment in ISO 8601, such as 2026-03-14T09:30:00Z. Without a zone it is UTC.",
    serialize=_write_time,
    parse_value=_parse_time,
)


def _coerce_clipped(coerce: Callable[..., Any], value: Any, *options: Any) -> Any:
    """Looking for what an unknown enum value might have meant takes thirty times its size."""
    return coerce(value[:LONGEST_ENUM_VALUE] if isinstance(value, str) else value, *options)


def make_schema(
    query: type,
    mutation: type | None = None,
    types: Iterable[type] = (),
    executor_class: type[Executor[Any]] | None = None,
    subscription: type | None = None,
) -> strawberry.Schema:
    """Without `executor_class`, the schema runs on Strawberry's stock executor."""
    schema = strawberry.Schema(
        query,
        mutation,
        subscription,
        types=types,
        execution_context_class=executor_class,
        config=StrawberryConfig(scalar_map={datetime: DATE_TIME}),
    )
    for named in schema._schema.type_map.values():
        if isinstance(named, GraphQLObjectType):
            # Strawberry expects an instance of the class behind an interface. Rows are not.
            named.is_type_of = None
        elif isinstance(named, GraphQLEnumType):
            coerce = partial(_coerce_clipped, named.coerce_input_value)
            named.coerce_input_value = coerce  # type: ignore[method-assign]
    return schema
