"""How well each node matches a question by itself: by its words, and by its meaning."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from graph import accounts
from graph.database import Row, Session
from graph.embeddings.search import Meaning
from graph.filters import NodeFilter
from graph.nodes import NodeKind
from graph.queries import queries
from graph.recall.question import Question
from graph.search.keywords import shelves_of

_BY_WORDS = 300
_BY_MEANING = 100
_FIRST_READING = 3_000
# The best match counts as 1 only if it is this good, or else a question with no answer would
# make much of noise: this share of all the question's words, this far above the rest in meaning.
_GOOD_WORD_SHARE = 0.25
_GOOD_LEAD = 0.15

FACETS = ("actor", "agent", "author_id")
# For each facet in which the question names somebody, the values that it names.
Named = dict[str, set[str]]


@dataclass(slots=True)
class Matches:
    # From 0 to 2: up to 1 for words and 1 for meaning.
    strength: dict[str, float] = field(default_factory=dict)
    workspace: dict[str, str] = field(default_factory=dict)
    # The passage nearest in meaning.
    passage: dict[str, int] = field(default_factory=dict)

    def best(self, most: int) -> list[str]:
        return sorted(self.strength, key=self.strength.__getitem__, reverse=True)[:most]

    def include(self, other: Matches, share: float) -> None:
        for node_id, strength in other.strength.items():
            self.strength[node_id] = max(self.strength.get(node_id, 0), share * strength)
        self.workspace |= other.workspace
        self.passage |= other.passage


async def without_speakers(db: Session, question: Question, only: NodeFilter) -> str:
    """The question as it is embedded."""
    spellings = [spelled for word in question.words for spelled in (word, word.capitalize())]
    rows = await db.fetch(queries.speakers_starting_with, only.workspace_id, spellings)
    return question.without(question.names_among({row["actor"]: row["actor"] for row in rows}))


async def find(
    db: Session,
    terms: Sequence[str],
    gist: Meaning,
    kinds: Sequence[NodeKind] | None,
    only: NodeFilter,
    first: int,
) -> Matches:
    wanted = max(_BY_MEANING, first + 1)
    # The model reads the question while PostgreSQL looks for its words.
    near, rows = await asyncio.gather(
        gist.nearest(db, only, kinds, wanted),
        _by_words(db, terms, kinds, only, first),
        return_exceptions=True,
    )
    if isinstance(rows, BaseException):
        raise rows
    if isinstance(near, BaseException):
        raise near

    matches = Matches()
    if rows:
        best = max(rows[0]["score"], _GOOD_WORD_SHARE * rows[0]["full_score"])
        matches.strength = {row["id"]: row["score"] / best for row in rows}
        matches.workspace = {row["id"]: row["workspace_id"] for row in rows}
    if near:
        similarities = [neighbour.similarity for neighbour in near.values()]
        floor = min(similarities) if len(near) == wanted else min(0, *similarities)
        lead = max(max(similarities) - floor, _GOOD_LEAD)
        for node_id, neighbour in near.items():
            by_words = matches.strength.get(node_id, 0)
            matches.strength[node_id] = by_words + (neighbour.similarity - floor) / lead
            matches.workspace[node_id] = neighbour.workspace_id
            matches.passage[node_id] = neighbour.ordinal
    if kinds and NodeKind.RUN in kinds and NodeKind.ENTRY not in kinds:
        turns = await find(db, terms, gist, [NodeKind.ENTRY], only, first)
        await _credit_runs(db, matches, turns)
    return matches


async def _credit_runs(db: Session, matches: Matches, turns: Matches) -> None:
    """A run's own text is only its title, so with turns left out its best one counts."""
    ids = turns.best(_BY_MEANING)
    homes = [turns.workspace[turn] for turn in ids]
    rows = await db.fetch(queries.runs_of_turns, homes, ids)
    # The best comes last, and so stays.
    best = {row["run_id"]: row["id"] for row in sorted(rows, key=lambda r: turns.strength[r["id"]])}
    for run_id, turn in best.items():
        matches.strength[run_id] = matches.strength.get(run_id, 0) + turns.strength[turn]
        matches.workspace[run_id] = turns.workspace[turn]


async def _by_words(
    db: Session,
    terms: Sequence[str],
    kinds: Sequence[NodeKind] | None,
    only: NodeFilter,
    first: int,
) -> list[Row]:
    """Under a filter that few nodes pass, common words are read to their end only if need be."""
    look_up = partial(
        db.fetch, queries.recall_by_words, only.as_sql(), shelves_of(kinds), terms, _BY_WORDS
    )
    if only.project_id or only.tags or only.since or only.until or only.as_of:
        rows = await look_up(_FIRST_READING)
        if len(rows) >= first:
            return rows
    return await look_up(None)


async def named_among(db: Session, question: Question, rows: Sequence[Row]) -> Named:
    """Which of these nodes' speakers, agents and authors the question names."""
    named = {}
    for facet in FACETS:
        names = {row[facet]: row[facet] for row in rows if row[facet]}
        if facet == "author_id":
            users = await accounts.by_ids(db, list(names)) if len(names) > 1 else ()
            names = {user["id"]: user["name"] for user in users if user}
        if found := question.names_among(names):
            named[facet] = found
    return named
