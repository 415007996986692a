"""The extract job. Its key is a run, or the user whose loose entries wait to be read."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from graph import extraction, staleness
from graph.database import Row, Session
from graph.extraction import Extraction, LanguageModel, Turn, merge
from graph.jobs import Again, Job, Save
from graph.pipeline import candidates, summaries
from graph.pipeline.summaries import Progress, SummarySource
from graph.queries import queries

# A loose entry with such a type or source holds someone else's words, or is about someone else.
_NOT_OWN_TYPE = re.compile(
    r"tool|clip|bookmark|web|link|article|e?mail|quot|excerpt|paste|document|transcript|observation",
    re.IGNORECASE,
)
_NOT_OWN_SOURCE = re.compile(r"https?://|www\.", re.IGNORECASE)


def turn_of(row: Row) -> Turn:
    return Turn(
        row["id"], row["role"], row["content"], row["entry_type"], row["actor"], row["occurred_at"]
    )


@dataclass(frozen=True, slots=True)
class Extractor:
    """Reads one window at a time, and saves after each, so that a failure loses little."""

    # None: the built-in rules.
    model: LanguageModel | None = None

    async def __call__(self, db: Session, job: Job) -> Save:
        return await (self._run if job.key.startswith("r_") else self._notes)(db, job)

    @property
    def _window(self) -> tuple[int, int]:
        """At most so many entries and about so many bytes. For a model that is a few requests."""
        return (200, 4 * self.model.context_tokens) if self.model else (500, 1_000_000)

    async def _read(self, db: Session, turns: Sequence[Turn], before: Sequence[Turn]) -> Extraction:
        await db.close()
        if self.model and turns:
            return await self.model.extract(turns, before)
        return await asyncio.to_thread(extraction.extract, turns, before)

    async def _run(self, db: Session, job: Job) -> Save:
        run = job.workspace_id, job.key
        start = await Progress.of(db, *run)
        events = start and await db.fetch(queries.unread_events, *run, start.read_to, *self._window)
        if start and not start.last_position:
            return lambda: summaries.store_empty(db, *run)
        if not start or not events:
            return _nothing
        # A turn that a fork replays is read in the run that holds it.
        own = [event for event in events if not (event["replayed"] or event["abandoned"])]
        before = await db.fetch(queries.message_before, *run, own[0]["position"]) if own else []
        turns, context = list(map(turn_of, own)), list(map(turn_of, before))
        found = await self._read(db, turns, context)
        read_to = events[-1]["position"]

        async def save() -> Again | None:
            stands = await _still_stand(db, job, [*context, *turns])
            now = await Progress.of(db, *run)
            if not stands or now is None or now.read_to != start.read_to:
                return Again()
            kept, _ = await candidates.queue(db, job.workspace_id, found, [*context, *turns])
            progress = replace(now, reading=merge([now.reading, kept]), read_to=read_to)
            source = SummarySource.MODEL if self.model else SummarySource.BUILT_IN
            await summaries.store(db, *run, progress, source)
            return Again(finished=len(events)) if read_to < start.last_position else None

        return save

    async def _notes(self, db: Session, job: Job) -> Save:
        most, size = self._window
        # A model reads each note alone, so that one it refuses holds up no later one.
        most = 1 if self.model else most
        notes = await db.fetch(queries.unread_notes, job.workspace_id, job.key, most, size)
        if not notes:
            return _nothing
        turns = [turn_of(note) for note in notes if _is_own_words(note)]
        found = await self._read(db, turns, [])

        async def save() -> Again | None:
            if found.candidates and not await _still_stand(db, job, turns):
                return Again()
            await candidates.queue(db, job.workspace_id, found, turns)
            ids = [note["id"] for note in notes]
            await db.execute(queries.mark_notes_read, job.workspace_id, job.key, ids)
            return Again(finished=len(notes))

        return save


def _is_own_words(note: Row) -> bool:
    return bool(note["own"]) and not (
        _NOT_OWN_TYPE.match(note["entry_type"]) or _NOT_OWN_SOURCE.match(note["source"] or "")
    )


async def _still_stand(db: Session, job: Job, turns: Sequence[Turn]) -> bool:
    """Whether none was taken back while it was read. From here to the commit, none can be."""
    await staleness.lock(db, job.workspace_id)
    ids = list({turn.id for turn in turns if turn.text})
    standing: int = await db.fetchval(queries.count_standing_entries, job.workspace_id, ids)
    return standing == len(ids)


async def _nothing() -> None:
    return None
