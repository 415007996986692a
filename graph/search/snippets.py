"""The stretch of a node's text that shows why it matched."""

from collections.abc import Sequence

from graph.database import Session
from graph.queries import queries
from graph.search import terms
from graph.search.query import Query, lexeme

_CHARACTERS = 240
_LEAD = 60

# A node's id, the query that found it, and the passage nearest in meaning if one is known.
Match = tuple[str, Query, int | None]


async def of_hits(db: Session, hits: Sequence[Match]) -> list[str]:
    return await excerpts(db, hits, _CHARACTERS)


async def excerpts(db: Session, hits: Sequence[Match], size: int) -> list[str]:
    if not hits:
        return []
    tsqueries = {query: _tsqueries(query) for query in {query for _, query, _ in hits}}
    wanted = ((node_id, *tsqueries[query], passage) for node_id, query, passage in hits)
    rows = await db.fetch(queries.best_passages, *zip(*wanted, strict=True))
    return [_cut(row["content"] or "", hit[1], size) for row, hit in zip(rows, hits, strict=True)]


def _tsqueries(query: Query) -> tuple[str, str]:
    """What the best passage should match, and what at least."""
    every = list(map(lexeme, query.terms))
    wholes = (" & ".join([*map(lexeme, a.required), *a.phrases]) for a in query.alternatives)
    return " | ".join(wholes) or " & ".join(every), " | ".join(every)


def _cut(passage: str, query: Query, size: int) -> str:
    """One line of plain text, around the place where most of the query's words stand."""
    text = " ".join(passage.split())
    if len(text) <= size:
        return text
    folded = terms.fold(text)
    # A stem may end in an `i` or `e` that the word does not have.
    stems = [term.rstrip("ie") if len(term) > 3 else term for term in query.terms]
    places = _places(folded, query.typed) or _places(folded, stems) or [0]
    place = max(places, key=lambda at: sum(0 <= p - at < size - _LEAD for p in places))
    if len(folded) != len(text):
        place -= len(terms.fold(text[:place])) - min(place, len(text))

    start = max(0, min(place - _LEAD, len(text) - size))
    end = start + size
    if start:
        start = max(start, text.find(" ", start, min(place, start + 20)) + 1)
    if end < len(text) and (space := text.rfind(" ", end - 20, end + 1)) > 0:
        end = space
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"


def _places(folded: str, needles: Sequence[str]) -> list[int]:
    """Where each needle first starts a word, for those that do."""
    places = []
    for needle in needles:
        at = folded.find(needle)
        while at > 0 and needle.isascii() and "a" <= folded[at - 1] <= "z":
            at = folded.find(needle, at + 1)
        if at >= 0:
            places.append(at)
    return sorted(places)
