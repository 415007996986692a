"""The most that an operation can return, from its arguments alone, and what it did return."""

from functools import cache

from graph.errors import LimitExceeded
from graph.limits import Limits
from resolvers.execution.context import Arguments
from resolvers.execution.plan import Field, Items, Leaf, Plan, Selection, Shape

# The length assumed for a list that no argument bounds.
USUAL_LENGTH = 10
LEAF_COST = 0.1
# Introspection has long lists, and runs a value at a time.
INTROSPECTION_FACTOR = 20

Sizes = tuple[int | None, ...]


def sizes_of(plan: Plan, arguments: list[Arguments]) -> Sizes:
    """All that the cost takes from the arguments: one size for each field of `plan.sized`."""
    given = [arguments[field.call].get(field.sized_by or "") for field in plan.sized]
    return tuple([len(size) if isinstance(size, list) else size for size in given])


def check_cost(plan: Plan, sizes: Sizes) -> None:
    size_of = dict(zip(plan.sized, sizes, strict=True))

    def of_selection(selection: Selection, page: int | None) -> float:
        typenames = len(selection.template) - len(selection.fields)
        return 1 + typenames * LEAF_COST + sum(of_field(field, page) for field in selection.fields)

    @cache
    def of_field(field: Field, page: int | None) -> float:
        # A size bounds the field's own list or, as in a connection, the lists directly under it.
        size = size_of.get(field)
        if size is None and isinstance(field.shape, Items):
            size = page
        introspects = field.nodes[0].name.value.startswith("__")
        return of_shape(field.shape, size) * (INTROSPECTION_FACTOR if introspects else 1)

    def of_shape(shape: Shape, size: int | None) -> float:
        if isinstance(shape, Leaf):
            return LEAF_COST
        if isinstance(shape, Items):
            return (USUAL_LENGTH if size is None else max(size, 1)) * of_shape(shape.item, None)
        return max(of_selection(selection, size) for selection in shape.selections.values())

    cost = of_selection(plan.root, None)
    if cost > plan.limits.cost:
        raise LimitExceeded(
            f"The request could return {cost:,.0f} objects, and {plan.limits.cost:,} is the most."
            " Page sizes multiply: ask for smaller pages, or fewer levels of them."
        )


def check_size(objects: int, characters: int, limits: Limits) -> None:
    """The cost was an estimate, and knew nothing of the length of texts."""
    if objects > limits.cost or characters > limits.response_characters:
        raise LimitExceeded(
            f"A response may hold {limits.cost:,} objects and"
            f" {limits.response_characters:,} characters. Ask for smaller pages."
        )


def characters_in(value: object) -> int:
    """About the length of its JSON, which is not built."""
    if isinstance(value, dict):
        return sum(len(key) + characters_in(each) for key, each in value.items())
    if isinstance(value, list | tuple):
        return sum(map(characters_in, value))
    return len(value) if isinstance(value, str) else 1
