"""OpenAI-style message lists: one conversation in a file, or one on each line."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from oceandb.importers.transcripts.reader import (
    Event,
    Head,
    Item,
    Kind,
    Memo,
    Reader,
    digest,
    mapping,
    mappings,
    output_text,
    parts,
    string,
    texts,
)
from oceandb.importers.transcripts.records import Record

_KINDS = {
    "system": Kind.PROMPT,
    "developer": Kind.PROMPT,
    "user": Kind.TYPED,
    "assistant": Kind.REPLY,
    "tool": Kind.TOOL_OUTPUT,
    "function": Kind.TOOL_OUTPUT,
}
_MAX_PREAMBLE = 16


class OpenAIReader(Reader):
    """Lists have no ids, so a run is known by its file and its first words."""

    agent = "openai"

    def __init__(self, path: Path, head: Head, skipped: Counter[str], saved: Record) -> None:
        super().__init__(path, head, skipped, saved)
        self.memo = Memo()
        self._openings: Counter[str] = Counter()
        self._start_conversation()

    @staticmethod
    def claims(record: Record) -> bool:
        if listed := mappings(record.get("messages")):
            return OpenAIReader.claims(listed[0])
        return _role(record) in _KINDS and ("content" in record or "tool_calls" in record)

    @staticmethod
    def read_head(path: Path, records: Iterable[Record]) -> Head:
        return Head(path.stem)

    @property
    def resumable(self) -> bool:
        return False

    def read(self, record: Record) -> Iterator[Item]:
        if isinstance(record.get("messages"), list):
            yield from self.finish()
            for message in mappings(record["messages"]):
                yield from self.read(message)
            yield from self.finish()
        elif _role(record) in _KINDS:
            self._held += self._events(record)
            is_preamble = all(event.kind is Kind.PROMPT for event in self._held)
            if self._run or not is_preamble or len(self._held) > _MAX_PREAMBLE:
                yield from self._release()
        elif "$set" not in record:
            self.unknown(record.get("role", record.get("type", "")))

    def finish(self) -> Iterator[Item]:
        yield from self._release()
        self._start_conversation()

    def _start_conversation(self) -> None:
        self._run = self._chain = ""
        self._held: list[Event] = []

    def _release(self) -> Iterator[Event]:
        if self._held and not self._run:
            self._openings[self._chain] += 1
            identity = digest(self.path, self._chain, self._openings[self._chain])
            self._run = f"{self.head.run.replace('/', '-')[:100]}-{identity}"
        held, self._held = self._held, []
        for event in held:
            event.run = self._run
            yield event

    def _events(self, message: Record) -> Iterator[Event]:
        kind, content = _KINDS[_role(message)], message.get("content")
        name = string(message.get("name")) or None
        if kind is Kind.TOOL_OUTPUT:
            tool = self.tool_of(message.get("tool_call_id")) or name
            yield from self._event(kind, output_text(content), tool=tool)
        else:
            prose = [part for part in parts(content) if part.get("type") != "tool_result"]
            text = "\n\n".join(texts(prose)) or string(message.get("refusal"))
            yield from self._event(kind, text, actor=name)
        legacy = [{"function": message["function_call"]}] if message.get("function_call") else []
        for call in mappings(message.get("tool_calls")) + legacy:
            function = mapping(call.get("function"))
            tool, text = self.call(call.get("id"), function.get("name"), function.get("arguments"))
            yield from self._event(Kind.TOOL_CALL, text, tool=tool)

    def _event(
        self, kind: Kind, text: str, tool: str | None = None, actor: str | None = None
    ) -> Iterator[Event]:
        if text := text.strip():
            self._chain = digest(self._chain, kind.name, text)
            yield Event("", self._chain, kind, text, None, tool, actor)


def _role(message: Record) -> str:
    return string(message.get("role")).lower()
