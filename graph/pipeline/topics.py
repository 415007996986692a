"""A generated page for each project, name or topic that recurs in the memories of one scope."""

import hashlib
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from graph import checks, jobs, links, staleness
from graph.database import Row, Session
from graph.extraction import entity_key
from graph.extraction.candidates import NO_TOPIC
from graph.extraction.names import entity_name, names
from graph.filters import NodeFilter
from graph.jobs import Job, JobKind, Save
from graph.links import LinkDraft, Rel
from graph.memory import items
from graph.memory.records import ClaimStatus, Scope
from graph.memory.remembering import STATEMENT_CHARACTERS
from graph.queries import queries
from graph.wiki import reading, state, writing
from graph.wiki.names import Rank, key, slugify
from graph.wiki.state import Page, PageStatus

PREFIX = "topic "

_MOST_MEMORIES = 50
_FEWEST_OF_A_PROJECT = 3
_MOST_NAMES = 10
_LINE_CHARACTERS = 500
_SECTIONS = {
    ClaimStatus.FACT: "Verified by a person",
    ClaimStatus.INFERENCE: "Inferred from quoted words",
    ClaimStatus.UNVERIFIED: "Unverified",
}
_NOTICE = "*Generated from memories, and rebuilt when they change. Edit it, and it is left to you.*"
# Outside code, these would make a link, a tag, a comment or HTML of somebody's words.
_MARKUP = re.compile(r"(?<!`)(`+)[^`]+\1(?!`)|(?P<mark>[\[<`]|(?<!\w)#|%(?=%)|\\(?=\W))")


def _named(memory: Row) -> Iterator[tuple[str, str]]:
    """The topics of a memory, each with the name as it is written there."""
    # A page shows to everyone, so it cannot draw on a client's or an agent's memories.
    if memory["scope"] not in (Scope.GLOBAL, Scope.PROJECT):
        return
    if memory["project_id"]:
        yield PREFIX + memory["project_id"], memory["project"]
    written = [*names(memory["content"][:STATEMENT_CHARACTERS])][:_MOST_NAMES]
    for name in (*written, " ".join(memory["topic"].split())):
        if entity_key(name) and name != NO_TOPIC and len(name) <= checks.NAME_CHARACTERS:
            identity = f"{memory['project_id']} {entity_key(name)}"
            yield PREFIX + hashlib.sha256(identity.encode()).hexdigest()[:32], name


async def file(db: Session, workspace_id: str, memories: Sequence[Row]) -> None:
    rows = {(m["id"], topic, m["said_at"]) for m in memories for topic, _ in _named(m)}
    if rows:
        await db.execute(queries.file_under_topics, workspace_id, *zip(*rows, strict=True))


async def queue(db: Session, workspace_id: str, memory_ids: Sequence[str]) -> None:
    rows = await db.fetch(queries.topics_to_build, workspace_id, memory_ids)
    await jobs.enqueue(db, workspace_id, JobKind.CONSOLIDATE, {row["topic"]: None for row in rows})


async def rebuild(db: Session, job: Job) -> Save:
    return lambda: _rebuild(db, job.workspace_id, job.key)


async def _rebuild(db: Session, workspace_id: str, topic: str) -> None:
    await state.lock(db, workspace_id)
    await staleness.lock(db, workspace_id)
    memories = await db.fetch(
        queries.memories_of_topic, workspace_id, topic, NodeFilter().as_sql(), _MOST_MEMORIES
    )
    spellings = [name for memory in memories for found, name in _named(memory) if found == topic]
    known = await db.fetchrow(queries.page_of_topic, workspace_id, topic)
    old = known and (await state.load(db, workspace_id, [known["page_id"]]))[known["page_id"]]
    if known and old:
        page = old if _is_ours(old, known) else None
    elif spellings and _recurs(topic, memories):
        page = await _new_page(db, workspace_id, topic, spellings[-1], memories[-1])
    else:
        page = None
    if page is None:
        return

    ids = [memory["id"] for memory in memories]
    page = replace(
        page,
        content=_content(memories, await items.opposing(db, ids, 1)),
        aliases=await _aliases(db, workspace_id, spellings),
        status=_status(page, bool(memories)),
        status_before=page.status_before if page.status == PageStatus.ARCHIVED else page.status,
    )
    if not old or (old.content, old.aliases) != (page.content, page.aliases):
        [page] = await writing.write(db, workspace_id, [(old or None, page)])
    if not old and (project_id := memories[0]["project_id"]):
        await db.execute(queries.set_page_projects, workspace_id, page.id, [project_id])
    unlinked = await db.fetch(
        queries.store_topic_page, workspace_id, topic, page.id, page.version, not memories, ids
    )
    sources = [LinkDraft(page.id, row["memory_id"], Rel.DERIVED_FROM) for row in unlinked]
    await links.add(db, sources, new_sources=not old)


