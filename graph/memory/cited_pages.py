"""Keeps claims true to the pages that they quote."""

from collections.abc import Callable, Mapping, Sequence

from graph import staleness
from graph.database import Row, Session
from graph.queries import queries
from graph.staleness import Mark, Reason


async def edited(db: Session, workspace_id: str, texts: Mapping[str, tuple[str, str]]) -> None:
    """Makes stale what was derived from words that are gone, given each page's old and new text."""
    if not texts:
        return
    squeezed = {page: [" ".join(text.split()) for text in pair] for page, pair in texts.items()}

    def removed(page_id: str, quote: str) -> bool:
        old, new = squeezed[page_id]
        quote = " ".join(quote.split())
        return quote in old and quote not in new

    await staleness.lock(db, workspace_id)
    marks = [
        Mark(link["src_id"], link["dst_id"], Reason.EDITED)
        for link in await db.fetch(queries.quotes_of_pages, workspace_id, [*texts])
        if removed(link["dst_id"], link["quote"])
    ]
    claims = await db.fetch(queries.claims_on_pages, workspace_id, [*texts])
    if lost := [claim for claim in claims if removed(claim["source_ref"], claim["quote"])]:
        await db.execute(queries.lose_quotes, workspace_id, [claim["id"] for claim in lost])
        marks += [Mark(claim["memory_id"], claim["source_ref"], Reason.EDITED) for claim in lost]
    await staleness.spread(db, workspace_id, marks)


async def merged(
    db: Session,
    workspace_id: str,
    survivors: Mapping[str, str],
    relocate: Callable[[Row], Sequence[int | None]],
) -> None:
    """Moves claims to the pages that took over their words. One that cannot move stops counting."""
    await staleness.lock(db, workspace_id)
    for claim in await db.fetch(queries.claims_on_pages, workspace_id, [*survivors]):
        key, span = (workspace_id, claim["id"]), relocate(claim)
        survivor = survivors[claim["source_ref"]]
        if span[0] is None or not await db.fetch(queries.move_claim, *key, survivor, *span):
            await db.execute(queries.lose_quotes, workspace_id, [claim["id"]])
