"""Checks variables and arguments, and converts them to what declared functions take.

The conversion gives what Strawberry's does, but reads each type once instead of once per value.
"""

import dataclasses
import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from graphql import (
    ArgumentNode,
    FieldNode,
    GraphQLArgument,
    GraphQLError,
    GraphQLField,
    GraphQLInputObjectType,
    GraphQLInputType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLSchema,
    ListValueNode,
    ObjectValueNode,
    OperationDefinitionNode,
    ValueNode,
    VariableNode,
)
from graphql.execution.values import VariableValues, coerce_argument, get_variable_values
from strawberry.types.base import StrawberryMaybe, StrawberryOptional
from strawberry.types.maybe import Some

from graph.errors import BadInput, LimitExceeded
from graph.limits import Limits
from resolvers.execution.context import Arguments, Refused
from resolvers.execution.declarations import Root, declaration_of, definition_of
from resolvers.execution.documents import name_too_long
from resolvers.execution.errors import InvalidRequest

Convert = Callable[[Any], Any]
# An argument's name, its name in Python, its definition, what was written for it, its converter.
Step = tuple[str, str, GraphQLArgument, ArgumentNode | None, Convert]
NO_VARIABLES = VariableValues({}, {})
# orjson and PostgreSQL's bigint both end here.
INTEGERS = range(-(2**63), 2**63)


def coerce_variables(
    schema: GraphQLSchema, operation: OperationDefinitionNode, given: dict[str, Any]
) -> VariableValues:
    variables = get_variable_values(schema, operation.variable_definitions or (), given, 20)
    if isinstance(variables, list):
        raise InvalidRequest(variables)
    return variables


def count_values(variables: dict[str, Any], limits: Limits) -> int:
    """Raises at the first limit that they pass."""
    level: list[Any] = [variables]
    count = 0
    for _ in range(limits.input_depth + 1):
        count += sum(map(len, level))
        if count > limits.input_values:
            raise LimitExceeded(
                f"Variables may hold {limits.input_values:,} values. Split the request."
            )
        if any(
            len(name) > limits.name_characters
            for holder in level
            if isinstance(holder, dict)
            for name in holder
        ):
            raise name_too_long(limits)
        level = [
            value
            for holder in level
            for value in (holder.values() if isinstance(holder, dict) else holder)
            if isinstance(value, (dict, list, tuple))
        ]
        if not level:
            return count
    raise LimitExceeded(f"Variables may be nested {limits.input_depth} deep. Flatten them.")


class Call:
    """The arguments of one field of a document. Those without variables are converted once."""

    __slots__ = ("_fixed", "_node", "_varying", "_writes")

    def __init__(self, field: GraphQLField, node: FieldNode) -> None:
        self._node = node
        declaration = declaration_of(field)
        self._writes = isinstance(declaration, Root) and declaration.writes
        self._varying: list[Step] = []
        given = {argument.name.value: argument for argument in node.arguments or ()}
        constant: list[Step] = []
        for name, argument in field.args.items():
            definition = definition_of(argument)
            python_name = definition.python_name if definition else name
            written = given.get(name)
            step = (name, python_name, argument, written, _slot_converter(argument))
            varies = written and _has_variable(written.value)
            (self._varying if varies else constant).append(step)
        self._fixed = self._convert(constant, NO_VARIABLES, {})

    def bind(self, variables: VariableValues) -> Arguments:
        if not self._varying or isinstance(self._fixed, Refused):
            return self._fixed
        return self._convert(self._varying, variables, self._fixed.copy())

    def _convert(self, steps: list[Step], variables: VariableValues, into: Arguments) -> Arguments:
        coerced: dict[str, Any] = {}
        for name, python_name, argument, written, convert in steps:
            try:
                coerce_argument(coerced, self._node, name, argument, written, variables, None)
                if name in coerced:
                    into[python_name] = convert(coerced[name])
            except GraphQLError as error:
                raise InvalidRequest([error]) from None
            except _Unfit as unfit:
                refusal = BadInput(unfit.advice, field=name + unfit.path)
                # Each field of a mutation succeeds or fails alone.
                if self._writes:
                    return Refused(refusal)
                raise refusal from None
        return into


