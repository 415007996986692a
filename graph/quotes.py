"""Finds a quote in the text it cites. Only whitespace may differ."""

import re
from itertools import islice

_WORD = re.compile(r"\S+")


def locate(quote: str, text: str) -> tuple[int, int] | None:
    """The quote's start and end in code points, or None if it is not there."""
    quote = quote.strip()
    if not quote:
        return None
    if (start := text.find(quote)) >= 0:
        return start, start + len(quote)

    words = quote.split()
    squeezed = " ".join(text.split())
    found = squeezed.find(" ".join(words))
    if found < 0:
        return None
    # Squeezing keeps each word whole, so the match is found again by counting words.
    skipped = squeezed.count(" ", 0, found)
    matched = list(islice(_WORD.finditer(text), skipped, skipped + len(words)))
    into_first = found - (squeezed.rfind(" ", 0, found) + 1)
    return matched[0].start() + into_first, matched[-1].start() + len(words[-1])
