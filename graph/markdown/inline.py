"""Finds the links and tags in prose, passing over code spans, comments, maths and escapes."""

import re
from bisect import bisect_left
from collections import defaultdict

import regex

from graph.markdown import blocks
from graph.markdown.references import Reference, markdown_link, wikilink

_MAX_LINK = 1_000

_WIKILINK = r"\[\[(?P<inside>(?:[^\[\]\r\n]|\[[^\[\]\r\n]{0,100}+\]){1,500}+)\]\]"
_DESTINATION = (
    r"(?P<destination><[^<>\r\n]{0,500}+>|(?:[^\s()\\]|\\.|\([^\s()]{0,100}+\)){1,500}+)"
    r"""(?:\s++(?:"[^"]{0,300}+"|'[^']{0,300}+'))?"""
)
_TOKEN = re.compile(
    r"(?=[\\`%<$!\[\]#])(?:"
    r"\\[!-/:-@\[-`{-~]"
    r"|(?P<ticks>`+)"
    r"|(?P<comment>%%|<!--)"
    r"|(?P<maths>\$\$)"
    r"|<[A-Za-z][^<>\[`\r\n]*+>"
    rf"|(?P<wikilink>!?{_WIKILINK})"
    r"|(?P<open>!?\[)"
    r"|(?P<close>\])"
    r"|(?P<tag>(?<![^\s>*~\ufeff])#)"
    r")"
)
_INLINE_TARGET = re.compile(rf"\(\s*+{_DESTINATION}\s*+\)")
_LABEL = re.compile(r"\[([^\[\]]{0,200}+)\]")
_DEFINITION = re.compile(
    rf" {{0,3}}\[(?P<label>[^\[\]^][^\[\]]{{0,200}}+)\]:[ \t]*+{_DESTINATION}"
    r"(?:[ \t]++\([^()\r\n]*+\))?[ \t]*+(?:\r\n?|\n|\Z)"
)
_QUOTED_WIKILINK = re.compile(rf"""(?<=["']){_WIKILINK}(?=["'])""")
_TICKS = re.compile("`+")
_TAG = regex.compile(r"[\w/\p{So}\p{Emoji_Modifier}-]+")
_COMMENT_ENDS = {"%%": "%%", "<!--": "-->"}


class Scanner:
    def __init__(self, text: str) -> None:
        self.references: list[Reference] = []
        self.tags: list[str] = []
        self._text = text
        self._definitions: dict[str, str] = {}
        self._last_comment_end = {end: text.rfind(end) for end in _COMMENT_ENDS.values()}

    def read_front_matter(self, end: int) -> None:
        for found in _QUOTED_WIKILINK.finditer(self._text, 0, end):
            self._keep(wikilink(*found.span(), found["inside"], embed=False))

    def read_body(self, position: int) -> None:
        spans = [
            (self._read_definitions(start, end), end)
            for start, end in blocks.prose(self._text, position)
        ]
        for start, end in spans:
            # A comment may have carried the position into or past this block.
            position = self._read_block(max(start, position), end)

    def _read_definitions(self, position: int, end: int) -> int:
        """Takes in the `[label]: target` lines that open a block, which are no links themselves."""
        while found := _DEFINITION.match(self._text, position, end):
            self._definitions.setdefault(found["label"].casefold(), found["destination"])
            position = found.end()
        return position

    def _read_block(self, position: int, end: int) -> int:
        text = self._text
        brackets: list[int] = []
        tick_runs: dict[int, list[int]] | None = None
        while token := _TOKEN.search(text, position, end):
            position = token.end()
            match token.lastgroup:
                case "wikilink":
                    # `[[1]](url)` is a Markdown link whose text is `[1]`.
                    if _INLINE_TARGET.match(text, position, end) and token["inside"].isdigit():
                        position = self._close_bracket(token.start(), position, end)
                    else:
                        self._keep(wikilink(*token.span(), token["inside"], token[0][0] == "!"))
                case "open":
                    brackets.append(token.start())
                case "close" if brackets:
                    position = self._close_bracket(brackets.pop(), position, end)
                case "ticks":
                    tick_runs = tick_runs or _tick_runs(text, token.start(), end)
                    ends = tick_runs[len(token[0])]
                    if (index := bisect_left(ends, position + 1)) < len(ends):
                        position = ends[index]
                case "comment":
                    closer = _COMMENT_ENDS[token[0]]
                    if position <= self._last_comment_end[closer]:
                        position = text.index(closer, position) + len(closer)
                case "maths":
                    position = max(position, text.find("$$", position, end) + 2)
                case "tag":
                    tag = _TAG.match(text, position, end)
                    if tag and (name := tag[0].strip("/")).strip("-_") and not name.isdigit():
                        self.tags.append(name)
        return position

    def _close_bracket(self, start: int, position: int, end: int) -> int:
        """Reads the link, if any, whose text ends at `position`. Returns where to go on."""
        text = self._text
        if position - start > _MAX_LINK:
            return position
        embed = text[start] == "!"
        label = text[start + 1 + embed : position - 1]
        destination: str | None = None
        if found := _INLINE_TARGET.match(text, position, end):
            destination = found["destination"]
        elif self._definitions:
            found = _LABEL.match(text, position, end)
            destination = self._definitions.get(((found and found[1]) or label).casefold())
        if destination is None:
            return position
        position = found.end() if found else position
        self._keep(markdown_link(start, position, destination, label, embed))
        return position

    def _keep(self, reference: Reference | None) -> None:
        if reference:
            self.references.append(reference)


def _tick_runs(text: str, start: int, end: int) -> dict[int, list[int]]:
    """Where each run of backticks ends, by its length."""
    runs = defaultdict(list)
    for run in _TICKS.finditer(text, start, end):
        runs[len(run[0])].append(run.end())
    return runs
