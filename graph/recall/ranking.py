"""Ranks nodes for a question: their own match, what surrounds them, and who said them when."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypedDict

from graph import checks
from graph.batches import grouped
from graph.database import Row, Session
from graph.embeddings.search import Meaning, is_complete
from graph.filters import NodeFilter
from graph.links import Rel
from graph.nodes import NodeKind
from graph.queries import queries
from graph.recall import matches
from graph.recall.matches import Matches, Named
from graph.recall.question import TIME_WORDS, Question, read
from graph.search.keywords import hit

_SEEDS = 30
_LINKS_FOLLOWED = 5
# Every turn is PART_OF its run, which counts in its own way.
_LINKED_BY = [Rel.MENTIONS, Rel.RELATES, Rel.DERIVED_FROM]

# The share of another node's match that a node gains. An answer often has none of the words of
# the question before it.
_FROM_QUESTION_BEFORE = 0.5
_FROM_TURN_BEFORE = 0.2
_FROM_TURN_AFTER = 0.3
_FROM_TWO_TURNS_AWAY = 0.15
_FROM_BEST_OF_RUN = 0.4
# A generated page or insight repeats memories, which repeat turns. It comes after both.
_GENERATED = 0.25
_FROM_LINKED = 0.2
# About what a well-matching turn gains from its run, so that a node with no run can compete.
_STANDING_ALONE = 1.5

_FROM_SOMEONE_ELSE = 0.5
_IN_PERIOD = 3
_BEST_OF_PERIOD = 0.4
_LONG_ENOUGH = 2
_TELLS_TIME = 1.2
_STALE = 0.7
_BY_STATE = {"fact": 1.4, "inference": 1.15, "pinned": 1.15}
# A run is known by its first prompt, which is a turn as well.
_RUN = 0.3


class Recalled(TypedDict):
    hits: list[Row]
    # The filter, as a key.
    scope: NodeFilter


async def recall(
    db: Session, text: str, kinds: Sequence[NodeKind] | None, only: NodeFilter, first: int
) -> Recalled:
    checks.count(first, "first", db.limits.first)
    question, scope = read(text), replace(only, tags=tuple(only.tags))
    if not question.terms:
        return {"hits": [], "scope": scope}

    gist = Meaning(await matches.without_speakers(db, question, only))
    found = await matches.find(db, question.terms, gist, kinds, only, first)
    seeds = found.best(max(_SEEDS, 2 * first))
    if question.period:
        since, until = question.period.reach
        then = replace(
            only, since=max(since, only.since or since), until=min(until, only.until or until)
        )
        of_period = await matches.find(db, question.terms, gist, kinds, then, first)
        found.include(of_period, _BEST_OF_PERIOD)
        seeds = list(dict.fromkeys(seeds + of_period.best(max(_SEEDS // 2, first))))
    if not seeds:
        return {"hits": [], "scope": scope}

    homes = [found.workspace[seed] for seed in seeds]
    around = await db.fetch(queries.surroundings, homes, seeds, _LINKED_BY, _LINKS_FOLLOWED)
    pool = {
        node_id: row["workspace_id"]
        for row in around
        for node_id in (row["id"], *row["before"], *row["after"], *row["linked"])
        # Two turns away, a turn with no match of its own gains too little to be shown.
        if node_id in found.strength or node_id not in row["before"][1:] + row["after"][1:]
    }
    nodes = await db.fetch(
        queries.recall_traits,
        only.as_sql(),
        list(kinds or NodeKind),
        list(pool.values()),
        list(pool),
        TIME_WORDS,
    )
    scores = _with_surroundings(found, around, {node["id"]: node for node in nodes})
    named = await matches.named_among(db, question, nodes)
    usual_size = sum(node["size"] for node in nodes) / max(len(nodes), 1) + 1
    for node in nodes:
        scores[node["id"]] *= _weight(node, question, named, usual_size)

    nodes.sort(key=lambda node: (scores[node["id"]], node["id"]), reverse=True)
    asked = question.for_snippets()
    hits = [hit(n, scores[n["id"]], asked, found.passage.get(n["id"])) for n in nodes[:first]]
    sides = await _with_contradictions(db, hits, only)
    wanted = tuple(kind[0] for kind in kinds or NodeKind)
    return {"hits": [h for h in sides if h["id"].startswith(wanted)][:first], "scope": scope}


def _with_surroundings(
    found: Matches, around: Sequence[Row], nodes: Mapping[str, Row]
) -> dict[str, float]:
    """Each node's own match, plus shares of its neighbours' and its run's."""
    own = found.strength
    gains: dict[str, float] = defaultdict(float)
    adjoining = {(turn, row["id"]) for row in around for turn in row["before"][:1]}
    adjoining |= {(row["id"], turn) for row in around for turn in row["after"][:1]}
    two_apart = [(row["id"], t) for row in around for t in row["before"][1:] + row["after"][1:]]
    linked = [(row["id"], other) for row in around for other in row["linked"]]
    for earlier, later in sorted(adjoining):
        asks = earlier in nodes and nodes[earlier]["asks"]
        gains[later] += (_FROM_QUESTION_BEFORE if asks else _FROM_TURN_BEFORE) * own.get(earlier, 0)
        gains[earlier] += _FROM_TURN_AFTER * own.get(later, 0)
    # Only the best of these counts, or a node with many links would win every time.
    for pairs, share in ((two_apart, _FROM_TWO_TURNS_AWAY), (linked, _FROM_LINKED)):
        best: dict[str, float] = defaultdict(float)
        for one, other in pairs:
            best[one] = max(best[one], own.get(other, 0))
            best[other] = max(best[other], own.get(one, 0))
        for node_id, strength in best.items():
            gains[node_id] += share * strength

    best_of_run: dict[str, float] = defaultdict(float)
    for node_id, node in nodes.items():
        best_of_run[node["run_id"]] = max(best_of_run[node["run_id"]], own.get(node_id, 0))
    return {
        node_id: gains[node_id]
        + (
            own.get(node_id, 0) + _FROM_BEST_OF_RUN * best_of_run[node["run_id"]]
            if node["run_id"]
            else own.get(node_id, 0) * _STANDING_ALONE
        )
        for node_id, node in nodes.items()
    }


