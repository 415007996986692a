"""Read the labelled sets and score against them.

In a file of exchanges an empty line parts one from the next. A turn starts with U (user),
A (assistant), S (system), C (tool call) or T (tool output) and a colon, and goes on in indented
lines. «Guillemets» mark each lasting statement; for an accepted proposal, they mark the proposal.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from graph.extraction import Candidate, Evidence, Turn, extract

DATA = Path(__file__).parent / "data"
_VOICES = {
    "U": ("USER", "message"),
    "A": ("ASSISTANT", "message"),
    "S": ("SYSTEM", "message"),
    "C": ("ASSISTANT", "tool_call"),
    "T": ("TOOL", "tool_output"),
}


@dataclass
class Score:
    turns: int = 0
    kept: list[str] = field(default_factory=list)
    unwanted: list[str] = field(default_factory=list)
    covered: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)


def score(name: str) -> Score:
    result = Score()
    for turns, lasting in exchanges(name):
        result.turns += len(turns)
        found = extract(turns).candidates
        for candidate in found:
            wanted = any(_quotes(candidate, label) for label in lasting)
            (result.kept if wanted else result.unwanted).append(candidate.content)
        for label in lasting:
            seen = any(_quotes(candidate, label) for candidate in found)
            (result.covered if seen else result.missed).append(label.quote)
    return result


def pairs() -> Iterator[tuple[str, str, str]]:
    """Each pair's label, its earlier statement and its later one."""
    label = ""
    for line in (DATA / "pairs.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            label = line.strip("[]").partition(":")[0]
        elif line and not line.startswith("#"):
            earlier, later = line.split(" | ")
            yield label, earlier, later


def exchanges(name: str) -> Iterator[tuple[list[Turn], list[Evidence]]]:
    for block in (DATA / f"{name}.txt").read_text(encoding="utf-8").split("\n\n")[1:]:
        turns, lasting = [], []
        for number, (voice, marked) in enumerate(re.findall(r"(?m)^(\w): (.*(?:\n  .*)*)", block)):
            marked = marked.replace("\n  ", "\n")
            role, entry_type = _VOICES[voice]
            turns.append(Turn(str(number), role, re.sub("[«»]", "", marked), entry_type))
            lasting += [Evidence(str(number), quote) for quote in re.findall("«(.*?)»", marked)]
        yield turns, lasting


def _quotes(candidate: Candidate, label: Evidence) -> bool:
    """Whether the candidate's quotes from that turn hold over half of the labelled words."""
    quoted = " ".join(each.quote for each in candidate.evidence if each.turn_id == label.turn_id)
    wanted = set(re.findall(r"\w+", label.quote))
    return len(wanted & set(re.findall(r"\w+", quoted))) > len(wanted) / 2
