"""What a caller does to one page: save, rename, publish, archive or file it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from graph import checks, nodes, projects, tags, workspaces
from graph.database import Row, Session
from graph.errors import BadInput, Conflict
from graph.nodes import NodeKind
from graph.queries import queries
from graph.wiki import names, reading, state, writing
from graph.wiki.names import Rank
from graph.wiki.state import Page, PageStatus


@dataclass(frozen=True, slots=True)
class PageDraft:
    """None leaves a value of an existing page as it is."""

    title: str
    content: str
    id: str | None = None
    slug: str | None = None
    kind: str | None = None
    entity_type: str | None = None
    summary: str | None = None
    aliases: Sequence[str] | None = None
    tags: Sequence[str] | None = None
    project_ids: Sequence[str] | None = None
    workspace_id: str | None = None
    expected_version: int | None = None


async def save(db: Session, draft: PageDraft) -> Row:
    values = _checked(db, draft)
    home = await _home_of_projects(db, draft.project_ids or ())
    if draft.id is not None:
        node = await nodes.require(db, draft.id, "id", NodeKind.PAGE)
        home = await workspaces.for_write(db, home, node["workspace_id"])
    workspace_id = await workspaces.for_write(db, draft.workspace_id, home)
    await state.lock(db, workspace_id)

    slug = checks.optional(draft.slug, "slug")
    page_id = draft.id or await _meant(db, workspace_id, slug, values["title"], draft)
    old = await state.unmerged(db, workspace_id, page_id, "slug") if page_id else None
    _check_version(old, draft.expected_version)
    new = replace(old or Page(names.slugify(slug or values["title"]), ""), **values)
    if new.status == PageStatus.STUB:
        new = replace(new, status=PageStatus.DRAFT, vault_id=None)
    if draft.id and slug:
        new = replace(new, slug=await _free_slug(db, workspace_id, new, slug))
    [page] = await writing.write(db, workspace_id, [(old, new)])

    if draft.tags is not None:
        [document] = await state.scan([page.content])
        await tags.replace(db, workspace_id, {page.id: draft.tags})
        await tags.attach(db, workspace_id, {page.id: state.labels(document.tags)})
    if draft.project_ids is not None:
        await db.execute(queries.set_page_projects, workspace_id, page.id, draft.project_ids)
    return {"id": page.id, "workspace_id": workspace_id}


def _checked(db: Session, draft: PageDraft) -> dict[str, Any]:
    values: dict[str, Any] = {
        "title": checks.name(draft.title, "title", checks.TITLE_CHARACTERS),
        "content": draft.content,
    }
    if kind := checks.optional(draft.kind, "kind"):
        values["kind"] = kind
    if draft.entity_type is not None:
        values["entity_type"] = checks.optional(draft.entity_type, "entityType")
    if draft.summary is not None:
        values["summary"] = checks.optional(draft.summary, "summary", checks.NOTE_CHARACTERS)
    if draft.aliases is not None:
        checks.count(len(draft.aliases), "aliases", state.MAX_LABELS)
        values["aliases"] = state.labels(checks.name(alias, "aliases") for alias in draft.aliases)
    return values


async def _meant(
    db: Session, workspace_id: str, slug: str | None, title: str, draft: PageDraft
) -> str | None:
    """The existing page that a draft without an id is about, if any."""
    wanted = names.slugify(slug or title)
    if holder := await db.fetchrow(queries.slug_holders, workspace_id, [wanted]):
        return str(holder["id"])
    found = await reading.matches(db, slug or title, workspace_id)
    if not found:
        return None
    best = found[0]
    if not draft.expected_version:
        # A title that a page has or had means that page, unless a slug asks for another.
        taken = not slug and not best["scope"] and best["rank"] in (Rank.TITLE, Rank.FORMER)
        return str(best["id"]) if taken else None
    if best["id"] != found[-1]["id"] and best["rank"] == found[-1]["rank"]:
        raise BadInput("Several pages have this name. Say which by its `id`.", field="title")
    # A merged page is refused, since the version that was read is not its survivor's.
    return str(best["page_id"])


def _check_version(page: Page | None, expected: int | None) -> None:
    version = page.version if page else 0
    if (expected or 0) == version:
        return
    if page is None:
        problem = "There is no such page in this workspace. Give its `id`, or leave this out."
    elif expected is None:
        problem = (
            f"The page {page.slug} exists, at version {version}. Read it and send that version "
            "with your edit, or give another `slug` to make a separate page."
        )
    else:
        problem = (
            f"The page {page.slug} is at version {version}, not {expected}. Read it again, "
            "and make your edit on that text."
        )
    raise Conflict(problem, field="expectedVersion")


async def rename(db: Session, page_id: str, title: str, slug: str | None) -> Row:
    title = checks.name(title, "title", checks.TITLE_CHARACTERS)
    node, old = await _for_change(db, page_id)
    wanted = await _free_slug(db, node["workspace_id"], old, checks.optional(slug, "slug") or title)
    await writing.write(db, node["workspace_id"], [(old, replace(old, title=title, slug=wanted))])
    return {"id": page_id, "workspace_id": node["workspace_id"]}


async def _free_slug(db: Session, workspace_id: str, page: Page, name: str) -> str:
    slug = names.slugify(name)
    holder = await db.fetchrow(queries.slug_holders, workspace_id, [slug])
    if holder and holder["id"] != page.id and holder["status"] != PageStatus.STUB:
        raise Conflict(
            f"The page {holder['id']} has the slug {slug}. Choose another, or use mergePages.",
            field="slug",
        )
    return slug


async def publish(db: Session, page_id: str, published: bool) -> Row:
    node, old = await _for_change(db, page_id)
    new = replace(old, status=PageStatus.PUBLISHED if published else PageStatus.DRAFT)
    await writing.write(db, node["workspace_id"], [(old, new)] if new != old else [])
    return node


async def archive(db: Session, page_id: str, archived: bool) -> Row:
    node, old = await _for_change(db, page_id)
    if archived != (old.status == PageStatus.ARCHIVED):
        was = (
            PageStatus.PUBLISHED if old.status_before == PageStatus.PUBLISHED else PageStatus.DRAFT
        )
        new = replace(
            old, status=PageStatus.ARCHIVED if archived else was, status_before=old.status
        )
        await writing.write(db, node["workspace_id"], [(old, new)])
    return node


async def set_projects(db: Session, page_id: str, project_ids: Sequence[str]) -> Row:
    node, _ = await _for_change(db, page_id)
    if await _home_of_projects(db, project_ids) not in (None, node["workspace_id"]):
        raise BadInput("A page's projects must be in its workspace.", field="projectIds")
    await db.execute(queries.set_page_projects, node["workspace_id"], page_id, project_ids)
    return node


async def _home_of_projects(db: Session, project_ids: Sequence[str]) -> str | None:
    checks.batch(project_ids, "projectIds", db.limits)
    homes = set((await projects.workspaces_of(db, project_ids, "projectIds")).values())
    if len(homes) > 1:
        raise BadInput("A page's projects must be in its workspace.", field="projectIds")
    return next(iter(homes), None)


async def _for_change(db: Session, page_id: str) -> tuple[Row, Page]:
    node = await nodes.for_change(db, page_id, "id", NodeKind.PAGE)
    await state.lock(db, node["workspace_id"])
    page = await state.unmerged(db, node["workspace_id"], page_id, "id")
    if page.status == PageStatus.STUB:
        raise Conflict("This is a stub. Write it with savePage, or use mergePages.", field="id")
    return node, page
