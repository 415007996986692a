"""Writes a node's text to the keyword index, in the transaction that writes the node."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from graph.database import Session
from graph.queries import queries
from graph.search import terms

TOOL_SHELF = "tool"

# About what a small embedding model reads at once.
_PASSAGE_CHARACTERS = 1_000
# Enough that any few words in a row stand together in some passage.
_OVERLAP_CHARACTERS = 120
# The best places to cut come first. Each matches up to the last such place.
_CUTS = [re.compile(rf".*{cut}", re.DOTALL) for cut in (r"\n\s*\n", r"[.!?\n。]\s", r"\s", r"\W")]
_PASSAGES_AT_ONCE = 100
_WORD_START = re.compile(r"(?<=\W)\w")


@dataclass(frozen=True, slots=True)
class Document:
    workspace_id: str
    node_id: str
    # The node's kind, or TOOL_SHELF.
    shelf: str
    # Its title and other names. A match there counts for more.
    titles: Sequence[str]
    texts: Sequence[str]


async def write(db: Session, documents: Sequence[Document], *, replacing: bool = False) -> None:
    """Indexes new nodes, or with `replacing` any mix of new and changed ones."""
    shelves: dict[tuple[str, str], list[Document]] = defaultdict(list)
    for document in documents:
        shelves[document.workspace_id, document.shelf].append(document)

    # PostgreSQL files each lot while the next is being cut into terms.
    filing: asyncio.Task[None] | None = None
    try:
        for (workspace_id, shelf), shelved in shelves.items():
            lot = _Lot()
            for document in shelved:
                if len(lot.passages) >= _PASSAGES_AT_ONCE:
                    if filing:
                        await filing
                    filing = asyncio.create_task(_file(db, workspace_id, shelf, lot, replacing))
                    await asyncio.sleep(0)
                    lot = _Lot()
                await lot.add(document)
            if filing:
                await filing
            await _file(db, workspace_id, shelf, lot, replacing)
    finally:
        if filing:
            filing.cancel()
            await asyncio.gather(filing, return_exceptions=True)


@dataclass(slots=True)
class _Lot:
    passages: list[tuple[str, int, str, str]] = field(default_factory=list)
    # Of each node, in terms.
    lengths: dict[str, int] = field(default_factory=dict)

    async def add(self, document: Document) -> None:
        total = 0
        for ordinal, text in enumerate(_passages(document)):
            vector, length = _tsvector(text, document.titles if ordinal == 0 else ())
            self.passages.append((document.node_id, ordinal, text, vector))
            total += length
            if ordinal % _PASSAGES_AT_ONCE == _PASSAGES_AT_ONCE - 1:
                await asyncio.sleep(0)  # Other requests get their turn during a long text.
        self.lengths[document.node_id] = total


async def _file(db: Session, workspace_id: str, shelf: str, lot: _Lot, replacing: bool) -> None:
    given = workspace_id, list(lot.lengths), *zip(*lot.passages, strict=True)
    if replacing:
        await db.execute(queries.drop_outdated_passages, *given)
    statement = queries.index_passages if shelf == TOOL_SHELF else queries.index_and_embed_passages
    await db.execute(statement, *given, shelf, list(lot.lengths.values()))


def _passages(document: Document) -> Iterator[str]:
    """At least one, which carries the titles."""
    for text in [text for text in document.texts if text] or [""]:
        start = 0
        while len(text) - start > _PASSAGE_CHARACTERS:
            earliest, latest = start + _PASSAGE_CHARACTERS // 2, start + _PASSAGE_CHARACTERS
            cuts = (cut.match(text, earliest, latest) for cut in _CUTS)
            end = next((cut.end() for cut in cuts if cut), latest)
            yield text[start:end]
            word = _WORD_START.search(text, end - _OVERLAP_CHARACTERS, end + 1)
            start = word.start() if word else end - _OVERLAP_CHARACTERS
        yield text[start:]


def _tsvector(text: str, titles: Sequence[str]) -> tuple[str, int]:
    """A passage's terms as a tsvector literal, and their number. No term needs quoting."""
    lexemes: list[str] = []
    position = 1
    for part, is_title in ((text, False), *((title, True) for title in titles)):
        sequence = terms.sequence(part)
        placed = list(enumerate(sequence, position))
        if not part.isascii():
            placed += [(at, head) for at, term in placed if (head := terms.first_character(term))]
        placed += [(position, joint) for joint in terms.joints(part)]
        if is_title:
            placed += [(position, terms.in_title(term)) for _, term in placed]
            placed.append((position, terms.whole_title(sequence)))
        lexemes += [f"{term}:{at}" for at, term in placed]
        # The gap keeps a phrase from running on into a title.
        position += len(sequence) + 1
    return " ".join(lexemes), position
