"""Taking things back, and what waits for a person's judgement."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import strawberry
from strawberry import ID

from graph import checks, paging
from graph.database import Row, Session
from graph.filters import NodeFilter
from graph.memory import corrections, erasure, retraction, review
from graph.memory.records import ClaimStatus
from resolvers.arguments import After, First, Narrowed, about, node_filter
from resolvers.connections import Connection
from resolvers.execution import action, computed, relation, root
from resolvers.graph_types import Link, Node, same_row
from resolvers.memories import Memory, node_in
from resolvers.nodes import NodeId

DryRun = Annotated[bool, about("True: change nothing, and say what would happen.")]


async def _affected(
    db: Session,
    keys: Sequence[tuple[str, tuple[str, ...]]],
    first: Annotated[int, about("How many to return, at most 5,000 by default.")] = 100,
) -> list[list[Row]]:
    checks.count(first, "first", db.limits.walk_nodes)
    return [[{"id": i, "workspace_id": home} for i in ids[:first]] for home, ids in keys]


@strawberry.type(description="What a retraction did, or would do in a dry run.")
class Retraction:
    node: Node = computed(same_row, description="What was retracted.")
    affected: list[Node] = relation(
        key=("workspace_id", "affected"),
        load=_affected,
        description="What is stale or refuted through `node`, by kind and then oldest first.",
    )
    affected_count: int = computed(
        lambda row: len(row["affected"]), description="How many of those there are."
    )


@strawberry.type(description="Two current nodes that cannot both be true.")
class Contradiction:
    link: Link = computed(same_row, description="The link. `settleContradiction` takes its id.")
    one: Node = computed(node_in("src_id"), description="One side.")
    another: Node = computed(node_in("dst_id"), description="The other side.")


@strawberry.type(description="An agent's request to replace a fact.")
class Correction:
    memory: Memory = computed(
        node_in("correction_id"), description="`acceptCorrection` accepts it; `retract` rejects it."
    )
    fact: Memory = computed(node_in("fact_id"), description="What it would replace.")
    link: Link = computed(same_row, description="The CONTRADICTS link between the two.")


async def _contradictions(
    db: Session, filters: Sequence[NodeFilter], first: First = 20, after: After = None
) -> list[paging.Slice]:
    return [await review.contradictions(db, only, first, after) for only in filters]


async def _corrections(
    db: Session, filters: Sequence[NodeFilter], first: First = 20, after: After = None
) -> list[paging.Slice]:
    return [await review.corrections(db, only, first, after) for only in filters]


async def _stale(
    db: Session, filters: Sequence[NodeFilter], first: First = 20, after: After = None
) -> list[paging.Slice]:
    return [await review.stale(db, only, first, after) for only in filters]


async def _unverified(
    db: Session,
    filters: Sequence[NodeFilter],
    inferences: Annotated[bool, about("True: also those that are only inferred.")] = False,
    first: First = 20,
    after: After = None,
) -> list[paging.Slice]:
    states = [ClaimStatus.UNVERIFIED] + [ClaimStatus.INFERENCE] * inferences
    return [await review.unverified(db, only, states, first, after) for only in filters]


@strawberry.type(description="What waits for a person. Each list has a `totalCount`.")
class ReviewQueue:
    contradictions: Connection[Contradiction] = relation(
        key="filter",
        load=_contradictions,
        description="Newest first. Proposed corrections are listed apart.",
    )
    corrections: Connection[Correction] = relation(
        key="filter", load=_corrections, description="Proposed corrections, newest first."
    )
    stale: Connection[Node] = relation(
        key="filter", load=_stale, description="Current nodes that are stale, for `review`."
    )
    unverified: Connection[Memory] = relation(
        key="filter",
        load=_unverified,
        description="Memories with only unverified claims that are not among `corrections`, "
        "newest first. Pass each one's `strongestClaim` to `verifyClaim` or `refuteClaim`.",
    )


async def _review_queue(db: Session, filter: Narrowed = None) -> Row:
    only = node_filter(filter)
    return {"filter": replace(only, tags=tuple(only.tags), all_scopes=only.client is None)}


async def _retract(
    db: Session,
    id: NodeId,
    reason: Annotated[str, about("Why it is wrong.")],
    dry_run: DryRun = False,
) -> Row:
    return await retraction.retract(db, id, reason, dry_run=dry_run)


async def _restore(db: Session, id: NodeId) -> Row:
    return await retraction.restore(db, id)


async def _erase(
    db: Session,
    id: Annotated[ID, about("The id of a node, a project or a workspace.")],
    dry_run: DryRun = False,
) -> int:
    return await erasure.erase(db, id, dry_run=dry_run)


async def _erased(
    db: Session,
    workspace_id: Annotated[ID, about("The workspace.")],
    idempotency_keys: Annotated[list[str] | None, about("Up to 1,000 keys of entries.")] = None,
    slugs: Annotated[list[str] | None, about("Up to 1,000 slugs of pages.")] = None,
) -> list[str]:
    return await erasure.erased_among(db, workspace_id, idempotency_keys or (), slugs or ())


async def _accept_correction(
    db: Session, id: Annotated[ID, about("The id of the memory that was proposed.")]
) -> Row:
    return await corrections.accept(db, id)


async def _settle_contradiction(
    db: Session,
    id: Annotated[ID, about("The id of the CONTRADICTS link.")],
    keep: Annotated[ID | None, about("The end that is right. Left out: both are.")] = None,
) -> Row:
    return await corrections.settle(db, id, keep)


@strawberry.type
class ReviewQueries:
    review_queue: ReviewQueue = root(
        _review_queue,
        description="Contradictions, proposed corrections, stale nodes and unverified claims, in "
        "every scope unless a client is named.",
    )
    erased: list[str] = root(
        _erased, description="For importers: those of these keys and slugs that were erased."
    )


@strawberry.type
class ReviewMutations:
    retract: Retraction | None = action(
        _retract,
        description="Take a node back as wrong, a run with its events. Claims that cite it are "
        "refuted, facts aside, and what is derived from it goes stale. Only a person can retract "
        "a FACT.",
    )
    restore: Node | None = action(
        _restore,
        description="Undo a retraction; an agent cannot undo a person's. For a person, it also "
        "brings back a memory whose successor was refuted, retracted or erased.",
    )
    erase: int | None = action(
        _erase,
        description="Remove a node, project or workspace for good, with the memories, insights and "
        "generated pages built from it. Imports do not bring it back. Returns how many nodes go. "
        "For a person who is its author or an owner.",
    )
    accept_correction: Memory | None = action(
        _accept_correction,
        description="Make a proposed correction a FACT, in place of the old one. For people.",
    )
    settle_contradiction: Link | None = action(
        _settle_contradiction,
        description="Keep one end and retract the other, or keep both and retire the link. "
        "Keeping a proposed correction accepts it. For people.",
    )