def _weight(node: Row, question: Question, named: Named, usual_size: float) -> float:
    weight = _BY_STATE.get(node["state"], 1)
    if node["run_id"]:
        # "Thanks!" stands beside the answer as often as the answer does.
        weight *= min((node["size"] + 1) / usual_size, _LONG_ENOUGH) ** 0.2
    for facet, values in named.items():
        if node[facet] and node[facet] not in values:
            weight *= _FROM_SOMEONE_ELSE
    if question.period:
        weight *= 1 + (_IN_PERIOD - 1) * question.period.closeness(node["occurred_at"])
    if question.asks_when and node["tells_time"]:
        weight *= _TELLS_TIME
    if node["is_stale"]:
        weight *= _STALE
    if node["agent"] == "oceandb" and node["id"][0] in (NodeKind.PAGE[0], NodeKind.INSIGHT[0]):
        weight *= _GENERATED
    return weight * _RUN if node["id"][0] == NodeKind.RUN[0] else weight


async def _with_contradictions(db: Session, hits: Sequence[Row], only: NodeFilter) -> list[Row]:
    """Puts the other side of a contradiction right after the first."""
    opponents = await opponents_of(db, hits, only)
    ordered: dict[str, Row] = {}
    for found in hits:
        if found["id"] not in ordered:
            ordered[found["id"]] = found
            for opponent in opponents[found["id"]]:
                ordered.setdefault(opponent["id"], hit(opponent, found["score"], found["query"]))
    return list(ordered.values())


async def opponents_of(db: Session, nodes: Sequence[Row], only: NodeFilter) -> dict[str, list[Row]]:
    """What contradicts each node and still stands, whatever its tags, project and time."""
    ids = [node["id"] for node in nodes]
    homes = [node["workspace_id"] for node in nodes]
    wider = replace(only, since=None, until=None)
    rows = await db.fetch(queries.contradictions_of, wider.as_sql(), homes, ids)
    return dict(zip(ids, grouped(ids, rows), strict=True))


async def are_complete(db: Session, scopes: Sequence[NodeFilter]) -> list[bool]:
    return [await is_complete(db, only) for only in scopes]
