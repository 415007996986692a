"""A node's links as seen from that node, each with its other end."""

from collections.abc import Sequence
from enum import StrEnum

from graph import paging
from graph.batches import grouped
from graph.database import Session
from graph.links import LinkStatus, Rel
from graph.queries import queries

# A workspace's id, and that of a node in it.
NodeKey = tuple[str, str]

_ALL_RELS = tuple(sorted(rel.value for rel in Rel))
ORDER = ("rel", "link_id")


class Direction(StrEnum):
    OUT = "out"
    IN = "in"
    BOTH = "both"

    @property
    def reverse(self) -> "Direction":
        return {"out": Direction.IN, "in": Direction.OUT}.get(self, self)


def wanted_rels(rels: Sequence[Rel] | None) -> tuple[str, ...]:
    """No choice means all of them."""
    return tuple({rel.value for rel in rels}) if rels else _ALL_RELS


async def of_nodes(
    db: Session,
    keys: Sequence[NodeKey],
    rels: Sequence[Rel] | None,
    direction: Direction,
    status: LinkStatus,
    first: int,
    after: str | None,
) -> list[paging.Slice]:
    """A page for each node, by relation and then oldest first."""
    which = (wanted_rels(rels), direction.value, status.value)
    position = paging.start(db, first, after, ("", ""))
    homes, ids = zip(*keys, strict=True)
    rows = await db.fetch(queries.edges_of_nodes, homes, ids, *which, *position, first + 1)
    return [
        paging.slice_of(edges, first, after, ORDER, (_count, (which, key)))
        for key, edges in zip(keys, grouped(ids, rows), strict=True)
    ]


_count = paging.counter_per_node(queries.count_edges)
