"""Codex CLI's rollouts, in the bare, envelope and paginated layouts."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from glob import escape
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
    decoded,
    digest,
    inside,
    mapping,
    moment,
    output_text,
    string,
    texts,
)
from oceandb.importers.transcripts.records import Record, Records

_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_BOOKKEEPING = ("world_state", "token_usage_record", "ghost_snapshot", "compaction")
_INJECTED = (
    "# AGENTS.md instructions",
    "<user_instructions>",
    "<environment_context>",
    "<turn_aborted>",
    "<skill>",
    "<user_shell_command>",
    "<subagent_notification>",
    "<user_action>",
    "<hook_prompt",
)
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_TIMED_UUID = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-")
_HEAD_RECORDS = 12


@dataclass
class CodexMemo(Memo):
    turn: str = ""
    # Items have no ids that survive a fork, so each event's id is a digest of its turn so far.
    chain: str = ""
    last_event: str = ""
    turns: list[tuple[str, int]] = field(default_factory=list)  # each prompt's event and ordinal
    own_from: int = 0
    begun: bool = False


class CodexReader(Reader):
    agent = "codex"
    forks = True
    memo: CodexMemo

    def __init__(self, path: Path, head: Head, skipped: Counter[str], saved: Record) -> None:
        super().__init__(path, head, skipped, saved)
        self.memo = CodexMemo(**saved)
        self._time = head.started
        self._ordinal = 0

    @staticmethod
    def claims(record: Record) -> bool:
        return (record.get("type") in _ENVELOPES and "payload" in record) or _is_bare_head(record)

    @staticmethod
    def read_head(path: Path, records: Iterable[Record]) -> Head:
        metas, folder = [], ""
        for record in islice(records, _HEAD_RECORDS):
            body = mapping(record.get("payload")) or record
            if record.get("type") == "session_meta" or _is_bare_head(record):
                metas.append(body)
            elif folder:
                break
            context = "".join(texts(body.get("content")))
            folder = folder or string(body.get("cwd")) or inside("cwd", context)
        own = metas[0] if metas else {}
        thread, parent = string(own.get("id")) or path.name.partition(".")[0], _parent_of(own)
        oldest = metas[-1] if metas else {}
        return Head(
            run=f"{parent}/{thread}" if parent else thread,
            parent=parent,
            folder=folder or None,
            remote=string(mapping(own.get("git")).get("repository_url")) or None,
            started=moment(own.get("timestamp")),
            lineage=string(oldest.get("forked_from_id") or oldest.get("id")) or thread,
        )

    def read(self, record: Record) -> Iterator[Item]:
        kind, payload = record.get("type"), mapping(record.get("payload"))
        self._time = moment(record.get("timestamp")) or self._time
        if isinstance(ordinal := record.get("ordinal"), int):
            self._ordinal = ordinal
            if ordinal < self.memo.own_from:
                self.skipped["records inherited by a subagent"] += 1
                return
        if kind == "turn_context" or payload.get("type") == "task_started":
            self._enter_turn(string(payload.get("turn_id")))
        if kind == "session_meta":
            yield from self._begin(payload)
        elif kind == "event_msg":
            yield from self._announcement(payload)
        elif kind == "response_item":
            yield from self._item(payload)
        elif kind == "compacted":
            yield from self._event(Kind.SUMMARY, string(payload.get("message")))
        elif kind == "turn_context" or _is_bare_head(record):
            self.skipped[BOOKKEEPING] += 1
        elif kind == "message" and record.get("role") == "user":
            yield from self._prompt(texts(record.get("content")))
        else:
            yield from self._item(record)

    def _begin(self, meta: Record) -> Iterator[Item]:
        memo = self.memo
        if memo.begun:
            return
        memo.begun = True
        if isinstance(start := meta.get("subagent_history_start_ordinal"), int):
            memo.own_from = start
        # A reverted thread goes on in a new file, which says how much of the last one stands.
        end = mapping(meta.get("history_base")).get("end_ordinal_exclusive")
        if isinstance(end, int) and (earlier := _earlier_file(self.path, string(meta.get("id")))):
            reader = CodexReader(earlier, self.head, Counter(), {})
            with Records(earlier, Counter()) as records:
                for record in records:
                    yield from reader.read(record)
            self.memo = reader.memo
            yield from self._roll_back(sum(ordinal >= end for _, ordinal in self.memo.turns))

    def _enter_turn(self, turn: str) -> None:
        if turn and turn != self.memo.turn:
            self.memo.turn = turn
            # Older turn ids are counters, which start again when a thread is resumed.
            self.memo.chain = turn if len(turn) > 8 else digest(self.memo.chain, turn)

    def _announcement(self, payload: Record) -> Iterator[Item]:
        item = mapping(payload.get("item"))
        match payload.get("type"):
            case "user_message":
                yield from self._prompt(texts(payload.get("message")))
            case "item_completed" if item.get("type") == "UserMessage":
                yield from self._prompt(texts(item.get("content")))
            case "thread_rolled_back" if isinstance(payload.get("num_turns"), int):
                yield from self._roll_back(payload["num_turns"])
            case "thread_name_updated" if string(payload.get("thread_name")):
                yield Title(self.head.run, payload["thread_name"])
            case _:
                self.skipped[BOOKKEEPING] += 1

    def _roll_back(self, count: int) -> Iterator[Rewind]:
        if count > 0 and (dropped := self.memo.turns[-count:]):
            del self.memo.turns[-count:]
            yield Rewind(self.head.run, dropped[0][0], self.memo.last_event)

    def _prompt(self, blocks: list[str]) -> Iterator[Event]:
        typed = [block for block in blocks if not block.lstrip().startswith(_INJECTED)]
        self.skipped[INJECTED] += len(blocks) - len(typed)
        text = _REQUEST.split("\n\n".join(typed))[-1]
        # A subagent's file may replay what the person told its parent.
        by_person = self.head.parent is None or self._replayed_at() is not None
        if blocks and not typed:
            return
        for event in self._event(Kind.TYPED if by_person else Kind.PROMPT, text or "[image]"):
            self.memo.turns.append((event.id, self._ordinal))
            del self.memo.turns[:-REMEMBERED]
            yield event

    def _item(self, item: Record) -> Iterator[Event]:
        match kind := item.get("type"):
            case "message" if item.get("role") == "assistant":
                yield from self._event(Kind.REPLY, "\n\n".join(texts(item.get("content"))))
            case "message":
                self.skipped[BOOKKEEPING if item.get("role") == "user" else INJECTED] += 1
            case "function_call" | "custom_tool_call" | "tool_search_call":
                name = string(item.get("name")) or "tool_search"
                if namespace := string(item.get("namespace")):
                    name = f"{namespace.removesuffix('__')}__{name}"
                yield from self._call(item, name, item.get("arguments", item.get("input")))
            case "local_shell_call" | "web_search_call":
                yield from self._call(item, kind.removesuffix("_call"), item.get("action"))
            case "function_call_output" | "custom_tool_call_output" | "tool_search_output":
                output = item.get("output")
                wrapper = mapping(decoded(output))
                if "output" in wrapper and "metadata" in wrapper:
                    output = wrapper["output"]
                tool = self.tool_of(item.get("call_id"))
                yield from self._event(Kind.TOOL_OUTPUT, output_text(output), tool)
            case "reasoning":
                self.skipped[REASONING] += 1
            case _ if kind in _BOOKKEEPING or "record_type" in item:
                self.skipped[BOOKKEEPING] += 1
            case _:
                self.unknown(kind)

    def _call(self, item: Record, name: str, arguments: object) -> Iterator[Event]:
        tool, text = self.call(item.get("call_id"), name, arguments)
        return self._event(Kind.TOOL_CALL, text, tool)

    def _event(self, kind: Kind, text: str, tool: str | None = None) -> Iterator[Event]:
        if text := text.strip():
            memo = self.memo
            memo.chain = memo.last_event = digest(self.head.lineage, memo.chain, text)
            yield Event(
                self.head.run, memo.chain, kind, text, self._replayed_at() or self._time, tool
            )

    def _replayed_at(self) -> datetime | None:
        """When a turn from before this thread began took place: a fork stamps its replay anew."""
        turn, thread = _minted(self.memo.turn), _minted(self.head.run.rpartition("/")[2])
        is_fork = self.head.lineage != self.head.run.rpartition("/")[2]
        return turn if is_fork and turn and thread and turn < thread else None


def _is_bare_head(record: Record) -> bool:
    if "type" in record or not {"id", "timestamp"} <= record.keys():
        return False
    return "instructions" in record or "git" in record


def _parent_of(meta: Record) -> str | None:
    source = mapping(meta.get("source"))
    if "subagent" not in source:
        return None
    spawn = mapping(mapping(source["subagent"]).get("thread_spawn"))
    named = (meta.get("parent_thread_id"), spawn.get("parent_thread_id"), meta.get("session_id"))
    return next((name for name in map(string, named) if name and name != meta.get("id")), "")


def _minted(uuid: str) -> datetime | None:
    found = _TIMED_UUID.match(uuid)
    seconds = int(found[1] + found[2], 16) / 1000 if found else 0
    return datetime.fromtimestamp(seconds, UTC) if 0 < seconds < 2**33 else None


def _earlier_file(path: Path, thread: str) -> Path | None:
    """The rollout of the same thread that came before this one."""
    if f"{thread}_" not in path.name:
        return None
    root = next((folder for folder in path.parents[:4] if folder.name == "sessions"), path.parent)

    def age(file: Path) -> str:
        return file.name.partition(thread)[2].partition(".")[0]

    earlier = [file for file in root.rglob(f"*{escape(thread)}*.jsonl*") if age(file) < age(path)]
    return max(earlier, key=age, default=None)