def _is_project(topic: str) -> bool:
    return topic.startswith(f"{PREFIX}j_")


def _recurs(topic: str, memories: Sequence[Row]) -> bool:
    if _is_project(topic):
        return len(memories) >= _FEWEST_OF_A_PROJECT
    return len(memories) > 1 or memories[0]["runs"] > 1


def _is_ours(page: Page, known: Row) -> bool:
    """False once somebody has edited, merged, archived or retracted it."""
    put_away = page.status == PageStatus.MERGED or (
        page.status == PageStatus.ARCHIVED and not known["emptied"]
    )
    return page.version == known["version"] and not put_away and not known["retracted"]


def _status(page: Page, has_memories: bool) -> str:
    if not has_memories:
        return PageStatus.ARCHIVED
    if page.status == PageStatus.ARCHIVED:
        return page.status_before or PageStatus.DRAFT
    return page.status


async def _new_page(
    db: Session, workspace_id: str, topic: str, name: str, memory: Row
) -> Page | None:
    """Its title names its scope, which leaves the plain name free for a page of somebody's own."""
    scope = "project" if _is_project(topic) else memory["project"] or "all projects"
    title = first_choice = f"{entity_name(name)} ({scope})"
    number = 1
    while await reading.matches(db, title, workspace_id):
        number += 1
        title = f"{first_choice} {number}"
    slug = slugify(title.replace("/", " "))
    if await db.fetchval(queries.page_was_erased, workspace_id, slug):
        return None
    return Page(slug, title, kind="entity" if name in names(memory["content"]) else "topic")


async def _aliases(db: Session, workspace_id: str, spellings: Sequence[str]) -> list[str]:
    """Without any that a stub has, since somebody means to write that page."""
    by_key = {key(name): name for name in (*spellings, *map(entity_name, spellings))}
    scopes = [""] * len(by_key)
    stubs = await db.fetch(queries.stubs_named, workspace_id, list(by_key), scopes, Rank.STUB)
    return sorted(by_key[name] for name in by_key.keys() - {stub["name"] for stub in stubs})


def _content(memories: Sequence[Row], opposing: Sequence[Sequence[Row]]) -> str:
    parts = []
    for belief, heading in _SECTIONS.items():
        lines = [
            _line(memory, bool(opponents))
            for memory, opponents in zip(memories, opposing, strict=True)
            if memory["belief"] == belief
        ]
        parts += [f"## {heading}", "\n".join(lines)] if lines else []
    if len(memories) == _MOST_MEMORIES:
        parts.append(f"These are the latest {_MOST_MEMORIES}.")
    return "\n\n".join([*(parts or ["No current memory is left."]), _NOTICE]) + "\n"


def _line(memory: Row, disputed: bool) -> str:
    """The id in brackets also keeps a copy of the line from passing for new evidence."""
    statement = " ".join(memory["content"].split())
    [text, *rest] = textwrap.wrap(statement[: 2 * _LINE_CHARACTERS], _LINE_CHARACTERS)
    labels = [
        "disputed" if disputed else None,
        memory["about"],
        f"{memory['said_at']:%Y-%m-%d}",
        memory["id"],
    ]
    line = f"{text}{' …' if rest else ''} ({', '.join(filter(None, labels))})"
    return "- " + _MARKUP.sub(lambda found: "\\" * bool(found["mark"]) + found[0], line)
