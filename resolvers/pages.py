"""Pages, as they are read."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import ID
from strawberry.scalars import JSON

from graph import accounts, nodes, paging, tags
from graph.database import Row, Session
from graph.nodes import NodeKind
from graph.wiki import reading
from graph.wiki.state import PageStatus
from resolvers.accounts import User
from resolvers.arguments import After, First, Narrowed, about, described, node_filter
from resolvers.connections import Connection
from resolvers.execution import Source, column, relation, root
from resolvers.graph_types import NODE_KEY, Node
from resolvers.labels import Project, Tag

described(
    PageStatus,
    "Where a page stands. Lists and search show drafts and published pages by default.",
    STUB="Linked to, but not yet written. savePage fills it, keeping its id and links.",
    DRAFT="Written, and not yet published.",
    PUBLISHED="Marked as ready. Imported notes start so.",
    ARCHIVED="Put away, or its file was deleted. Links still lead to it.",
    MERGED="Its text, links and names went to `mergedInto`.",
)

_PAGE = Source("id", reading.by_ids)
_HEAD = Source("id", reading.heads)


@strawberry.type(description="A page as it was at one version. It never changes.")
class PageRevision:
    version: int = column(description="Counts from 1.")
    title: str = column(description="The title then.")
    summary: str | None = column(description="The summary then.")
    content: str = column(
        source=Source(("workspace_id", "page_id", "version"), reading.revision_texts),
        description="The whole text then. Save it again to go back to it.",
    )
    author: User = relation(key="author_id", load=accounts.by_ids, description="Who saved it.")
    agent: str | None = column(description="The agent that saved it for its author.")
    created_at: datetime = column(description="When it was saved.")


@strawberry.type(description="A wikilink, embed or local Markdown link in a page's text.")
class Wikilink:
    target: str = column(description="What it names, as written: `Note#Part` in `[[Note#Part|x]]`.")
    label: str | None = column(description="The text to show for it, if it gives one.")
    anchor: str | None = column(description="The heading or `^block` that it points at.")
    embed: bool = column(description="Whether it starts with `!`.")
    start: int = column(description="Where it starts in `content`, in Unicode code points.")
    end: int = column(description="Where it ends, exclusive.")
    page: Page | None = column(description="Where it leads; null for an attachment.")


async def _revisions(
    db: Session, keys: Sequence[tuple[str, str]], first: First = 20, after: After = None
) -> list[paging.Slice]:
    return await reading.revisions(db, keys, first, after)


async def _revision(
    db: Session, keys: Sequence[tuple[str, str]], version: Annotated[int, about("Which version.")]
) -> list[Row | None]:
    return await reading.revision(db, keys, version)


@strawberry.type(description="A wiki page about one entity or topic.")
class Page(Node):
    slug: str = column(source=_PAGE, description="Unique in its workspace. `page(slug:)` reads it.")
    kind: str = column(source=_PAGE, description="What sort it is: `topic`, or `note` if imported.")
    entity_type: str | None = column(source=_PAGE, description="What it is about, like `person`.")
    content: str = column(
        source=Source("id", reading.texts_by_ids),
        description="Its Markdown, with any front matter.",
    )
    summary: str | None = column(source=_PAGE, description="A few lines that stand for it.")
    status: PageStatus = column(source=_PAGE, description="Where it stands.")
    version: int = column(
        source=_PAGE, description="Send this as `expectedVersion` to edit it. 0 for a stub."
    )
    source_path: str | None = column(
        source=_PAGE, description="Path inside the vault, for an imported note."
    )
    aliases: list[str] = column(source=_HEAD, description="Other names that lead to it.")
    properties: JSON = column(source=_HEAD, description="Its front matter, as an object.")
    body_start: int = column(
        source=_HEAD, description="Where the front matter ends in `content`, in code points."
    )
    wikilinks: list[Wikilink] = relation(
        key="id",
        load=reading.wikilinks,
        description="The links in its text, in order, for showing it. `links` has the graph.",
    )
    revisions: Connection[PageRevision] = relation(
        key=NODE_KEY, load=_revisions, description="Every version, the present one first."
    )
    revision: PageRevision | None = relation(
        key=NODE_KEY, load=_revision, description="One version, such as a `quoteSpan` names."
    )
    merged_into: Page | None = relation(
        key="merged_into",
        source=_PAGE,
        load=reading.by_ids,
        description="The page that took its place.",
    )
    projects: list[Project] = relation(
        key="id", load=reading.projects_of, description="The projects it belongs to."
    )
    tags: list[Tag] = relation(
        key=NODE_KEY, load=tags.of_nodes, description="Those put on it, and those in its text."
    )
    updated_at: datetime = column(source=_PAGE, description="When it last changed.")
    reviewed_at: datetime | None = column(
        source=_PAGE, description="When a person last confirmed it with `review`."
    )


async def _page(
    db: Session,
    slug: Annotated[str, about("Its slug. A title, alias, note's path or former name works too.")],
    workspace_id: Annotated[ID | None, about("Only in this workspace.")] = None,
) -> Row | None:
    return await reading.find(db, slug, workspace_id)


async def _pages(
    db: Session,
    filter: Narrowed = None,
    status: Annotated[
        list[PageStatus] | None, about("Only these. Left out: DRAFT and PUBLISHED.")
    ] = None,
    first: First = 20,
    after: After = None,
) -> paging.Slice:
    return await nodes.listed(db, NodeKind.PAGE, node_filter(filter, status or None), first, after)


@strawberry.type
class PageQueries:
    page: Page | None = root(
        _page,
        description="A page by name; null if there is none. A merged page's name gives its "
        "survivor. Without workspaceId: the personal workspace's page, else the only match, "
        "else BAD_INPUT.",
    )
    pages: Connection[Page] = root(_pages, description="Pages, newest first.")
