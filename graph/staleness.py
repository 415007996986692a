"""Staleness: a node rests on something that has changed, and nobody has reviewed it since."""

from collections.abc import Sequence
from typing import NamedTuple

from graph import checks, nodes, workspaces
from graph.batches import grouped
from graph.database import Row, Session
from graph.queries import queries


class Mark(NamedTuple):
    node_id: str
    cause_id: str
    # One of those that the table `staleness` allows.
    reason: str


async def are_stale(db: Session, ids: Sequence[str]) -> list[bool]:
    stale = {row["id"] for row in await db.fetch(queries.stale_nodes, ids)}
    return [node_id in stale for node_id in ids]


async def causes(db: Session, ids: Sequence[str], first: int) -> list[list[Row]]:
    checks.count(first, "first", db.limits.first)
    return grouped(ids, await db.fetch(queries.causes_of_staleness, ids, first))


async def spread(db: Session, workspace_id: str, marks: Sequence[Mark]) -> None:
    """Makes these nodes stale, with everything derived from them."""
    if marks:
        await db.execute(queries.spread_staleness, workspace_id, *zip(*marks, strict=True))


async def inherit(db: Session, workspace_id: str, derivations: Sequence[tuple[str, str]]) -> None:
    """Gives the first node of each pair the causes of the second, which it was derived from."""
    pairs = zip(*derivations, strict=True)
    rows = await db.fetch(queries.inherited_staleness, workspace_id, *pairs)
    await spread(db, workspace_id, [Mark(r["node_id"], r["cause_id"], r["reason"]) for r in rows])


async def review(db: Session, node_id: str) -> Row:
    node = await nodes.for_change(db, node_id, "id")
    await workspaces.require_person(db, "review a node")
    await db.execute(queries.review_node, node_id)
    return node
