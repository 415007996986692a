"""Short names made from titles, in any script."""

import unicodedata

import regex

# `+` and `#` stay, so that C, C++ and C# stay apart.
_SEPARATORS = regex.compile(r"[^\p{L}\p{N}\p{M}\p{So}+#]+")


def slugify(title: str) -> str:
    """Lower case, with a hyphen for each run of spaces and punctuation. May be empty."""
    return _SEPARATORS.sub("-", unicodedata.normalize("NFC", title).lower()).strip("-")
