"""Gemini CLI's chats: one document rewritten as it grows, or a log of changes to it."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath

from oceandb.importers.transcripts.reader import (
    BOOKKEEPING,
    INJECTED,
    REASONING,
    REMEMBERED,
    Event,
    Head,
    Item,
    Kind,
    Memo,
    Reader,
    Rewind,
    Title,
    decoded,
    digest,
    mapping,
    mappings,
    moment,
    output_text,
    parts,
    string,
    texts,
    without,
)
from oceandb.importers.transcripts.records import Record

_CONTEXT_TAGS = ("session_context", "hook_context")
_INJECTED = ("<session_context>", "<hook_context>", "System: Please continue.")
_ATTACHED_FILES = "--- Content from referenced files ---"
_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)|\?")
_WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\s+- (.+)|working in the directory: (.+)")
_ABSOLUTE_PATH = re.compile(r"(?:/[\w.@+-]+){2,32}")
_HEAD_RECORDS = 30


@dataclass
class GeminiMemo(Memo):
    # For each standing message, in order: its text's digest and event, its first and last events.
    messages: dict[str, list[str]] = field(default_factory=dict)
    # Compression gives surviving turns new ids.
    renamed: dict[str, str] = field(default_factory=dict)
    last_event: str = ""
    is_log: bool = False


class GeminiReader(Reader):
    agent = "gemini-cli"
    memo: GeminiMemo

    def __init__(self, path: Path, head: Head, skipped: Counter[str], saved: Record) -> None:
        super().__init__(path, head, skipped, saved)
        self.memo = GeminiMemo(**saved)
        # A document is read from its start each time, and shows a rewind only by what it lacks.
        self._missing: dict[str, list[str]] = {}
        if not self.memo.is_log:
            self._missing, self.memo.messages = self.memo.messages, {}
        self._after_snapshot = self._compressed = False

    @staticmethod
    def claims(record: Record) -> bool:
        fields = mapping(record.get("$set")) or record
        is_head = "type" not in fields and ("projectHash" in fields or "startTime" in fields)
        return (is_head and (fields is not record or "sessionId" in record)) or (
            record.get("type") == "gemini"
        )

    @staticmethod
    def read_head(path: Path, records: Iterable[Record]) -> Head:
        header: Record = {}
        messages: list[Record] = []
        for record in records:
            if "type" in record:
                messages += [record][: _HEAD_RECORDS - len(messages)]
            else:
                fields = mapping(record.get("$set")) or record
                header = fields | header
                messages += mappings(fields.get("messages"))[: _HEAD_RECORDS - len(messages)]
            if len(messages) == _HEAD_RECORDS and "sessionId" in header:
                break
        session = string(header.get("sessionId")) or path.stem
        nested = path.parent.parent.name == "chats"
        parent = (path.parent.name if nested else "") if header.get("kind") == "subagent" else None
        project = path.parent.parent.parent if nested else path.parent.parent
        hashed = string(header.get("projectHash"))
        return Head(
            run=f"{parent}/{session}" if parent else session,
            parent=parent,
            folder=_noted_folder(project, hashed) or _mentioned_folder(messages, hashed),
            folder_alias=f"gemini-{hashed[:12]}" if hashed else None,
            started=moment(header.get("startTime")),
        )

    def read(self, record: Record) -> Iterator[Item]:
        if "$rewindTo" in record:
            yield from self._rewind(string(record["$rewindTo"]))
        elif "type" in record:
            yield from self._message(record)
        elif "$set" in record or "sessionId" in record:
            self.memo.is_log = self.memo.is_log or "sessionId" in record
            fields = mapping(record.get("$set")) or record
            if summary := string(fields.get("summary")):
                yield Title(self.head.run, summary)
            if "messages" in fields:
                yield from self._history(mappings(fields["messages"]))
        else:
            self.unknown("")

    def finish(self) -> Iterator[Item]:
        for *_, first, last in self._missing.values():
            if first and not self._compressed:
                yield Rewind(self.head.run, first, last)

    def _rewind(self, key: str) -> Iterator[Rewind]:
        messages, key = self.memo.messages, self.memo.renamed.get(key, key)
        keys = list(messages)
        dropped = keys[keys.index(key) :] if key in messages else keys if key else []
        firsts = [first for *_, first, _ in map(messages.pop, dropped) if first]
        if firsts:
            yield Rewind(self.head.run, firsts[0], self.memo.last_event)

    def _history(self, messages: list[Record]) -> Iterator[Item]:
        """A replaced list repeats what has its own lines, so it counts only as a file's opening."""
        known = self.memo.messages
        is_opening = not any(last for *_, last in known.values())
        by_text: dict[str, list[str]] = {}
        for key, (text, *_) in known.items():
            by_text.setdefault(text, []).append(key)
        renamed = {}
        for message in reversed(messages):
            if (key := string(message.get("id"))) not in known:
                renamed[key] = (by_text.get(digest(_text(message))) or [""]).pop()
        self.memo.renamed = {} if is_opening else dict(islice(renamed.items(), REMEMBERED))
        for message in messages:
            if is_opening or _is_snapshot(message):
                yield from self._message(message)
            else:
                self.skipped[BOOKKEEPING] += 1
        self._after_snapshot = False

    def _message(self, message: Record) -> Iterator[Item]:
        memo, run = self.memo, self.head.run
        key = string(message.get("id")) or digest(message)
        time, text = moment(message.get("timestamp")), _text(message)
        kind = self._kind(message, text)
        seen = memo.messages.setdefault(key, self._missing.pop(key, [digest(text), "", "", ""]))
        if len(memo.messages) > REMEMBERED:
            del memo.messages[next(iter(memo.messages))]
        events = []
        if kind and text:
            # An entry never changes, so new text under the same id takes back the old.
            event_id = f"{key}:{digest(text)[:8]}"
            if seen[1] not in ("", event_id):
                yield Rewind(run, seen[1], seen[1])
            seen[:2] = digest(text), event_id
            events.append(Event(run, event_id, kind, text, time))
        for index, call in enumerate(mappings(message.get("toolCalls"))):
            events += self._tool_events(f"{key}:{string(call.get('id')) or index}", call, message)
        if events:
            seen[2:] = seen[2] or events[0].id, events[-1].id
            memo.last_event = events[-1].id
        yield from events

    def _kind(self, message: Record, text: str) -> Kind | None:
        is_acknowledgement, self._after_snapshot = self._after_snapshot, _is_snapshot(message)
        self._compressed = self._compressed or self._after_snapshot
        match message.get("type"):
            case "user" if self._after_snapshot:
                return Kind.SUMMARY
            case "user" if not text:
                self.skipped[INJECTED if texts(message.get("content")) else BOOKKEEPING] += 1
            case "user" if self.head.parent is not None:
                return Kind.PROMPT
            case "user":
                # A command that was expanded into a prompt may carry a request of its own.
                has_request = message.get("displayContent") and " " in text
                return Kind.COMMAND if _COMMAND.match(text) and not has_request else Kind.TYPED
            case "gemini" if is_acknowledgement and text.startswith("Got it."):
                self.skipped[INJECTED] += 1
            case "gemini":
                self.skipped[REASONING] += len(mappings(message.get("thoughts")))
                return Kind.REPLY
            case "warning" | "error":
                return Kind.NOTICE
            case "info":
                self.skipped[BOOKKEEPING] += 1
            case other:
                self.unknown(other)
        return None

    def _tool_events(self, key: str, call: Record, message: Record) -> Iterator[Event]:
        time = moment(call.get("timestamp") or message.get("timestamp"))
        name = string(call.get("name"))
        if server := re.search(r"\((\S+) MCP Server\)", string(call.get("displayName"))):
            name = name if server[1] in name else f"{server[1]}__{name}"
        tool, text = self.call(key, name, call.get("args"))
        yield Event(self.head.run, key, Kind.TOOL_CALL, text, time, tool)
        source = self.tool_of(key)
        if output := "\n".join(map(_result_text, parts(call.get("result")))).strip():
            yield Event(self.head.run, f"{key}:output", Kind.TOOL_OUTPUT, output, time, source)


