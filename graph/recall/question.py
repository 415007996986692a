"""What a question asks about, and who and when it names."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from graph.recall import periods
from graph.search import query, terms

_MOST_TERMS = 32
_FUNCTION_WORDS = """
    a about after all also am an and any are as at be because been before being both but by can
    could did do does doing done during each for from had has have having he her here hers him his
    how i if in into is it its just me might more most my no nor not of off on once only or other
    our out over s same she should so some such t than that the their them then there these they
    this those through to too under until up us very was we were what when where which while who
    whom whose why will with would you your
"""
# A question uses these to frame what it wants, and the answer does not repeat them.
_FRAMING_WORDS = "say said tell told mention kind sort thing happen"
_FUNCTION_TERMS = frozenset(terms.sequence(f"{_FUNCTION_WORDS} {_FRAMING_WORDS}"))
# These name a role, and are as often the subject of a question as its speaker.
_NOT_NAMES = frozenset([*_FUNCTION_WORDS.split(), "user", "assistant", "agent", "human", "system"])
_ASKS_WHEN = re.compile(
    r"\W*(?:(?:since )?when|how long|(?:in |on )?(?:what|which) (?:year|month|day|date|time))\b",
    re.IGNORECASE,
)
_NAME = re.compile(r"[^\W_]+")
_WORD_AND_POSSESSIVE = re.compile(r"([^\W_]+)(?:['’]s\b)?")

TIME_WORDS = " | ".join(
    map(
        query.lexeme,
        terms.sequence(
            """yesterday today tonight tomorrow ago recently last next week weekend month year
            monday tuesday wednesday thursday friday saturday sunday"""
        ),
    )
)


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    terms: list[str]
    # Folded words that could be somebody's name.
    words: frozenset[str]
    period: periods.Period | None
    asks_when: bool

    def names_among(self, names: Mapping[str, str]) -> set[str]:
        """The keys whose name the question uses. Its first word is enough."""
        return {key for key, name in names.items() if _first_word(name) in self.words}

    def without(self, names: Iterable[str]) -> str:
        """A speaker's name would draw an embedding to everything that person said or was told."""
        parts = {part for name in names for part in _NAME.findall(terms.fold(name))}
        rest = _WORD_AND_POSSESSIVE.sub(
            lambda word: "" if terms.fold(word[1]) in parts else word[0], self.text
        )
        return rest if _NAME.search(rest) else self.text

    def for_snippets(self) -> query.Query:
        return query.Query([], self.terms, [])


def read(text: str) -> Question:
    query.check_length(text)
    every = list(dict.fromkeys(terms.sequence(text) + terms.joints(text)))
    telling = [term for term in every if term not in _FUNCTION_TERMS] or every
    if len(telling) > _MOST_TERMS:
        # Longer words are the rarer ones, as a rule.
        telling = sorted(telling, key=len, reverse=True)[:_MOST_TERMS]
    return Question(
        text,
        telling,
        frozenset(_NAME.findall(terms.fold(text))) - _NOT_NAMES,
        periods.named_in(text, datetime.now(UTC)),
        bool(_ASKS_WHEN.match(text)),
    )


def _first_word(name: str) -> str | None:
    word = _NAME.search(terms.fold(name))
    return word[0] if word else None
