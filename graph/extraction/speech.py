"""Tell a writer's own sentences from what they pasted, quoted or asked to have invented."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from graph.extraction.records import Turn
from graph.extraction.vocabulary import pattern, straighten

# Stands for each character of a quotation, and for a whole block of code or quoted lines.
_SET_APART = "□"
_SHORTEST_PASTE = 20
_LINE_OPENING = 200
# Few people type more than this in one turn, so only the opening paragraph of a longer one counts.
_LONGEST_TYPED = 4000

_FENCE = re.compile(r"\s*(`{3,}|~{3,}|\"{3}|'{3})")
_OPENING_TAG = re.compile(r"<([A-Za-z][\w-]{0,40})(?:\s[^<>\n]{0,200})?>")
_BULLET = re.compile(r"\s*(?:(?:[-*•+]|\d{1,2}[.)])\s+)?")
_QUOTATION = pattern(r"""
    "[^"]*"|`[^`\n]*`|«[^«»]*»|(?<!\w)['‘](?:[^'‘\n]|(?<=\w)'(?=\w))*+'(?!\w)
""")
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bDr)(?<!\bMr)(?<!\bMs)(?<![.!?])[.!?]+(?=\s|$)|[。！？]"
)

_MACHINE_LINE = pattern(r"""
    \s*(?:\||\$\s|//|/\*|\[\s?[ x]\]|[{}<]|@@|\[?\d{4}-\d\d-\d\d[T ]\d|\[?\d\d?:\d\d:\d\d
    |\[?(?-i:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|TRACE)\b|(?:error|warning|hint|npm \w+)[:!]
    |\w+(?:Error|Exception|Warning):|at \S+ ?\(|File ")|\t|\s{4,}[^-*\s\d]
""")
# OceanDB labels each thing it recalls with its belief and cites its id.
_RECALLED_LINE = pattern(r"""
    [\[(](?:fact|inference|unverified|refuted|stale)\b|\b[a-z]_[0-9a-f]{20}\b
""")
_DOCUMENT_START = pattern(r"""
    (?:(?:from|to|subject|sent|cc):\s|-{2,}\s*(?:forwarded|original)|begin forwarded
    |on .{5,80} wrote:|dear \w+|(?:hi|hello|hey) (?:team|all|everyone|folks)\b|traceback \(
    |skip to (?:main )?content|this session is being continued|\[?\w+ ?\w*\]? \[?\d\d?:\d\d\b
    |.{0,80}ignore (?:all |any |your |the )*(?:previous|prior|above) instructions
    |OceanDB context:)
""")
_DIVIDER = re.compile(r"\s*(?:#{1,6} |-{3,}\s*$|={3,})")
_MATERIAL = """(?:e-?mail|message|page|site|article|post|thread|issue|ticket|comment|review|log
    |output|error|doc|document|documentation|readme|guide|policy|text|transcript|letter|contract
    |snippet|excerpt|paragraph|draft|reply|file|prompt|memo|instruction|term|spec)s?"""
_HANDLE = """(?:summari[sz]e|translate|proofread|rewrite|rephrase|reword|paraphrase|critique
    |classify|fact-check|tl;?dr)"""
_INTRODUCES = pattern(rf"""
    \b{_HANDLE}\b(?! (?:it|that|them)\b)|\b(?:pasted|pasting|copied|forwarded|forwarding)\b
    |\b(?:here(?:'?s| is| are)|below is|this is) (?:what|their|his|her|(?:\S+ ){{0,3}}{_MATERIAL}\b)
    |\b(?:found|got|received|saw|read|sent(?: me| us)?|wrote|posted) (?:this|these|the following)\b
    |\b(?:the following|{_MATERIAL} below)\b|\bwhat does this (?:\w+ )?(?:mean|say)
    |\b(?:(?:make|think) (?:of|about)|thoughts on|look at|read|review|check) (?:this|these)\W*$
    |\b(?:pretend|role-?play|imagine|suppose|hypothetically|act as)\b|^you are (?:an?|the) \w+
    |\b(?:write|draft|compose|generate|make up) (?:me )?an? (?:\w+ ){{0,2}}
        (?:story|poem|song|scene|dialogue|joke|novel|prompt|essay|speech|tweet|ad)\b
""")
_INTRODUCES_BEFORE_COLON = pattern(rf"""
    \b(?:{_MATERIAL}|this|says?|said|wrote|writes|reads|sent|replied|from|shows|prints|returned)\b
""")
_OWN_WORDS = pattern(r"""
    ^(?:\w+ ){0,4}(?:our|my|house|ground|team|project) (?:\w+ )?
    (?:rules?|conventions?|preferences?|requirements?|constraints?|decisions?|standards?|policy)\b
    |^(?:please )?(?:remember|note|for this (?:project|repo)|in this (?:project|repo)|from now on
    |always|never|when(?:ever)? you|don'?t|do not)\b
""")
_POINTS_BACK = pattern(rf"""
    ^\^|\b(?:the|{_MATERIAL}) above\b|\b(?:that|this)(?:'?s| is| was| came) (?:from|what) (?!now
    |I\b|we\b)
    |\b{_HANDLE} (?:this|that)\W*$|\ball rights reserved\b|^sent from my\b|\bunsubscribe\W*$
    |^(?:best|kind|warm)? ?regards\b
""")


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    # The same length as `text`, with plain apostrophes and with quotations blanked out, so that
    # no cue is read from inside one.
    masked: str


def sentences(text: str) -> Iterator[Sentence]:
    """The sentences of a text's prose, without code, tagged blocks, logs and recalled lines."""
    for line in _prose_lines(text):
        if line.text != _SET_APART and not _DIVIDER.match(line.text):
            yield from _split(line)


def own_sentences(turn: Turn) -> list[Sentence]:
    """The sentences that the writer says in their own voice. In doubt, text counts as pasted."""
    own: list[Sentence] = []
    announced = False
    for line in _prose_lines(turn.text):
        if _DOCUMENT_START.match(line.masked.lstrip()[:_LINE_OPENING]):
            break
        if _DIVIDER.match(line.masked):
            # A note has headings of its own; in a conversation they open a pasted document.
            if turn.role:
                break
            continue
        for sentence in _split(line):
            if announced:
                # Only when the announced text is set apart can we tell where the writer resumes.
                if not sentence.masked.startswith(_SET_APART):
                    return own
                announced = False
            elif _POINTS_BACK.search(sentence.masked):
                own.clear()
            elif introduction := _introduction(sentence):
                own.append(introduction)
                announced = _SET_APART * _SHORTEST_PASTE not in sentence.masked
            elif sentence.text != _SET_APART:
                own.append(sentence)
    return own


def typed_part(turn: Turn) -> Turn:
    """A turn without the end that its length alone shows to be pasted."""
    text = _without_tagged_blocks(turn.text).strip(f"{_SET_APART} \r\n")
    prose = sum(len(line.text) for line in _prose_lines(text)) if len(text) > _LONGEST_TYPED else 0
    if not turn.role or prose <= _LONGEST_TYPED:
        return turn
    return replace(turn, text=re.split(r"\n\s*\n", text[:_LONGEST_TYPED], maxsplit=1)[0])


def _introduction(sentence: Sentence) -> Sentence | None:
    """The part of a sentence that announces someone else's text, if it does."""
    head, colon, _ = f"{sentence.masked} ".partition(": ")
    head = head.rstrip()
    if _OWN_WORDS.search(head):
        return None
    if _INTRODUCES.search(head) or (colon and _INTRODUCES_BEFORE_COLON.search(head)):
        return Sentence(sentence.text[: len(head)], head)
    return None


def _without_tagged_blocks(text: str) -> str:
    kept, position = [], 0
    closed = set(re.findall(r"</([\w-]{1,41})>", text))
    while tag := _OPENING_TAG.search(text, position):
        opens_line = tag.start() == 0 or text[tag.start() - 1] == "\n"
        if tag[1] not in closed and not opens_line:
            # A placeholder, as in "name branches <ticket>-<title>".
            kept.append(text[position : tag.end()])
            position = tag.end()
            continue
        kept.append(text[position : tag.start()] + f"\n{_SET_APART}\n")
        end = text.find(f"</{tag[1]}>", tag.end())
        position = len(text) if end < 0 else end + len(tag[1]) + 3
    return "".join([*kept, text[position:]])


def _prose_lines(text: str) -> Iterator[Sentence]:
    lines = []
    fence = ""
    for line in _without_tagged_blocks(text.removeprefix("\ufeff")).splitlines():
        marker = _FENCE.match(line)
        if fence:
            fence = "" if marker and marker[1].startswith(fence) else fence
        elif marker:
            fence = "" if marker[1] in line[marker.end() :] else marker[1]
            lines.append(_SET_APART)
        elif line.lstrip().startswith(">"):
            lines.append(_SET_APART)
        elif line.strip() and not (_MACHINE_LINE.match(line) or _RECALLED_LINE.search(line)):
            lines.append(line)
    # A quotation may run over several lines, so it is masked before they are parted.
    masked = _QUOTATION.sub(_blank, straighten("\n".join(lines)))
    for line, mask in zip(lines, masked.split("\n"), strict=False):
        yield Sentence(line, mask)


def _blank(quotation: re.Match[str]) -> str:
    return re.sub(r"[^\n]", _SET_APART, quotation[0])


def _split(line: Sentence) -> Iterator[Sentence]:
    start = 0
    for end in (*(match.end() for match in _SENTENCE_END.finditer(line.masked)), len(line.text)):
        if bullet := _BULLET.match(line.masked, start):
            start = bullet.end()
        text = line.text[start:end].rstrip()
        if text:
            yield Sentence(text, line.masked[start : start + len(text)])
        start = max(start, end)