def _text(message: Record) -> str:
    content = parts(message.get("displayContent") or message.get("content"))
    blocks = texts([part for part in content if not part.get("thought")])
    if message.get("type") != "user":
        return "".join(blocks).strip()
    if any("functionResponse" in part for part in content):
        return ""
    typed = [without(_CONTEXT_TAGS, block) for block in blocks]
    text = "\n".join(block for block in typed if not block.startswith(_INJECTED))
    return text.partition(_ATTACHED_FILES)[0].strip()


def _is_snapshot(message: Record) -> bool:
    text = _text(message) if message.get("type") == "user" else ""
    return text.startswith(("<state_snapshot>", "<scratchpad>")) or text.rstrip("`\n").endswith(
        "</state_snapshot>"
    )


def _result_text(part: Record) -> str:
    response = mapping(part.get("functionResponse")).get("response", part)
    return output_text(mapping(response).get("output", mapping(response).get("error", response)))


def _hash(folder: str) -> str:
    return hashlib.sha256(folder.encode(errors="replace")).hexdigest()


def _noted_folder(project: Path, project_hash: str) -> str | None:
    marker, registry = project / ".project_root", project.parent.parent / "projects.json"
    if marker.is_file():
        return marker.read_text("utf-8-sig", "replace").strip() or None
    if project.parent.name == "tmp" and registry.is_file():
        listed = mapping(decoded(registry.read_text("utf-8-sig", "replace"))).get("projects")
        for folder, name in mapping(listed).items():
            if name == project.name or _hash(folder) == project_hash:
                return folder
    return None


def _mentioned_folder(messages: list[Record], project_hash: str) -> str | None:
    """The folder that the opening context names, or a mentioned one with the project's hash."""
    for message in messages:
        for text in texts(message.get("content")):
            if text.startswith("<session_context>") and (found := _WORKSPACE.search(text)):
                return (found[1] or found[2]).strip()
        for mention in _ABSOLUTE_PATH.findall(str(message.get("toolCalls"))[:4000]):
            for folder in map(str, PurePosixPath(mention, "_").parents):
                if _hash(folder) == project_hash:
                    return folder
    return None
