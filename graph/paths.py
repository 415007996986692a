"""A shortest path, searched from both ends.

Each end knows its levels up to a frontier, and these do not meet. The end with less left to read
goes on. It reads a few links of every node before more of any, since a hub's links are seldom all
needed: the path is known once either end reaches the other's frontier, or once both reach one
node and no link joins their frontiers.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from graph import checks, edges, nodes
from graph.database import Row, Session
from graph.edges import Direction
from graph.links import Rel
from graph.queries import queries
from graph.walks import Subgraph, visit

_FIRST_LINKS = 32
_GROWTH = 4
# What the first statement of a level may read, in links.
_FIRST_BUDGET = 2_048
# Two frontiers with up to this many unread pairs are tested for a direct link by look-ups.
_MOST_PAIRS = 400


@dataclass(slots=True)
class _End:
    direction: Direction
    # Each node with the row of `neighbours` that reached it: whole levels, and part of the next.
    known: dict[str, Row | None]
    reached: dict[str, Row] = field(default_factory=dict)
    # Frontier nodes to read `most` links of, and those that proved to have more.
    waiting: list[str] = field(default_factory=list)
    hubs: list[str] = field(default_factory=list)
    most: int = _FIRST_LINKS
    budget: int = _FIRST_BUDGET

    @property
    def unread(self) -> list[str]:
        return self.waiting + self.hubs

    @property
    def work_left(self) -> int:
        return self.most * (len(self.waiting) + _GROWTH * len(self.hubs))

    def take_turn(self, allowance: int) -> tuple[list[str], int]:
        """The nodes to read next, and how many links of each."""
        if not self.waiting:
            self.waiting, self.hubs, self.most = self.hubs, [], self.most * _GROWTH
        count = max(1, min(self.budget, allowance) // self.most)
        taken, self.waiting = self.waiting[:count], self.waiting[count:]
        self.budget *= 2
        return taken, min(self.most, allowance)

    def begin_level(self) -> None:
        self.waiting = [node for node in self.reached if node not in self.known]
        self.known = {**self.reached, **self.known}
        self.reached, self.most, self.budget = {}, _FIRST_LINKS, _FIRST_BUDGET

    def trail(self, node: str) -> list[tuple[str, str | None]]:
        """From that node back to this end: each node with the link that leads on."""
        trail: list[tuple[str, str | None]] = []
        while row := self.known.get(node, self.reached.get(node)):
            trail.append((node, row["links"].split()[row["nodes"].split().index(node)]))
            node = row["origin"]
        return [*trail, (node, None)]


async def shortest(
    db: Session,
    start: str,
    goal: str,
    rels: Sequence[Rel] | None,
    direction: Direction,
    max_depth: int,
) -> Subgraph:
    checks.count(max_depth, "maxDepth", db.limits.walk_depth)
    origin, target = await nodes.by_ids(db, [start, goal])
    if origin is None or target is None:
        raise nodes.missing("to" if origin else "from")
    home = origin["workspace_id"]
    ahead = _End(direction, {start: None}, waiting=[start])
    behind = _End(direction.reverse, {goal: None}, waiting=[goal])
    meeting = start if start == goal else None
    depth, allowance = 0, db.limits.walk_links
    # Whether it is certain that no link joins the two frontiers.
    apart = False

    while meeting is None:
        near, far = (ahead, behind) if ahead.work_left <= behind.work_left else (behind, ahead)
        if not near.work_left or depth == max_depth or home != target["workspace_id"]:
            return Subgraph(visits=[], link_ids=(), truncated=False)
        if allowance <= 0:
            return Subgraph(visits=[], link_ids=(), truncated=True)
        origins, most = near.take_turn(allowance)
        statement, which = edges.following("neighbours", rels, near.direction)
        for row in await db.fetch(statement, home, origins, most + 1, *which):
            near.reached.update(dict.fromkeys(ends := row["nodes"].split(), row))
            allowance -= len(ends)
            if len(ends) > most:
                near.hubs.append(row["origin"])

        if met := near.reached.keys() & far.known.keys():
            meeting = min(met)
        elif not near.work_left:
            near.begin_level()
            depth, apart = depth + 1, False
            if depth < max_depth:
                meeting = min(near.known.keys() & far.reached.keys(), default=None)
        else:
            if far.reached and not apart and len(near.unread) * len(far.unread) <= _MOST_PAIRS:
                meeting, apart = await _meet_directly(db, home, near, far, rels), True
            if meeting is None and apart:
                if depth + 1 == max_depth:
                    return Subgraph(visits=[], link_ids=(), truncated=False)
                meeting = min(near.reached.keys() & far.reached.keys(), default=None)

    first_half, second_half = ahead.trail(meeting)[::-1], behind.trail(meeting)
    node_ids = [node_id for node_id, _ in first_half + second_half[1:]]
    link_ids = [link_id for _, link_id in first_half + second_half if link_id]
    arrivals = enumerate(zip(node_ids, [None, *link_ids], strict=True))
    visits = [visit(home, node_id, depth, link_id) for depth, (node_id, link_id) in arrivals]
    return Subgraph(visits=visits, link_ids=tuple(link_ids), truncated=False)


async def _meet_directly(
    db: Session, workspace_id: str, near: _End, far: _End, rels: Sequence[Rel] | None
) -> str | None:
    """A link between the frontiers that neither end has seen joins two nodes not read in full."""
    wanted = edges.wanted_rels(rels)
    link = await db.fetchrow(
        queries.link_between, workspace_id, near.unread, far.unread, wanted, near.direction
    )
    if link is None:
        return None
    meeting: str = link["nodes"]
    near.reached[meeting] = link
    return meeting
