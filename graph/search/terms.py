"""Turns text into terms, the same way for what is stored and what is asked.

PostgreSQL's own parser makes one token of a Japanese sentence, and `c` of both C++ and C#.
"""

import unicodedata
from functools import lru_cache

import regex
import Stemmer

_LONGEST_TERM = 100
# Scripts written without spaces, or with suffixes glued on, are cut into overlapping pairs.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]"
_WORD = regex.compile(
    rf"[a-z](?:\+\+|#(?![a-z]))|{_LETTER}+|[{_UNSPACED}&&[\p{{L}}\p{{N}}\p{{M}}]]+|\p{{So}}",
    regex.V1,
)
_IS_UNSPACED = regex.compile(_UNSPACED).match
_JOINT = regex.compile(rf"({_LETTER}++)(?:_++(?=({_LETTER}+)))?", regex.V1)
_PLAIN = {
    # Accents, Hebrew and Arabic vowel points, soft hyphens and emoji variants.
    **dict.fromkeys([*range(0x300, 0x370), *range(0x5B0, 0x5BE), *range(0x64B, 0x660)]),
    **dict.fromkeys([0xAD, *range(0xFE00, 0xFE10)]),
    **str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}),
}
_stemmer = Stemmer.Stemmer("english", 0)


def fold(text: str) -> str:
    """Without letter case, accents or variant forms."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", decomposed.translate(_PLAIN))


def sequence(text: str) -> list[str]:
    """One term for each position: a word's stem, or a character with the one after it."""
    words = _WORD.findall(fold(text))
    if text.isascii():
        return list(map(_stem, words))
    terms: list[str] = []
    for word in words:
        if _IS_UNSPACED(word):
            terms += (word[start : start + 2] for start in range(len(word)))
        else:
            terms.append(_stem(word))
    return terms


def first_character(term: str) -> str | None:
    """Of a pair from an unspaced script, since one character there can be a word."""
    return term[0] if len(term) == 2 and _IS_UNSPACED(term) else None


def joints(text: str) -> list[str]:
    """Words joined by an underscore, in pairs: `user_id` is not "user id"."""
    if "_" not in text:
        return []
    return [f"{a}_{b}"[:_LONGEST_TERM] for a, b in _JOINT.findall(fold(text)) if b]


def in_title(term: str) -> str:
    return f"^{term}"


def whole_title(terms: list[str]) -> str:
    return f"={'_'.join(terms)}"[:_LONGEST_TERM]


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    stem: str = _stemmer.stemWord(word[:_LONGEST_TERM])
    return stem
