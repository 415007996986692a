"""Writes pages' rows, names and search terms, each in one statement for a whole batch."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace

import orjson

from graph.database import Session
from graph.nodes import NodeKind
from graph.queries import queries
from graph.search import index
from graph.wiki import names
from graph.wiki.names import Rank
from graph.wiki.state import Page, PageStatus

Names = Mapping[str, Rank]


async def pages(db: Session, workspace_id: str, given: Sequence[Page]) -> list[Page]:
    """The pages as stored: each with an id, and with a suffix on a slug that another page has.

    A stub, such as one of another vault, gives way to a written page and takes the suffix itself.
    """
    taken = await db.fetch(queries.slug_holders, workspace_id, [page.slug for page in given])
    written = {page.slug for page in given if page.status != PageStatus.STUB}
    filled = {page.id for page in given}
    holders = {}
    yielding = []
    for row in taken:
        if row["status"] == PageStatus.STUB and row["slug"] in written and row["id"] not in filled:
            yielding.append((row["id"], _suffixed(row["slug"])))
        else:
            holders[row["slug"]] = row["id"]
    if yielding:
        await db.execute(queries.set_slugs, workspace_id, *zip(*yielding, strict=True))
    unique = []
    for page in given:
        if page.slug in holders and holders[page.slug] != (page.id or None):
            page = replace(page, slug=_suffixed(page.slug))
        holders[page.slug] = page.id
        unique.append(page)
    rows = await db.fetch(queries.store_pages, workspace_id, orjson.dumps(unique).decode())
    ids = {row["slug"]: row["id"] for row in rows}
    return [replace(page, id=ids[page.slug]) for page in unique]


def _suffixed(slug: str) -> str:
    return names.slugify(f"{slug}-{secrets.token_hex(4)}")


async def page_names(
    db: Session, workspace_id: str, named: Sequence[tuple[Page, Names]]
) -> set[str]:
    """Gives each page these names. Any other that it had still leads to it, unless it was an alias.

    Returns the names whose standing changed.
    """
    by_id = {page.id: page for page, _ in named}
    wanted = {(page.id, name): rank for page, known in named for name, rank in known.items()}
    before, dropped = {}, []
    for row in await db.fetch(queries.names_of_pages, workspace_id, list(by_id)):
        key = row["page_id"], row["name"]
        before[key] = row["scope"], row["rank"], row["place"]
        if key not in wanted and row["rank"] in (Rank.ALIAS, Rank.FOLDER):
            dropped.append(key)
        else:
            wanted.setdefault(key, Rank.FORMER)

    rows = []
    for (page_id, name), rank in wanted.items():
        standing = by_id[page_id].scope, rank, names.place(by_id[page_id].source_path)
        if before.get((page_id, name)) != standing:
            rows.append((page_id, name, *standing))
    if dropped:
        await db.execute(queries.drop_page_names, workspace_id, *zip(*dropped, strict=True))
    if rows:
        await db.execute(queries.store_page_names, workspace_id, *zip(*rows, strict=True))
    return {name for _, name, *_ in (*rows, *dropped)}


async def search_terms(
    db: Session, workspace_id: str, aliased: Sequence[tuple[Page, Sequence[str]]], replacing: bool
) -> None:
    documents = [
        index.Document(
            workspace_id,
            page.id,
            NodeKind.PAGE,
            titles=[page.title, *aliases],
            texts=[page.content, page.summary or ""],
        )
        for page, aliases in aliased
    ]
    await index.write(db, documents, replacing=replacing)
