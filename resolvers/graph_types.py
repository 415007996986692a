"""Nodes and links as a graph. These types refer to one another, so they share a module."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

import strawberry
from strawberry import ID

from graph import accounts, edges, links, nodes, paging, staleness, walks
from graph.database import Row, Session
from graph.edges import Direction, NodeKey
from graph.links import LinkStatus, Rel
from graph.nodes import NodeKind
from resolvers.accounts import User, Workspace
from resolvers.arguments import After, First, about, described
from resolvers.connections import Paged
from resolvers.execution import Source, column, computed, relation

described(
    Rel,
    "What a link says. Read it as: source, relation, target.",
    MENTIONS="The source's text refers to the target.",
    RELATES="The two have to do with each other. Symmetric.",
    PART_OF="The source belongs to the target. Never forms a cycle.",
    DERIVED_FROM="The source rests on the target, and goes stale with it. Never forms a cycle.",
    CONTRADICTS="The two cannot both be true. Symmetric.",
    MERGED_INTO="The target has taken the source's place. Never forms a cycle.",
)
described(
    Direction,
    "Which way links point, seen from a node. Symmetric links count under all three.",
    OUT="Away from it: it is the source.",
    IN="Towards it: it is the target.",
    BOTH="Either way.",
)
described(
    LinkStatus,
    "Whether a link counts. Walks follow only active links.",
    ACTIVE="In force.",
    PROPOSED="Suggested, and waiting for `acceptLink`.",
    RETIRED="No longer in force. Adding it again revives it.",
)

NODE = Source("id", nodes.by_ids)
NODE_KEY = ("workspace_id", "id")
_TYPE_NAMES = {kind.value[0]: kind.value.capitalize() for kind in NodeKind}

Rels = Annotated[list[Rel] | None, about("Only these relations. Left out: all.")]
Heading = Annotated[Direction, about("Which way to follow links.")]
Depth = Annotated[int, about("How many links away to go.")]
Limit = Annotated[int, about("The most nodes to visit, the start included; up to 5,000.")]


def same_row(row: Row) -> Row:
    return row


async def _links(
    db: Session,
    keys: Sequence[NodeKey],
    rel: Rels = None,
    direction: Heading = Direction.BOTH,
    status: Annotated[LinkStatus, about("Only links with this status.")] = LinkStatus.ACTIVE,
    first: First = 20,
    after: After = None,
) -> list[paging.Slice]:
    return await edges.of_nodes(db, keys, rel, direction, status, first, after)


async def _provenance(
    db: Session, keys: Sequence[NodeKey], depth: Depth = 6, limit: Limit = 200
) -> list[walks.Subgraph]:
    return await walks.provenance(db, keys, depth, limit)


async def _stale_because(db: Session, ids: Sequence[str], first: First = 20) -> list[list[Row]]:
    return await staleness.causes(db, ids, first)


@strawberry.interface(description="Anything that links can join.")
class Node:
    id: ID = column(description="Stable. Its first letter shows the kind. `node(id:)` reads it.")
    title: str = column(
        source=Source(NODE_KEY, nodes.titles),
        description="A one-line name; for an entry, often its start.",
    )
    workspace: Workspace = computed(
        lambda row: {"id": row["workspace_id"]}, description="Where it lives."
    )
    author: User = relation(
        key="author_id", source=NODE, load=accounts.by_ids, description="Whose it is."
    )
    agent: str | None = column(source=NODE, description="The agent that wrote this for its author.")
    created_at: datetime = column(source=NODE, description="When it was stored.")
    links: LinkConnection = relation(
        key=NODE_KEY,
        load=_links,
        description="Its links, each with the node at the other end; by relation, then oldest "
        "first. `direction: IN` gives what links here.",
    )
    provenance: Subgraph = relation(
        key=NODE_KEY,
        load=_provenance,
        description="What this rests on: DERIVED_FROM links, followed outwards.",
    )
    retracted: bool = column(source=NODE, description="Whether it was taken back as wrong.")
    retraction_reason: str | None = column(source=NODE, description="Why it was taken back.")
    stale: bool = relation(
        key="id",
        load=staleness.are_stale,
        description="Whether something it rests on has changed. Check it before relying on it.",
    )
    stale_because: list[Node] = relation(
        key="id", load=_stale_because, description="The nodes whose change made it stale."
    )

    @staticmethod
    def resolve_type(row: Any, _info: Any, _interface: Any) -> str:
        return _TYPE_NAMES[row["id"][0]]


@strawberry.type(
    description="Where a quote stands, in Unicode code points; for a page, in that version."
)
class Span:
    start: int = column("quote_start", description="The offset of its first character, from 0.")
    end: int = column("quote_end", description="The offset just past its last character.")
    version: int | None = column("quote_version", description="The page version it counts in.")


def span_of(row: Row) -> Row | None:
    return None if row["quote_start"] is None else row


@strawberry.type(description="A typed link between two nodes of one workspace.")
class Link:
    id: ID = column(description="Starts with `l_`.")
    rel: Rel = column(description="What it says.")
    source: Node = computed(
        lambda row: {"id": row["src_id"], "workspace_id": row["workspace_id"]},
        description="Where it starts; for a symmetric link, the end first written as the source.",
    )
    target: Node = computed(
        lambda row: {"id": row["dst_id"], "workspace_id": row["workspace_id"]},
        description="Where it ends.",
    )
    status: LinkStatus = column(description="Whether it counts.")
    from_text: bool = column(description="Whether its source page's text makes it.")
    anchor: str | None = column(description="The heading or block of the target it points at.")
    quote: str | None = column(
        description="Checked words behind it: the target's for DERIVED_FROM, else the source's."
    )
    quote_span: Span | None = computed(span_of, description="Where the quote stands.")
    note: str | None = column(description="A remark, such as the relation in the author's words.")
    author: User = relation(key="author_id", load=accounts.by_ids, description="Whose it is.")
    agent: str | None = column(description="The agent that made it for its author.")
    created_at: datetime = column(description="When it was first made.")


@strawberry.type(description="A link seen from one end.")
class LinkEdge:
    cursor: str = computed(
        lambda row: paging.cursor(row, edges.ORDER),
        description="Pass this as `after` to go on from here.",
    )
    rel: Rel = column(description="What the link says.")
    direction: Direction = column(description="Which way it points; BOTH for a symmetric link.")
    link: Link = relation(key="link_id", load=links.by_ids, description="The link in full.")
    node: Node = computed(same_row, description="The other end.")


@strawberry.type(description="One page of a node's links.")
class LinkConnection(Paged):
    edges: list[LinkEdge] = column("rows", description="The links of this page.")


@strawberry.type(description="A node that a walk reached.")
class Visit:
    node: Node = computed(same_row, description="The node.")
    depth: int = column(description="The fewest links between it and the start.")
    via: Link | None = relation(
        key="link_id", load=links.by_ids, description="The link that reached it; null at the start."
    )


async def _walked_links(db: Session, walked: Sequence[tuple[str, ...]]) -> list[list[Row | None]]:
    ids = list({link_id for link_ids in walked for link_id in link_ids})
    found = dict(zip(ids, await links.by_ids(db, ids), strict=True))
    return [[found[link_id] for link_id in link_ids] for link_ids in walked]


@strawberry.type(description="What a walk found.")
class Subgraph:
    visits: list[Visit] = column(
        description="Each node once, nearest first, with the start at depth 0."
    )
    links: list[Link] = relation(
        key="link_ids",
        load=_walked_links,
        description="Each link that the walk followed between visited nodes, once. It follows "
        "none from the nodes at its greatest depth.",
    )
    truncated: bool = column(description="Whether a limit on size cut the walk short.")
