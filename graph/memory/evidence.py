"""Checks what is offered as evidence, and finds the turns that quotes come from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from graph import checks, nodes, quotes
from graph.database import Row, Session
from graph.errors import BadInput, Conflict, OceanError
from graph.event_text import is_own_tool
from graph.memory.records import EvidenceDraft, SourceType
from graph.queries import queries

# How many of a user's latest turns may hold a quote that names no node.
_RECENT_TURNS = 50
# OceanDB cites a node's id in brackets on each line that it recalls.
_CITATION = re.compile(r"[\[(][^\[\]()]{0,200}?\b[epirm]_[0-9a-f]{20}\b")


@dataclass(frozen=True, slots=True)
class Evidence:
    """A checked quote, or without `node_id` one that waits for its turn."""

    quote: str
    source_type: SourceType
    node_id: str | None = None
    span: tuple[int, int] | tuple[None, None] = (None, None)
    version: int | None = None
    run_id: str | None = None
    agent: str | None = None
    speaker: str | None = None
    said_at: datetime | None = None


async def workspace_of(db: Session, drafts: Sequence[EvidenceDraft]) -> set[str]:
    """The workspaces of the cited nodes, which must exist."""
    checks.batch(drafts, "evidence", db.limits)
    ids = [draft.node_id for draft in drafts if draft.node_id is not None]
    found = await nodes.by_ids(db, ids) if ids else []
    if not all(found):
        raise nodes.missing("nodeId")
    return {row["workspace_id"] for row in found if row}


async def checked(
    db: Session, workspace_id: str, drafts: Sequence[EvidenceDraft]
) -> list[Evidence]:
    """The evidence for each draft. Call it under the workspace's lock, so that it stays true."""
    ids = list({draft.node_id for draft in drafts if draft.node_id is not None})
    cited = {row["id"]: row for row in await sources(db, workspace_id, ids)}
    recent: Sequence[Row] = []
    if any(draft.node_id is None for draft in drafts):
        # A hook may have recorded the turn a moment before the agent got to remember it.
        turns = await db.fetchval(queries.recent_user_turns, workspace_id, _RECENT_TURNS)
        recent = await sources(db, workspace_id, turns)

    evidence = []
    for position, draft in enumerate(drafts):
        with checks.item(position, drafts):
            quote = checks.name(draft.quote, "quote", checks.NOTE_CHARACTERS)
            if draft.node_id is None:
                waiting = Evidence(quote, draft.source_type or SourceType.OWNER)
                evidence.append(next(among(recent, quote, draft.source_type), waiting))
            elif draft.node_id in cited:
                evidence.append(_cite(cited[draft.node_id], quote, draft.source_type))
            else:
                raise nodes.missing("nodeId")
    return evidence


async def sources(db: Session, workspace_id: str, ids: Sequence[str]) -> list[Row]:
    """These nodes in order, with what is needed to judge them as evidence."""
    return await db.fetch(queries.evidence_sources, workspace_id, ids) if ids else []


def among(turns: Sequence[Row], quote: str, source_type: SourceType | None) -> Iterator[Evidence]:
    """The quote as evidence from each of these turns that can bear it."""
    longest_word = max(quote.split(), key=len)
    for turn in turns:
        if longest_word in turn["text"]:
            try:
                yield _cite(turn, quote, source_type)
            except OceanError:
                continue


def _cite(source: Row, quote: str, source_type: SourceType | None) -> Evidence:
    node_id = source["id"]
    recalled = BadInput(
        f"These words of {node_id} came from OceanDB, so they are no new evidence. Cite what they "
        "rest on (`provenance` shows it), or link to it with DERIVED_FROM.",
        field="nodeId",
    )
    if source["generated"] or is_own_tool(source["tool"]):
        raise recalled
    if source["text"] is None:
        raise BadInput("Cite the event of the run that holds the words.", field="nodeId")
    span = quotes.locate(quote, source["text"])
    if span is None:
        raise BadInput(
            f"These words are not in the text of {node_id}. Copy them exactly.", field="quote"
        )
    if _is_recalled(source["text"], *span):
        raise recalled
    if source["abandoned"]:
        raise BadInput(f"{node_id} was rewound, so it is no evidence.", field="nodeId")
    if source["retracted"]:
        raise Conflict(f"{node_id} was retracted. Cite something else.", field="nodeId")
    return Evidence(
        quote,
        source_type or SourceType(source["source_type"]),
        node_id,
        span,
        source["version"],
        source["run_id"],
        source["agent"],
        source["speaker"],
        source["said_at"],
    )


def _is_recalled(text: str, start: int, end: int) -> bool:
    line_end = text.find("\n", end)
    lines = text[text.rfind("\n", 0, start) + 1 : line_end if line_end >= 0 else None]
    return _CITATION.search(lines) is not None
