"""Edits JSON, with or without comments, and leaves every other character where it is."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

Path = Sequence[str | int]

_GAP = re.compile(r"(?:[\s\ufeff]+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_LINE_END = re.compile(r"[ \t]*\r?\n")
_CLOSERS = {"{": "}", "[": "]"}
_SCALARS = json.JSONDecoder()


@dataclass(slots=True)
class _Value:
    start: int
    end: int
    value: Any
    # Of a member or an element: where it begins, with any key, and the comma after it.
    lead: int = 0
    comma: int | None = None
    children: dict[str | int, _Value] = field(default_factory=dict)


class JsonText:
    """Raises ValueError if the text is not a JSON object."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._step = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
        self._load(text)

    def get(self, *path: str | int) -> Any:
        found = self._find(path)
        return found and found.value

    def set(self, path: Path, value: object) -> None:
        """Replaces or adds a value. An index past the end appends, and parents are made."""
        if found := self._find(path):
            rendered = self._render(value, self._indent_at(found.lead))
            self._splice((found.start, found.end, rendered))
            return
        *above, key = path
        parent = self._find(above)
        if parent is None:
            self.set(above, [value] if isinstance(key, int) else {key: value})
            return
        if not isinstance(parent.value, list if isinstance(key, int) else dict):
            kind = "a list" if isinstance(key, int) else "an object"
            raise ValueError(f"{'.'.join(map(str, above))} is not {kind}")
        outer = self._indent_at(parent.start)
        last = max(parent.children.values(), key=lambda child: child.end, default=None)
        indent = outer + self._step
        name = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        added = f"{self._newline}{indent}{name}{self._render(value, indent)}"
        # After any comments, which belong to what is there already.
        at = len(self.text[: parent.end - 1].rstrip())
        if not last and at == parent.end - 1:
            added += self._newline + outer
        if last and last.comma is None:
            self._splice((last.end, last.end, ","), (at, at, added))
        else:
            self._splice((at, at, f"{added}," if last else added))

    def remove(self, *path: str | int) -> None:
        found, parent = self._find(path), self._find(path[:-1])
        if not (found and parent):
            return
        earlier = [child.comma or 0 for child in parent.children.values() if child.end < found.end]
        gap_start = max(earlier, default=parent.start) + 1
        comments = self.text[gap_start : found.lead].rstrip()
        start = gap_start + len(comments)
        after = found.end if found.comma is None else found.comma + 1
        # What follows on its line must not end up inside a comment on the line before.
        if "//" in comments.rpartition("\n")[2] and not _LINE_END.match(self.text, after):
            start = found.lead
        cuts = [(start, found.end, "")]
        comma = found.comma or max(earlier, default=0)
        if comma:
            cuts.append((comma, comma + 1, ""))
        inside = self.text[parent.start + 1 : start] + self.text[after : parent.end - 1]
        self._splice(*cuts if inside.strip() else [(parent.start + 1, parent.end - 1, "")])

    def is_bare(self, *path: str | int) -> bool:
        """Whether this is an object or a list with nothing in it, not even a comment."""
        found = self._find(path)
        is_container = found and isinstance(found.value, dict | list)
        return bool(
            found and is_container and not self.text[found.start + 1 : found.end - 1].strip()
        )

    def _find(self, path: Path) -> _Value | None:
        found: _Value | None = self._root
        for key in path:
            found = found and found.children.get(key)
        return found

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _render(self, value: object, indent: str) -> str:
        text = json.dumps(value, indent=self._step, ensure_ascii=False)
        return text.replace("\n", self._newline + indent)

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, new in sorted(edits, key=lambda edit: edit[0])[::-1]:
            text = text[:start] + new + text[end:]
        self._load(text)

    def _load(self, text: str) -> None:
        self.text = text
        self._root = self._parse(self._skip(0))
        if (end := self._skip(self._root.end)) < len(text):
            raise json.JSONDecodeError("Extra data", text, end)
        if not isinstance(self._root.value, dict):
            raise ValueError("It holds no JSON object")

    def _skip(self, position: int) -> int:
        gap = _GAP.match(self.text, position)
        return gap.end() if gap else position

    def _parse(self, start: int) -> _Value:
        text = self.text
        closer = _CLOSERS.get(text[start : start + 1])
        if not closer:
            value, end = _SCALARS.raw_decode(text, start)
            return _Value(start, end, value)
        children: dict[str | int, _Value] = {}
        position = self._skip(start + 1)
        while not text.startswith(closer, position):
            lead = position
            key: str | int = len(children)
            if closer == "}":
                key, position = _SCALARS.raw_decode(text, position)
                position = self._skip(position)
                if not (isinstance(key, str) and text.startswith(":", position)):
                    raise json.JSONDecodeError("Expecting a name and ':'", text, lead)
                position = self._skip(position + 1)
            child = children[key] = self._parse(position)
            child.lead, position = lead, self._skip(child.end)
            if text.startswith(",", position):
                child.comma, position = position, self._skip(position + 1)
            elif not text.startswith(closer, position):
                raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, position)
        values = {key: child.value for key, child in children.items()}
        whole = values if closer == "}" else list(values.values())
        return _Value(start, position + 1, whole, children=children)
