"""Finds the failures that a run left in its data, reports them, and spreads their nulls."""

from functools import cache
from typing import Any

from graphql import GraphQLError, SourceLocation

from resolvers.execution.levels import Out
from resolvers.execution.plan import Field, Items, Objects, Shape

Path = tuple[str | int, ...]


class NullSpreads(Exception):
    """A value that cannot be null failed, so what holds it becomes null."""


class Failures:
    def __init__(
        self, typed: list[tuple[list[Out], list[Any]]], errors: list[GraphQLError]
    ) -> None:
        self.type_names = {
            id(out): name for outs, names in typed for out, name in zip(outs, names, strict=True)
        }
        self.errors = errors
        self.locate = cache(_locations)

    def settle(self, fields: list[Field], out: Out, path: Path = ()) -> None:
        for field in fields:
            out[field.key] = self._value(field, field.shape, out[field.key], (*path, field.key))

    def _value(self, field: Field, shape: Shape, value: Any, path: Path) -> Any:
        if value is None and shape.required:
            value = TypeError(f"Cannot return null for non-nullable field {field.key}.")
        try:
            if isinstance(value, Exception):
                error = GraphQLError(str(value), path=path, original_error=value)
                error.locations = self.locate(field)
                self.errors.append(error)
                raise NullSpreads
            if value is None:
                return None
            if isinstance(shape, Items):
                return [
                    self._value(field, shape.item, item, (*path, index))
                    for index, item in enumerate(value)
                ]
            if isinstance(shape, Objects):
                name = self.type_names.get(id(value)) or next(iter(shape.selections))
                self.settle(shape.selections[name].fields, value, path)
        except NullSpreads:
            if shape.required:
                raise
            return None
        return value


def _locations(field: Field) -> list[SourceLocation] | None:
    return GraphQLError("", field.nodes).locations
