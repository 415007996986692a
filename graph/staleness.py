"""Staleness: a node rests on something that has changed, and nobody has reviewed it since.

Marks travel against `derived_from` links. A node that is at fault itself carries a mark of its own,
which passes on like any other but does not make it stale. A memory with sound evidence holds the
marks that reach it: they count, and travel on, only while it has none.
"""

import graphlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from graph import checks, nodes, workspaces
from graph.batches import grouped
from graph.database import Row, Session
from graph.queries import queries


class Reason(StrEnum):
    EDITED = "edited"
    RETRACTED = "retracted"
    REFUTED = "refuted"
    SUPERSEDED = "superseded"
    ABANDONED = "abandoned"
    ERASED = "erased"


class Mark(NamedTuple):
    node_id: str
    cause_id: str
    # A value of `Reason`.
    reason: str


# A cause's id and its reason.
_Cause = tuple[str, str]


async def are_stale(db: Session, ids: Sequence[str]) -> list[bool]:
    stale = {row["id"] for row in await db.fetch(queries.stale_nodes, ids)}
    return [node_id in stale for node_id in ids]


async def causes(db: Session, ids: Sequence[str], first: int) -> list[list[Row]]:
    checks.count(first, "first", db.limits.first)
    return grouped(ids, await db.fetch(queries.causes_of_staleness, ids, first))


async def lock(db: Session, workspace_id: str) -> None:
    """Writes that change belief or staleness take turns, so that each sees all of the last."""
    await db.execute(queries.lock_relations, [workspace_id], ["derived_from"])


async def spread(db: Session, workspace_id: str, marks: Sequence[Mark]) -> None:
    """Puts these marks on their nodes, and on everything derived from those."""
    if marks:
        await lock(db, workspace_id)
        await _flow(db, workspace_id, marks, direct=True)


async def fault(db: Session, workspace_id: str, ids: Iterable[str], reason: Reason) -> None:
    """Makes stale what is derived from these nodes, now or later."""
    await spread(db, workspace_id, [Mark(node_id, node_id, reason) for node_id in ids])


async def lift(db: Session, workspace_id: str, ids: Sequence[str], reason: Reason) -> None:
    """Undoes `fault`, and nothing else."""
    cleared = await db.fetch(queries.lift_staleness, workspace_id, ids, reason)
    await _flow(db, workspace_id, [], {row["node_id"] for row in cleared})


async def inherit(db: Session, workspace_id: str, derivations: Sequence[tuple[str, str]]) -> None:
    """Gives the first node of each pair the causes of the second, if their link is new."""
    await lock(db, workspace_id)
    pairs = zip(*derivations, strict=True)
    rows = await db.fetch(queries.inherited_staleness, workspace_id, *pairs)
    await _flow(db, workspace_id, [Mark(r["node_id"], r["cause_id"], r["reason"]) for r in rows])


async def reweigh(db: Session, workspace_id: str, memory_ids: Collection[str]) -> None:
    """After these memories' claims have changed, under the lock."""
    marked = await db.fetch(queries.marked_memories, workspace_id, list(memory_ids))
    if revived := [row["id"] for row in marked if row["revived"]]:
        await lift(db, workspace_id, revived, Reason.REFUTED)
    await _flow(db, workspace_id, [], [row["id"] for row in marked])


async def review(db: Session, node_id: str) -> Row:
    node = await nodes.for_change(db, node_id, "id")
    await workspaces.require_person(db, "review a node")
    await lock(db, node["workspace_id"])
    if await db.fetchval(queries.review_node, node["workspace_id"], node_id):
        # Memories that cite it have sound evidence again.
        await _flow(db, node["workspace_id"], [], [node_id])
    return node


