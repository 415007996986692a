"""Writing links. Reading them from a node is in edges.py."""

import graphlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from graph import checks, nodes, quotes, staleness, workspaces
from graph.batches import rows_by_id
from graph.database import Row, Session
from graph.errors import BadInput, Conflict, NotFound
from graph.queries import queries


class Rel(StrEnum):
    MENTIONS = "mentions"
    RELATES = "relates"
    PART_OF = "part_of"
    DERIVED_FROM = "derived_from"
    CONTRADICTS = "contradicts"
    MERGED_INTO = "merged_into"


class LinkStatus(StrEnum):
    ACTIVE = "active"
    PROPOSED = "proposed"
    RETIRED = "retired"


SYMMETRIC = frozenset({Rel.RELATES, Rel.CONTRADICTS})
ACYCLIC = frozenset({Rel.PART_OF, Rel.DERIVED_FROM, Rel.MERGED_INTO})

by_ids = rows_by_id(queries.links_by_id)


@dataclass(frozen=True, slots=True)
class LinkDraft:
    source_id: str
    target_id: str
    rel: Rel
    anchor: str | None = None
    quote: str | None = None
    note: str | None = None
    proposed: bool = False

    @property
    def cited_id(self) -> str:
        """The node whose text the quote is from."""
        return self.target_id if self.rel == Rel.DERIVED_FROM else self.source_id


def identity(source_id: str, target_id: str, rel: str) -> Hashable:
    """Equal for two links exactly when they are the same link."""
    if rel in SYMMETRIC and target_id < source_id:
        return target_id, source_id, rel
    return source_id, target_id, rel


async def add(
    db: Session, drafts: Sequence[LinkDraft], *, new_sources: bool = False, field: str = "targetId"
) -> list[Row]:
    """The link for each draft, in order, whether it is new or was there.

    `new_sources` promises that this transaction made every source and that nothing leads to them,
    so that no cycle can form. Otherwise a cycle is blamed on `field`.
    """
    checks.batch(drafts, "inputs", db.limits)
    if not drafts:
        return []
    ends = list({end for draft in drafts for end in (draft.source_id, draft.target_id)})
    homes = {row["id"]: row["workspace_id"] for row in await nodes.by_ids(db, ends) if row}
    cited = list({draft.cited_id for draft in drafts if draft.quote is not None})
    # An edit must either see a link that quotes its page, or come before the quote is checked.
    quoted = {homes[node_id] for node_id in cited if node_id in homes and node_id.startswith("p_")}
    await lock_pages(db, [await workspaces.for_write(db, built_on=home) for home in quoted])
    texts = {row["id"]: row for row in await nodes.texts_by_ids(db, cited) if row} if cited else {}

    keys = [identity(draft.source_id, draft.target_id, draft.rel) for draft in drafts]
    values: dict[Hashable, tuple[object, ...]] = {}
    accepted = {key for key, draft in zip(keys, drafts, strict=True) if not draft.proposed}
    for position, (key, draft) in enumerate(zip(keys, drafts, strict=True)):
        with checks.item(position, drafts):
            status = LinkStatus.ACTIVE if key in accepted else LinkStatus.PROPOSED
            values.setdefault(key, await _checked(db, draft, status, homes, texts))

    rows = await db.fetch(queries.add_links, *zip(*values.values(), strict=True))
    await settle(db, rows, field, new_sources=new_sources)
    stored = {identity(row["src_id"], row["dst_id"], row["rel"]): row for row in rows}
    return [stored[key] for key in keys]


