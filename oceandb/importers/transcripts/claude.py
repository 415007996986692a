"""Claude Code's session files: a tree of records, each naming its parent."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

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
    digest,
    inside,
    mapping,
    moment,
    output_text,
    parts,
    string,
    texts,
    without,
)
from oceandb.importers.transcripts.records import Record

# In rising order of authority.
_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
_BOOKKEEPING = frozenset(
    """system progress attachment last-prompt file-history-snapshot permission-mode worktree-state
    agent-name agent-color agent-setting pr-link tag mode""".split()  # noqa: SIM905
)
_CONTEXT_TAGS = (
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "user-prompt-submit-hook",
    "session-start-hook",
)
_INJECTED = (
    *(f"<{tag}>" for tag in _CONTEXT_TAGS),
    "<local-command-",
    "Caveat: The messages below were generated",
)
_NOTICES = (
    "<task-notification",
    "<teammate-message",
    "<bash-notification",
    "<agent-notification",
    "[Request interrupted by user",
    "Stop hook feedback:",
)
_SUMMARY = "This session is being continued from a previous conversation"
_REJECTION = re.compile(
    r"The user doesn't want to proceed with this tool use\..{0,300}?"
    r"(?:reason for the rejection:|the user said:)\s*(.+?)(?:\n\nNote: .*)?\Z",
    re.DOTALL,
)
_ROOT = "root"
_SILENT_RECORDS = 64

Said = tuple[Kind, str, str | None]  # kind, text, tool


@dataclass
class ClaudeMemo(Memo):
    run: str = ""
    # Each standing prompt: its first event, then the records that it hangs from.
    turns: list[list[str]] = field(default_factory=list)
    # The parents of the latest records that gave no event.
    silent: dict[str, str] = field(default_factory=dict)
    chained: bool = False
    last_event: str = ""
    last_reply: str = ""
    mid_turn_count: int = 0
    # Digests of prompts recorded from the queue, which an attachment may yet repeat.
    delivered: list[str] = field(default_factory=list)
    title_rank: int = 0


class ClaudeReader(Reader):
    agent = "claude-code"
    forks = True
    memo: ClaudeMemo

    def __init__(self, path: Path, head: Head, skipped: Counter[str], saved: Record) -> None:
        super().__init__(path, head, skipped, saved)
        self.memo = ClaudeMemo(**saved)
        self._queue: list[Record] = []
        self._summaries: dict[str, str] = {}  # by the record that each one ends on

    @staticmethod
    def claims(record: Record) -> bool:
        kind = string(record.get("type"))
        if kind in ("user", "assistant"):
            return "message" in record and ("sessionId" in record or "uuid" in record)
        known = kind in _BOOKKEEPING or kind in _TITLES or kind == "queue-operation"
        return known and not record.keys().isdisjoint(("sessionId", "leafUuid", "messageId"))

    @staticmethod
    def read_head(path: Path, records: Iterable[Record]) -> Head:
        main_worktree = ""
        for record in islice(records, REMEMBERED):
            main_worktree = main_worktree or string(
                mapping(record.get("worktreeSession")).get("originalCwd")
            )
            if record.get("type") in ("user", "assistant"):
                session = string(record.get("sessionId")) or path.stem
                return Head(
                    run=_run_of(record, session),
                    parent=session if record.get("isSidechain") else None,
                    folder=main_worktree or string(record.get("cwd")) or None,
                    lineage=string(record.get("uuid")) or None,
                )
        return Head(path.stem)

    @property
    def resumable(self) -> bool:
        return not self._queue

    def read(self, record: Record) -> Iterator[Item]:
        kind = string(record.get("type"))
        run = _run_of(record, self.head.parent or self.head.run)
        attachment = mapping(record.get("attachment"))
        events: list[Event] = []
        if string(record.get("agentId")).startswith("acompact"):
            self.skipped["records of compaction runs"] += 1
        elif kind in ("user", "assistant"):
            said = self._user(record) if kind == "user" else self._assistant(record)
            events = _events(run, record, string(record.get("uuid")) or digest(record), said)
        elif kind == "queue-operation":
            events = self._queue_operation(run, record)
        elif attachment.get("type") == "queued_command":
            events = self._queued_command(run, record, attachment)
        elif kind in _TITLES:
            yield from self._title(run, kind, record)
        elif kind in _BOOKKEEPING:
            self.skipped[BOOKKEEPING] += 1
        else:
            self.unknown(kind)
        if not record.get("isSidechain"):
            yield from self._follow(run, record, events)
        yield from events
        if summary := self._summaries.pop(string(record.get("uuid")), None):
            yield from self._title(run, "summary", {"summary": summary})

    def _title(self, run: str, kind: str, record: Record) -> Iterator[Title]:
        text, rank = string(record.get(_TITLES[kind])), list(_TITLES).index(kind)
        leaf = string(record.get("leafUuid"))
        if leaf and leaf != self.memo.last_reply and leaf not in self.memo.silent:
            # It may be another session's summary: it counts once its last record turns up here.
            self._summaries[leaf] = text
        elif text and rank >= self.memo.title_rank:
            self.memo.title_rank = rank
            yield Title(run, text)

    def _assistant(self, record: Record) -> Iterator[Said]:
        message = mapping(record.get("message"))
        synthetic = record.get("isApiErrorMessage") or message.get("model") == "<synthetic>"
        for part in parts(message.get("content")):
            match part.get("type"):
                case "text":
                    yield Kind.NOTICE if synthetic else Kind.REPLY, string(part.get("text")), None
                case "tool_use" | "server_tool_use":
                    tool, text = self.call(part.get("id"), part.get("name"), part.get("input"))
                    yield Kind.TOOL_CALL, text, tool
                case "thinking" | "redacted_thinking":
                    self.skipped[REASONING] += 1
                case other:
                    self.unknown(other)

    def _user(self, record: Record) -> Iterator[Said]:
        content = mapping(record.get("message")).get("content")
        results = [part for part in parts(content) if part.get("type") == "tool_result"]
        for result in results:
            tool = self.tool_of(result.get("tool_use_id"))
            text = without(["system-reminder"], output_text(result.get("content")))
            # Only the harness's own tools are trusted to pass on what a person typed.
            trusted = result.get("is_error") and tool and not tool.startswith("mcp__")
            if trusted and _by_person(record) and (rejection := _REJECTION.match(text)):
                yield Kind.TOOL_OUTPUT, text[: rejection.start(1)], tool
                yield Kind.TYPED, rejection[1], None
            else:
                yield Kind.TOOL_OUTPUT, text, tool
        if record.get("isMeta"):
            self.skipped[INJECTED] += 1
        else:
            yield from self._prompt(record, content)

    def _prompt(self, record: Record, content: object) -> Iterator[Said]:
        prose = []
        for block in texts(content):
            text = without(_CONTEXT_TAGS, block)
            if not text or text.startswith(_INJECTED):
                self.skipped[INJECTED] += 1
            elif record.get("isCompactSummary") or text.startswith(_SUMMARY):
                yield Kind.SUMMARY, text, None
            elif text.startswith(_NOTICES):
                yield Kind.NOTICE, text, None
            elif text.startswith(("<command-name>", "<command-message>")):
                name, request = inside("command-name", text), inside("command-args", text)
                if request:
                    prose.append(f"{name} {request}")
                else:
                    yield Kind.COMMAND, name, None
            elif text.startswith("<bash-input>"):
                tool, call = self.call("!", "Bash", {"command": inside("bash-input", text)})
                yield Kind.TOOL_CALL, call, tool
            elif text.startswith(("<bash-stdout>", "<bash-stderr>")):
                output = f"{inside('bash-stdout', text)}\n{inside('bash-stderr', text)}"
                yield Kind.TOOL_OUTPUT, output, self.tool_of("!")
            else:
                prose.append(inside("user-memory-input", text) or text)
        if prose:
            yield Kind.TYPED if _by_person(record) else Kind.PROMPT, "\n\n".join(prose), None

    def _queue_operation(self, run: str, record: Record) -> list[Event]:
        """A prompt that leaves the queue by `remove` went into the running turn."""
        operation, content = record.get("operation"), record.get("content")
        if operation == "enqueue":
            self._queue = [*self._queue[-REMEMBERED:], record]
        elif operation == "popAll":
            self._queue.clear()
        elif self._queue:
            waiting = [queued.get("content") for queued in self._queue]
            queued = self._queue.pop(waiting.index(content) if content in waiting else 0)
            if operation == "remove":
                self.memo.delivered.append(digest(texts(queued.get("content"))))
                del self.memo.delivered[:-_SILENT_RECORDS]
                return self._mid_turn(run, queued, queued.get("content"))
        self.skipped[BOOKKEEPING] += 1
        return []

    def _queued_command(self, run: str, record: Record, attachment: Record) -> list[Event]:
        prompt = attachment.get("prompt")
        if (key := digest(texts(prompt))) in self.memo.delivered:
            self.memo.delivered.remove(key)
            self.skipped[BOOKKEEPING] += 1
            return []
        self._queue = [item for item in self._queue if texts(item.get("content")) != texts(prompt)]
        return self._mid_turn(run, record | attachment, prompt)

    def _mid_turn(self, run: str, record: Record, content: object) -> list[Event]:
        # A fork copies the attachment and not the queue, so the id can depend on neither.
        self.memo.mid_turn_count += 1
        key = digest(self.memo.last_reply or run, self.memo.mid_turn_count, texts(content))
        return _events(run, record, key, self._prompt(record, content))

    def _follow(self, run: str, record: Record, events: list[Event]) -> Iterator[Rewind]:
        """Keeps track of the tree. A prompt that hangs where an earlier one did replaces it."""
        memo, uuid = self.memo, string(record.get("uuid"))
        parent = string(record.get("parentUuid") or record.get("logicalParentUuid")) or _ROOT
        if record.get("type") == "assistant":
            memo.last_reply, memo.mid_turn_count = uuid, 0
        if not events:
            if uuid and record.get("subtype") != "compact_boundary":
                memo.silent[uuid] = parent
                if len(memo.silent) > _SILENT_RECORDS:
                    del memo.silent[next(iter(memo.silent))]
            return
        if run != memo.run:
            memo.run, memo.turns = run, []
        first = events[0]
        if record.get("type") == "user" and first.kind in (Kind.TYPED, Kind.COMMAND):
            anchors = [parent]
            while anchors[-1] in memo.silent and len(anchors) <= _SILENT_RECORDS:
                anchors.append(memo.silent[anchors[-1]])
            # A second root is no sign of a rewind after /clear, or in a file that names no parents.
            shared = set(anchors) - (
                set() if memo.chained and first.kind is Kind.TYPED else {_ROOT}
            )
            for index, (event, *others) in enumerate(memo.turns):
                if event == first.id:
                    return
                if not shared.isdisjoint(others):
                    yield Rewind(run, event, memo.last_event)
                    del memo.turns[index:]
                    break
            memo.turns.append([first.id, *anchors[:2], *anchors[2:][-1:]])
            del memo.turns[:-REMEMBERED]
            memo.delivered.clear()
        memo.chained = memo.chained or parent != _ROOT
        memo.last_event = events[-1].id


def _run_of(record: Record, default: str) -> str:
    session = string(record.get("sessionId")) or default
    if record.get("isSidechain"):
        return f"{session}/{string(record.get('agentId')) or 'sidechain'}"
    return session


def _by_person(record: Record) -> bool:
    return (
        not (record.get("isSidechain") or record.get("isMeta"))
        and mapping(record.get("origin")).get("kind", "human") == "human"
        and record.get("promptSource") != "system"
        and record.get("commandMode", "prompt") == "prompt"
    )


def _events(run: str, record: Record, key: str, said: Iterable[Said]) -> list[Event]:
    time = moment(record.get("timestamp"))
    return [
        Event(run, f"{key}:{index}" if index else key, kind, text.strip(), time, tool)
        for index, (kind, text, tool) in enumerate(item for item in said if item[1].strip())
    ]
