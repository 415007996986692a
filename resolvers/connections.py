"""Relay connections over the domain's slices."""

import strawberry

from graph import paging
from resolvers.execution import column, computed, relation


def _cursor_at(page: paging.Slice, place: int) -> str | None:
    return paging.cursor(page["rows"][place], page["order"]) if page["rows"] else None


@strawberry.type(description="Where a page of a list stands.")
class PageInfo:
    has_next_page: bool = column("has_next", description="Whether more follow `endCursor`.")
    has_previous_page: bool = column("has_previous", description="Whether `after` was given.")
    start_cursor: str | None = computed(
        lambda page: _cursor_at(page, 0), description="The first item's cursor; null if empty."
    )
    end_cursor: str | None = computed(
        lambda page: _cursor_at(page, -1), description="Pass this as `after` for the next page."
    )


@strawberry.type(description="An item of a list, with its cursor.")
class Edge[Item]:
    cursor: str = computed(
        lambda edge: paging.cursor(edge["node"], edge["order"]),
        description="Pass this as `after` to go on from here.",
    )
    node: Item = column(description="The item.")


@strawberry.type
class Paged:
    page_info: PageInfo = computed(lambda page: page, description="How to get the next page.")
    total_count: int = relation(
        key="count",
        load=paging.totals,
        description="How many there are on all pages. It reads them all, so ask only if needed.",
    )


@strawberry.type(description="One page of a list. Writes between two pages shift nothing.")
class Connection[Item](Paged):
    nodes: list[Item] = column("rows", description="The items of this page.")
    edges: list[Edge[Item]] = computed(
        lambda page: [{"node": row, "order": page["order"]} for row in page["rows"]],
        description="The same items, each with its cursor.",
    )
