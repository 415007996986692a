"""What is stored of an event's text."""

import re

from graph.redaction import redact

TOOL_CHARACTERS = 16_000
# Twice the longest secret, so that one lying across a cut is still seen whole.
_OVERLAP = 8_000
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_NOISE = re.compile(r"\x1b\[[\d;?]{0,32}[A-Za-z]|;base64,[A-Za-z0-9+/=]{200,}+")
_OWN_TOOL = re.compile(r"(?:^|[_./-])oceandb(?:$|[_./-])", re.IGNORECASE)
_NODE_ID = re.compile(r"(?<![^\W\\nt])[epirm]_[0-9a-f]{20}\b")


def storable(text: str) -> str:
    """PostgreSQL's text holds no NUL and no half of a surrogate pair."""
    return _UNSTORABLE.sub("\ufffd", text)


def is_own_tool(tool: str | None) -> bool:
    return bool(tool and _OWN_TOOL.search(tool))


def stored_text(text: str, entry_type: str, tool: str | None, most: int | None) -> str:
    """The text without secrets or media, and with its middle cut out to fit `most` characters."""
    if entry_type == "tool_output" and is_own_tool(tool):
        # What was recalled from the store must never come back as new evidence.
        ids = list(dict.fromkeys(_NODE_ID.findall(text)))[:500]
        return f"[OceanDB result: {' '.join(ids) or 'no ids'}]"
    text = _NOISE.sub(lambda noise: "" if noise[0][0] == "\x1b" else ";base64,…", text)
    if most is None or len(text) <= most + 2 * _OVERLAP:
        start = end = text = redact(storable(text))
        if most is None or len(text) <= most:
            return text
    else:
        # A secret that a window's edge has split is not recognised, so the edges go.
        start = redact(storable(text[: most + _OVERLAP]))[: -_OVERLAP // 2]
        end = redact(storable(text[-most // 4 - _OVERLAP :]))[_OVERLAP // 2 :]
    start, end = start[: most * 3 // 4 - 100], end[-most // 4 :]
    return f"{start}\n[… {len(text) - len(start) - len(end):,} characters cut …]\n{end}"
