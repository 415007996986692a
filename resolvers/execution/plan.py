"""Plans an operation: what to read for each field, and what shape its value has.

A plan is a graph without cycles. The types of an interface share the fields they have in common,
so it grows with the document and not with the number of ways through it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from graphql import (
    FieldNode,
    GraphQLBoolean,
    GraphQLEnumType,
    GraphQLError,
    GraphQLField,
    GraphQLID,
    GraphQLInt,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLScalarType,
    GraphQLSchema,
    GraphQLString,
    OperationDefinitionNode,
    OperationType,
    get_named_type,
    is_list_type,
)
from graphql.execution.collect_fields import (
    FieldDetailsList,
    FragmentDetails,
    GroupedFieldSet,
    collect_fields,
    collect_subfields,
)
from graphql.execution.values import VariableValues

from graph.limits import Limits
from resolvers.execution.context import Arguments, Load
from resolvers.execution.declarations import (
    Column,
    Computed,
    Key,
    Relation,
    Root,
    Source,
    declaration_of,
    definition_of,
    getter,
)
from resolvers.execution.documents import too_many_fields
from resolvers.execution.errors import InvalidRequest
from resolvers.execution.inputs import Call

PAGE_SIZES = ("first", "limit")
AS_THEY_ARE: dict[Any, type] = {
    GraphQLString: str,
    GraphQLID: str,
    GraphQLBoolean: bool,
    GraphQLInt: int,
}


@dataclass(slots=True, eq=False)
class Leaf:
    required: bool
    kind: GraphQLScalarType | GraphQLEnumType
    # Values of exactly this class need no serialising, if in range.
    ready: type | None
    # May fail on values that `kind` itself can serialise.
    serialize: Callable[[Any], Any]
    # An enum's names, by value.
    names: dict[Any, str] | None = None


@dataclass(slots=True, eq=False)
class Items:
    required: bool
    item: Shape


@dataclass(slots=True, eq=False)
class Objects:
    required: bool
    # By the name of each type that a row can have.
    selections: dict[str, Selection]
    # None when there is only one.
    resolve_type: Callable[..., Any] | None
    # What every type selects, and what only some do.
    common: list[Field]
    particular: dict[str, list[Field]]
    # The most characters that the keys of one object take.
    key_characters: int


Shape = Leaf | Items | Objects


@dataclass(slots=True, eq=False)
class Field:
    key: str
    nodes: list[FieldNode]
    shape: Shape
    # Its place in Plan.calls, and the argument that says how many items it gives.
    call: int = 0
    sized_by: str | None = None
    # Gives the value for a row or, when there is a `load`, the key to load.
    read: Callable[[Any], Any] = itemgetter(0)
    columns: Key = ()
    source: Source | None = None
    load: Load | None = None
    root: Root | None = None
    # The name of the column, when the field is no more than a column of text or of an enum.
    text: str | None = None
    names: dict[Any, str] | None = None


@dataclass(slots=True, eq=False)
class Selection:
    # Every response key in order, with __typename filled in.
    template: dict[str, Any]
    fields: list[Field]


class Plan:
    def __init__(
        self,
        schema: GraphQLSchema,
        operation: OperationDefinitionNode,
        fragments: dict[str, FragmentDetails],
        variables: VariableValues,
        limits: Limits,
    ) -> None:
        """Of `variables`, only those of @skip and @include are read."""
        planner = _Planner(schema, operation, fragments, variables, limits)
        try:
            self.root = planner.root()
        except GraphQLError as error:
            raise InvalidRequest([error]) from None
        self.limits = limits
        self.serial = operation.operation is OperationType.MUTATION
        self.calls = planner.calls
        self.sized = [field for field in planner.fields.values() if field.sized_by]
        self.size = planner.size
        # False when it selects introspection, or another field with only a resolver.
        self.declared = planner.declared

    def bind(self, variables: VariableValues) -> list[Arguments]:
        """The arguments of every field, at the field's `call`."""
        return [{}, *[call.bind(variables) for call in self.calls]]


