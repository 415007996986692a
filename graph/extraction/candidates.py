"""Turn a user's lasting statements into candidate memories that read on their own."""

import re
from collections.abc import Iterator, Sequence

from graph.extraction import cues, doubts, proposals
from graph.extraction.keywords import keywords
from graph.extraction.names import entities, entity_name
from graph.extraction.records import Candidate, Evidence, Kind, Turn
from graph.extraction.speech import Sentence
from graph.extraction.statements import Statement, is_correction_alone, lasting_statement
from graph.extraction.vocabulary import pattern

NO_TOPIC = "general"

# The instructions that accompany a request for an answer in a set form end with that answer.
_SCRIPTED_REPLY = pattern(
    r"^(?:reply|respond|answer|say|output)\b.*\b(?:exactly|only|just|one word)\b"
)
_FOR_THE_MOMENT = pattern(
    r"^(?:just )?(?:for|in|during) (?:now|this (?:task|session|run|chat))\b.*:$"
)
_PERSONAL = pattern(r"""
    \b(?:i|i'?m|i'?d|my|me|answers?|repl(?:y|ies)|respon(?:d|ses?)|summaries|apologi\w+)\b
""")
_SHARED = pattern(r"\b(?:we|our|let'?s|repo|repository|project|codebase|app|site|here)\b")
_LETS = pattern(r"^let'?s (?:also |just )?")
_UNNAMED_SUBJECT = pattern(r"^(?:it(?= )|(?:make|keep) it\b)")


def candidates(turn: Turn, own: Sequence[Sentence], offer: Turn | None) -> Iterator[Candidate]:
    """What lasts among the writer's `own` sentences; `offer` is the assistant turn they answer."""
    if own and offer and (proposal := proposals.accepted(own[0], offer.text)):
        evidence = (Evidence(turn.id, own[0].text), Evidence(offer.id, proposal.quote))
        yield _candidate(turn, proposal.content, Kind.DECISION, evidence)
    previous: Sentence | None = None
    for sentence in own:
        scripted = _SCRIPTED_REPLY.match(sentence.masked) and not cues.STANDING.search(
            sentence.masked
        )
        if scripted or _FOR_THE_MOMENT.match(sentence.masked):
            return
        corrects = previous is not None and is_correction_alone(previous)
        if statement := lasting_statement(sentence, corrects=corrects):
            yield _from_statement(turn, statement, previous, offer)
        previous = sentence


def topic_of(content: str) -> str:
    words = [word for word in keywords(content) if word != "project"]
    return next(iter(entities(content)), None) or " ".join(words[:3]) or NO_TOPIC


def _from_statement(
    turn: Turn, statement: Statement, previous: Sentence | None, offer: Turn | None
) -> Candidate:
    content = statement.quote
    evidence = [Evidence(turn.id, statement.quote)]
    verb, chosen = cues.choice(content) or ("", "")
    if verb == "do":
        content = f"Use {entity_name(chosen.rstrip('.!'))}"
    named = entities(f"use {chosen}")
    if offer and named and (quote := proposals.naming(named[0], offer.text)):
        evidence.append(Evidence(offer.id, quote))
    content = _LETS.sub("", content)
    if unnamed := _UNNAMED_SUBJECT.match(content):
        if previous and len(previous.text.split()) > 3 and not doubts.holds_secret(previous.text):
            content = f"{previous.text} {_as_sentence(content)}"
            evidence.append(Evidence(turn.id, previous.text))
        else:
            content = f"{unnamed[0][:-2]}the project{content[unnamed.end() :]}"
    return _candidate(turn, content, statement.kind, tuple(evidence))


def _candidate(turn: Turn, content: str, kind: Kind, evidence: tuple[Evidence, ...]) -> Candidate:
    content = _as_sentence(content)
    personal = (
        kind is not Kind.DECISION and _PERSONAL.search(content) and not _SHARED.search(content)
    )
    return Candidate(
        topic=topic_of(content),
        content=content,
        kind=kind,
        scope="global" if personal else "project",
        speaker=turn.actor,
        said_at=turn.at,
        entities=entities(content),
        evidence=evidence,
    )


def _as_sentence(text: str) -> str:
    text = " ".join(text.split()).rstrip("?")
    first = text.partition(" ")[0]
    # A name such as "pnpm" or "snake_case" keeps its spelling.
    if re.fullmatch(r"[a-z']+", first) and not entities(first):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "!", "。")) else f"{text}."
