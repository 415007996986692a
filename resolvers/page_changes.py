"""Writing pages."""

from typing import Annotated

import strawberry
from strawberry import ID

from graph.database import Row, Session
from graph.wiki import merging, pages
from resolvers.arguments import WORKSPACE_DEFAULT, about, optional, required
from resolvers.execution import action
from resolvers.pages import Page

PageId = Annotated[ID, about("The page's id.")]


@strawberry.input(
    description="A new page, or an edit of the one with this id, slug or title. In an edit, a "
    "field that is left out keeps its value."
)
class PageInput:
    title: str = required("Its name, by which `[[wikilinks]]` find it.")
    content: str = required(
        "Its whole text, in Markdown. `[[Other page]]` makes a link, `#word` a tag, and YAML "
        "front matter its properties."
    )
    id: ID | None = optional("The page to edit. The surest way to name it.")
    slug: str | None = optional("Its short name. Left out: made from the title.")
    kind: str | None = optional("A word of your choice, such as `entity`. Default `topic`.")
    entity_type: str | None = optional("What it is about, such as `person`. Empty clears it.")
    summary: str | None = optional("A few lines that stand for it. Empty clears it.")
    aliases: list[str] | None = optional("All its other names, besides those in front matter.")
    tags: list[str] | None = optional("All its tags, besides those in its text.")
    project_ids: list[ID] | None = optional("All the projects that it belongs to.")
    workspace_id: ID | None = optional(WORKSPACE_DEFAULT)
    expected_version: int | None = optional(
        "The `version` that you read. Required to change an existing page, except a stub. "
        "Missing or outdated: CONFLICT."
    )


async def _save_page(db: Session, input: Annotated[PageInput, about("The page.")]) -> Row:
    return await pages.save(db, pages.PageDraft(**vars(input)))


async def _rename_page(
    db: Session,
    id: PageId,
    title: Annotated[str, about("The new title.")],
    slug: Annotated[str | None, about("The new slug. Left out: made from the title.")] = None,
) -> Row:
    return await pages.rename(db, id, title, slug)


async def _publish_page(
    db: Session, id: PageId, published: Annotated[bool, about("False makes it a draft.")] = True
) -> Row:
    return await pages.publish(db, id, published)


async def _archive_page(
    db: Session, id: PageId, archived: Annotated[bool, about("False brings it back.")] = True
) -> Row:
    return await pages.archive(db, id, archived)


async def _set_page_projects(
    db: Session, id: PageId, project_ids: Annotated[list[ID], about("All of them; may be empty.")]
) -> Row:
    return await pages.set_projects(db, id, project_ids)


async def _merge_pages(
    db: Session,
    from_: Annotated[ID, strawberry.argument(name="from", description="The page that goes.")],
    into: Annotated[ID, about("The page that stays.")],
) -> Row:
    return await merging.merge(db, from_, into)


@strawberry.type
class PageMutations:
    save_page: Page | None = action(
        _save_page,
        description="Write a page, keeping its earlier versions. Its wikilinks are kept in step "
        "as links, and one to a missing page makes a stub. Removing words that another node "
        "quotes makes that node stale.",
    )
    rename_page: Page | None = action(
        _rename_page, description="Give a page a new title and slug. The old ones still lead to it."
    )
    publish_page: Page | None = action(_publish_page, description="Mark a page as ready.")
    archive_page: Page | None = action(
        _archive_page, description="Put a page away: lists and search drop it, and links stay."
    )
    set_page_projects: Page | None = action(
        _set_page_projects, description="Say which projects a page belongs to."
    )
    merge_pages: Page | None = action(
        _merge_pages,
        description="Make one page of two, and return it. It gains the other's text, below its "
        "own, and its links, tags, projects and names. CONFLICT if that would close a cycle.",
    )
