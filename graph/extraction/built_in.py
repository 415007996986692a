"""The default source of extraction. It selects from what was said, with no model or network."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from graph.extraction.artifacts import artifacts
from graph.extraction.candidates import candidates
from graph.extraction.doubts import holds_secret
from graph.extraction.keywords import keywords
from graph.extraction.names import category, entities
from graph.extraction.records import Extraction, Kind, Turn, merge
from graph.extraction.speech import Sentence, own_sentences, sentences, typed_part

_HIGHLIGHT_WIDTH = 240
# An assistant says much more than its user, and less of it is the point.
_USER_WEIGHT = 3
_ASSISTANT_SENTENCES = 30
_DECORATION = re.compile(r"^(?:Perfect|Great|Excellent|Sure)!\s|\*\*|\[([^\[\]]*)\]\([^()]*\)")
# The end of a list's item, which would run on into the next.
_UNPUNCTUATED = re.compile(r"(?<![.!?:;,。！？])\n")


def extract(turns: Sequence[Turn], context: Sequence[Turn] = ()) -> Extraction:
    """Read a window of a run, or one loose entry.

    `context` holds the turns just before the window. It only explains what the window refers to,
    and yields nothing itself.
    """
    return merge([*_each_turn(turns, context), Extraction(artifacts=artifacts(turns))])


def _each_turn(turns: Sequence[Turn], context: Sequence[Turn]) -> Iterator[Extraction]:
    spoken = (turn for turn in reversed(context) if turn.by_user or turn.by_assistant)
    last = next(spoken, None)
    for turn in turns:
        if turn.by_user:
            yield _user_turn(turn, last if last and last.by_assistant else None)
            last = turn
        elif turn.by_assistant:
            yield _assistant_turn(turn)
            last = turn


def _user_turn(turn: Turn, offer: Turn | None) -> Extraction:
    own = own_sentences(typed_part(turn))
    found = tuple(candidates(turn, own, offer))
    text = _joined(own)
    words = Counter(keywords(text))
    label = "User: " if turn.role else ""
    is_cut = bool(own) and f"{own[-1].text}:" in turn.text
    return Extraction(
        highlights=(label + _opening(text + ": …" * is_cut),) if words else (),
        keyword_counts=dict.fromkeys(words, _USER_WEIGHT),
        entity_counts=dict.fromkeys(entities(text), _USER_WEIGHT),
        decisions=tuple(each.content for each in found if each.kind is Kind.DECISION),
        candidates=found,
    )


def _assistant_turn(turn: Turn) -> Extraction:
    text = _joined(list(islice(sentences(turn.text), _ASSISTANT_SENTENCES)))
    # An assistant writes headings and labels with a capital, so that alone makes no name.
    named = (n for n in entities(text) if category(n) or not (n.isalpha() and n.istitle()))
    return Extraction(
        outcome=f"Assistant: {_opening(text)}" if text else "",
        keyword_counts=dict.fromkeys(keywords(text), 1),
        entity_counts=dict.fromkeys(named, 1),
    )


def _joined(said: Sequence[Sentence]) -> str:
    return "\n".join(sentence.text for sentence in said if not holds_secret(sentence.text))


def _opening(text: str) -> str:
    plain = _UNPUNCTUATED.sub("; ", _DECORATION.sub(r"\1", text[: 3 * _HIGHLIGHT_WIDTH]))
    return textwrap.shorten(plain, _HIGHLIGHT_WIDTH, placeholder=" …")
