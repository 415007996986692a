"""Reads web-search syntax: all words, "quoted phrases", `or`, and -word. Nothing is an error."""

import re
from dataclasses import dataclass, field

from graph.errors import LimitExceeded
from graph.search import terms

MOST_CHARACTERS = 10_000
MOST_ALTERNATIVES = 50
# A longer phrase is checked in overlapping stretches, each of which fits one passage.
_STRETCH = 6
_PART = re.compile(r'(-?)(?:["“”„]([^"“”„]*)["“”„]?|([^\s"“”„]+))')


@dataclass(slots=True)
class Alternative:
    """What stands between two `or`s. Phrases and exclusions are tsquery literals."""

    required: list[str] = field(default_factory=list)
    titled: list[str] = field(default_factory=list)
    phrases: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True, eq=False)
class Query:
    alternatives: list[Alternative]
    terms: list[str]
    # The words and phrases as typed, folded.
    typed: list[str]

    @property
    def bonuses(self) -> list[str]:
        return [*map(terms.in_title, self.terms), terms.whole_title(self.terms)]


def check_length(text: str) -> None:
    if len(text) > MOST_CHARACTERS:
        raise LimitExceeded(f"Shorten this to {MOST_CHARACTERS:,} characters.", field="query")


def parse(text: str) -> Query:
    check_length(text)
    alternatives = [Alternative()]
    scored: dict[str, None] = {}
    typed = []
    parts = _PART.findall(text)
    for place, (minus, quoted, bare) in enumerate(parts):
        if bare.lower() == "or" and not minus and len(parts) > 1:
            if place:
                alternatives.append(Alternative())
            continue
        words, current = quoted or bare, alternatives[-1]
        sequence, joints = terms.sequence(words), terms.joints(words)
        if not sequence:
            continue
        # A command-line option such as --force is a word, and no exclusion.
        if minus and not bare.startswith("-"):
            current.excluded.append(" & ".join([_phrase(sequence), *map(lexeme, joints)]))
            continue
        current.required += sequence + joints
        current.titled += map(terms.in_title, sequence + joints)
        starts = range(0, len(sequence) - 1, _STRETCH - 1)
        current.phrases += (_phrase(sequence[start : start + _STRETCH]) for start in starts)
        scored.update(dict.fromkeys(sequence))
        typed.append(terms.fold(words))

    alternatives = [alternative for alternative in alternatives if alternative.required]
    if len(alternatives) > MOST_ALTERNATIVES:
        raise LimitExceeded(f"Use `or` fewer than {MOST_ALTERNATIVES} times.", field="query")
    return Query(alternatives, list(scored), typed)


def lexeme(term: str) -> str:
    """No term holds a quote or a backslash."""
    return f"'{term}'"


def _phrase(sequence: list[str]) -> str:
    return " <-> ".join(map(lexeme, sequence))
