"""Builds a call of any root field from the schema, so that new fields are tested by themselves."""

from dataclasses import dataclass

from graphql import (
    build_schema,
    get_named_type,
    get_nullable_type,
    is_enum_type,
    is_input_object_type,
    is_interface_type,
    is_leaf_type,
    is_list_type,
    is_required_argument,
    is_required_input_field,
)

from resolvers.schema import build_schema as build_our_schema

SCHEMA = build_schema(str(build_our_schema()))


def selection(output, depth):
    """Every field that needs no argument, `depth` levels down."""
    named = get_named_type(output)
    if is_leaf_type(named):
        return ""

    def fields(owner, skipped=()):
        return " ".join(
            f"{name} {selection(field.type, depth - 1)}"
            for name, field in owner.fields.items()
            if name not in skipped
            and (depth > 1 or is_leaf_type(get_named_type(field.type)))
            and not any(map(is_required_argument, field.args.values()))
        )

    kinds = SCHEMA.get_possible_types(named) if is_interface_type(named) else ()
    fragments = (f"... on {kind.name} {{ id {fields(kind, named.fields)} }}" for kind in kinds)
    return f"{{ __typename {fields(named)} {' '.join(fragments)} }}"


@dataclass
class Call:
    operation: str
    name: str
    field: object

    def document(self, depth=3):
        args = self.field.args
        declared = ", ".join(
            f"${name}: {arg.type if is_required_argument(arg) else get_nullable_type(arg.type)}"
            for name, arg in args.items()
        )
        passed = ", ".join(f"{name}: ${name}" for name in args)
        if args:
            declared, passed = f"({declared})", f"({passed})"
        body = f"{self.name}{passed} {selection(self.field.type, depth)}"
        return f"{self.operation}{declared} {{ {body} }}"

    def slots(self):
        """The path and type of each scalar or enum that can be given, in nested inputs too."""

        def under(path, parts):
            for name, part in parts.items():
                named = get_named_type(part.type)
                if is_input_object_type(named):
                    yield from under((*path, name), named.fields)
                else:
                    yield (*path, name), named

        return list(under((), self.field.args))

    def variables(self, defaults, chosen):
        """`chosen` gives values by path. Other required slots get `defaults` by type name."""

        def value(path, given_type):
            inner = get_nullable_type(given_type)
            if is_list_type(inner):
                return [value(path, inner.of_type)]
            if is_input_object_type(inner):
                return filled(path, inner.fields, is_required_input_field)
            if path in chosen:
                return chosen[path]
            return next(iter(inner.values)) if is_enum_type(inner) else defaults[inner.name]

        def filled(path, parts, is_required):
            return {
                name: value((*path, name), part.type)
                for name, part in parts.items()
                if is_required(part) or any(c[: len(path) + 1] == (*path, name) for c in chosen)
            }

        return filled((), self.field.args, is_required_argument)


QUERIES = [Call("query", *item) for item in SCHEMA.query_type.fields.items()]
MUTATIONS = [Call("mutation", *item) for item in SCHEMA.mutation_type.fields.items()]
