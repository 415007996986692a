"""How a field gets its value from a row.

Each helper returns an ordinary Strawberry field, with a resolver for one row, and leaves its
declaration on the field for the planner, which serves many rows at once.
"""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import strawberry
from graphql import GraphQLField
from strawberry.annotation import StrawberryAnnotation
from strawberry.types.arguments import StrawberryArgument

from resolvers.execution.context import Context, Load

Key = str | tuple[str, ...]
Info = strawberry.Info[Context, None]


def getter(key: Key) -> Callable[[Any], Any]:
    """Reads a column of a row, or a tuple of them."""
    if isinstance(key, str):
        return itemgetter(key)
    return itemgetter(*key) if len(key) > 1 else lambda row: (row[key[0]],)


def read_either(key: Key, row: Any, loaded: Any) -> Any:
    """Reads `key` from a row that lacks some of it, and the row that its source loaded."""
    if loaded is None:
        return None
    if isinstance(key, str):
        return loaded[key]
    return tuple((row if name in row else loaded)[name] for name in key)


class Source:
    """Where to get the columns that a row lacks: `load(db, keys)` gives a row or None per key."""

    def __init__(self, key: Key, load: Load) -> None:
        self.key_of = getter(key)
        self.load = load


@dataclass(frozen=True, slots=True)
class Column:
    name: str | None
    source: Source | None


@dataclass(frozen=True, slots=True)
class Computed:
    compute: Callable[[Any], Any]


@dataclass(frozen=True, slots=True)
class Relation:
    key: Key
    load: Load
    source: Source | None


@dataclass(frozen=True, slots=True)
class Root:
    resolve: Callable[..., Awaitable[Any]]
    writes: bool


Declaration = Column | Computed | Relation | Root


def column(name: str | None = None, *, source: Source | None = None, description: str) -> Any:
    """`row[name]`, by default the attribute's name; from `source` when the row lacks it."""

    def resolve(root: Any, info: Info) -> Any:
        key = name or info.python_name
        if source is None or key in root:
            return root[key]
        return _read_from(source, key, root, info.context)

    return _field(Column(name, source), resolve, description, [])


def computed(compute: Callable[[Any], Any], *, description: str) -> Any:
    """`compute(row)`, which neither waits nor changes anything."""

    def resolve(root: Any) -> Any:
        return compute(root)

    return _field(Computed(compute), resolve, description, [])


def relation(*, key: Key, load: Load, source: Source | None = None, description: str) -> Any:
    """`load(db, keys, **arguments)`, which gives one value for each distinct key, in order."""
    key_of = getter(key)

    async def resolve(root: Any, info: Info, **arguments: Any) -> Any:
        try:
            wanted = key_of(root)
        except KeyError:
            if source is None:
                raise
            wanted = await _read_from(source, key, root, info.context)
        return None if wanted is None else await info.context.loader(load, arguments).load(wanted)

    return _field(Relation(key, load, source), resolve, description, _arguments(load, after=2))


def root(resolve: Callable[..., Awaitable[Any]], *, description: str) -> Any:
    """A field of Query: `resolve(db, **arguments)`."""

    async def read(info: Info, **arguments: Any) -> Any:
        return await info.context.read(resolve, **arguments)

    return _field(Root(resolve, writes=False), read, description, _arguments(resolve, after=1))


def action(resolve: Callable[..., Awaitable[Any]], *, description: str) -> Any:
    """A field of Mutation: `resolve(db, **arguments)`, in a transaction of its own."""

    async def write(info: Info, **arguments: Any) -> Any:
        context = info.context
        return await context.write(resolve, context.refused.get(info.path.key, arguments))

    return _field(Root(resolve, writes=True), write, description, _arguments(resolve, after=1))


def definition_of(element: Any) -> Any:
    """The Strawberry field, argument or type that a graphql-core one was made from."""
    return element.extensions.get("strawberry-definition")


def declaration_of(field: GraphQLField) -> Declaration | None:
    definition = definition_of(field)
    declaration: Declaration | None = definition and definition.metadata.get(Declaration)
    return declaration


async def _read_from(source: Source, key: Key, row: Any, context: Context) -> Any:
    wanted = source.key_of(row)
    if wanted is None:
        return None
    return read_either(key, row, await context.loader(source.load, {}).load(wanted))


def _arguments(function: Callable[..., Any], *, after: int) -> list[StrawberryArgument]:
    namespace = getattr(inspect.unwrap(function), "__globals__", None)
    return [
        StrawberryArgument(
            python_name=parameter.name,
            graphql_name=None,
            type_annotation=StrawberryAnnotation(parameter.annotation, namespace=namespace),
            default=parameter.default,
        )
        for parameter in list(inspect.signature(function).parameters.values())[after:]
    ]


def _field(
    declaration: Declaration,
    resolver: Callable[..., Any],
    description: str,
    arguments: list[StrawberryArgument],
) -> Any:
    field = strawberry.field(resolver, description=description, metadata={Declaration: declaration})
    field.arguments = arguments
    return field
