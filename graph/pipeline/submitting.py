"""A summary from the connected agent. Its memories are judged as a language model's are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from graph import checks, nodes, staleness
from graph.database import Row, Session
from graph.extraction import Kind, prompt
from graph.nodes import NodeKind
from graph.pipeline import candidates, summaries
from graph.pipeline.extracting import turn_of
from graph.pipeline.summaries import Progress, SummarySource
from graph.queries import queries

_MOST_MEMORIES = 100
_MOST_QUOTES = 5


@dataclass(frozen=True, slots=True)
class CandidateDraft:
    content: str
    # Each an entry's id and a quote.
    evidence: Sequence[tuple[str, str]]
    kind: Kind | None = None
    about_user: bool | None = None


@dataclass(frozen=True, slots=True)
class SummaryDraft:
    run_id: str
    summary: str
    keywords: Sequence[str] = ()
    entities: Sequence[str] = ()
    memories: Sequence[CandidateDraft] = ()


async def submit(db: Session, draft: SummaryDraft) -> Row:
    node = await nodes.for_change(db, draft.run_id, "runId", NodeKind.RUN)
    run = node["workspace_id"], draft.run_id
    checks.count(len(draft.memories), "memories", _MOST_MEMORIES)
    await staleness.lock(db, node["workspace_id"])
    progress = await Progress.of(db, *run)
    if progress is None:
        raise nodes.missing("runId")

    cited = list({entry_id for memory in draft.memories for entry_id, _ in memory.evidence})
    checks.batch(cited, "evidence", db.limits)
    turns = list(map(turn_of, await db.fetch(queries.cited_events, *run, cited)))
    answer = _answer(db, draft, {turn.id: number for number, turn in enumerate(turns, 1)})
    found = prompt.Part([], list(map(prompt.Piece.whole, turns))).extraction(answer)
    kept, queued = await candidates.queue(db, node["workspace_id"], found, turns)
    progress = replace(progress, submission=kept, submitted_to=progress.last_position)
    await summaries.store(db, *run, progress, SummarySource.AGENT)
    return {"id": draft.run_id, "queued": queued, "dropped": kept.dropped}


def _answer(db: Session, draft: SummaryDraft, numbers: dict[str, int]) -> prompt.Answer:
    checks.batch(draft.keywords, "keywords", db.limits)
    checks.batch(draft.entities, "entities", db.limits)
    for memory in draft.memories:
        checks.count(len(memory.evidence), "evidence", _MOST_QUOTES, least=1)
    return prompt.Answer(
        summary=checks.name(draft.summary, "summary", checks.NOTE_CHARACTERS),
        keywords=[checks.name(word, "keywords") for word in draft.keywords],
        entities=[checks.name(name, "entities") for name in draft.entities],
        memories=[
            prompt.Memory(
                content=checks.name(memory.content, "content", checks.NOTE_CHARACTERS),
                kind=memory.kind or Kind.FACT,
                scope="global" if memory.about_user else "project",
                evidence=[
                    prompt.Citation(turn=numbers.get(entry_id, 0), quote=quote)
                    for entry_id, quote in memory.evidence
                ],
            )
            for memory in draft.memories
        ],
    )
