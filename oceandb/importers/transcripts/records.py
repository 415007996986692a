"""The JSON records of a file, one at a time, whether it holds JSON lines or one document."""

import codecs
import hashlib
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from compression import zstd
from pathlib import Path
from typing import Any, Self

import orjson

Record = dict[str, Any]

MAX_RECORD_BYTES = 64 * 2**20
READ_ERRORS = (OSError, EOFError, RecursionError, zstd.ZstdError)
_CHUNK = 2**16
_SEAL_BYTES = 4096
_TOKEN = re.compile(r"[^\s,:]")


class Records:
    """Iterates over a file's records. What cannot be read is counted in `faults`.

    Of a document, the records are the items of its list or of its `messages`, and one for each
    of its other fields.
    """

    def __init__(self, path: Path, faults: Counter[str]) -> None:
        self.offset = 0  # past the last complete line
        self.complete = True
        self._faults = faults
        self._file: io.BufferedIOBase = (
            zstd.open(path) if path.suffix == ".zst" else path.open("rb")
        )
        self._named_json = path.suffix.lower() == ".json"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def seal(self) -> str:
        """A digest of the bytes before `offset`, which tells a grown file from a rewritten one."""
        position = self._file.tell()
        self._file.seek(max(0, self.offset - _SEAL_BYTES))
        tail = self._file.read(min(self.offset, _SEAL_BYTES))
        self._file.seek(position)
        return hashlib.blake2b(tail, digest_size=8).hexdigest()

    def resume(self, offset: int, seal: str) -> bool:
        """Go on from an earlier reading, if the file has only grown since."""
        self.offset = offset
        if self.seal() != seal:
            self.offset = 0
        return self.offset == offset

    def __iter__(self) -> Iterator[Record]:
        is_document = self.offset == 0 and self._is_document()
        self._file.seek(self.offset)
        for value in self._document() if is_document else self._lines():
            if isinstance(value, list):
                yield {"messages": value}
            elif isinstance(value, dict):
                yield value
            else:
                self._faults["unreadable records"] += 1

    def _is_document(self) -> bool:
        start = self._file.read(_CHUNK).removeprefix(codecs.BOM_UTF8).lstrip()
        line, _, rest = start.partition(b"\n")
        if not line.startswith((b"{", b"[")):
            return False
        if line.strip() in (b"{", b"["):
            return True
        # The next line of a document continues the first, whereas that of a log starts a record.
        return (self._named_json or line.startswith(b"[")) and not (
            rest.lstrip().startswith((b"{", b"[")) and line.rstrip().endswith((b"}", b"]"))
        )

    def _lines(self) -> Iterator[object]:
        while line := self._file.readline(MAX_RECORD_BYTES):
            size, ended = len(line), line.endswith(b"\n")
            if size == MAX_RECORD_BYTES and not ended:
                while line and not line.endswith(b"\n"):
                    line = self._file.readline(_CHUNK)
                    size += len(line)
                self.offset += size
                self._faults[f"records over {MAX_RECORD_BYTES >> 20} MB"] += 1
                continue
            line = line.removeprefix(codecs.BOM_UTF8)
            if not line or line.isspace():
                self.offset += size
                continue
            value = _parse(line)
            if value is None and not ended:
                self._faults["half-written last lines"] += 1
                return
            self.offset += size
            yield value

    def _document(self) -> Iterator[object]:
        text = io.TextIOWrapper(self._file, "utf-8-sig", "replace")  # type: ignore[type-var]
        scanner = _Scanner(text)
        try:
            while scanner.peek():
                yield from scanner.items() if scanner.peek() == "[" else scanner.fields()
        except ValueError, RecursionError:
            self.complete = False
            self._faults["ends of documents with broken JSON"] += 1
        finally:
            if not text.closed:
                text.detach()


def _parse(line: bytes) -> object:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        pass
    try:
        # Harnesses cut output inside a character, which orjson refuses.
        return json.loads(line.decode(errors="replace"), strict=False)
    except ValueError, RecursionError:
        return None


class _Scanner:
    """Walks the outer levels of a document, holding one inner value at a time."""

    def __init__(self, text: io.TextIOBase) -> None:
        self._text = text
        self._buffer = ""
        self._at = 0
        self._decoder = json.JSONDecoder(strict=False)

    def peek(self) -> str:
        while not (token := _TOKEN.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._fill():
                return ""
        self._at = token.start()
        return token[0]

    def items(self) -> Iterator[object]:
        self._at += 1
        while self.peek() != "]":
            yield self._value()
        self._at += 1

    def fields(self) -> Iterator[object]:
        self._at += 1
        while self.peek() != "}":
            name = str(self._value())
            if self.peek() == "[" and name == "messages":
                yield from self.items()
            else:
                yield {"$set": {name: self._value()}}
        self._at += 1

    def _value(self) -> object:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError:
                if not self._fill():
                    raise
            else:
                # A number at the end of the buffer may go on.
                if end < len(self._buffer) or not self._fill():
                    self._at = end
                    return value

    def _fill(self) -> bool:
        held = len(self._buffer) - self._at
        more = self._text.read(max(_CHUNK, held)) if held < MAX_RECORD_BYTES else ""
        if more:
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)
