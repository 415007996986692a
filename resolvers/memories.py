"""Memories and their claims."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

import strawberry
from strawberry import ID

from graph import accounts, nodes, paging, projects
from graph.database import Row, Session
from graph.memory import claims, items, remembering
from graph.memory.records import ClaimStatus, EvidenceDraft, MemoryDraft, Scope, SourceType
from graph.nodes import NodeKind
from resolvers.accounts import User
from resolvers.arguments import (
    WORKSPACE_DEFAULT,
    After,
    AsOf,
    First,
    Narrowed,
    about,
    described,
    node_filter,
    optional,
    required,
)
from resolvers.connections import Connection
from resolvers.execution import Source, action, column, computed, relation, root
from resolvers.graph_types import NODE, Node, Span, span_of
from resolvers.labels import Project
from resolvers.runs import Run

described(
    Scope,
    "Where a memory is relevant. It is not access: that goes by workspace.",
    GLOBAL="Everywhere.",
    PROJECT="In one project.",
    CLIENT="In work for one customer. Shown only when the filter names them.",
    AGENT="To one agent. Shown only to it.",
)
described(
    ClaimStatus,
    "How far something is believed, strongest first.",
    FACT="A person verified it. Nothing else makes a fact.",
    INFERENCE="It has a quote that the server found in the node it cites.",
    UNVERIFIED="It has no checked evidence.",
    REFUTED="It was refuted, or what it cites was retracted or rewound.",
)
described(
    SourceType,
    "Where evidence comes from. It never changes a claim's status.",
    OWNER="The memory's owner.",
    PERSON="Another person.",
    PROFILE="A profile of someone.",
    RECORD="A document or a tool's output.",
)

_MEMORY = Source("id", items.by_ids)
Statuses = Annotated[list[ClaimStatus] | None, about("Only these statuses. Left out: all.")]


async def _claims(
    db: Session,
    ids: Sequence[str],
    status: Statuses = None,
    first: First = 20,
    after: Annotated[ID | None, about("Go on after the claim with this id.")] = None,
) -> list[list[Row]]:
    return await claims.of_memories(db, ids, status, first, after)


async def _source_runs(db: Session, ids: Sequence[str], first: First = 20) -> list[list[Row]]:
    return await items.source_runs(db, ids, first)


async def _supersedes(db: Session, ids: Sequence[str], first: First = 20) -> list[list[Row]]:
    return await items.predecessors(db, ids, first)


async def _similar(db: Session, ids: Sequence[str], first: First = 5) -> list[list[Row]]:
    return await items.similar(db, ids, first)


async def _contradicts(db: Session, ids: Sequence[str], first: First = 20) -> list[list[Row]]:
    return await items.opposing(db, ids, first)


async def _corrections(db: Session, ids: Sequence[str], first: First = 20) -> list[list[Row]]:
    return [[row for row in rows if row["corrects"]] for rows in await _contradicts(db, ids, first)]


async def _history(db: Session, ids: Sequence[str], first: First = 20) -> list[list[Row]]:
    return await items.history(db, ids, first)


def node_in(column_name: str) -> Any:
    return lambda row: (
        row[column_name]
        and {
            "id": row[column_name],
            "workspace_id": row["workspace_id"],
        }
    )


@strawberry.type(description="A lasting statement. Its text never changes: another supersedes it.")
class Memory(Node):
    topic: str = column(source=_MEMORY, description="What it is about. Also its title.")
    content: str = column(source=_MEMORY, description="The statement.")
    scope: Scope = column(source=_MEMORY, description="Where it is relevant.")
    scope_key: str | None = column(
        source=_MEMORY, description="The project's id, the customer's name or the agent's name."
    )
    project: Project | None = relation(
        key="project_id", source=NODE, load=projects.by_ids, description="For the scope PROJECT."
    )
    belief: ClaimStatus = column(
        source=_MEMORY, description="That of its strongest claim; REFUTED when none stands."
    )
    confidence: float | None = column(
        source=_MEMORY, description="From 0 to 1, as first given. It never changes the belief."
    )
    strongest_claim: Claim | None = relation(
        key="id", load=claims.strongest, description="The oldest claim that gives it its belief."
    )
    claim_count: int = relation(key="id", load=claims.counts, description="How many claims it has.")
    claims: list[Claim] = relation(
        key="id", load=_claims, description="Its evidence, oldest first."
    )
    source_runs: list[Run] = relation(
        key="id", load=_source_runs, description="The runs that its claims cite."
    )
    source_agent: str | None = column(
        source=_MEMORY, description="The agent whose run it came from, or that remembered it."
    )
    occurred_at: datetime = column(source=NODE, description="When it was said.")
    supersedes: list[Memory] = relation(key="id", load=_supersedes, description="What it replaced.")
    superseded_by: Memory | None = relation(
        key="superseded_by", source=_MEMORY, load=items.by_ids, description="What replaced it."
    )
    superseded: bool = column(source=_MEMORY, description="Whether it was replaced.")
    expires_at: datetime | None = column(source=_MEMORY, description="When it stops being current.")
    expired: bool = column(source=_MEMORY, description="Whether that time has passed.")
    similar: list[Memory] = relation(
        key="id",
        load=_similar,
        description="Current memories that share its subject, the closest first. Select it on "
        "`remember`, to see what you may need to supersede.",
    )
    contradicts: list[Memory] = relation(
        key="id", load=_contradicts, description="Current memories that cannot be true with it."
    )
    proposed_corrections: list[Memory] = relation(
        key="id",
        load=_corrections,
        description="What agents would replace this fact with, waiting for `acceptCorrection`.",
    )
    history: list[StatusChange] = relation(
        key="id", load=_history, description="Changes of its status and its claims', newest first."
    )


@strawberry.type(description="One piece of evidence for a memory, with a status.")
class Claim:
    id: ID = column(description="Starts with `c_`.")
    memory: Memory = computed(node_in("memory_id"), description="What it is evidence for.")
    status: ClaimStatus = column(description="How far it is believed.")
    confidence: float | None = column(description="From 0 to 1, as its author gave it.")
    source_type: SourceType | None = column(description="Where the evidence comes from.")
    source_ref: str | None = column(description="The id of the node that it cites.")
    evidence: Node | None = computed(
        node_in("source_ref"), description="The node that it cites; null until there is one."
    )
    quote: str | None = column(description="The words that bear the memory out.")
    quote_span: Span | None = computed(span_of, description="Where they stand in the evidence.")
    verified_by: User | None = relation(
        key="verified_by", load=accounts.by_ids, description="The person who made it a fact."
    )
    refutation: str | None = column(description="The reason given to `refuteClaim`.")
    author: User = relation(key="author_id", load=accounts.by_ids, description="Whose it is.")
    agent: str | None = column(description="The agent that made it for its author.")
    created_at: datetime = column(description="When it was made.")


@strawberry.type(description="A change in what is believed.")
class StatusChange:
    claim: Claim | None = relation(
        key="claim_id", load=claims.by_ids, description="What changed; null for the memory itself."
    )
    before: str = column("old_status", description="As `after`.")
    after: str = column(
        "new_status",
        description="`fact`, `inference`, `unverified`, `refuted`, `superseded`, `retracted` or "
        "`expired`.",
    )
    reason: str | None = column(description="Why, for a refutation or a retraction.")
    author: User | None = relation(
        key="author_id", load=accounts.by_ids, description="Whose request changed it."
    )
    agent: str | None = column(description="The agent that sent it for them.")
    changed_at: datetime = column(description="When.")


@strawberry.input(description="Words that bear a memory out.")
class EvidenceInput:
    node_id: ID | None = optional(
        "The entry, page or insight that holds them. Leave it out to quote what the user has just "
        "said: the claim is UNVERIFIED until that turn is recorded. What OceanDB itself gave you "
        "is no evidence."
    )
    quote: str = required("Copied exactly; only whitespace may differ.")
    source_type: SourceType | None = optional("Left out: judged from the node.")


@strawberry.input(description="Something worth knowing in a later run.")
class MemoryInput:
    topic: str = required("A few words for what it is about.")
    content: str = required("One statement that reads on its own.")
    evidence: list[EvidenceInput] | None = optional("One claim each. Left out: it is UNVERIFIED.")
    scope: Scope | None = optional("Left out: that of the memory it supersedes, else GLOBAL.")
    scope_key: str | None = optional(
        "The project's id, the customer's name or the agent's name, by default your own."
    )
    confidence: float | None = optional("From 0 to 1.")
    supersedes: ID | None = optional(
        "The memory that this corrects. If that is a FACT and you are an agent, both stay, and "
        "this waits beside it for a person to decide."
    )
    expires_at: datetime | None = optional("When it stops being current.")
    workspace_id: ID | None = optional(WORKSPACE_DEFAULT)


ClaimId = Annotated[ID, about("The claim's id.")]


async def _memories(
    db: Session,
    filter: Narrowed = None,
    belief: Annotated[
        list[ClaimStatus] | None, about("Only these beliefs. Left out: all but REFUTED.")
    ] = None,
    as_of: AsOf = None,
    first: First = 20,
    after: After = None,
) -> paging.Slice:
    only = replace(node_filter(filter, belief or None), as_of=as_of)
    return await nodes.listed(db, NodeKind.MEMORY, only, first, after)


async def _claim(db: Session, id: ClaimId) -> Row | None:
    [claim] = await claims.by_ids(db, [id])
    return claim


async def _remember(db: Session, input: Annotated[MemoryInput, about("The memory.")]) -> Row:
    lists: dict[str, Any] = {"evidence": [EvidenceDraft(**vars(e)) for e in input.evidence or ()]}
    return await remembering.remember(db, MemoryDraft(**vars(input) | lists))


async def _verify_claim(db: Session, id: ClaimId) -> Row:
    return await claims.verify(db, id)


async def _refute_claim(
    db: Session, id: ClaimId, reason: Annotated[str, about("Why it does not hold.")]
) -> Row:
    return await claims.refute(db, id, reason)


@strawberry.type
class MemoryQueries:
    memories: Connection[Memory] = root(
        _memories, description="Current memories, the latest to have been said first."
    )
    claim: Claim | None = root(_claim, description="A claim by id. Null if none.")


@strawberry.type
class MemoryMutations:
    remember: Memory | None = action(
        _remember,
        description="Keep a statement, with the evidence for it. The same fact again returns the "
        "memory that has it, with a claim more. Select `belief` and `retracted`: repeating what "
        "was taken back does not bring it back.",
    )
    verify_claim: Claim | None = action(
        _verify_claim, description="Make a claim a FACT, even a refuted one. For people."
    )
    refute_claim: Claim | None = action(
        _refute_claim,
        description="Say that a claim does not hold. When none of a memory's claims stands, what "
        "is derived from it goes stale. Only a person can refute a FACT.",
    )
