"""Cut a sentence down to the part of it that lasts."""

from dataclasses import dataclass

from graph.extraction import cues, doubts
from graph.extraction.records import Kind
from graph.extraction.speech import Sentence
from graph.extraction.vocabulary import pattern

_LEAD_IN = pattern(r"""
    (?:(?P<corrects>actually|correction|(?:no|nope|wait|sorry)(?=[,.:!]| (?:we|i|the|our|use)\b)
    |that'?s (?:wrong|not right|incorrect|outdated)|scratch that|on second thoughts?
    |change of plans?|i was wrong|i changed my mind|update(?=:))
    |(?P<standing>(?:remember|keep in mind|bear in mind|don'?t forget)(?: that| this)?(?! to\b
    | when)
    |for (?:future reference|the record)|(?:new |house )?rule(?=:))
    |(?:can|could|would) you(?= (?:please )?(?:always|never|stop \w+ing))
    |ok(?:ay)?|so|yeah|yes|yep|well|fine|right|alright|also|and|but|oh|hey|hmm+|um+|please|pls|plz
    |btw|by the way|fyi|note(?: that)?|heads up|just so you know|honestly|anyway|great|good|cool
    |thanks|sure|important|reminder|as i said|again|i think|long story short|for context|plus)
    \b[\s,:.!*—–-]*
""")
_BOUNDARY = pattern(r"""
    [,;:] +| +[—–-]+ +|—|(?<!\bis)(?<!\bare)(?<!\bwas)(?<!'s) (?=(?:so|but) )
    | (?=and (?:i|we|let'?s|never|always|don'?t|please)\b)
    | (?=we (?:never|always|decided|agreed)\b)
""")
# A clause that says when or where the next one holds must stay with it.
_CONDITION = pattern(r"""
    (?:if|when|whenever|unless|for|in|on|at|before|after|during|from|going|by|as|every|any|until)\b
""")
# The same with no comma after it: "in this repo we squash".
_FRONTED = pattern(r"(?:for|in|on|at) (?:[\w-]+ ){1,3}?(?=we\b)")
_HABITUAL_CONDITION = pattern(
    r"when (?:you(?!'?re| are| finish| get| have)|\w+ing\b)|for (?:all|every)\b"
)
_SUBORDINATE = pattern(r"\b(?:if|that|why|whether|how|when|sure|because|should|do|did)$")
_JOINED = pattern(r"\b(?:and|but)\b")
_QUESTION = pattern(r"(?:can|could|would|will) (?:you|u|we)\b|.*\?")
_ASIDE = pattern(r"which is why|that'?s (?:our|why|the)|thanks|thank you")
_TRAILER = pattern(r"[\s,]+(?:please|pls|btw|tbh|lol|thanks|though|fyi)\W*$")
_LONGEST_SENTENCE = 600


@dataclass(frozen=True, slots=True)
class Statement:
    quote: str
    kind: Kind


@dataclass(frozen=True, slots=True)
class _Clause:
    start: int
    end: int
    standing: bool
    corrects: bool


def is_correction_alone(sentence: Sentence) -> bool:
    """Whether the sentence only announces a correction, as "That's wrong." does."""
    first = _clause(sentence.masked, 0, len(sentence.masked))
    return first.corrects and first.start == first.end


def lasting_statement(sentence: Sentence, *, corrects: bool = False) -> Statement | None:
    """The first lasting statement in a sentence, with its conditions and without its tasks."""
    masked = sentence.masked
    if len(masked) > _LONGEST_SENTENCE:
        return None
    clauses = _clauses(masked)
    standing = False
    opening: int | None = None
    for index, clause in enumerate(clauses):
        text = masked[clause.start : clause.end]
        standing |= clause.standing
        corrects |= clause.corrects
        if not text:
            continue
        if doubts.is_excluded(text) or _SUBORDINATE.search(text):
            return None
        end = _end(masked, clauses[index:])
        whole = masked[clause.start : end]
        fronted = _FRONTED.match(text)
        marked = cues.STANDING.match(text) or fronted
        habitual = clause.end < end and _HABITUAL_CONDITION.match(text)
        standing |= bool(cues.STANDING.search(text) or habitual)
        body = whole[marked.end() :].lstrip(", ") if marked else whole
        is_condition = _CONDITION.match(text) and clause.end < end and not fronted
        start = clause.start if opening is None else opening
        condition = masked[start : clause.start]
        kind = cues.classify(body, condition, standing=standing, corrects=corrects)
        if kind is None or is_condition:
            if not _CONDITION.match(text):
                opening, standing = None, False
            elif opening is None:
                opening = clause.start
            continue
        asks = whole.rstrip("!").endswith("?") and " you " not in masked[: clause.start].lower()
        quote = _TRAILER.sub("", sentence.text[start:end]).rstrip(" ,;:")
        if asks or doubts.is_excluded(whole) or doubts.holds_secret(quote) or whole.endswith(":"):
            return None
        return Statement(quote, Kind.CORRECTION if corrects else kind)
    return None


def _clauses(masked: str) -> list[_Clause]:
    clauses, start = [], 0
    for boundary in _BOUNDARY.finditer(masked):
        clauses.append(_clause(masked, start, boundary.start()))
        start = boundary.end()
    return [*clauses, _clause(masked, start, len(masked))]


def _clause(masked: str, start: int, end: int) -> _Clause:
    standing = corrects = False
    while start < end and (lead := _LEAD_IN.match(masked, start)):
        standing |= bool(lead["standing"])
        corrects |= bool(lead["corrects"])
        start = min(lead.end(), end)
    return _Clause(start, end, standing, corrects)


def _end(masked: str, clauses: list[_Clause]) -> int:
    """Where a statement that opens the first clause stops: before a task or an aside."""
    end = clauses[0].end
    conditional = _CONDITION.match(masked, clauses[0].start) is not None
    for clause in clauses[1:]:
        text = masked[clause.start : clause.end]
        # "…, and tag it" continues a rule and "…, but do ask" limits it: both must stay.
        continues = _JOINED.search(masked, end, clause.start) or " " not in text
        is_task = cues.TASK.match(text) and (not continues or _QUESTION.match(text))
        if not conditional and (is_task or _ASIDE.match(text)):
            break
        if text:
            end, conditional = clause.end, False
    return end
