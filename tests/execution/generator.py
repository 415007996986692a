"""Writes random valid documents for any schema, and compares two executors' answers to them."""

import json
from random import Random

from graphql import (
    GraphQLEnumType,
    GraphQLInputObjectType,
    GraphQLList,
    GraphQLNonNull,
    get_named_type,
    is_abstract_type,
    is_leaf_type,
    is_required_argument,
)


class Generator:
    """`scalar(random, name, type_name)` gives a value for the argument or input field `name`."""

    def __init__(self, schema, seed, scalar, *, leave_out=()):
        self.schema = schema._schema
        self.random = Random(seed)
        self.scalar = scalar
        self.leave_out = leave_out
        self.declarations = []
        self.variables = {}
        self.fragments = {}
        # Each response key means one call with one type throughout, so any two can merge.
        self.calls = {}

    def document(self, operation="query", depth=4):
        parent = self.schema.query_type if operation == "query" else self.schema.mutation_type
        body = self.selection(parent, depth)
        head = f"({', '.join(self.declarations)})" if self.declarations else ""
        fragments = [
            f"fragment {name} on {on.name} {text}" for name, (on, text, _) in self.fragments.items()
        ]
        return "\n".join([f"{operation} {head} {body}", *fragments]), self.variables

    def chance(self, probability):
        return self.random.random() < probability

    def selection(self, parent, depth):
        parts = [self.part(parent, depth) for _ in range(self.random.randint(1, 4))]
        return "{ " + " ".join(parts) + " }"

    def part(self, parent, depth):
        if not self.chance(0.35 if is_abstract_type(parent) else 0.1):
            return self.field(parent, depth)
        related = (
            self.schema.get_possible_types(parent)
            if is_abstract_type(parent)
            else parent.interfaces
        )
        on = self.random.choice([parent, *related])
        if self.chance(0.5):
            condition = "" if on is parent and self.chance(0.5) else f"on {on.name}"
            text = self.selection(on, depth - self.chance(0.5))
            return f"... {condition} {self.directives()} {text}"
        written = [
            name for name, (kind, _, deep) in self.fragments.items() if kind is on and deep <= depth
        ]
        if written and self.chance(0.7):
            name = self.random.choice(written)
        else:
            text = self.selection(on, depth - self.chance(0.5))
            self.fragments[name := f"F{len(self.fragments)}"] = (on, text, depth)
        return f"...{name} {self.directives()}"

    def field(self, parent, depth):
        names = [
            name
            for name, field in parent.fields.items()
            if name not in self.leave_out
            and (depth > 0 or is_leaf_type(get_named_type(field.type)))
        ]
        if not names or self.chance(0.08):
            return self.random.choice(["__typename", "typeName: __typename"])
        deeper = [
            name for name in names if not is_leaf_type(get_named_type(parent.fields[name].type))
        ]
        name = self.random.choice(deeper if deeper and self.chance(0.3) else names)
        field = parent.fields[name]
        meaning = (name, str(field.type), tuple(field.args))
        key = name if self.chance(0.7) else f"{name}_{self.random.randint(1, 2)}"
        while key in self.calls and self.calls[key][0] != meaning:
            key += "_"
        if key not in self.calls:
            self.calls[key] = (meaning, self.arguments(field))
        named = get_named_type(field.type)
        below = "" if is_leaf_type(named) else self.selection(named, depth - 1)
        alias = "" if key == name else f"{key}: "
        return f"{alias}{name}{self.calls[key][1]} {self.directives()} {below}"

    def directives(self):
        return " ".join(
            f"@{name}(if: {self.written(GraphQLNonNull(self.schema.type_map['Boolean']), value)})"
            for name, value in (("skip", self.chance(0.4)), ("include", self.chance(0.6)))
            if self.chance(0.08)
        )

    def arguments(self, field):
        given = [
            f"{name}: {self.written(field.args[name].type, value)}"
            for name, value in self.values(field.args).items()
        ]
        return f"({', '.join(given)})" if given else ""

    def values(self, slots):
        return {
            name: self.value(name, slot.type)
            for name, slot in slots.items()
            if is_required_argument(slot) or (name not in self.leave_out and self.chance(0.3))
        }

    def value(self, name, kind):
        if isinstance(kind, GraphQLNonNull):
            kind = kind.of_type
        elif self.chance(0.1):
            return None
        if isinstance(kind, GraphQLList):
            return [self.value(name, kind.of_type) for _ in range(self.random.randint(0, 3))]
        if isinstance(kind, GraphQLInputObjectType):
            return self.values(kind.fields)
        if isinstance(kind, GraphQLEnumType):
            return self.random.choice(list(kind.values))
        if kind.name == "Boolean":
            return self.chance(0.5)
        return self.scalar(self.random, name, kind.name)

    def written(self, kind, value, variables=True):
        """The value as a literal or a variable, or a literal with variables in it."""
        if variables and self.chance(0.3):
            name = f"v{len(self.declarations)}"
            if self.chance(0.2):
                self.declarations.append(f"${name}: {kind} = {self.written(kind, value, False)}")
            else:
                self.declarations.append(f"${name}: {kind}")
                self.variables[name] = value
            return f"${name}"
        kind = kind.of_type if isinstance(kind, GraphQLNonNull) else kind
        if value is None:
            return "null"
        if isinstance(kind, GraphQLList):
            return f"[{', '.join(self.written(kind.of_type, item, variables) for item in value)}]"
        if isinstance(kind, GraphQLInputObjectType):
            fields = [
                f"{name}: {self.written(kind.fields[name].type, item, variables)}"
                for name, item in value.items()
            ]
            return f"{{{', '.join(fields)}}}"
        return value if isinstance(kind, GraphQLEnumType) else json.dumps(value)


def explained_nulls(response):
    """The errors, by the outermost null on their path."""
    nulls = {}
    for error in response.get("errors", ()):
        value, place = response.get("data"), ()
        for step in error.get("path", ()):
            if value is None:
                break
            value, place = value[step], (*place, step)
        assert value is None
        nulls.setdefault(place, []).append(error)
    return nulls


def assert_same(planned, stock, context):
    """Where several failures end in one null, the specification lets any of them be reported."""
    assert ("data" in planned) == ("data" in stock), context
    # As text, so that the order of keys counts.
    assert json.dumps(planned.get("data")) == json.dumps(stock.get("data")), context
    ours, theirs = explained_nulls(planned), explained_nulls(stock)
    assert ours.keys() == theirs.keys(), context
    for place, errors in ours.items():
        if any(tuple(error.get("path", ())) == place for error in errors + theirs[place]):
            assert errors == theirs[place], context