def _has_variable(value: ValueNode) -> bool:
    if isinstance(value, ListValueNode):
        return any(map(_has_variable, value.values))
    if isinstance(value, ObjectValueNode):
        return any(_has_variable(field.value) for field in value.fields)
    return isinstance(value, VariableNode)


class _Unfit(Exception):
    """A value that cannot be stored. Each level that this passes adds itself to the path."""

    def __init__(self, advice: str) -> None:
        self.advice = advice
        self.path = ""


def _slot_converter(slot: Any) -> Convert:
    """The converter for an argument or an input field."""
    convert = _converter(slot.type)
    definition = definition_of(slot)
    declared = _declared_type(definition) if definition else None
    if not isinstance(declared, StrawberryMaybe):
        return convert
    nullable = isinstance(declared.of_type, StrawberryOptional)

    def some(value: Any) -> Some[Any]:
        if value is None and not nullable:
            raise _Unfit("It cannot be null. Give a value, or leave it out.")
        return Some(convert(value))

    return some


@cache
def _declared_type(definition: Any) -> Any:
    return definition.type


def _converter(kind: GraphQLInputType) -> Convert:
    if isinstance(kind, GraphQLNonNull):
        return _converter(kind.of_type)
    if isinstance(kind, GraphQLList):
        return partial(_convert_list, _converter(kind.of_type))
    if isinstance(kind, GraphQLInputObjectType):
        return partial(_convert_object, kind)
    return _check_scalar


def _convert_list(convert: Convert, values: Any) -> list[Any] | None:
    if values is None:
        return None
    converted = []
    try:
        for value in values:
            converted.append(convert(value))
    except _Unfit as unfit:
        unfit.path = f"[{len(converted)}]{unfit.path}"
        raise
    return converted


@cache
def _layout(kind: GraphQLInputObjectType) -> tuple[type, dict[str, Any], dict[str, Any]]:
    """An input type's class, the fields that default to None, and each field's converter."""
    definition = definition_of(kind)
    blank = {
        field.python_name: None
        for field in definition.fields
        if field.default_value is field.default_factory is dataclasses.MISSING
    }
    fields = {
        name: (definition_of(field).python_name, _slot_converter(field))
        for name, field in kind.fields.items()
    }
    return definition.origin, blank, fields


def _convert_object(kind: GraphQLInputObjectType, given: dict[str, Any] | None) -> Any:
    if given is None:
        return None
    make, blank, fields = _layout(kind)
    converted = blank.copy()
    for name, value in given.items():
        python_name, convert = fields[name]
        try:
            converted[python_name] = convert(value)
        except _Unfit as unfit:
            unfit.path = f".{name}{unfit.path}"
            raise
    return make(**converted)


def _check_scalar(value: Any) -> Any:
    """Refuses what PostgreSQL or JSON cannot hold, at any depth of a JSON value."""
    if isinstance(value, str):
        if "\0" in value:
            raise _Unfit("Text cannot hold a NUL character. Remove it.")
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise _Unfit("Text cannot hold half of a surrogate pair. Remove it.") from None
    elif isinstance(value, dict):
        for name, item in value.items():
            _check_scalar(name)
            try:
                _check_scalar(item)
            except _Unfit as unfit:
                unfit.path = f".{name}{unfit.path}"
                raise
    elif isinstance(value, list):
        _convert_list(_check_scalar, value)
    elif (type(value) is int and value not in INTEGERS) or (
        isinstance(value, float) and not math.isfinite(value)
    ):
        raise _Unfit("The number is out of range. Send it as a string.")
    return value
