"""The one way in which pages change, with all that follows from a change.

A batch takes the same number of statements whatever its size.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from graph import checks, tags
from graph.database import Session
from graph.errors import LimitExceeded
from graph.markdown import Document
from graph.memory import cited_pages
from graph.queries import queries
from graph.wiki import moving, names, resolution, state, store, text_links
from graph.wiki.names import Rank
from graph.wiki.state import Page, PageStatus

MAX_TARGETS = 25_000


@dataclass(slots=True)
class _Edit:
    old: Page | None
    new: Page
    before: Document
    document: Document

    @property
    def rewritten(self) -> bool:
        return self.old is None or self.old.content != self.new.content

    @property
    def aliases(self) -> list[str]:
        return state.labels([*self.new.aliases, *self.document.aliases])


async def write(
    db: Session,
    workspace_id: str,
    changes: Sequence[tuple[Page | None, Page]],
    *,
    importing: str | None = None,
) -> list[Page]:
    """Stores each page in place of its old self, if any. The caller holds `state.lock`.

    Links are brought in step now, or with `importing` when that vault's import asks for it.
    """
    if not changes:
        return []
    edits = await _read(db, changes)
    known_as = [edit.new.known_as(edit.document) for edit in edits]
    superseded = await _take_over_stubs(db, workspace_id, edits, known_as)
    pages = await store.pages(db, workspace_id, [edit.new for edit in edits])
    for edit, page, known in zip(edits, pages, known_as, strict=True):
        if page.slug != edit.new.slug:
            known.update(page.known_as(edit.document))
        edit.new = page
        known[names.slug_key(page.slug)] = Rank.TITLE
    changed = await store.page_names(db, workspace_id, list(zip(pages, known_as, strict=True)))
    if superseded:
        await moving.hand_over(db, workspace_id, superseded)

    revised = [edit for edit in edits if not edit.old or edit.old.version != edit.new.version]
    replacing = any(edit.old for edit in revised)
    if retitled := [e.new.id for e in revised if e.old and e.old.title != e.new.title]:
        # Every passage is embedded under the title, so none can keep its vector.
        await db.execute(queries.drop_passages_of_pages, workspace_id, retitled)
    await store.search_terms(db, workspace_id, [(e.new, e.aliases) for e in revised], replacing)
    rewritten = [edit for edit in edits if edit.rewritten]
    await _retag(db, workspace_id, rewritten)
    texts = {edit.new.id: (edit.old.content, edit.new.content) for edit in rewritten if edit.old}
    await cited_pages.edited(db, workspace_id, texts)

    leaves = {names.leaf(name) for name in changed}
    if importing:
        ids = [page.id for page in pages]
        await db.execute(queries.link_later, workspace_id, importing, ids, list(leaves))
    else:
        await text_links.link(db, workspace_id, [(edit.new, edit.document) for edit in revised])
        misled = await resolution.misled_pages(db, workspace_id, leaves)
        await text_links.relink(db, workspace_id, misled)
    return pages


async def _read(db: Session, changes: Sequence[tuple[Page | None, Page]]) -> list[_Edit]:
    for _, new in changes:
        checks.text(new.content, "content", db.limits, may_be_blank=True)
    texts = list({page.content if page else "" for change in changes for page in change})
    documents = dict(zip(texts, await state.scan(texts), strict=True))
    edits = []
    for old, new in changes:
        document = documents[new.content]
        if len({reference.target for reference in document.references}) > MAX_TARGETS:
            raise LimitExceeded(
                f"This links to more than {MAX_TARGETS:,} different places. Split it.",
                field="content",
            )
        if not old or old.status == PageStatus.STUB or _versioned(old) != _versioned(new):
            new = replace(new, version=new.version + 1)
        edits.append(_Edit(old, new, documents[old.content if old else ""], document))
    return edits


def _versioned(page: Page) -> tuple[object, ...]:
    """What an edit could overwrite, and so what makes a new version."""
    return page.title, page.content, page.summary, page.kind, page.entity_type, [*page.aliases]


async def _take_over_stubs(
    db: Session, workspace_id: str, edits: Sequence[_Edit], known_as: Sequence[store.Names]
) -> dict[str, str]:
    """A new page fills a stub of one of its names. Returns each other such stub's survivor."""
    claims = defaultdict(list)
    for position, (edit, known) in enumerate(zip(edits, known_as, strict=True)):
        for name, rank in known.items() if edit.new.status != PageStatus.MERGED else ():
            claims[name, edit.new.scope].append((rank, position))
    if not claims:
        return {}
    rows = await db.fetch(queries.stubs_named, workspace_id, *zip(*claims, strict=True), Rank.STUB)
    matches = sorted((min(claims[row["name"], row["scope"]]), row["id"]) for row in rows)
    taken = {edit.new.id for edit in edits}
    superseded = {}
    for (_, position), stub_id in matches:
        edit = edits[position]
        if stub_id in taken:
            continue
        taken.add(stub_id)
        if edit.new.id:
            superseded[stub_id] = edit.new.id
        else:
            edit.new = replace(edit.new, id=stub_id)
            edit.old = Page(edit.new.slug, edit.new.title, stub_id, status=PageStatus.STUB)
    if superseded:
        await db.execute(queries.mark_merged, workspace_id, [*superseded], [*superseded.values()])
    return superseded


async def _retag(db: Session, workspace_id: str, edits: Sequence[_Edit]) -> None:
    """Tags that a text made come and go with it. Those put on by hand stay."""
    written = {edit.new.id: state.labels(edit.document.tags) for edit in edits}
    gone = [
        (edit.new.id, tags.folded(name))
        for edit in edits
        for name in set(state.labels(edit.before.tags)).difference(written[edit.new.id])
    ]
    if gone:
        await db.execute(queries.drop_text_tags, workspace_id, *zip(*gone, strict=True))
    await tags.attach(db, workspace_id, written)
