"""Hands what hangs on a page over to the page that it is merged into."""

from collections.abc import Callable, Hashable, Mapping

from graph import links, staleness
from graph.database import Row, Session
from graph.links import Rel
from graph.memory import cited_pages
from graph.queries import queries

Span = tuple[int, int, int] | tuple[None, None, None]


async def hand_over(
    db: Session,
    workspace_id: str,
    survivors: Mapping[str, str],
    relocate: Callable[[Row], Span] | None = None,
) -> None:
    """Moves labels, staleness and links. `relocate` finds a link's quote in the survivor's text.

    Without it the pages are stubs, whose incoming text links are left for their texts to redo.
    """
    merged, kept = list(survivors), list(survivors.values())
    await db.execute(queries.move_page_labels, workspace_id, merged, kept)
    if relocate:
        await cited_pages.merged(db, workspace_id, survivors, relocate)

    left_behind: list[str] = []
    moved: dict[Hashable, tuple[object, ...]] = {}
    for link in await db.fetch(queries.links_to_move, workspace_id, merged):
        source, target = (survivors.get(link[end], link[end]) for end in ("src_id", "dst_id"))
        identity = links.identity(source, target, link["rel"])
        if source == target or identity in moved or (link["from_text"] and not relocate):
            left_behind.append(link["id"])
            continue
        cited = link["dst_id" if link["rel"] == Rel.DERIVED_FROM else "src_id"]
        span = link["quote_start"], link["quote_end"], link["quote_version"]
        if relocate and link["quote"] and cited in survivors:
            span = relocate(link)
        # The survivor's text may not make the link, which must not cost it at the next edit.
        from_text = link["from_text"] and link["src_id"] not in survivors
        moved[identity] = link["id"], source, target, from_text, *span

    columns = zip(*moved.values(), strict=True) if moved else [()] * 7
    written = await db.fetch(queries.move_links, workspace_id, left_behind, *columns)
    await links.settle(db, written, "into" if relocate else "title")
    await staleness.inherit(db, workspace_id, list(zip(kept, merged, strict=True)))
