"""Keeps the links that pages' texts make in step with those texts, and makes stubs."""

from collections.abc import Collection, Iterator, Sequence
from itertools import batched, pairwise
from typing import NamedTuple

from graph import checks, links, staleness
from graph.database import Session
from graph.links import Rel
from graph.markdown import Document
from graph.markdown.references import Reference
from graph.queries import queries
from graph.wiki import names, relations, resolution, state, store
from graph.wiki.names import Rank
from graph.wiki.resolution import Answer, Question
from graph.wiki.state import Page, PageStatus

BATCH = 200


class TextLink(NamedTuple):
    page: Page
    reference: Reference
    answer: Answer
    rel: str
    wording: str | None

    @property
    def ends(self) -> tuple[str, str]:
        return self.page.id, self.answer.page_id

    def as_row(self) -> tuple[object, ...]:
        anchor = None if self.answer.whole else self.reference.fragment
        # A derivation quotes its target, of which this text shows nothing.
        if self.rel == Rel.DERIVED_FROM:
            return *self.ends, self.rel, anchor, self.wording, None, None, None, None
        quote, start = self.reference.quote(self.page.content)
        span = start, start + len(quote), self.page.version
        return *self.ends, self.rel, anchor, self.wording, quote, *span


async def relink(db: Session, workspace_id: str, page_ids: Collection[str]) -> None:
    for some in batched(sorted(page_ids), BATCH):
        pages = list((await state.load(db, workspace_id, some)).values())
        documents = await state.scan([page.content for page in pages])
        await link(db, workspace_id, list(zip(pages, documents, strict=True)))


async def link(db: Session, workspace_id: str, scanned: Sequence[tuple[Page, Document]]) -> None:
    scanned = [(page, document) for page, document in scanned if page.status != PageStatus.MERGED]
    if not scanned:
        return
    page_ids = [page.id for page, _ in scanned]
    asked = [
        (page.id, Question.of(page, reference))
        for page, document in scanned
        for reference in document.references
        if reference.name
    ]
    questions = dict.fromkeys(question for _, question in asked)
    answers = await resolution.resolve(db, workspace_id, questions)
    answers |= await _make_stubs(db, workspace_id, [q for q in questions if q not in answers])
    await _remember(db, workspace_id, page_ids, asked, answers)

    made = [each for page, document in scanned for each in _links_of(page, document, answers)]
    made = await _without_cycles(db, workspace_id, set(page_ids), made)
    triples = [(*each.ends, each.rel) for each in made]
    kept = zip(*triples, strict=True) if made else ([], [], [])
    retired = await db.fetch(queries.retire_text_links, workspace_id, page_ids, *kept)
    if made:
        first: dict[object, TextLink] = {}
        for triple, each in zip(triples, made, strict=True):
            first.setdefault(links.identity(*triple), each)
        columns = zip(*(each.as_row() for each in first.values()), strict=True)
        if derived := await db.fetch(queries.store_text_links, workspace_id, *columns):
            pairs = [(row["src_id"], row["dst_id"]) for row in derived]
            await staleness.inherit(db, workspace_id, pairs)
    # The text at the other end may make the same symmetric link.
    await relink(db, workspace_id, {row["dst_id"] for row in retired if row["symmetric"]})


def _links_of(
    page: Page, document: Document, answers: dict[Question, Answer]
) -> Iterator[TextLink]:
    for reference in document.references:
        answer = answers.get(Question.of(page, reference))
        if answer and answer.page_id != page.id:
            wording = reference.relation(page.content)
            typed = "permalink" in document.properties
            rel = wording and relations.rel_of(wording, every_word_is_a_type=typed)
            note = wording.strip("\"'") if wording and rel else None
            yield TextLink(page, reference, answer, rel or Rel.MENTIONS, note)


async def _make_stubs(
    db: Session, workspace_id: str, unanswered: Sequence[Question]
) -> dict[Question, Answer]:
    stubs: dict[tuple[str, str], tuple[Page, dict[str, Rank]]] = {}
    wanted = {}
    for question in unanswered:
        if stub := question.stub():
            title, keys = stub
            page = Page(
                slug=names.slugify(title),
                title=title[: checks.TITLE_CHARACTERS],
                status=PageStatus.STUB,
                vault_id=question.scope or None,
            )
            wanted[question] = question.scope, keys[-1]
            stubs.setdefault(wanted[question], (page, {}))[1].update(dict.fromkeys(keys, Rank.STUB))
    if not stubs:
        return {}
    pages = await store.pages(db, workspace_id, [page for page, _ in stubs.values()])
    stored = dict(zip(stubs, pages, strict=True))
    await store.page_names(db, workspace_id, [(stored[key], stubs[key][1]) for key in stubs])
    await store.search_terms(db, workspace_id, [(page, ()) for page in pages], replacing=False)
    return {question: Answer(stored[key].id) for question, key in wanted.items()}


async def _remember(
    db: Session,
    workspace_id: str,
    page_ids: Sequence[str],
    asked: Sequence[tuple[str, Question]],
    answers: dict[Question, Answer],
) -> None:
    rows = []
    for ordinal, (page_id, question) in enumerate(dict.fromkeys(asked)):
        if leaf := question.leaf():
            led_to = answers[question].page_id if question in answers else None
            rows.append((page_id, ordinal, question.target, question.wiki, leaf, led_to))
    await db.execute(queries.forget_references, workspace_id, page_ids)
    if rows:
        await db.execute(queries.add_references, workspace_id, *zip(*rows, strict=True))


async def _without_cycles(
    db: Session, workspace_id: str, page_ids: set[str], made: list[TextLink]
) -> list[TextLink]:
    """A text cannot be refused for what it says, so a link that would close a cycle `relates`."""
    rels = sorted(links.ACYCLIC.intersection(each.rel for each in made))
    if rels:
        await db.execute(queries.lock_relations, [workspace_id] * len(rels), rels)
    demoted = set()
    for rel in rels:
        wanted = {each.ends for each in made if each.rel == rel}
        rows = await db.fetch(queries.links_onward, workspace_id, rel, [dst for _, dst in wanted])
        staying = {
            (row["src_id"], row["dst_id"])
            for row in rows
            if not (row["from_text"] and row["src_id"] in page_ids)
        }
        while cycle := links.find_cycle(staying | wanted):
            closing = max(set(pairwise(cycle)) - staying)
            wanted.remove(closing)
            demoted.add((closing, rel))
    return [
        each._replace(rel=Rel.RELATES) if (each.ends, each.rel) in demoted else each
        for each in made
    ]
