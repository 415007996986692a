"""Finding pages, and reading their properties, revisions and links."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from graph import paging
from graph.batches import grouped, lists_by_parent, rows_by_id
from graph.database import Row, Session
from graph.errors import BadInput
from graph.markdown import front_matter
from graph.markdown.references import Reference
from graph.queries import queries
from graph.wiki import names, resolution, state
from graph.wiki.resolution import Question
from graph.wiki.state import Page

_NEWEST = 2**31 - 1

by_ids = rows_by_id(queries.pages_by_id)
texts_by_ids = rows_by_id(queries.page_texts)
projects_of = lists_by_parent(queries.projects_of_pages)


async def matches(db: Session, name: str, workspace_id: str | None) -> list[Row]:
    """In each workspace the best two pages for a slug or a name, the better one first."""
    slug = names.slugify(name)
    keys = [names.key(name), names.slug_key(slug), names.key(slug)]
    return await db.fetch(
        queries.find_pages, workspace_id, [name, slug], keys, names.spelling(name)
    )


async def find(db: Session, name: str, workspace_id: str | None) -> Row | None:
    best = {row["workspace_id"]: row for row in reversed(await matches(db, name, workspace_id))}
    found = [row for row in best.values() if row["personal"]] or list(best.values())
    if len(found) > 1:
        raise BadInput(
            f"Several workspaces have this page. Name one of {', '.join(sorted(best))}.",
            field="workspaceId",
        )
    return {"id": found[0]["id"], "workspace_id": found[0]["workspace_id"]} if found else None


async def heads(db: Session, ids: Sequence[str]) -> list[Row | None]:
    """What each page's front matter says."""
    found = {}
    for row in await db.fetch(queries.page_heads, ids, front_matter.MAX_LENGTH + 100):
        properties, body_start = front_matter.read(row["head"])
        aliases = state.labels([*row["aliases"], *front_matter.aliases(properties)])
        found[row["id"]] = {"properties": properties, "body_start": body_start, "aliases": aliases}
    return [found.get(page_id) for page_id in ids]


async def revisions(
    db: Session, pages: Sequence[tuple[str, str]], first: int, after: str | None
) -> list[paging.Slice]:
    [version] = paging.start(db, first, after, (_NEWEST,))
    rows = await db.fetch(queries.revisions_of_pages, *zip(*pages, strict=True), version, first + 1)
    ids = [page_id for _, page_id in pages]
    return [
        paging.slice_of(found, first, after, ("version",), (_count_revisions, page_id))
        for page_id, found in zip(ids, grouped(ids, rows), strict=True)
    ]


async def _count_revisions(db: Session, ids: Sequence[str]) -> list[int]:
    return [page["version"] if page else 0 for page in await by_ids(db, ids)]


async def revision(db: Session, pages: Sequence[tuple[str, str]], version: int) -> list[Row | None]:
    after = min(version + 1, _NEWEST)
    rows = await db.fetch(queries.revisions_of_pages, *zip(*pages, strict=True), after, 1)
    found = {row["parent"]: row for row in rows if row["version"] == version}
    return [found.get(page_id) for _, page_id in pages]


async def revision_texts(db: Session, keys: Sequence[tuple[str, str, int]]) -> list[Row]:
    return await db.fetch(queries.revision_texts, *zip(*keys, strict=True))


async def wikilinks(db: Session, ids: Sequence[str]) -> list[list[dict[str, Any]]]:
    """Each page's links as its text writes them, with the page that each leads to."""
    rows = await db.fetch(queries.page_texts, ids)
    documents = await state.scan([row["content"] for row in rows])
    written: dict[str, list[tuple[str, Reference, Question]]] = defaultdict(list)
    for row, document in zip(rows, documents, strict=True):
        page = Page.of(row)
        written[row["workspace_id"]] += [
            (page.id, reference, Question.of(page, reference)) for reference in document.references
        ]

    found: dict[str, list[dict[str, Any]]] = {page_id: [] for page_id in ids}
    for workspace_id, links in written.items():
        questions = (question for _, reference, question in links if reference.name)
        answers = await resolution.resolve(db, workspace_id, questions)
        for page_id, reference, question in links:
            answer = answers.get(question) if reference.name else resolution.Answer(page_id)
            found[page_id].append(
                {
                    "target": reference.target,
                    "label": reference.label,
                    "anchor": None if answer and answer.whole else reference.fragment,
                    "embed": reference.embed,
                    "start": reference.start,
                    "end": reference.end,
                    "page": answer and {"id": answer.page_id, "workspace_id": workspace_id},
                }
            )
    return list(found.values())
