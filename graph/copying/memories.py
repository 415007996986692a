"""Copies memories. A claim whose source stays behind cites an excerpt: its quote, and no more."""

from collections.abc import Sequence

from graph import nodes, quotes
from graph.copying.plan import changed
from graph.copying.twins import Twins
from graph.database import Row
from graph.entries import EntryDraft
from graph.memory import claims
from graph.memory.records import ClaimStatus
from graph.nodes import NodeKind
from graph.queries import queries
from graph.search import index
from graph.wiki.names import text_hash

_UNDERMINED = "What it quoted was taken back."

# A node of the target, the quote's start and end there, and the version of a page.
Citation = tuple[str | None, int | None, int | None, int | None]


async def copy(twins: Twins) -> list[tuple[str, str]]:
    """Gives each excerpt's source with the excerpt."""
    db, plan = twins.db, twins.plan
    memories = plan.of_kind(NodeKind.MEMORY)
    for batch in twins.batches(memories):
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

    projects = {memory["id"]: twins.project(memory["project_id"]) for memory in memories}
    excerpts = []
    for batch in twins.batches(plan.claims):
        cited = await _in_whole_sources(twins, batch)
        apart = [claim for claim in batch if claim["source_ref"] and claim["id"] not in cited]
        for claim, excerpt in zip(apart, await _excerpts(twins, apart, projects), strict=True):
            if excerpt:
                cited[claim["id"]] = excerpt, 0, len(claim["quote"]), None
                excerpts.append((claim["source_ref"], excerpt))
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
) -> list[str | None]:
    """One for each claim, unless the target took it back. Claims on the same words share one."""
    target = twins.plan.target
    origins = [
        f"{claim['origin'].partition(':')[0]}:{text_hash(claim['quote'])[:16]}" for claim in apart
    ]
    rows = await twins.db.fetch(queries.copies_of_origins, target, origins)
    earlier = await nodes.by_ids(twins.db, [row["node_id"] for row in rows])
    held: dict[str, str | None] = {
        row["origin"]: node["id"] if node and not node["retracted"] else None
        for row, node in zip(rows, earlier, strict=True)
    }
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
