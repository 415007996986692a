"""The one path that candidates take, whatever their source: checked, queued, then promoted."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from graph import checks, jobs, quotes, staleness
from graph.database import Session
from graph.errors import OceanError
from graph.extraction import Candidate, Extraction, Kind, Turn
from graph.extraction.keywords import keywords
from graph.jobs import Again, Job, JobKind, Save
from graph.memory import remembering
from graph.memory.records import EvidenceDraft, MemoryDraft, Scope
from graph.queries import queries

# The workspace's other writes of belief wait for each batch.
_PROMOTED_AT_ONCE = 10
_CANDIDATE = TypeAdapter(Candidate)


async def queue(
    db: Session, workspace_id: str, found: Extraction, turns: Sequence[Turn]
) -> tuple[Extraction, int]:
    """The extraction without the candidates whose quotes are not there, and how many are new."""
    texts = {turn.id: turn.text for turn in turns}
    kept, rows = [], []
    for candidate in found.candidates:
        spans = [quotes.locate(e.quote, texts.get(e.turn_id, "")) for e in candidate.evidence]
        if spans[0] and all(spans):
            kept.append(candidate)
            cited = " ".join(evidence.turn_id for evidence in candidate.evidence)
            stored = _CANDIDATE.dump_json(candidate).decode()
            rows.append((cited, *spans[0], candidate.said_at, stored))

    dropped = found.dropped + len(found.candidates) - len(kept)
    if dropped:
        await db.execute(queries.count_dropped, workspace_id, dropped)
    new = rows and await db.fetch(queries.add_candidates, workspace_id, *zip(*rows, strict=True))
    if new:
        user_id = (await db.caller())["user_id"]
        await jobs.enqueue(db, workspace_id, JobKind.CONSOLIDATE, {user_id: None})
    lost = {c.content for c in found.candidates} - {c.content for c in kept}
    decisions = tuple(decision for decision in found.decisions if decision not in lost)
    return replace(found, candidates=tuple(kept), decisions=decisions, dropped=dropped), len(new)


async def count_dropped(db: Session, workspace_id: str | None) -> int:
    count: int = await db.fetchval(queries.dropped_candidates, workspace_id)
    return count


async def promote(db: Session, job: Job) -> Save:
    """The consolidate job of one user's candidates."""

    async def save() -> Again | None:
        await staleness.lock(db, job.workspace_id)
        rows = await db.fetch(queries.take_candidates, job.workspace_id, job.key, _PROMOTED_AT_ONCE)
        for row in rows:
            candidate = _CANDIDATE.validate_json(row["candidate"])
            await _promote(db, job.workspace_id, candidate, row["project_id"])
        return Again(finished=len(rows)) if len(rows) == _PROMOTED_AT_ONCE else None

    return save


async def _promote(
    db: Session, workspace_id: str, candidate: Candidate, project_id: str | None
) -> None:
    project_id = project_id if candidate.scope == "project" else None
    draft = MemoryDraft(
        candidate.topic[: checks.TITLE_CHARACTERS],
        candidate.content,
        [EvidenceDraft(evidence.quote, evidence.turn_id) for evidence in candidate.evidence],
        Scope.PROJECT if project_id else Scope.GLOBAL,
        project_id,
        personal=candidate.kind is Kind.PREFERENCE,
    )
    try:
        memory = await remembering.promote(db, draft)
    except OceanError as error:
        if not error.field:
            raise  # Not a fault of the evidence.
        await db.execute(queries.count_dropped, workspace_id, 1)
        return
    if memory and memory["changed"]:
        await db.execute(
            queries.annotate_claims,
            workspace_id,
            memory["id"],
            [evidence.turn_id for evidence in candidate.evidence],
            candidate.evidence[0].quote.strip(),
            candidate.content,
            candidate.kind is Kind.CORRECTION,
            _drawn_on(candidate),
        )


def _drawn_on(candidate: Candidate) -> str | None:
    """The proposal that gave the memory words which its speaker did not say."""
    speakers_turn = candidate.evidence[0].turn_id
    said = " ".join(e.quote for e in candidate.evidence if e.turn_id == speakers_turn)
    borrowed = set(keywords(candidate.content)).difference(keywords(said))
    others = [e for e in candidate.evidence if e.turn_id != speakers_turn]
    if not any(keywords(said)):
        return others[0].turn_id if others else None
    return next((e.turn_id for e in others if borrowed.intersection(keywords(e.quote))), None)
