"""Walks over active links: breadth first from a node.

A walk reads a level at a time and never more links than it has use for. Where a level turns out
larger than the first guess, it reads that level again with a higher limit, so the work stays within
a constant factor of what was needed.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from graph import checks, edges, nodes
from graph.database import Row, Session
from graph.edges import Direction, NodeKey
from graph.links import Rel

_GROWTH = 4


class Subgraph(TypedDict):
    # Rows of `id`, `workspace_id`, `depth` and `link_id`, the link that reached the node.
    visits: list[Row]
    link_ids: tuple[str, ...]
    truncated: bool


def visit(workspace_id: str, node_id: str, depth: int, link_id: str | None) -> Row:
    return {"workspace_id": workspace_id, "id": node_id, "depth": depth, "link_id": link_id}


@dataclass(slots=True)
class _Walk:
    """One breadth-first walk, between two of its levels."""

    workspace_id: str
    start: str
    frontier: list[str]
    visits: list[Row]
    seen: set[str]
    link_ids: dict[str, None] = field(default_factory=dict)
    links_read: int = 0
    truncated: bool = False

    def advance(self, links: list[str], ends: list[str], depth: int, limit: int) -> list[str]:
        """Follows these links, and returns the nodes that they reach for the first time."""
        seen, visits, link_ids, reached = self.seen, self.visits, self.link_ids, []
        for link_id, node_id in zip(links, ends, strict=True):
            if node_id not in seen:
                if len(visits) == limit:
                    self.truncated = True
                    continue
                seen.add(node_id)
                reached.append(node_id)
                visits.append(visit(self.workspace_id, node_id, depth, link_id))
            link_ids[link_id] = None
        return reached


async def traverse(
    db: Session,
    start: str,
    rels: Sequence[Rel] | None,
    direction: Direction,
    depth: int,
    limit: int,
) -> Subgraph:
    origin = await nodes.require(db, start, "from")
    key = (origin["workspace_id"], start)
    [subgraph] = await traverse_each(db, [key], rels, direction, depth, limit)
    return subgraph


async def provenance(
    db: Session, starts: Sequence[NodeKey], depth: int, limit: int
) -> list[Subgraph]:
    return await traverse_each(db, starts, [Rel.DERIVED_FROM], Direction.OUT, depth, limit)


async def traverse_each(
    db: Session,
    starts: Sequence[NodeKey],
    rels: Sequence[Rel] | None,
    direction: Direction,
    depth: int,
    limit: int,
) -> list[Subgraph]:
    """Walks from every start at once, so that the statements follow the depth alone."""
    checks.count(depth, "depth", db.limits.walk_depth)
    checks.count(limit, "limit", db.limits.walk_nodes, least=1)
    walks = [
        _Walk(home, node, [node], [visit(home, node, 0, None)], {node}) for home, node in starts
    ]
    most_links = min(db.limits.walk_links, max(limit * 50, 20_000))

    for level in range(1, depth + 1):
        stepping = [walk for walk in walks if walk.frontier and not walk.truncated]
        reached: dict[str, list[str]] = defaultdict(list)
        guess = limit + 1
        while stepping:
            # Each node of a frontier leads back to where it came from, which finds nothing new.
            caps = [min(guess + len(w.frontier), most_links - w.links_read) for w in stepping]
            sides = [
                (w.workspace_id, w.frontier, cap + 1) for w, cap in zip(stepping, caps, strict=True)
            ]
            unfinished = []
            steps = await _step(db, sides, rels, direction)
            for walk, cap, (links, ends) in zip(stepping, caps, steps, strict=True):
                reached[walk.start] += walk.advance(links, ends, level, limit)
                if len(links) <= cap:
                    walk.links_read += len(links)
                elif walk.links_read + cap == most_links:
                    walk.truncated = True
                elif not walk.truncated:
                    unfinished.append(walk)
            stepping, guess = unfinished, guess * _GROWTH
        for walk in walks:
            walk.frontier = reached[walk.start]

    return [
        Subgraph(visits=w.visits, link_ids=tuple(w.link_ids), truncated=w.truncated) for w in walks
    ]


async def _step(
    db: Session,
    sides: Sequence[tuple[str, Sequence[str], int]],
    rels: Sequence[Rel] | None,
    direction: Direction,
) -> list[tuple[list[str], list[str]]]:
    """For each workspace, frontier and limit, the links that leave it and the nodes they reach."""
    homes, frontiers, limits = zip(*sides, strict=True)
    statement, chosen = edges.following("step", rels, direction)
    rows = await db.fetch(statement, homes, list(map(" ".join, frontiers)), limits, *chosen)
    return [(row["links"].split(), row["nodes"].split()) for row in rows]
