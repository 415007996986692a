"""Find the assistant's proposal that a user's "fine, let's do that" accepts."""

import re
from dataclasses import dataclass

from graph.extraction import cues, doubts
from graph.extraction.names import entities
from graph.extraction.speech import Sentence, sentences
from graph.extraction.vocabulary import pattern

_ASSENT = pattern(r"""
    (?:(?:ok(?:ay)?|yes|yeah|yep|yup|sure|fine|alright|agreed?|i agree|deal|approved|lgtm|great
    |perfect|please|thanks|then|go ahead|go for it|do (?:it|that)|make it so|makes sense
    |(?:that |this )?(?:sounds|looks) (?:good|great|right|fine)(?: to me)?|good (?:idea|call|plan)
    |(?:that |this )?works(?: for me)?)\b[\s,.!]*)+
""")
_ONLY_THANKS = pattern(r"(?:(?:ok(?:ay)?|great|perfect)\W+)?thanks\W*$")
_RESERVATION = pattern(r"\b(?:but|no|not|don'?t|except|instead|unless|wait|though|however)\b|\?")
_PROPOSAL = pattern(r"""
    \b(?:(?:i|we)(?:'d| would)? (?:\w+ly )?(?:recommend|suggest|propose)(?: that)?(?: we| you)?
    |my (?:recommendation|suggestion|proposal)(?: is|:)(?: to)?|(?:we|you) (?:could|should)
    |how about(?: we)?|what about|(?:shall|should) (?:we|i)|let's|want me to|would you like me to
    |i(?:'d| would)(?= go with| use| pick| choose| keep| store| put)) (?:just )?(?P<what>.+)
""")
# A proposal lasts when it sets how things are done; "checking the console" is only a next step.
_SETS_COURSE = pattern(r"""
    (?:us|go(?:ing)? with|adopt|switch|migrat|mov(?:e|ing) (?:to|from)|standardi[sz]|stor|keep|host
    |pick|choos|stick|nam|version|pin|requir|limit|cap|putt?)(?:e|ing)?\b(?! (?:it|this|that
    |going)\b)
    |.*\b(?:always|never|every|each|weekly|monthly|daily|by default|from now on)\b
""")
_NEXT_STEP = pattern(
    r"(?:\w+ing|i|try|check|run|look|test|install|restart|open|read|start|fix|add)\b"
)
_LOCAL_OR_OPEN = pattern(r"\b(?:or|here|an eye on|in mind)\b")
_OPTION = re.compile(r"(?im)^[ \t*#-]{0,8}(?:option (\w)\b|(\d)[.)])[ *:.)-]*(.{2,300})$")
_CHOSEN_OPTION = pattern(r"(?:option|number|#) ?(\w)\b|\b(first|second|third)\b")
_ORDINALS = {"first": "1", "second": "2", "third": "3"}


@dataclass(frozen=True, slots=True)
class Proposal:
    quote: str
    content: str


def accepted(reply: Sentence, offer: str) -> Proposal | None:
    """The lasting proposal in `offer` to which `reply` agrees without naming it."""
    text = reply.masked
    if _RESERVATION.search(text) or doubts.is_excluded(text):
        return None
    if _ONLY_THANKS.match(text):
        return None
    assent = _ASSENT.match(text)
    rest = text[assent.end() :] if assent else text
    _, chosen = cues.choice(rest) or ("", rest if _CHOSEN_OPTION.match(rest) else "")
    if rest and not cues.POINTER.match(chosen):
        return None
    if option := _CHOSEN_OPTION.search(chosen):
        return _option(offer, (option[1] or _ORDINALS[option[2].lower()]).lower())
    offered = list(sentences(offer))
    # A bare "ok" answers the last question asked, which may be about something else.
    if not rest and not any(_PROPOSAL.search(sentence.masked) for sentence in offered[-3:]):
        return None
    found = [proposal for sentence in offered if (proposal := _proposal(sentence))]
    subjects = {entities(proposal.quote)[:1] for proposal in found}
    # With several different proposals, nobody can tell which one "that" is.
    return found[0] if len(subjects) == 1 and (len(found) == 1 or all(subjects)) else None


def naming(name: str, offer: str) -> str | None:
    """The sentence of `offer` that puts `name` forward."""
    mention = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
    proposing = (each for each in sentences(offer) if _PROPOSAL.search(each.masked))
    return next((each.text for each in proposing if mention.search(each.text)), None)


def _proposal(sentence: Sentence) -> Proposal | None:
    match = _PROPOSAL.search(sentence.masked)
    if not match or doubts.holds_secret(sentence.text):
        return None
    what = sentence.text[match.start("what") :].replace("**", "").rstrip("?.!: ")
    if doubts.is_excluded(what) or _LOCAL_OR_OPEN.search(what):
        return None
    names_a_thing = entities(f"use {' '.join(what.split()[:2])}") and not _NEXT_STEP.match(what)
    if not (_SETS_COURSE.match(what) or names_a_thing):
        return None
    return Proposal(
        sentence.text, f"Use {what}" if names_a_thing and what[0].isupper() else f"Agreed: {what}"
    )


def _option(offer: str, label: str) -> Proposal | None:
    options = [
        match for match in _OPTION.finditer(offer) if (match[1] or match[2]).lower() == label
    ]
    if len(options) != 1:
        return None
    quote = options[0][3].strip()
    what = quote.replace("**", "")
    if _SETS_COURSE.match(what) or (entities(what) and not _NEXT_STEP.match(what)):
        return Proposal(quote, f"Agreed: {what}")
    return None