async def _checked(
    db: Session,
    draft: LinkDraft,
    status: LinkStatus,
    homes: Mapping[str, str],
    texts: Mapping[str, Row],
) -> tuple[object, ...]:
    """The draft as a row of `add_links`."""
    for end, field in ((draft.source_id, "sourceId"), (draft.target_id, "targetId")):
        if end not in homes:
            raise nodes.missing(field)
    if draft.source_id == draft.target_id:
        raise BadInput("A link joins two different nodes.", field="targetId")
    if homes[draft.source_id] != homes[draft.target_id]:
        raise BadInput("Both ends of a link must be in one workspace.", field="targetId")

    quote = checks.optional(draft.quote, "quote", checks.NOTE_CHARACTERS)
    start = end_of_quote = version = None
    if quote:
        cited = texts.get(draft.cited_id)
        span = cited and quotes.locate(quote, cited["text"])
        if not cited or not span:
            raise BadInput(
                f"These words are not in the text of {draft.cited_id}. Copy them exactly: from "
                "the target for DERIVED_FROM, and otherwise from the source.",
                field="quote",
            )
        (start, end_of_quote), version = span, cited["version"]
    return (
        await workspaces.for_write(db, built_on=homes[draft.source_id]),
        draft.source_id,
        draft.target_id,
        draft.rel,
        status,
        checks.optional(draft.anchor, "anchor", checks.NOTE_CHARACTERS),
        quote,
        start,
        end_of_quote,
        version,
        checks.optional(draft.note, "note", checks.NOTE_CHARACTERS),
    )


async def set_status(db: Session, link_id: str, status: LinkStatus) -> Row:
    [link] = await by_ids(db, [link_id])
    if link is None:
        raise NotFound("No such link. Take an id from a node's `links`.", field="id")
    await workspaces.for_write(db, built_on=link["workspace_id"])
    if link["status"] == status:
        return link
    if status == LinkStatus.ACTIVE and link["rel"] == Rel.DERIVED_FROM and link["quote"]:
        await _catch_up_with_edits(db, link)
    [link] = await db.fetch(queries.set_link_status, link_id, status)
    await settle(db, [link], "id")
    return link


async def _catch_up_with_edits(db: Session, derivation: Row) -> None:
    """An edit looks only at active links, so this one may quote words that are gone."""
    workspace_id, cited_id = derivation["workspace_id"], derivation["dst_id"]
    await lock_pages(db, [workspace_id])
    [cited] = await nodes.texts_by_ids(db, [cited_id])
    if cited and not quotes.locate(derivation["quote"], cited["text"]):
        mark = staleness.Mark(derivation["src_id"], cited_id, staleness.Reason.EDITED)
        await staleness.spread(db, workspace_id, [mark])


async def settle(
    db: Session, written: Sequence[Row], field: str, *, new_sources: bool = False
) -> None:
    """What follows when links become active: no cycle may form, and staleness passes along them.

    The rows need `workspace_id`, `src_id`, `dst_id`, `rel` and `status`.
    """
    pairs: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for link in written:
        if link["rel"] in ACYCLIC and link["status"] == LinkStatus.ACTIVE:
            pairs[link["workspace_id"], link["rel"]].append((link["src_id"], link["dst_id"]))
    if pairs and not new_sources:
        # Whoever gets the lock second sees the first one's links, since that has committed.
        await db.execute(queries.lock_relations, *zip(*sorted(pairs), strict=True))
    for (workspace_id, rel), ends in pairs.items():
        if not new_sources:
            await _refuse_cycles(db, workspace_id, rel, ends, field)
        if rel == Rel.DERIVED_FROM:
            await staleness.inherit(db, workspace_id, ends)


async def _refuse_cycles(
    db: Session, workspace_id: str, rel: str, ends: Sequence[tuple[str, str]], field: str
) -> None:
    beyond = await db.fetch(queries.links_beyond, workspace_id, rel, *zip(*ends, strict=True))
    if cycle := find_cycle((link["src_id"], link["dst_id"]) for link in beyond):
        shown = " -> ".join(cycle if len(cycle) <= 6 else [*cycle[:5], "...", cycle[-1]])
        raise Conflict(
            f"This would close a cycle of {rel.upper()} links: {shown}. "
            "Retire one of them first, or use RELATES.",
            field=field,
        )


def find_cycle(ends: Iterable[tuple[str, str]]) -> list[str]:
    """The nodes around some cycle, with the first one again at the end. Empty if there is none."""
    order: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for source_id, target_id in ends:
        order.add(target_id, source_id)
    try:
        order.prepare()
    except graphlib.CycleError as error:
        return list(error.args[1])
    return []


async def lock_pages(db: Session, workspace_ids: Iterable[str]) -> None:
    """Makes a workspace's page writes take turns: any of them may change where a name leads."""
    if ordered := sorted(set(workspace_ids)):
        await db.execute(queries.lock_relations, ordered, [Rel.MENTIONS] * len(ordered))