class _Planner:
    def __init__(
        self,
        schema: GraphQLSchema,
        operation: OperationDefinitionNode,
        fragments: dict[str, FragmentDetails],
        variables: VariableValues,
        limits: Limits,
    ) -> None:
        self.schema = schema
        self.operation = operation
        self.scope = (schema, fragments, variables)
        self.limits = limits
        self.fields: dict[tuple[Any, ...], Field] = {}
        self.calls: list[Call] = []
        self.call_numbers: dict[tuple[int, int], int] = {}
        self.size = 0
        self.declared = True

    def root(self) -> Selection:
        parent = self.schema.get_root_type(self.operation.operation)
        assert parent
        return self._selection(parent, collect_fields(*self.scope, parent, self.operation)[0])

    def _selection(self, parent: GraphQLObjectType, grouped: GroupedFieldSet) -> Selection:
        # Each type of an interface selects the same written field again, hence the allowance.
        self.size += 1 + sum(map(len, grouped.values()))
        if self.size > 10 * self.limits.fields:
            raise too_many_fields(self.limits)
        selection = Selection(dict.fromkeys(grouped), [])
        for key, details in grouped.items():
            name = details[0].node.name.value
            if name == "__typename":
                selection.template[key] = parent.name
            elif definition := self.schema.get_field(parent, name):
                selection.fields.append(self._field(key, definition, details))
        return selection

    def _field(self, key: str, definition: GraphQLField, details: FieldDetailsList) -> Field:
        declaration = declaration_of(definition)
        nodes = [detail.node for detail in details]
        # Types that inherit a field inherit its declaration.
        origin = id(declaration or definition)
        identity = (origin, id(get_named_type(definition.type)), *map(id, nodes))
        if known := self.fields.get(identity):
            return known
        field = self.fields[identity] = Field(key, nodes, self._shape(definition.type, details))
        if definition.args:
            written = (origin, id(nodes[0]))
            if written not in self.call_numbers:
                self.calls.append(Call(definition, nodes[0]))
                self.call_numbers[written] = len(self.calls)
            field.call = self.call_numbers[written]
            field.sized_by = _sizing_argument(definition)
        match declaration:
            case Column(name, source):
                name = name or definition_of(definition).python_name
                field.read, field.columns, field.source = itemgetter(name), name, source
                if isinstance(leaf := field.shape, Leaf) and (leaf.ready is str or leaf.names):
                    field.text, field.names = name, leaf.names
            case Computed(compute):
                field.read = compute
            case Relation(columns, load, source):
                field.read, field.columns, field.source = getter(columns), columns, source
                field.load = load
            case Root():
                field.root = declaration
            case None:
                self.declared = False
        return field

    def _shape(self, kind: Any, details: FieldDetailsList) -> Shape:
        if required := isinstance(kind, GraphQLNonNull):
            kind = kind.of_type
        if isinstance(kind, GraphQLList):
            return Items(required, self._shape(kind.of_type, details))
        if isinstance(kind, GraphQLScalarType):
            return Leaf(required, kind, AS_THEY_ARE.get(kind), kind.coerce_output_value)
        if isinstance(kind, GraphQLEnumType):
            names = {member.value: name for name, member in kind.values.items()}
            return Leaf(required, kind, None, names.__getitem__, names)
        concrete = isinstance(kind, GraphQLObjectType)
        selections = {
            each.name: self._selection(
                each, collect_subfields(*self.scope, self.operation, each, details)[0]
            )
            for each in ([kind] if concrete else self.schema.get_possible_types(kind))
        }
        first, *others = [selection.fields for selection in selections.values()]
        shared = set(first).intersection(*others)
        particular = {
            name: [field for field in selection.fields if field not in shared]
            for name, selection in selections.items()
            if len(selection.fields) > len(shared)
        }
        if any(field.root for selection in selections.values() for field in selection.fields):
            self.declared = False
        common = [field for field in first if field in shared]
        resolve_type = None if concrete else kind.resolve_type
        keys = max(sum(map(len, selection.template)) for selection in selections.values())
        return Objects(required, selections, resolve_type, common, particular, keys)


def _sizing_argument(field: GraphQLField) -> str | None:
    """A page size, or else a required list, such as the ids to look up."""
    sizes = [field.args[name] for name in PAGE_SIZES if name in field.args] or [
        argument
        for argument in field.args.values()
        if isinstance(argument.type, GraphQLNonNull) and is_list_type(argument.type.of_type)
    ]
    return definition_of(sizes[0]).python_name if sizes else None
