"""Which stretches of a Markdown text are prose and which are code, by CommonMark's block rules."""

import re
from collections.abc import Iterator

_MAX_NESTING = 40
_QUOTE = 0

# Several blank lines in a row count as one.
_LINE = re.compile(r"\s*[\r\n]|([^\r\n]*)(?:\r\n?|\n|\Z)")
_QUOTE_MARKER = re.compile(" {0,3}> ?")
_ITEM_MARKER = re.compile(r" {0,3}(?:[-+*]|[0-9]{1,9}[.)])(?: {1,4}(?=[^ ])| |$)")
_FENCE = re.compile(r" {0,3}(`{3,}+(?!.*`)|~{3,})")
_CLOSING_FENCE = re.compile(r" {0,3}(`+|~+) *$")
_RULE = re.compile(r" {0,3}(?:([-*_])(?: *+\1){2,}+|=+) *$")
_ONE_LINE_BLOCK = re.compile(r" {0,3}(?:#{1,6}(?: |$)|\|)")  # a heading or a table row
_FOOTNOTE = re.compile(r" {0,3}\[\^[^\]\s]{1,100}\]:")


def prose(text: str, start: int) -> Iterator[tuple[int, int]]:
    """The start and end of each paragraph, heading and table row, in order."""
    containers: list[int] = []  # open quotes, and open list items as their indentation
    fence = ""
    paragraph: tuple[int, int] | None = None
    for found in _LINE.finditer(text, start):
        line = (found[1] or "").expandtabs(4).rstrip(" ")
        kept, column = _continue_containers(line, containers)
        if fence and kept == len(containers):
            closing = _CLOSING_FENCE.match(line, column)
            if closing and closing[1].startswith(fence):
                fence = ""
            continue

        opened, column = _open_containers(line, column, _MAX_NESTING - kept)
        opening = _FENCE.match(line, column)
        fence = opening[1] if opening else ""
        is_text = column < len(line) and not fence and not _RULE.match(line, column)
        stands_alone = _ONE_LINE_BLOCK.match(line, column)
        if paragraph and is_text and not opened and not stands_alone:
            paragraph = (paragraph[0], found.end(1))
            continue

        if paragraph:
            yield paragraph
            paragraph = None
        containers[kept:] = opened
        if stands_alone:
            yield found.span(1)
        elif is_text and not line.startswith("    ", column):
            paragraph = found.span(1)
    if paragraph:
        yield paragraph


def _continue_containers(line: str, containers: list[int]) -> tuple[int, int]:
    """How many of the open containers this line stays in, and the column past their markers."""
    column = 0
    for depth, width in enumerate(containers):
        if width == _QUOTE:
            marker = _QUOTE_MARKER.match(line, column)
            if not marker:
                return depth, column
            column = marker.end()
        elif line.startswith(" " * width, column):
            column += width
        elif column < len(line):
            return depth, column
    return len(containers), column


def _open_containers(line: str, column: int, room: int) -> tuple[list[int], int]:
    opened: list[int] = []
    while len(opened) < room:
        if marker := _QUOTE_MARKER.match(line, column):
            opened.append(_QUOTE)
        elif (marker := _ITEM_MARKER.match(line, column)) and not _RULE.match(line, column):
            opened.append(len(marker[0]) + (not marker[0].endswith(" ")))
        elif marker := _FOOTNOTE.match(line, column):
            opened.append(4)
        else:
            break
        column = marker.end()
    return opened, column
