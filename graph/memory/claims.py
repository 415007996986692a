"""Claims: one piece of evidence each, with a status."""

from collections.abc import Sequence

from graph import checks, links, staleness, workspaces
from graph.batches import grouped, rows_by_id
from graph.database import Row, Session
from graph.errors import Forbidden, NotFound
from graph.links import LinkDraft, Rel
from graph.memory import evidence
from graph.memory.evidence import Evidence
from graph.memory.records import ClaimStatus
from graph.queries import queries
from graph.staleness import Reason

by_ids = rows_by_id(queries.claims_by_id)


async def of_memories(
    db: Session,
    ids: Sequence[str],
    statuses: Sequence[ClaimStatus] | None,
    first: int,
    after: str | None,
) -> list[list[Row]]:
    checks.count(first, "first", db.limits.first)
    wanted = list(set(statuses or ClaimStatus))
    return grouped(ids, await db.fetch(queries.claims_of_memories, ids, wanted, after or "", first))


async def strongest(db: Session, ids: Sequence[str]) -> list[Row | None]:
    found = {row["parent"]: row for row in await db.fetch(queries.strongest_claims, ids)}
    return [found.get(memory_id) for memory_id in ids]


async def counts(db: Session, ids: Sequence[str]) -> list[int]:
    return [row["count"] for row in await db.fetch(queries.count_claims, ids)]


async def add(
    db: Session,
    memory: Row,
    offered: Sequence[Evidence],
    confidence: float | None,
    *,
    extracted: bool,
    doubted: bool,
) -> bool:
    """A claim for each piece of evidence that the memory lacks, or one with none.

    With `doubted`, a quote counts as refuted until its turn arrives.
    Says whether any was new. The caller holds the workspace's lock.
    """
    workspace_id, memory_id = memory["workspace_id"], memory["id"]
    values = [(e.source_type, e.node_id, e.run_id, e.quote, *e.span, e.version) for e in offered]
    columns = zip(*(values or [(None,) * 7]), strict=True)
    added = await db.fetch(
        queries.add_claims, workspace_id, memory_id, confidence, extracted, doubted, *columns
    )
    await link(db, workspace_id, added, new_memories=memory["created"])
    return bool(added)


async def attach_waiting(db: Session, workspace_id: str, entry_ids: Sequence[str]) -> None:
    """Gives these new events of the caller to the claims that quoted them before they arrived."""
    await staleness.lock(db, workspace_id)
    waiting = await db.fetch(queries.waiting_claims, workspace_id, db.limits.batch)
    if not waiting:
        return
    typed = await db.fetchval(queries.user_turns, workspace_id, entry_ids)
    turns = await evidence.sources(db, workspace_id, typed)
    said = " ".join(word for turn in turns for word in turn["text"].split())
    values = [
        (claim["id"], found.node_id, found.run_id, *found.span)
        for claim in waiting
        if " ".join(claim["quote"].split()) in said
        and (found := next(evidence.among(turns, claim["quote"], None), None))
    ]
    if values:
        attached = await db.fetch(queries.attach_claims, workspace_id, *zip(*values, strict=True))
        await link(db, workspace_id, attached, new_memories=False)


async def link(db: Session, workspace_id: str, claims: Sequence[Row], new_memories: bool) -> None:
    """Gives new claims their links, and their memories what follows from them."""
    cited = [claim for claim in claims if claim["source_ref"]]
    drafts = [
        LinkDraft(claim["memory_id"], claim["source_ref"], Rel.DERIVED_FROM, quote=claim["quote"])
        for claim in cited
    ]
    await links.add(db, drafts, new_sources=new_memories, field="evidence")
    for memory_id, run_id in dict.fromkeys((c["memory_id"], c["run_id"]) for c in cited):
        if run_id:
            await db.execute(queries.add_source_run, workspace_id, memory_id, run_id)
    if claims and not new_memories:
        await staleness.reweigh(db, workspace_id, {claim["memory_id"] for claim in claims})


async def verify(db: Session, claim_id: str) -> Row:
    claim = await _locked(db, claim_id)
    await workspaces.require_person(db, "verify a claim")
    await db.execute(queries.verify_claim, claim["workspace_id"], claim_id)
    await staleness.reweigh(db, claim["workspace_id"], [claim["memory_id"]])
    return await _read(db, claim_id)


async def refute(db: Session, claim_id: str, reason: str) -> Row:
    reason = checks.name(reason, "reason", checks.NOTE_CHARACTERS)
    claim = await _locked(db, claim_id)
    if claim["status"] == ClaimStatus.FACT and (await db.caller())["agent"] is not None:
        raise Forbidden(
            "Only a person can refute a fact. Propose a correction with `remember` and "
            "`supersedes`."
        )
    if await db.fetch(queries.refute_claim, claim["workspace_id"], claim_id, reason):
        await settle_losses(db, claim["workspace_id"], [claim["memory_id"]])
    return await _read(db, claim_id)


async def settle_losses(db: Session, workspace_id: str, memory_ids: Sequence[str]) -> None:
    """After these memories lost a claim: one with none that stands makes its dependents stale."""
    refuted = await db.fetchval(queries.newly_refuted_memories, workspace_id, memory_ids)
    await staleness.fault(db, workspace_id, refuted, Reason.REFUTED)
    await staleness.reweigh(db, workspace_id, memory_ids)


async def _locked(db: Session, claim_id: str) -> Row:
    claim = await _read(db, claim_id)
    await staleness.lock(db, await workspaces.for_write(db, built_on=claim["workspace_id"]))
    return await _read(db, claim_id)


async def _read(db: Session, claim_id: str) -> Row:
    [claim] = await by_ids(db, [claim_id])
    if claim is None:
        raise NotFound("No such claim. Take an id from a memory's `claims`.", field="id")
    return claim
