"""LoCoMo (Maharana et al., 2024; CC BY-NC 4.0): long conversations, and questions whose evidence
its authors labelled. The file is an argument, and no part of this project."""

import itertools
import json
import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

# The fifth category has no answer in the conversation.
_ANSWERABLE = range(1, 5)


@dataclass(frozen=True, slots=True)
class Turn:
    id: str
    speaker: str
    text: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    evidence: frozenset[str]


@dataclass(frozen=True, slots=True)
class Conversation:
    name: str
    sittings: list[list[Turn]]
    questions: list[Question]


def read(path: Path) -> list[Conversation]:
    conversations = []
    for sample in json.loads(path.read_bytes()):
        talk, sittings = sample["conversation"], []
        for key in itertools.takewhile(
            talk.__contains__, (f"session_{n}" for n in itertools.count(1))
        ):
            at = datetime.strptime(talk[f"{key}_date_time"], "%I:%M %p on %d %B, %Y").replace(
                tzinfo=UTC
            )
            sittings.append(
                [
                    Turn(
                        t["dia_id"],
                        t["speaker"],
                        f"{t['text']} {t.get('blip_caption', '')}".strip(),
                        at,
                    )
                    for t in talk[key]
                ]
            )
        ids = frozenset(turn.id for sitting in sittings for turn in sitting)
        questions = [
            Question(asked["question"], evidence)
            for asked in sample["qa"]
            if asked["category"] in _ANSWERABLE
            and (evidence := ids.intersection(re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))))
        ]
        conversations.append(Conversation(sample["sample_id"], sittings, questions))
    return conversations


def evidence_recall(answers: Iterable[tuple[Question, Sequence[str | None]]]) -> float:
    """The share of each question's evidence among the turns found for it, averaged."""
    return statistics.fmean(
        len(question.evidence.intersection(found)) / len(question.evidence)
        for question, found in answers
    )
