"""A node's links as seen from that node, each with its other end."""

from collections.abc import Sequence
from enum import StrEnum
from functools import cache

from graph import paging
from graph.batches import grouped
from graph.database import Session
from graph.links import LinkStatus, Rel
from graph.queries import queries

# A workspace's id, and that of a node in it.
NodeKey = tuple[str, str]

_ALL_RELS = tuple(sorted(rel.value for rel in Rel))
ORDER = ("rel", "link_id")
_BEGINNING = ("", "")


class Direction(StrEnum):
    OUT = "out"
    IN = "in"
    BOTH = "both"

    @property
    def reverse(self) -> Direction:
        return {"out": Direction.IN, "in": Direction.OUT}.get(self, self)


def wanted_rels(rels: Sequence[Rel] | None) -> tuple[str, ...]:
    """No choice means all of them."""
    return tuple({rel.value for rel in rels}) if rels else _ALL_RELS


def following(
    name: str,
    rels: Sequence[Rel] | None,
    direction: Direction,
    status: LinkStatus = LinkStatus.ACTIVE,
    position: Sequence[str] = _BEGINNING,
) -> tuple[str, tuple[object, ...]]:
    """The named statement over these links, and its arguments from the fourth on."""
    if rels or (direction, status, position) != (Direction.BOTH, LinkStatus.ACTIVE, _BEGINNING):
        which = (wanted_rels(rels), direction.value, status.value, *position)
        return _variant(name, followed="chosen_links"), which
    return _variant(name, followed="active_links"), ()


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
    position = paging.start(db, first, after, _BEGINNING)
    statement, chosen = following("edges_of_nodes", rels, direction, status, position)
    homes, ids = zip(*keys, strict=True)
    rows = await db.fetch(statement, homes, ids, first + 1, *chosen)
    return [
        paging.slice_of(edges, first, after, ORDER, (_count, (which, key)))
        for key, edges in zip(keys, grouped(ids, rows), strict=True)
    ]


_variant = cache(queries.variant)
_count = paging.counter_per_node(queries.count_edges)
