"""Tags on entries and pages. Names ignore letter case, and a merged name leads to its survivor."""

import unicodedata
from collections.abc import Mapping, Sequence
from enum import StrEnum

from graph import checks, paging, workspaces
from graph.batches import rows_by_id
from graph.database import Row, Session, on_duplicate
from graph.errors import BadInput, Conflict, NotFound
from graph.queries import queries

TagsByNode = Mapping[str, Sequence[str]]


class TagStatus(StrEnum):
    ACTIVE = "active"
    ARCHIVED = "archived"
    MERGED = "merged"


by_ids = rows_by_id(queries.tags_by_id)
# By the first letter of a node's id.
_ATTACHING = {
    "e": queries.variant("attach_tags", junction="entry_junction"),
    "p": queries.variant("attach_tags", junction="page_junction"),
}


async def of_nodes(db: Session, keys: Sequence[tuple[str, str]]) -> list[list[Row]]:
    """For each workspace and entry or page in it, its tags by name."""
    found: dict[str, list[Row]] = {node_id: [] for _, node_id in keys}
    entries, pages = ([node_id for node_id in found if node_id[0] == kind] for kind in "ep")
    homes = list({home for home, _ in keys})
    for tag in await db.fetch(queries.tags_of_nodes, homes, entries, pages):
        for node_id in tag["node_ids"]:
            found[node_id].append(tag)
    return [found[node_id] for _, node_id in keys]


def spelled(name: str, field: str = "tags") -> str:
    """A tag's name as it is shown: checked, and without a leading `#`."""
    return checks.name(name.strip().removeprefix("#"), field)


def folded(name: str) -> str:
    """What two spellings of one tag share."""
    return unicodedata.normalize("NFC", spelled(name).casefold())


async def attach(db: Session, workspace_id: str, tags: TagsByNode) -> None:
    """Adds tags to entries and pages by name, creating those that are new."""
    for names in tags.values():
        checks.batch(names, "tags", db.limits)
    keys = {name: folded(name) for name in {name: 0 for names in tags.values() for name in names}}
    wanted = {key: spelled(name) for name, key in reversed(keys.items())}
    for prefix, statement in _ATTACHING.items():
        pairs = [(n, keys[name]) for n, names in tags.items() if n[0] == prefix for name in names]
        if not pairs:
            continue
        given = workspace_id, *zip(*pairs, strict=True), list(wanted)
        if await db.fetchval(statement, *given) < len(wanted):
            await db.execute(queries.add_missing_tags, workspace_id, [*wanted.values()], [*wanted])
            await db.execute(statement, *given)


async def detach(db: Session, workspace_id: str, node_id: str, names: Sequence[str]) -> None:
    checks.batch(names, "tags", db.limits)
    found = await db.fetch(queries.surviving_tags_named, workspace_id, list(map(folded, names)))
    tag_ids = [row["id"] for row in found]
    await db.execute(queries.detach_tags, workspace_id, [node_id] * len(tag_ids), tag_ids)


async def replace(db: Session, workspace_id: str, tags: TagsByNode) -> None:
    """Leaves each node with exactly these tags."""
    present = await of_nodes(db, [(workspace_id, node_id) for node_id in tags])
    if pairs := [(node, tag["id"]) for node, had in zip(tags, present, strict=True) for tag in had]:
        await db.execute(queries.detach_tags, workspace_id, *zip(*pairs, strict=True))
    await attach(db, workspace_id, tags)


async def listed(
    db: Session,
    workspace_id: str | None,
    statuses: Sequence[TagStatus],
    first: int,
    after: str | None,
) -> paging.Slice:
    position = paging.start(db, first, after, ("",))
    rows = await db.fetch(queries.list_tags, workspace_id, statuses, *position, first + 1)
    count = paging.Statement(queries.count_tags, workspace_id, statuses)
    return paging.slice_of(rows, first, after, ("id",), (paging.count_rows, count))


async def merge(db: Session, from_id: str, into_id: str) -> Row:
    await _for_change(db, from_id, "from")
    await _for_change(db, into_id, "into")
    locked = {row["id"]: row for row in await db.fetch(queries.lock_tags, [from_id, into_id])}
    old, survivor = locked[from_id], locked[into_id]
    if from_id == into_id:
        raise BadInput("A tag cannot be merged into itself.", field="into")
    if old["workspace_id"] != survivor["workspace_id"]:
        raise BadInput("Both tags must be in one workspace.", field="into")
    _refuse_merged(survivor, "into")
    if old["merged_into"] != into_id:
        _refuse_merged(old, "from")
        await db.execute(queries.merge_tag, old["workspace_id"], from_id, into_id)
    return survivor


async def update(
    db: Session, tag_id: str, name: str | None, color: str | None, archived: bool | None
) -> Row:
    """None leaves a value as it is, and an empty colour clears it."""
    checks.optional(color, "color")
    await _for_change(db, tag_id, "id")
    [tag] = [row for row in await db.fetch(queries.lock_tags, [tag_id]) if row["id"] == tag_id]
    _refuse_merged(tag, "id")
    name = None if name is None else spelled(name, "name")
    status = {None: None, True: TagStatus.ARCHIVED, False: TagStatus.ACTIVE}[archived]
    taken = Conflict("Another tag has this name. Join the two with mergeTags.", field="name")
    with on_duplicate(taken):
        key = name and folded(name)
        [tag] = await db.fetch(queries.update_tag, tag_id, name, key, color, status)
    return tag


async def _for_change(db: Session, tag_id: str, field: str) -> None:
    [tag] = await by_ids(db, [tag_id])
    if tag is None:
        raise NotFound("No such tag. `tags` lists them.", field=field)
    await workspaces.for_write(db, built_on=tag["workspace_id"])


def _refuse_merged(tag: Row, field: str) -> None:
    if survivor := tag["merged_into"]:
        raise Conflict(f"This tag was merged into {survivor}. Use that one.", field=field)
