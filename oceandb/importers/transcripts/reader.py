"""What the readers of all harnesses have in common: their output, and the shapes of messages."""

import hashlib
import json
import re
import shlex
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum
from pathlib import Path
from typing import Any, ClassVar

from oceandb.importers.transcripts.records import Record

# How many turns back a rewind can reach, which bounds a reader's memory and its bookmark.
REMEMBERED = 1000
INJECTED = "injected instructions and context"
REASONING = "reasoning blocks"
BOOKKEEPING = "bookkeeping and doubled records"

_MEDIA = frozenset(
    {"image", "input_image", "image_url", "local_image", "document", "file", "input_audio", "audio"}
)
_RECALLING_COMMAND = re.compile(r"(?:^|[\s;&|(/\"'])oceandb (?:recall|context|show|why|query)\b")


class Kind(Enum):
    """An event's role and entry type."""

    TYPED = ("USER", "message")
    REPLY = ("ASSISTANT", "message")
    TOOL_CALL = ("TOOL", "tool_call")
    TOOL_OUTPUT = ("TOOL", "tool_output")
    PROMPT = ("SYSTEM", "prompt")
    COMMAND = ("SYSTEM", "command")
    SUMMARY = ("SYSTEM", "summary")
    NOTICE = ("SYSTEM", "notice")


@dataclass(slots=True)
class Head:
    """What the start of a transcript says about it."""

    run: str
    parent: str | None = None  # the run that started this one as its subagent
    folder: str | None = None
    folder_alias: str | None = None  # stands for a folder whose path is not known
    remote: str | None = None
    started: datetime | None = None
    lineage: str | None = None  # shared by a transcript and its forks


@dataclass(slots=True)
class Event:
    run: str
    id: str
    kind: Kind
    text: str
    time: datetime | None = None
    tool: str | None = None
    actor: str | None = None


@dataclass(slots=True)
class Rewind:
    """The events from `first` through `last` were taken back."""

    run: str
    first: str
    last: str


@dataclass(slots=True)
class Title:
    run: str
    text: str


Item = Event | Rewind | Title


@dataclass
class Memo:
    """What a reader carries from one import of a growing file to the next: ids, never text."""

    open_calls: dict[str, str] = field(default_factory=dict)


class Reader(ABC):
    """Turns one file's records, fed in order, into events."""

    agent: ClassVar[str]
    forks: ClassVar[bool] = False  # whether another file may replay this one's events
    memo: Memo

    def __init__(self, path: Path, head: Head, skipped: Counter[str], saved: Record) -> None:
        self.path = path
        self.head = head
        self.skipped = skipped

    @staticmethod
    @abstractmethod
    def claims(record: Record) -> bool:
        """Whether this record marks a file as the reader's own."""

    @staticmethod
    @abstractmethod
    def read_head(path: Path, records: Iterable[Record]) -> Head: ...

    @abstractmethod
    def read(self, record: Record) -> Iterator[Item]: ...

    def finish(self) -> Iterator[Item]:
        """What shows only once the whole file is read."""
        return iter(())

    @property
    def resumable(self) -> bool:
        """Whether the memo is enough to go on from here."""
        return True

    def unknown(self, record_type: object) -> None:
        self.skipped[f"records of the unknown type {str(record_type)[:40]!r}"] += 1

    def call(self, call_id: object, name: object, arguments: object) -> tuple[str, str]:
        """The tool's name and the text of its call. `tool_of` gives the name back."""
        tool = string(name) or "tool"
        text = f"{tool}\n{_argument_lines(arguments)}".rstrip()
        recalls = "oceandb " in text and _RECALLING_COMMAND.search(text)
        calls = self.memo.open_calls
        calls[str(call_id)] = "oceandb" if recalls else tool
        if len(calls) > REMEMBERED:
            del calls[next(iter(calls))]
        return tool, text

    def tool_of(self, call_id: object) -> str | None:
        return self.memo.open_calls.pop(str(call_id), None)


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def parts(content: object) -> list[Record]:
    """Content as a list of parts, whether it is a string, one part or many."""
    items = content if isinstance(content, list) else [content]
    return [
        {"type": "text", "text": item} if isinstance(item, str) else item
        for item in items
        if isinstance(item, str | dict)
    ]


def texts(content: object) -> list[str]:
    found = (string(part.get("text") or part.get("refusal")) for part in parts(content))
    return [text for text in found if text.strip()]


def output_text(content: object) -> str:
    """A tool's result as text, with media reduced to a mention."""
    return "\n".join(map(_part_text, parts(content)))


def _part_text(part: Record) -> str:
    if isinstance(part.get("text"), str):
        return string(part["text"])
    if string(part.get("type")) in _MEDIA or "inlineData" in part:
        return f"[{part.get('type', 'media')}]"
    return json.dumps(part, ensure_ascii=False)


def decoded(value: object) -> object:
    """The object that a string holds as JSON, else the value as it is."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            return json.loads(value)
        except ValueError, RecursionError:
            pass
    return value


def _argument_lines(arguments: object) -> str:
    """A `name: value` line for each argument. Unlike JSON, this leaves the words searchable."""
    arguments = decoded(arguments)
    if not isinstance(arguments, dict):
        return "" if arguments is None else _argument_text("", arguments)
    lines = [
        f"{name}: " + _argument_text(name, value).replace("\n", "\n  ")
        for name, value in arguments.items()
    ]
    # Long values go last, so that a cut spares the paths and commands.
    return "\n".join(sorted(lines, key=lambda line: len(line) > 1000))


def _argument_text(name: str, value: Any) -> str:
    if name == "command" and isinstance(value, list):
        words = [str(word) for word in value]
        return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def moment(value: object) -> datetime | None:
    try:
        time = datetime.fromisoformat(string(value))
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except ValueError, OverflowError:
        return None


def digest(*values: object) -> str:
    joined = "\0".join(map(str, values)).encode(errors="replace")
    return hashlib.blake2b(joined, digest_size=10).hexdigest()


def inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def without(tags: Iterable[str], text: str) -> str:
    """The text, less the elements with these tags that start a line or end the text."""
    for tag in tags:
        if f"<{tag}>" not in text:
            continue
        kept, *pieces = text.split(f"<{tag}>")
        remains = [kept]
        for piece in pieces:
            _, closed, rest = piece.partition(f"</{tag}>")
            starts_line = remains[-1].rstrip(" ")[-1:] in ("", "\n", ">")
            injected = closed and (starts_line or not rest.strip())
            remains.append(rest if injected else f"<{tag}>{piece}")
        text = "".join(remains)
    return text.strip()
