"""One link as a page's text writes it: what it names, how, and the words around it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

_QUOTE_REACH = 120
_URL = re.compile(r"[a-z][a-z0-9+.-]*://|www\.", re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
# The sign in C# or F# belongs to the name.
_NAME = re.compile(r"(?:[^#]|(?<=\b[A-Za-z])#(?=[#\s./]|$))*+")
_LINE_BREAK = re.compile(r"[\r\n]")
_LINE_MARKERS = re.compile(r"(?:[\s>]|(?:[-+*]|#{1,6}|[0-9]+[.)])\s)*+")
_BEFORE_RELATION = re.compile(r"""[\s>]*[-+*]\s+(\w[\w-]*|"[^"]+"|'[^']+')(?:::)?[ \t]+""")
_AFTER_RELATION = re.compile(r"\s*(?:\(.*\)\s*)?")


@dataclass(frozen=True, slots=True)
class Reference:
    start: int
    end: int
    target: str  # as written, without the display text: `dir/Note#Heading`
    label: str | None
    wiki: bool
    embed: bool

    @property
    def name(self) -> str:
        return split_target(self.target)[0]

    @property
    def fragment(self) -> str | None:
        return split_target(self.target)[1]

    def quote(self, text: str) -> tuple[str, int]:
        """The link with the words around it on its line, and where they start in the text."""
        before, after = self._line(text)
        if len(before) == _QUOTE_REACH and " " in before:
            before = before.partition(" ")[2]
        if len(after) == _QUOTE_REACH and " " in after:
            after = after.rpartition(" ")[0]
        before = before[_end_of(_LINE_MARKERS, before) :]
        return before + text[self.start : self.end] + after.rstrip(), self.start - len(before)

    def relation(self, text: str) -> str | None:
        """The type in a list item that reads `- type [[Target]] (context)`."""
        if not self.wiki or self.embed:
            return None
        before, after = self._line(text, 500)
        kind = _BEFORE_RELATION.fullmatch(before)
        return kind[1] if kind and _AFTER_RELATION.fullmatch(after) else None

    def _line(self, text: str, reach: int = _QUOTE_REACH) -> tuple[str, str]:
        before = text[max(0, self.start - reach) : self.start]
        after = text[self.end : self.end + reach]
        return before.rpartition("\n")[2].rpartition("\r")[2], _LINE_BREAK.split(after, 1)[0]


def split_target(target: str) -> tuple[str, str | None]:
    """The page's name, which is empty for the same page, and any heading or `^block` in it."""
    end = _end_of(_NAME, target) if "#" in target else len(target)
    return target[:end].strip(), target[end + 1 :].strip() or None


def wikilink(start: int, end: int, inside: str, embed: bool) -> Reference | None:
    target, piped, label = inside.partition("|")
    # In a table the pipe is escaped.
    target = (target.removesuffix("\\") if piped else target).strip()
    if not target or _URL.match(target):
        return None
    return Reference(start, end, target, label.strip() or None, wiki=True, embed=embed)


def markdown_link(
    start: int, end: int, destination: str, label: str, embed: bool
) -> Reference | None:
    if destination.startswith("<"):
        destination = destination[1:-1]
    if not destination.strip() or _SCHEME.match(destination) or _URL.match(destination):
        return None
    target = unquote(_ESCAPE.sub(r"\1", destination)).replace("\0", "\ufffd").strip()
    return Reference(start, end, target, label.strip() or None, wiki=False, embed=embed)


def redirected(text: str, links: Iterable[tuple[Mapping[str, Any], str]]) -> str:
    """Each link, as `Page.wikilinks` gives it, leads to the name beside it and reads as before."""
    parts, done = [], 0
    for link, name in sorted(links, key=lambda pair: pair[0]["start"]):
        start = link["start"]
        if start < done:
            continue
        anchor = f"#{link['anchor']}" if link["anchor"] else ""
        in_table = text.startswith("|", text.rfind("\n", 0, start) + 1)
        label = " ".join((link["label"] or link["target"]).replace("]", " ").split())
        joined = ("\\|" if in_table else "|").join(dict.fromkeys((f"{name}{anchor}", label)))
        parts += [text[done:start], f"{'!' * link['embed']}[[{joined}]]"]
        done = link["end"]
    return "".join([*parts, text[done:]])


def _end_of(pattern: re.Pattern[str], text: str) -> int:
    found = pattern.match(text)
    return found.end() if found else 0
