"""Tells by its content which harness wrote a file."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from graph.errors import BadInput
from oceandb.importers.transcripts.claude import ClaudeReader
from oceandb.importers.transcripts.codex import CodexReader
from oceandb.importers.transcripts.gemini import GeminiReader
from oceandb.importers.transcripts.openai import OpenAIReader
from oceandb.importers.transcripts.reader import Head, Reader, digest
from oceandb.importers.transcripts.records import Records

# Message lists come last: other formats' records can pass for their messages.
_READERS: tuple[type[Reader], ...] = (ClaudeReader, CodexReader, GeminiReader, OpenAIReader)
_SAMPLED_RECORDS = 50
# Raise this when a reader's memo changes shape, and every file is read from its start again.
_MEMO_VERSION = 1


@dataclass(frozen=True, slots=True)
class Transcript:
    path: Path
    reader: type[Reader]
    head: Head
    size: int
    modified: float

    @property
    def source(self) -> str:
        return digest(_MEMO_VERSION, self.path)

    @property
    def version(self) -> str:
        return f"{self.size}:{self.modified}"


def recognise(path: Path) -> Transcript | None:
    """None for a file that is empty or holds other JSON; BadInput if it holds none."""
    status, faults = path.stat(), Counter[str]()
    is_json = False
    with Records(path, faults) as records:
        for record in islice(records, _SAMPLED_RECORDS):
            is_json = True
            if reader := next((reader for reader in _READERS if reader.claims(record)), None):
                break
        else:
            if faults and not is_json:
                raise BadInput(
                    "This holds no readable JSON in UTF-8, as one document or a record a line."
                )
            return None
    with Records(path, faults) as records:
        head = reader.read_head(path, records)
    return Transcript(path, reader, head, status.st_size, status.st_mtime)
