"""Reduce a statement to what it asserts, dropping only what cannot change its meaning."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from graph.extraction.names import category, entity_key
from graph.extraction.vocabulary import pattern, straighten, words

Tokens = tuple[str, ...]

_TOKEN = re.compile(
    r"\d+(?:[.,:/-]\d+)*(?=[A-Za-z]{1,3}\b(?![.-]\w))|[-~^/.@]*\w+(?:[-./:@'+,]+\w+)*[+#/]*"
    r"|[<>=!]=|[^\s.,;:!`\"'*。、]|(?<!\*)\*(?!\*)"
)
_OPENING = pattern(r"""
    (?:(?P<revises>actually|correction|(?:no|nope|sorry|wait)(?=[,.:!])|scratch that|update(?=:)
    |that is wrong|change of plans?|on second thoughts?|i was wrong|i changed my mind)
    |(?P<onward>from now on|going forward)|ok(?:ay)?(?=,)|please|fyi|btw|by the way|also(?=,)
    |(?:remember|note|keep in mind)(?: that|(?=:))|(?:agreed|decision|decided)(?=:))\b[\s,.:!—–]*
""")
_REWORDINGS = [
    (pattern(source), replacement)
    for source, replacement in [
        (r"\bcan'?t\b|\bcannot\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"\b(do|does|is|are|must|should|did)n'?t\b", r"\1 not"),
        (r"\bi'?m\b", "I am"),
        (r"\bwe're\b", "we are"),
        (r"\b(we|i)'ve\b", r"\1 have"),
        (r"\b(we|i)'ll\b", r"\1 will"),
        (r"\bthat'?s\b", "that is"),
        (r"\b(?:(?:do|does) not(?: ever)?|never)\b", "not"),
        (r"\b(?:has|have|needs?) to\b(?<!not have to)(?<!not need to)", "must"),
        (r"(?<=\d),(?=\d{3}\b)", ""),
        (r"(?<=\bi )really |,? please\W*$", ""),
    ]
]
_PLAIN_FORMS = [
    (pattern(source), replacement)
    for source, replacement in [
        (r"^(?:let'?s|we will(?= use| go with)|we (?:have )?decided to|we) (?=[a-z])", ""),
        (r"^always ", ""),
        (
            r"^(?:go with|are using|using|going with|(?:have )?(?:chose|decided on|settled on)) ",
            "use ",
        ),
        (
            r"^(for|in) ([\w -]{1,40}?)(?:, (?:we )?| we )(use [^,]{1,60}?)"
            r"(, not [^,]{1,40}?)?\W*$",
            r"\3\4 \1 \2",
        ),
        (r"(?<=\w) here\W*$", ""),
    ]
]
# Each of these says outright that something earlier no longer holds.
_REVISIONS = [
    (pattern(source), replacement)
    for source, replacement in [
        (r"\bno longer\b", "not"),
        (r" any ?more\b", ""),
        (r"^(?:we (?:have )?)?stop(?:ped)? using\b", "not use"),
        (r"\b(?:(?:has|have) moved|(?:has |have )?changed) to\b", "is"),
        (
            r"^(?:we (?:have )?)?(?:switched|changed|moved) (the [\w -]{1,40}) from (\S+) to (\S+)",
            r"\1 is \3 instead of \2",
        ),
        (
            r"^we (?:have )?(?:switched|moved|migrated) (the [\w -]{1,40}) to (\S+?)\W*$",
            r"use \2 for \1",
        ),
        (r"^we (?:have )?changed (the [\w -]{1,40}) to (\S+)$", r"\1 is \2"),
        (r" instead\W*$", ""),
        (
            r"^(?:we (?:have |are )?)?(?:switch|mov|migrat)(?:ed|ing) from (\S+) to (\S+)",
            r"use \2 instead of \1",
        ),
        (r"^(?:we (?:have |are )?switch(?:ed|ing)|let'?s switch) to\b", "use"),
    ]
]
_NOW = pattern(r"(?<!for )(?<!until )(?<!right )(?<!from )(?<!by )\bnow\b|\bfrom now on\b")
_TENTATIVE = pattern(r"\?|\b(?:maybe|might|perhaps|probably|could|for now|this time|if|unless)\b")
_REASON = pattern(r",? because\b|, (?:so|since|(?:we )?use)\b|; ")
_REJECTED = pattern(r"""
    (?:, ?not| instead of| rather than) (.{1,80}?)(?= (?:for|in|on|at|when|with|to) |,|\W*$)
""")
_ARTICLES = words("a an the")
_NO_ARTICLE = pattern(r"a(?: (?:few|little|is|and|or|for|to|in)\b|\W*$)")
_NUMBER_WORDS = (
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
)
_SAME_WORD = {word: str(number) for number, word in enumerate(_NUMBER_WORDS)} | {
    f"{verb}s": verb for verb in words("use need support require prefer listen live allow")
}


@dataclass(frozen=True, slots=True)
class Reading:
    # Everything the statement says, in order.
    tokens: Tokens
    # The same without its reason and without the alternative that it rejects.
    claim: Tokens
    rejected: Tokens
    # The words of the claim that were written as names.
    names: frozenset[str]
    revises: bool
    says_now: bool
    tentative: bool


# Consolidation sets each memory against thirty neighbours, which are often the same.
@lru_cache(maxsize=2_000)
def read(statement: str) -> Reading:
    text = " ".join(straighten(unicodedata.normalize("NFC", statement)).split())
    for form, replacement in _REWORDINGS:
        text = form.sub(replacement, text)
    revises = says_now = False
    position = 0
    while opening := _OPENING.match(text, position):
        revises |= bool(opening["revises"])
        says_now |= bool(opening["onward"])
        position = opening.end()
    text, nows = _NOW.subn("", text[position:])
    text = " ".join(text.split())
    for form, replacement in _REVISIONS:
        text, count = form.subn(replacement, text)
        revises |= count > 0
    for form, replacement in _PLAIN_FORMS:
        text = form.sub(replacement, text)
    claim = _REASON.split(text, maxsplit=1)[0]
    rejected = _REJECTED.search(claim)
    if rejected:
        claim = claim[: rejected.start()] + claim[rejected.end() :]
    return Reading(
        tokens=_tokens(text) or (statement.strip(),),
        claim=_tokens(claim),
        rejected=_tokens(rejected[1]) if rejected else (),
        names=frozenset(_tokens(" ".join(re.findall(r"(?<= )[A-Z]\S+", claim)))),
        revises=revises,
        says_now=says_now or nows > 0,
        tentative=_TENTATIVE.search(text) is not None,
    )


def _tokens(text: str) -> Tokens:
    tokens: list[str] = []
    for match in _TOKEN.finditer(text):
        written, lower = match[0], match[0].lower()
        is_quoted = text[match.start() - 1 : match.start()] in ("`", '"')
        is_unit = bool(tokens) and tokens[-1][-1].isdigit() and re.fullmatch("[KMGT][Bb]", written)
        is_letter = (written == "A" and tokens) or _NO_ARTICLE.match(text, match.start())
        if written.replace(".", "").isalpha() and category(written) and written[0] != ".":
            tokens.append(entity_key(written))
        elif is_quoted or is_unit or re.search(r"[./_]|^-", written):
            # Case matters in literals, units, paths and flags.
            tokens.append(written)
        elif lower not in _ARTICLES or is_letter:
            tokens.append(
                _SAME_WORD.get(lower) or (entity_key(lower) if lower.isalnum() else lower)
            )
    return tuple(tokens)
