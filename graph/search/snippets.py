"""The stretch of a node's text that shows why it matched."""

from collections.abc import Sequence

from graph.database import Session
from graph.queries import queries
from graph.search import terms
from graph.search.query import Query, lexeme

_CHARACTERS = 240
_LEAD = 60


async def of_hits(db: Session, hits: Sequence[tuple[str, Query]]) -> list[str]:
    """For each node's id and the query that found it."""
    tsqueries = {query: _tsqueries(query) for query in {query for _, query in hits}}
    columns = zip(*((node_id, *tsqueries[query]) for node_id, query in hits), strict=True)
    rows = await db.fetch(queries.best_passages, *columns)
    return [cut(row["content"] or "", query) for row, (_, query) in zip(rows, hits, strict=True)]


def _tsqueries(query: Query) -> tuple[str, str]:
    """What the best passage should match, and what at least."""
    loose = " | ".join(map(lexeme, query.terms))
    wholes = (" & ".join([*map(lexeme, a.required), *a.phrases]) for a in query.alternatives)
    return " | ".join(wholes) or loose, loose


def cut(passage: str, query: Query) -> str:
    """One line of plain text, around the place where most of the query's words stand."""
    text = " ".join(passage.split())
    if len(text) <= _CHARACTERS:
        return text
    folded = terms.fold(text)
    # A stem may end in an `i` or `e` that the word does not have.
    stems = [term.rstrip("ie") if len(term) > 3 else term for term in query.terms]
    places = _places(folded, query.typed) or _places(folded, stems) or [0]
    place = max(places, key=lambda at: sum(0 <= p - at < _CHARACTERS - _LEAD for p in places))
    if len(folded) != len(text):
        place -= len(terms.fold(text[:place])) - min(place, len(text))

    start = max(0, min(place - _LEAD, len(text) - _CHARACTERS))
    end = start + _CHARACTERS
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
