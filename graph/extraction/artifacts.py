"""The files, commands and URLs that a run's tool calls touched."""

import re
from collections.abc import Iterable, Iterator

from graph.extraction.records import Artifact, Turn
from graph.redaction import redact

_LONGEST = 300
# A call is the tool's name and then a `name: value` line for each argument. The further lines of a
# value are indented, so the contents of a written file are not taken for arguments.
_ARGUMENT = re.compile(r"^(\w+): (.+)", re.MULTILINE)
_FILE_ARGUMENT = re.compile(r"(?:(?:file|notebook|absolute|target)_?)?(?:path|file|filename)", re.I)
_PATCHED_FILE = re.compile(
    r"^ {0,2}\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE
)
_URL = re.compile(r"https?://[^\s\"'`<>()\\]+")


def artifacts(turns: Iterable[Turn]) -> tuple[Artifact, ...]:
    calls = (turn.text for turn in turns if turn.entry_type == "tool_call")
    return tuple(
        Artifact(found.kind, redact(found.value).strip()[:_LONGEST])
        for call in calls
        for found in _in_call(call)
    )


def _in_call(call: str) -> Iterator[Artifact]:
    for name, value in _ARGUMENT.findall(call):
        if _FILE_ARGUMENT.fullmatch(name):
            yield Artifact("file", value)
        elif name in ("command", "cmd"):
            yield Artifact("command", value)
        if name in ("command", "cmd", "url", "urls", "uri", "prompt"):
            yield from (Artifact("url", url.rstrip(".,;")) for url in _URL.findall(value))
    yield from (Artifact("file", path) for path in _PATCHED_FILE.findall(call))