async def _flow(
    db: Session,
    workspace_id: str,
    marks: Sequence[Mark],
    changed: Collection[str] = (),
    *,
    direct: bool = False,
) -> None:
    """Carries new marks, and changes in soundness, to all that is derived from their nodes."""
    roots = {*changed, *(mark.node_id for mark in marks)}
    if not roots:
        return
    region = await _Region.below(db, workspace_id, roots)
    seeds: dict[str, set[_Cause]] = defaultdict(set)
    for node_id, cause_id, reason in marks:
        seeds[node_id].add((cause_id, reason))

    rows: list[tuple[object, ...]] = []
    dropped: list[tuple[str, ...]] = []
    for node_id in graphlib.TopologicalSorter(region.sources).static_order():
        had = region.marks[node_id]
        given = seeds.get(node_id, set())
        now = await region.settle(node_id, given, direct)
        rows += ((node_id, *cause, *now[cause]) for cause in now if had.get(cause) != now[cause])
        dropped += ((node_id, *cause) for cause in had if cause not in now)
    if rows:
        await db.execute(queries.write_staleness, workspace_id, *zip(*rows, strict=True))
    if dropped:
        await db.execute(queries.drop_staleness, workspace_id, *zip(*dropped, strict=True))


class _State(NamedTuple):
    held: bool
    direct: bool


def _passing(marks: dict[_Cause, _State]) -> set[_Cause]:
    return {cause for cause, state in marks.items() if not state.held}


class _Region:
    """Some nodes and all that is derived from them, settled one by one, sources first."""

    def __init__(self, db: Session, workspace_id: str, roots: Iterable[str]) -> None:
        self._db = db
        self._workspace_id = workspace_id
        self.sources: dict[str, list[str]] = {root: [] for root in roots}
        self.marks: dict[str, dict[_Cause, _State]] = defaultdict(dict)
        # By memory: whether it has sound evidence outside the region, and what it cites inside.
        self._support: dict[str, Row] = {}
        self._gains: dict[str, set[_Cause]] = {}
        self._losses: dict[str, set[_Cause]] = {}
        self._from_outside: set[tuple[str, str, str]] | None = None

    @classmethod
    async def below(cls, db: Session, workspace_id: str, roots: Collection[str]) -> _Region:
        region = cls(db, workspace_id, roots)
        for row in await db.fetch(queries.derivations_below, workspace_id, list(roots)):
            region.sources.setdefault(row["node_id"], []).append(row["source_id"])
        ids = list(region.sources)
        for row in await db.fetch(queries.marks_of_nodes, workspace_id, ids):
            state = _State(row["held"], row["direct"])
            region.marks[row["node_id"]][row["cause_id"], row["reason"]] = state
        if memories := [node_id for node_id in ids if node_id.startswith("m")]:
            rows = await db.fetch(queries.support_of_memories, workspace_id, memories, ids)
            region._support = {row["id"]: row for row in rows}
        return region

    async def settle(self, node_id: str, given: set[_Cause], direct: bool) -> dict[_Cause, _State]:
        """The node's marks, now that those of its sources are settled."""
        had, sources = self.marks[node_id], self.sources[node_id]
        gained = given.union(*(self._gains[source] for source in sources))
        lost = {
            cause
            for source in sources
            for cause in self._losses[source]
            if cause in had and not had[cause].direct and cause not in gained
        }
        if lost:
            lost -= await self._still_reaching(node_id, lost)

        sound = self._has_sound_evidence(node_id)
        now = self.marks[node_id] = {
            cause: _State(
                held=sound and cause[0] != node_id,
                direct=(direct and cause in given) or (cause in had and had[cause].direct),
            )
            for cause in (had.keys() | gained) - lost
        }
        passed, passes = _passing(had), _passing(now)
        # What arrives anew passes on even if the node had it: those below may have been reviewed.
        self._gains[node_id] = (passes - passed) | (passes & gained)
        self._losses[node_id] = passed - passes
        return now

    def _has_sound_evidence(self, node_id: str) -> bool:
        support = self._support.get(node_id)
        return support is not None and (
            support["sound_outside"] or any(not self.marks[cited] for cited in support["inside"])
        )

    async def _still_reaching(self, node_id: str, lost: set[_Cause]) -> set[_Cause]:
        if self._from_outside is None:
            rows = await self._db.fetch(
                queries.marks_from_outside, self._workspace_id, list(self.sources)
            )
            self._from_outside = {(r["node_id"], r["cause_id"], r["reason"]) for r in rows}
        reaching = {cause for cause in lost if (node_id, *cause) in self._from_outside}
        return reaching.union(*(_passing(self.marks[source]) for source in self.sources[node_id]))
