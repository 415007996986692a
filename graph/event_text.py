"""What is stored of an event's text."""

import re

from graph.redaction import redact

TOOL_CHARACTERS = 16_000
# More than the longest secret, so that one lying across a cut is still seen whole.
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
    if most is None or len(text) <= most:
        return redact(storable(text))
    tail = most // 4
    head = most - tail - 100
    start = redact(storable(text[: head + _OVERLAP]))[:head]
    end = redact(storable(text[-tail - _OVERLAP :]))[-tail:]
    return f"{start}\n[… {len(text) - head - tail:,} characters cut …]\n{end}"
