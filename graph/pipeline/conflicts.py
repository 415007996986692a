"""Memories that cannot both be true: one supersedes the other, or a person is asked."""

import asyncio
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from graph import insights, links, staleness
from graph.batches import grouped
from graph.database import Row, Session
from graph.extraction import Relation, compare
from graph.filters import NodeFilter
from graph.insights import InsightDraft
from graph.links import LinkDraft, LinkStatus, Rel
from graph.memory import corrections
from graph.memory.remembering import STATEMENT_CHARACTERS
from graph.queries import queries

_NEIGHBOURS = 30
# Many values for one thing would otherwise each be set against all the others.
_MOST_OPPONENTS = 5
# A correction still retires what was said before it when it has been corrected in its turn.
_SAID = NodeFilter(all_scopes=True, states=("fact", "inference", "unverified", "superseded"))

Pair = tuple[str, str]


@dataclass(slots=True)
class _Memory:
    row: Row
    # Rows of `sayings_of_memories`.
    sayings: Sequence[Row]
    current: bool

    @property
    def last(self) -> Row:
        return max(self.sayings, key=_order)


def _order(saying: Row) -> tuple[Any, ...]:
    return saying["said_at"], saying["source_ref"] or "", saying["quote_start"] or 0


async def find(db: Session, workspace_id: str, memories: Sequence[Row]) -> set[Pair]:
    """Each of these memories with the neighbours that it is at odds with. It takes no lock."""
    ids = [memory["id"] for memory in memories]
    similar = await db.fetch(queries.similar_memories, ids, _NEIGHBOURS, _SAID.as_sql())
    rows = await _standings(db, workspace_id, {row["id"] for row in similar})
    await db.close()

    def at_odds() -> set[Pair]:
        pairs = set()
        for memory, near in zip(memories, grouped(ids, similar), strict=True):
            others = [rows[row["id"]] for row in near]
            found = [other["id"] for other in others if _disagree(memory, other, offered=True)]
            pairs |= {(memory["id"], other) for other in found[:_MOST_OPPONENTS]}
        return pairs

    return await asyncio.to_thread(at_odds)


async def _standings(db: Session, workspace_id: str, ids: Collection[str]) -> dict[str, Row]:
    rows = await db.fetch(queries.memory_standings, workspace_id, list(ids), _SAID.as_sql())
    return {row["id"]: row for row in rows}


def _disagree(one: Row, other: Row, *, offered: bool) -> bool:
    """`offered` takes either as a correction, which sets some statements against each other."""
    texts = one["content"], other["content"]
    if (one["project_id"], one["audience"]) != (other["project_id"], other["audience"]):
        return False
    if one["personal"] and other["personal"] and one["speaker"] != other["speaker"]:
        return False
    if max(map(len, texts)) > STATEMENT_CHARACTERS:
        return False
    either_way = {compare(*pair, is_correction=offered) for pair in (texts, texts[::-1])}
    return not either_way.isdisjoint((Relation.CORRECTS, Relation.CONFLICTS))


async def settle(db: Session, workspace_id: str, pairs: Collection[Pair]) -> None:
    """Goes by when things were said, so the order in which they arrived makes no difference."""
    if not pairs:
        return
    await staleness.lock(db, workspace_id)
    rows = await _standings(db, workspace_id, {end for pair in pairs for end in pair})
    ids = list(rows)
    said = grouped(ids, await db.fetch(queries.sayings_of_memories, workspace_id, ids))
    memories = {
        memory_id: _Memory(rows[memory_id], sayings, rows[memory_id]["current"])
        for memory_id, sayings in zip(ids, said, strict=True)
        if sayings
    }
    in_order = sorted(memories, key=lambda memory_id: _order(memories[memory_id].last))
    place = {memory_id: position for position, memory_id in enumerate(in_order)}
    places = {tuple(sorted(place[end] for end in pair)) for pair in pairs if {*pair} <= {*place}}

    unsettled = []
    for old, new in ([memories[in_order[at]] for at in pair] for pair in sorted(places)):
        link = await db.fetchrow(queries.contradiction_between, old.row["id"], new.row["id"])
        # A retired link says that somebody chose to keep both.
        if not old.current or (link and link["status"] == LinkStatus.RETIRED):
            continue
        successor = _corrects(old, new) and await _current_form(db, workspace_id, new.row["id"])
        if successor and successor != old.row["id"]:
            old.current = not await corrections.supersede(db, old.row["id"], successor)
        offered = any(saying["corrects"] for saying in new.sayings)
        if link is None and _disagree(old.row, new.row, offered=offered):
            unsettled.append((old, new))
    for old, new in unsettled:
        if old.current and new.current:
            await _ask_a_person(db, workspace_id, old, new)


def _corrects(old: _Memory, new: _Memory) -> bool:
    """Whether the only person who said `old` clearly took it back, in words that were checked."""
    speakers = {(saying["author_id"], saying["actor"]) for saying in old.sayings}
    by_a_person = any(saying["own_words"] for saying in old.sayings)
    return new.row["expires_at"] is None and any(
        saying["checked"]
        and (saying["own_words"] or not by_a_person)
        and speakers == {(saying["author_id"], saying["actor"])}
        and _is_later(saying, old.last)
        and compare(
            old.row["content"],
            saying["wording"] or new.row["content"],
            is_correction=saying["corrects"],
        )
        is Relation.CORRECTS
        for saying in new.sayings
    )


def _is_later(saying: Row, other: Row) -> bool:
    """Two turns with one time are in order only within a run."""
    ordered = saying["said_at"] != other["said_at"] or saying["run_id"] == other["run_id"]
    return ordered and _order(saying) > _order(other)


async def _current_form(db: Session, workspace_id: str, memory_id: str | None) -> str | None:
    """The memory, or the last of its successors. None if that no longer stands."""
    while memory_id and (row := (await _standings(db, workspace_id, [memory_id])).get(memory_id)):
        if row["current"]:
            return memory_id
        memory_id = row["superseded_by"]
    return None


async def _ask_a_person(db: Session, workspace_id: str, old: _Memory, new: _Memory) -> None:
    link = await corrections.contradict(db, new.row["id"], old.row["id"])
    sides = "\n".join(
        f"- {' '.join(side.row['content'].split())} "
        f"({side.last['said_at']:%Y-%m-%d}, {side.row['id']})"
        for side in (old, new)
    )
    draft = InsightDraft(
        title=f"Two memories disagree: {textwrap.shorten(new.row['content'], 160)}",
        body=f"{sides}\n\nBoth are kept until you choose one, or both, in the review queue.",
        kind="contradiction",
        source=link["id"],
        workspace_id=workspace_id,
    )
    insight = await insights.add(db, draft)
    sources = [LinkDraft(insight["id"], side.row["id"], Rel.DERIVED_FROM) for side in (old, new)]
    await links.add(db, sources, new_sources=True)
