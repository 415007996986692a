"""Run the built-in extractor over a folder of real transcripts."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from graph.extraction import Turn
from oceandb.importers.transcripts.discovery import candidates
from oceandb.importers.transcripts.reader import Event
from oceandb.importers.transcripts.records import Records
from oceandb.importers.transcripts.transcript import recognise


def runs(folder: Path) -> list[list[Turn]]:
    by_run: dict[str, dict[str, Turn]] = defaultdict(dict)
    for event in _events(folder):
        role, entry_type = event.kind.value
        turn = Turn(event.id, role, event.text, entry_type, event.actor, event.time)
        by_run[event.run][event.id] = turn
    return [list(turns.values()) for turns in by_run.values()]


def _events(folder: Path) -> Iterator[Event]:
    skipped: Counter[str] = Counter()
    for transcript in filter(None, map(recognise, candidates(folder))):
        reader = transcript.reader(transcript.path, transcript.head, skipped, {})
        with Records(transcript.path, skipped) as records:
            items = [item for record in records for item in reader.read(record)]
        yield from (item for item in [*items, *reader.finish()] if isinstance(item, Event))
