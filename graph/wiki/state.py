"""A page as a value, which writers load, change and store."""

import asyncio
import posixpath
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Self

from graph import checks, links, markdown, nodes
from graph.database import Row, Session
from graph.errors import Conflict
from graph.markdown import front_matter
from graph.queries import queries
from graph.wiki import names

MAX_LABELS = 500
_SCANNED_AT_ONCE = 20_000


class PageStatus(StrEnum):
    STUB = "stub"
    DRAFT = "draft"
    PUBLISHED = "published"
    ARCHIVED = "archived"
    MERGED = "merged"


@dataclass(frozen=True, slots=True)
class Page:
    """The columns of `pages` that a writer decides. A new page has no id, and version 0."""

    slug: str
    title: str
    id: str = ""
    content: str = ""
    summary: str | None = None
    kind: str = "topic"
    entity_type: str | None = None
    status: str = PageStatus.DRAFT
    status_before: str | None = None
    merged_into: str | None = None
    version: int = 0
    aliases: Sequence[str] = ()
    vault_id: str | None = None
    source_path: str | None = None
    source_hash: str | None = None
    source_missing: bool = False

    @classmethod
    def of(cls, row: Row) -> Self:
        return cls(**{field.name: row[field.name] for field in fields(cls)})

    @property
    def scope(self) -> str:
        return self.vault_id or ""

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.source_path or "")

    def known_as(self, document: markdown.Document) -> dict[str, names.Rank]:
        titles = [self.title, *front_matter.texts(document.properties, "permalink")[:1]]
        # An imported note's slug is not its author's word: it may have been made unique.
        titles += [] if self.source_path else [self.slug]
        found = names.of_page(titles, labels([*self.aliases, *document.aliases]), self.source_path)
        return dict.fromkeys(found, names.Rank.DELETED) if self.source_missing else found


def labels(written: Iterable[str]) -> list[str]:
    """Those of a text's tags or aliases that can serve as such. The text keeps them all."""
    fitting = (label for label in written if len(label) <= checks.NAME_CHARACTERS)
    return list(dict.fromkeys(fitting))[:MAX_LABELS]


async def lock(db: Session, workspace_id: str) -> None:
    await links.lock_pages(db, [workspace_id])


async def load(db: Session, workspace_id: str, ids: Collection[str]) -> dict[str, Page]:
    rows = await db.fetch(queries.page_states, workspace_id, list(ids)) if ids else []
    return {row["id"]: Page.of(row) for row in rows}


async def unmerged(db: Session, workspace_id: str, page_id: str, field: str) -> Page:
    page = (await load(db, workspace_id, [page_id])).get(page_id)
    if page is None:
        raise nodes.missing(field)
    if page.status == PageStatus.MERGED:
        raise Conflict(f"This page was merged into {page.merged_into}. Use that one.", field=field)
    return page


async def scan(texts: Sequence[str]) -> list[markdown.Document]:
    """Long texts are read in a thread, so that other requests go on."""
    if sum(map(len, texts)) < _SCANNED_AT_ONCE:
        return list(map(markdown.scan, texts))
    return await asyncio.to_thread(list, map(markdown.scan, texts))
