"""What every kind of node shares: finding it, listing it, and being allowed to change it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from enum import StrEnum
from functools import cache

from graph import paging, tags, workspaces
from graph.batches import rows_by_id
from graph.database import Row, Session
from graph.errors import BadInput, NotFound
from graph.filters import NodeFilter
from graph.queries import queries


class NodeKind(StrEnum):
    """An id starts with the first letter of its kind."""

    ENTRY = "entry"
    PAGE = "page"
    INSIGHT = "insight"
    RUN = "run"
    MEMORY = "memory"


_NEWEST = (datetime.max.replace(tzinfo=UTC), "~")

by_ids = rows_by_id(queries.nodes_by_id)
texts_by_ids = rows_by_id(queries.texts_of_nodes)


async def titles(db: Session, keys: Sequence[tuple[str, str]]) -> list[Row]:
    """For each workspace and node in it."""
    return await db.fetch(queries.titles_of_nodes, *zip(*keys, strict=True))


def missing(field: str) -> NotFound:
    return NotFound("No such node. Take an id from `search` or a list.", field=field)


async def require(db: Session, node_id: str, field: str, *kinds: NodeKind) -> Row:
    """The node, which must exist and, if any kinds are given, be of one of them."""
    [node] = await by_ids(db, [node_id])
    if node is None:
        raise missing(field)
    if kinds and node["node_kind"] not in kinds:
        raise BadInput(
            f"This works on a node of kind {' or '.join(kinds)}, not {node['node_kind']}.",
            field=field,
        )
    return node


async def for_change(db: Session, node_id: str, field: str, *kinds: NodeKind) -> Row:
    """As `require`, in a workspace where the caller may write."""
    node = await require(db, node_id, field, *kinds)
    await workspaces.for_write(db, built_on=node["workspace_id"])
    return node


async def listed(
    db: Session,
    kind: NodeKind,
    only: NodeFilter,
    first: int,
    after: str | None,
    without: Sequence[str] = (),
) -> paging.Slice:
    """Newest first, by when things happened."""
    by_project = only.project_id is not None
    listing, counting = _list_statements(kind, bool(only.tags), by_project, bool(without))
    which, left_out = (only.as_sql(), kind), [tuple(without)] if without else []
    start = paging.start(db, first, after, _NEWEST)
    rows = await db.fetch(listing, *which, *start, first + 1, *left_out)
    count = paging.Statement(counting, *which, *_NEWEST, None, *left_out)
    return paging.slice_of(rows, first, after, ("occurred_at", "id"), (paging.count_rows, count))


@cache
def _list_statements(
    kind: NodeKind, by_tag: bool, by_project: bool, by_id: bool
) -> tuple[str, str]:
    if kind == NodeKind.PAGE and (by_tag or by_project):
        labelled = "pages_by_tag" if by_tag else "pages_by_project"
        chosen = {"listed": "nodes_with_labels", "labelled": labelled}
    elif by_tag:
        chosen = {"listed": "nodes_with_labels", "labelled": "entries_by_tag"}
    else:
        chosen = {"listed": "nodes_in_project" if by_project else "nodes_in_states"}
    if by_id:
        chosen["any_id"] = "other_ids"
    return queries.variant("list_nodes", **chosen), queries.variant("count_nodes", **chosen)


async def retag(db: Session, node_id: str, add: Sequence[str], remove: Sequence[str]) -> Row:
    node = await for_change(db, node_id, "id", NodeKind.ENTRY, NodeKind.PAGE)
    if remove:
        await tags.detach(db, node["workspace_id"], node_id, remove)
    await tags.attach(db, node["workspace_id"], {node_id: add})
    return node
