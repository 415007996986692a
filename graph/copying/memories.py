"""Copies memories. A claim whose source stays behind cites an excerpt: its quote, and no more."""

from collections.abc import Sequence

from graph import quotes
from graph.copying.plan import changed
from graph.copying.twins import Twins
from graph.database import Row
from graph.entries import EntryDraft
from graph.memory import claims
from graph.memory.records import ClaimStatus
from graph.nodes import NodeKind
from graph.queries import queries
from graph.search import index

_UNDERMINED = "What it quoted was taken back."

# A node of the target, the quote's start and end there, and the version of a page.
Citation = tuple[str | None, int | None, int | None, int | None]


async def copy(twins: Twins) -> None:
    db, plan = twins.db, twins.plan
    for batch in twins.batches(plan.of_kind(NodeKind.MEMORY)):
        columns = [m["id"] for m in batch], [twins.project(m["project_id"]) for m in batch]
        rows = await db.fetch(queries.copy_memories, plan.source, plan.target, *columns)
        if len(rows) < len(batch):
            raise changed()
        twins.ids.update((row["id"], row["twin"]) for row in rows)
        documents = [
            index.Document(plan.target, m["twin"], NodeKind.MEMORY, [m["topic"]], [m["content"]])
            for m in rows
            if m["added"]
        ]
        await index.write(db, documents)


async def copy_claims(twins: Twins) -> list[tuple[str, str]]:
    """Gives each excerpt, after the node whose staleness it shares."""
    db, plan = twins.db, twins.plan
    memories, previewed = plan.of_kind(NodeKind.MEMORY), set(plan.quotes)
    projects = {memory["id"]: twins.project(memory["project_id"]) for memory in memories}
    excerpts = []
    for batch in twins.batches(plan.claims):
        cited = await _in_whole_sources(twins, batch)
        # The preview leaves out the quotes of a turn that was to go with its run.
        apart = [
            claim
            for claim in batch
            if claim["source_ref"]
            and claim["id"] not in cited
            and (claim["quote"] in previewed or claim["source_ref"] in twins.ids)
        ]
        for claim, excerpt in zip(apart, await _excerpts(twins, apart, projects), strict=True):
            cited[claim["id"]] = excerpt, 0, len(claim["quote"]), None
            excerpts.append((claim["memory_id" if claim["quote_lost"] else "source_ref"], excerpt))
        await _add_claims(twins, batch, cited)
    copied = list({twins.ids[memory["id"]] for memory in memories})
    await claims.settle_losses(db, plan.target, copied)
    return excerpts


async def _in_whole_sources(twins: Twins, batch: Sequence[Row]) -> dict[str, Citation]:
    """For each claim whose source has a twin that holds its words."""
    twin_of = {claim["id"]: twins.ids.get(claim["source_ref"], claim["twin"]) for claim in batch}
    texts = await twins.texts(await twins.standing(twin_of.values()))
    return {
        claim["id"]: (source["id"], *span, source["version"])
        for claim in batch
        if (source := texts.get(twin_of[claim["id"]]))
        and (span := quotes.locate(claim["quote"], source["text"]))
    }


async def _excerpts(
    twins: Twins, apart: Sequence[Row], projects: dict[str, str | None]
) -> list[str]:
    """One for each claim. Claims on the same words share one."""
    target, origins = twins.plan.target, [claim["origin"] for claim in apart]
    rows = await twins.db.fetch(queries.copies_of_origins, target, origins)
    held = {row["origin"]: row["node_id"] for row in rows}
    drafts = {
        origin: EntryDraft(
            claim["quote"],
            entry_type="quote",
            occurred_at=claim["occurred_at"],
            project_id=projects[claim["memory_id"]],
            workspace_id=target,
        )
        for origin, claim in zip(origins, apart, strict=True)
        if origin not in held
    }
    added = await twins.add_entries(list(drafts.values()))
    await twins.note(list(drafts), added)
    held.update(zip(drafts, added, strict=True))
    return [held[origin] for origin in origins]


async def _add_claims(twins: Twins, batch: Sequence[Row], cited: dict[str, Citation]) -> None:
    db, target = twins.db, twins.plan.target
    values = []
    for claim in batch:
        node_id, *place = cited.get(claim["id"], (None,) * 4)
        kept = claim["confidence"], claim["source_type"]
        quote = claim["quote"] if node_id or not claim["source_ref"] else None
        values.append((twins.ids[claim["memory_id"]], *kept, node_id, quote, *place))
    added = await db.fetch(queries.add_copied_claims, target, *zip(*values, strict=True))

    verdicts: list[tuple[str, str | None, bool]] = []
    for row in added:
        original = batch[row["place"]]
        if original["status"] == ClaimStatus.FACT:
            verdicts.append((row["claim_id"], None, False))
        elif original["status"] == ClaimStatus.REFUTED:
            reason = original["refutation"] or _UNDERMINED
            verdicts.append((row["claim_id"], reason, original["refuted_by_person"]))
    if verdicts:
        await db.execute(queries.judge_copied_claims, target, *zip(*verdicts, strict=True))
    await claims.link(db, target, added, new_memories=False)
