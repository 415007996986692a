"""The one way into memory, for what an agent remembers and for what extraction finds."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypedDict

from graph import checks, nodes, projects, staleness, workspaces
from graph.database import Session
from graph.errors import BadInput
from graph.extraction import fingerprint, subject_terms
from graph.filters import client_audience
from graph.memory import claims, corrections, evidence, items
from graph.memory.evidence import Evidence
from graph.memory.records import MemoryDraft, Scope
from graph.nodes import NodeKind
from graph.queries import queries
from graph.search import index

# A longer text is no single statement, and is compared letter by letter.
STATEMENT_CHARACTERS = 2_000
_ABOUT_THE_SPEAKER = re.compile(
    r"\bI\b(?![/.]\w)|\b(?i:i'\w+|^i|me|my|mine|myself|the user|^user)\b"
)


class Stored(TypedDict):
    id: str
    workspace_id: str
    created: bool
    # False when the store already held all of it, or would not take it back.
    changed: bool


class _Fact(NamedTuple):
    """What makes two memories the same."""

    workspace_id: str
    fingerprint: str
    project_id: str | None
    audience: str | None
    # Who it is about, if it is about its speaker.
    subject: str | None


async def remember(db: Session, draft: MemoryDraft) -> Stored:
    draft, fact, offered = await _prepared(db, draft)
    memory = await _store(db, draft, fact, offered, extracted=False)
    if draft.supersedes is not None:
        await corrections.supersede(db, draft.supersedes, memory["id"])
    return memory


async def promote(db: Session, draft: MemoryDraft) -> Stored | None:
    """As `remember`, for a candidate that cites a node. It never undoes what anyone decided.

    None: its words are already accounted for by another memory, or it was erased. Evidence that
    does not hold raises an `OceanError` before anything is written.
    """
    draft, fact, offered = await _prepared(db, draft)
    words = offered[0].node_id, *offered[0].span
    if await db.fetchval(queries.candidate_is_settled, *fact, *words):
        return None
    return await _store(db, draft, fact, offered, extracted=True)


async def _prepared(db: Session, draft: MemoryDraft) -> tuple[MemoryDraft, _Fact, list[Evidence]]:
    """The draft checked and completed, with its workspace locked."""
    topic = checks.name(draft.topic, "topic", checks.TITLE_CHARACTERS)
    checks.text(draft.content, "content", db.limits)
    if draft.confidence is not None and not 0 <= draft.confidence <= 1:
        raise BadInput("This must be between 0 and 1.", field="confidence")

    homes = await evidence.workspace_of(db, draft.evidence)
    if draft.supersedes is not None:
        old = await nodes.require(db, draft.supersedes, "supersedes", NodeKind.MEMORY)
        homes.add(old["workspace_id"])
        if draft.scope is None and draft.scope_key is None:
            [like] = await items.by_ids(db, [draft.supersedes])
            if like:
                draft = replace(draft, scope=Scope(like["scope"]), scope_key=like["scope_key"])
    scope, key, audience = await _scope(db, draft)
    project_id = key if scope == Scope.PROJECT else None
    homes.update((await projects.workspaces_of(db, [project_id], "scopeKey")).values())
    if len(homes) > 1:
        raise BadInput(
            "A memory, its evidence, its project and what it supersedes share one workspace.",
            field="evidence",
        )
    workspace_id = await workspaces.for_write(db, draft.workspace_id, next(iter(homes), None))
    print_ = _fingerprint(draft.content)

    await staleness.lock(db, workspace_id)
    offered = await evidence.checked(db, workspace_id, draft.evidence)
    speaker = draft.speaker or (offered and offered[0].speaker) or (await db.caller())["user_id"]
    personal = draft.personal or bool(_ABOUT_THE_SPEAKER.search(draft.content))
    draft = replace(
        draft,
        topic=topic,
        scope=scope,
        scope_key=key,
        speaker=speaker,
        said_at=draft.said_at or (offered[0].said_at if offered else None),
    )
    fact = _Fact(workspace_id, print_, project_id, audience, speaker if personal else None)
    return draft, fact, offered


async def _scope(db: Session, draft: MemoryDraft) -> tuple[Scope, str | None, str | None]:
    """The scope, its key and its audience."""
    scope, key = draft.scope or Scope.GLOBAL, checks.optional(draft.scope_key, "scopeKey")
    if scope == Scope.GLOBAL:
        if key:
            raise BadInput("Give a scope other than GLOBAL with this, or none.", field="scopeKey")
        return scope, None, None
    if scope == Scope.AGENT:
        key = key or (await db.caller())["agent"]
    if not key:
        raise BadInput(
            "Give the project's id, the customer's name or the agent's name.", field="scopeKey"
        )
    audiences = {Scope.CLIENT: client_audience(key), Scope.AGENT: f"agent:{key}"}
    return scope, key, audiences.get(scope)


def _fingerprint(content: str) -> str:
    if len(content) <= STATEMENT_CHARACTERS:
        return fingerprint(content)
    return hashlib.sha256(content.strip().encode()).hexdigest()


async def _store(
    db: Session, draft: MemoryDraft, fact: _Fact, offered: Sequence[Evidence], *, extracted: bool
) -> Stored:
    said_at = draft.said_at if extracted else None
    same = await db.fetchrow(queries.same_memory, *fact, draft.speaker, draft.supersedes, said_at)
    memory: Stored = {
        "id": same["id"] if same else await _create(db, draft, fact, offered),
        "workspace_id": fact.workspace_id,
        "created": same is None,
        "changed": False,
    }
    # Only a person, or new evidence that no person has ruled on, revives a refuted memory.
    doubted = bool(same and same["refuted"]) and (
        extracted or (await db.caller())["agent"] is not None
    )
    if same and doubted and (extracted or not offered or same["refuted_by_person"]):
        return memory
    memory["changed"] = await claims.add(
        db, memory, offered, draft.confidence, extracted=extracted, doubted=doubted
    )
    if same and (memory["changed"] or draft.expires_at):
        await db.execute(
            queries.restate_memory, fact.workspace_id, same["id"], draft.said_at, draft.expires_at
        )
    return memory


async def _create(db: Session, draft: MemoryDraft, fact: _Fact, offered: Sequence[Evidence]) -> str:
    statement = draft.content[:STATEMENT_CHARACTERS]
    memory_id: str = await db.fetchval(
        queries.add_memory,
        fact.workspace_id,
        draft.scope,
        draft.scope_key,
        fact.audience,
        draft.topic,
        draft.content,
        fact.fingerprint,
        draft.speaker,
        fact.subject is not None,
        draft.said_at,
        offered[0].agent if offered else None,
        draft.confidence,
        draft.expires_at,
        list({*subject_terms(statement), *subject_terms(draft.topic)}),
    )
    document = index.Document(
        fact.workspace_id, memory_id, NodeKind.MEMORY, [draft.topic], [draft.content]
    )
    await index.write(db, [document])
    return memory_id
