"""Walks over active links: breadth first from a node, and a shortest path between two.

A walk reads a level at a time and never more links than it has use for. Where a level turns out
larger than the first guess, it reads that level again with a higher limit, so the work stays within
a constant factor of what was needed.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from graph import checks, nodes
from graph.database import Row, Session
from graph.edges import Direction, NodeKey, wanted_rels
from graph.links import Rel
from graph.queries import queries

_GROWTH = 4
_FIRST_PATH_STEP = 500
# Two frontiers with up to this many pairs are tested for a direct link by look-ups.
_MOST_PAIRS = 400

# From which node, by which link, to which node.
Edge = tuple[str, str, str]


class Subgraph(TypedDict):
    # Rows of `id`, `workspace_id`, `depth` and `link_id`, the link that reached the node.
    visits: list[Row]
    link_ids: tuple[str, ...]
    truncated: bool


def _visit(workspace_id: str, node_id: str, depth: int, link_id: str | None) -> Row:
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

    def advance(self, edges: Iterator[Edge], depth: int, limit: int) -> list[str]:
        """Follows these edges, and returns the nodes that they reach for the first time."""
        seen, visits, link_ids, reached = self.seen, self.visits, self.link_ids, []
        for _, link_id, node_id in edges:
            if node_id not in seen:
                if len(visits) == limit:
                    self.truncated = True
                    continue
                seen.add(node_id)
                reached.append(node_id)
                visits.append(_visit(self.workspace_id, node_id, depth, link_id))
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
    wanted = wanted_rels(rels)
    walks = [
        _Walk(home, node, [node], [_visit(home, node, 0, None)], {node}) for home, node in starts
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
            steps = await _step(db, sides, wanted, direction)
            for walk, cap, step in zip(stepping, caps, steps, strict=True):
                reached[walk.start] += walk.advance(_edges(step), level, limit)
                if len(step["links"]) <= cap:
                    walk.links_read += len(step["links"])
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


@dataclass(slots=True)
class _End:
    """The search from one end of a path."""

    direction: Direction
    frontier: list[str]
    # For each node found, the node before it and the link between them.
    came_from: dict[str, tuple[str, str] | None]
    # The frontier is known to have more links than this.
    outgrew: int = 0

    def trail(self, node_id: str) -> list[tuple[str, str | None]]:
        """From that node back to this end: each node with the link that leads on."""
        trail: list[tuple[str, str | None]] = []
        while step := self.came_from[node_id]:
            trail.append((node_id, step[1]))
            node_id = step[0]
        return [*trail, (node_id, None)]


async def path(
    db: Session,
    start: str,
    goal: str,
    rels: Sequence[Rel] | None,
    direction: Direction,
    max_depth: int,
) -> Subgraph:
    """Searches from both ends, always growing the side that has fewer links to read."""
    checks.count(max_depth, "maxDepth", db.limits.walk_depth)
    origin, target = await nodes.by_ids(db, [start, goal])
    if origin is None or target is None:
        raise nodes.missing("to" if origin else "from")
    home = origin["workspace_id"]
    wanted = wanted_rels(rels)
    ahead = _End(direction, [start], {start: None})
    behind = _End(direction.reverse, [goal], {goal: None})
    meeting = start if start == goal else None
    depth, unread = 0, db.limits.walk_links

    while meeting is None:
        exhausted = not (ahead.frontier and behind.frontier)
        if exhausted or depth == max_depth or home != target["workspace_id"]:
            return Subgraph(visits=[], link_ids=(), truncated=False)
        near, far = sorted((ahead, behind), key=lambda end: (end.outgrew, len(end.frontier)))
        if near.outgrew >= unread:
            return Subgraph(visits=[], link_ids=(), truncated=True)
        cap = min(max(near.outgrew * _GROWTH, _FIRST_PATH_STEP, len(near.frontier) * 20), unread)
        [step] = await _step(db, [(home, near.frontier, cap + 1)], wanted, near.direction)

        # Any link into the other side closes a shortest path, even in a level that was cut.
        if not far.came_from.keys().isdisjoint(step["nodes"]):
            before, link_id, meeting = next(e for e in _edges(step) if e[2] in far.came_from)
            near.came_from[meeting] = (before, link_id)
        elif len(step["links"]) <= cap:
            known = near.came_from
            found = {node: (via, link) for via, link, node in _edges(step) if node not in known}
            known.update(found)
            near.frontier, near.outgrew = list(found), 0
            depth, unread = depth + 1, unread - len(step["links"])
        else:
            if far.outgrew and not near.outgrew:
                meeting = await _meet_directly(db, home, near, far, wanted)
            near.outgrew = cap

    first_half, second_half = ahead.trail(meeting)[::-1], behind.trail(meeting)
    node_ids = [node_id for node_id, _ in first_half + second_half[1:]]
    link_ids = [link_id for _, link_id in first_half + second_half if link_id]
    arrivals = enumerate(zip(node_ids, [None, *link_ids], strict=True))
    visits = [_visit(home, node_id, depth, link_id) for depth, (node_id, link_id) in arrivals]
    return Subgraph(visits=visits, link_ids=tuple(link_ids), truncated=False)


async def _meet_directly(
    db: Session, workspace_id: str, near: _End, far: _End, rels: Sequence[str]
) -> str | None:
    """Two hubs that are linked need not have their links read."""
    if len(near.frontier) * len(far.frontier) > _MOST_PAIRS:
        return None
    link = await db.fetchrow(
        queries.link_between, workspace_id, near.frontier, far.frontier, rels, near.direction
    )
    if link is None:
        return None
    meeting: str = link["goal"]
    near.came_from[meeting] = (link["origin"], link["link_id"])
    return meeting


async def _step(
    db: Session,
    sides: Sequence[tuple[str, Sequence[str], int]],
    rels: Sequence[str],
    direction: Direction,
) -> list[Row]:
    """For each workspace, frontier and limit, the links that leave that frontier."""
    homes, frontiers, limits = zip(*sides, strict=True)
    # An array cannot hold arrays of different lengths, so each frontier is one text.
    joined = [" ".join(frontier) for frontier in frontiers]
    return await db.fetch(queries.step, homes, joined, limits, rels, direction.value)


def _edges(step: Row) -> Iterator[Edge]:
    return zip(step["origins"], step["links"], step["nodes"], strict=True)
