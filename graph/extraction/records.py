"""What every source of extraction reads and returns."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Literal

KEPT_HIGHLIGHTS = 5
KEPT_COUNTS = 200
KEPT_ITEMS = 200
SHOWN_COUNTS = 15


class Kind(StrEnum):
    DECISION = "decision"
    PREFERENCE = "preference"
    CONSTRAINT = "constraint"
    CORRECTION = "correction"
    FACT = "fact"


@dataclass(frozen=True, slots=True)
class Turn:
    """An event of a run, or a loose entry, which has no role."""

    id: str
    role: str | None
    text: str
    entry_type: str = "message"
    actor: str | None = None
    at: datetime | None = None

    @property
    def is_prose(self) -> bool:
        return self.entry_type not in ("tool_call", "tool_output")

    @property
    def by_user(self) -> bool:
        return self.is_prose and self.role in ("USER", None)

    @property
    def by_assistant(self) -> bool:
        return self.is_prose and self.role == "ASSISTANT"


@dataclass(frozen=True, slots=True)
class Evidence:
    turn_id: str
    quote: str


@dataclass(frozen=True, slots=True)
class Candidate:
    """A possible memory. The first evidence is the speaker's own words, said at `said_at`."""

    topic: str
    content: str
    kind: Kind
    scope: Literal["global", "project"]
    speaker: str | None
    said_at: datetime | None
    entities: tuple[str, ...]
    evidence: tuple[Evidence, ...]


@dataclass(frozen=True, slots=True)
class Artifact:
    kind: Literal["file", "command", "url"]
    value: str


@dataclass(frozen=True, slots=True)
class Extraction:
    """What some consecutive turns hold. All but the candidates stay bounded as a run grows."""

    highlights: tuple[str, ...] = ()
    outcome: str = ""
    keyword_counts: Mapping[str, int] = field(default_factory=dict)
    entity_counts: Mapping[str, int] = field(default_factory=dict)
    decisions: tuple[str, ...] = ()
    artifacts: tuple[Artifact, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    # Candidates that a source proposed and that had no acceptable evidence.
    dropped: int = 0

    @property
    def summary(self) -> str:
        return "\n".join(filter(None, dict.fromkeys((*self.highlights, self.outcome))))

    @property
    def keywords(self) -> list[str]:
        return list(_commonest(self.keyword_counts, SHOWN_COUNTS))

    @property
    def entities(self) -> list[str]:
        return list(_commonest(self.entity_counts, SHOWN_COUNTS))


def merge(parts: Iterable[Extraction]) -> Extraction:
    """Join the extractions of consecutive windows, earliest first."""
    highlights: list[str] = []
    keywords: Counter[str] = Counter()
    entities: Counter[str] = Counter()
    decisions: list[str] = []
    artifacts: list[Artifact] = []
    candidates: list[Candidate] = []
    outcome, dropped = "", 0
    for part in parts:
        highlights += part.highlights
        keywords.update(part.keyword_counts)
        entities.update(part.entity_counts)
        decisions += part.decisions
        artifacts += part.artifacts
        candidates += part.candidates
        outcome = part.outcome or outcome
        dropped += part.dropped
    return Extraction(
        # How the run began and where it has got to.
        highlights=(*highlights[:1], *highlights[1:][1 - KEPT_HIGHLIGHTS :]),
        outcome=outcome,
        keyword_counts=_commonest(keywords, KEPT_COUNTS),
        entity_counts=_commonest(entities, KEPT_COUNTS),
        decisions=tuple(dict.fromkeys(decisions))[-KEPT_ITEMS:],
        artifacts=_first_of_each_kind(artifacts),
        candidates=tuple(dict.fromkeys(candidates)),
        dropped=dropped,
    )


def _commonest(counts: Mapping[str, int], limit: int) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:limit])


def _first_of_each_kind(artifacts: list[Artifact]) -> tuple[Artifact, ...]:
    """Bound each kind apart, so that many commands do not crowd out the files."""
    seen: Counter[str] = Counter()
    kept = []
    for artifact in dict.fromkeys(artifacts):
        seen[artifact.kind] += 1
        if seen[artifact.kind] <= KEPT_ITEMS:
            kept.append(artifact)
    return tuple(kept)
