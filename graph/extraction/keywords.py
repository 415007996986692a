"""The words of a text that say what it is about."""

import re
from collections.abc import Iterator

from graph.extraction.vocabulary import COMMON_WORDS, straighten

_WORD = re.compile(r"(?<![\w./\\'-])[^\W\d_][\w'-]{2,39}(?![\w/\\'-])")


def keywords(text: str) -> Iterator[str]:
    """Each mention of an uncommon word, in lower case."""
    found = _WORD.findall(straighten(text).lower())
    return (word.removesuffix("'s") for word in found if word not in COMMON_WORDS)
