"""Carries out a plan, through the same writers as any other change."""

import posixpath
from collections.abc import Sequence

from graph import insights, links, projects, quotes, repositories, runs, staleness, tags
from graph.copying import memories, plan
from graph.copying.plan import Plan, Selection
from graph.copying.twins import Twins
from graph.database import Row, Session
from graph.entries import EntryDraft
from graph.insights import InsightDraft
from graph.links import LinkDraft, Rel
from graph.nodes import NodeKind
from graph.queries import queries
from graph.runs import EventDraft, RunDraft
from graph.staleness import Mark, Reason
from graph.wiki import names, state, writing
from graph.wiki.state import Page

# Of each node, by its id.
Versions = dict[str, int]


async def copy(db: Session, selection: Selection, digest: str) -> tuple[Plan, dict[str, str]]:
    """What was copied, and the target's id for each node."""
    target = await plan.target_of(db, selection)
    await state.lock(db, target)
    await staleness.lock(db, target)
    planned = await plan.make(db, selection)
    if planned.digest != digest:
        raise plan.changed()

    twins = Twins(db, planned)
    await _copy_projects(twins)
    for kind, write in (
        (NodeKind.ENTRY, _copy_entries),
        (NodeKind.PAGE, _copy_pages),
        (NodeKind.INSIGHT, _copy_insights),
    ):
        for batch in twins.batches(planned.of_kind(kind)):
            await write(twins, {node["id"]: node["version"] for node in batch})
    for run in planned.of_kind(NodeKind.RUN):
        await _copy_run(twins, run)
    excerpts = await memories.copy(twins)

    copied = {node["origin"]: twins.ids.get(node["id"]) for node in planned.new}
    noted = {origin: twin for origin, twin in copied.items() if twin}
    await twins.note(list(noted), list(noted.values()))
    await _carry_staleness(twins, [*twins.ids.items(), *excerpts])
    standing = await twins.standing(node["twin"] for node in planned.skipped)
    twins.ids.update((n["id"], n["twin"]) for n in planned.skipped if n["twin"] in standing)
    for some in twins.batches(planned.links):
        await _copy_links(twins, some)
    return planned, twins.ids


async def _copy_projects(twins: Twins) -> None:
    for project in twins.plan.projects:
        twins.ids[project["id"]] = project["twin"] or await _add_project(twins, project)


async def _add_project(twins: Twins, project: Row) -> str:
    db, target, remote = twins.db, twins.plan.target, project["repository"]
    added: str | None = await db.fetchval(
        queries.add_copied_project, target, project["slug"], project["name"], remote
    )
    if not (added or remote):
        raise plan.changed()
    twin = added or await repositories.project_of(db, target, remote)
    # One that only gives a memory its scope brings no more than its name and remote.
    if project["id"] == twins.plan.project_id:
        await projects.update(db, twin, None, project["description"], project["color"], None)
    return twin


async def _copy_entries(twins: Twins, versions: Versions) -> None:
    rows = await twins.db.fetch(queries.entries_to_copy, twins.plan.source, list(versions))
    drafts = [
        EntryDraft(
            **{key: row[key] for key in ("content", "title", "entry_type", "source", "agent")},
            occurred_at=row["occurred_at"],
            tags=twins.plan.tags[row["id"]],
            project_id=twins.project(row["project_id"]),
            workspace_id=twins.plan.target,
        )
        for row in rows
    ]
    twins.ids.update(zip((row["id"] for row in rows), await twins.add_entries(drafts), strict=True))


async def _copy_pages(twins: Twins, versions: Versions) -> None:
    db, source, target = twins.db, twins.plan.source, twins.plan.target
    originals = await state.load(db, source, list(versions))
    if {page_id: page.version for page_id, page in originals.items()} != versions:
        raise plan.changed()
    written = await writing.write(db, target, [(None, _fresh(p)) for p in originals.values()])
    twins.ids.update(zip(originals, (page.id for page in written), strict=True))
    await tags.attach(db, target, {twins.ids[each]: twins.plan.tags[each] for each in originals})
    for row in await db.fetch(queries.projects_of_pages_to_copy, source, list(originals)):
        if project_ids := list(filter(None, map(twins.project, row["project_ids"]))):
            page_id = twins.ids[row["page_id"]]
            await db.execute(queries.set_page_projects, target, page_id, project_ids)


def _fresh(page: Page) -> Page:
    """Its present version, without its history or its place in a vault."""
    # Other notes link to it by its file's name.
    file = names.without_extension(posixpath.basename(page.source_path or ""))
    called = [file] if file and names.key(file) != names.key(page.title) else []
    return Page(
        page.slug,
        page.title,
        content=page.content,
        summary=page.summary,
        kind=page.kind,
        entity_type=page.entity_type,
        status=page.status,
        aliases=state.labels([*page.aliases, *called]),
    )


async def _copy_insights(twins: Twins, versions: Versions) -> None:
    for row in await twins.db.fetch(queries.insights_to_copy, twins.plan.source, list(versions)):
        said = row["title"], row["body"], row["kind"], row["source"]
        added = await insights.add(twins.db, InsightDraft(*said, twins.plan.target))
        twins.ids[row["id"]] = added["id"]


async def _copy_run(twins: Twins, node: Row) -> None:
    db, source, target = twins.db, twins.plan.source, twins.plan.target
    run = await db.fetchrow(queries.run_to_copy, source, node["id"])
    if run is None:
        raise plan.changed()
    # Copies are the caller's, and two people may have given their runs one name.
    is_own = run["author_id"] == (await db.caller())["user_id"]
    for start in range(0, max(node["version"], 1), twins.batch_size):
        end = min(start + twins.batch_size, node["version"])
        rows = await db.fetch(queries.events_to_copy, source, node["id"], start, end)
        columns = "external_id", "role", "content", "actor", "occurred_at", "entry_type"
        draft = RunDraft(
            run["external_id"] if is_own else node["origin"],
            run["agent"],
            [EventDraft(**{key: row[key] for key in columns}, tool=row["source"]) for row in rows],
            finished=run["finished_at"] is not None,
            project_id=twins.project(node["project_id"]),
            workspace_id=target,
            title=run["title"],
            occurred_at=run["started_at"],
        )
        [recorded] = await runs.record_all(db, [draft])
        if recorded["id"] is None:
            return  # The target has erased this run.
        twins.ids[node["id"]] = recorded["id"]
        originals = {row["external_id"]: row["id"] for row in rows}
        found = await db.fetch(queries.copied_events, target, recorded["id"], list(originals))
        events = {originals[row["external_id"]]: row["id"] for row in found if row["id"]}
        twins.ids.update(events)
        await twins.note(list(events), list(events.values()))


async def _carry_staleness(twins: Twins, pairs: Sequence[tuple[str, str]]) -> None:
    """The cause stays behind, so the mark is one that names none."""
    stale = await staleness.are_stale(twins.db, [original for original, _ in pairs])
    target = twins.plan.target
    marks = [
        Mark(twin, target, Reason.ERASED) for (_, twin), s in zip(pairs, stale, strict=True) if s
    ]
    await staleness.spread(twins.db, target, marks)


async def _copy_links(twins: Twins, batch: Sequence[Row]) -> None:
    drafts = []
    texts = await twins.texts(
        twins.ids.get(link[end], "")
        for link in batch
        if link["quote"]
        for end in ("src_id", "dst_id")
    )
    for link in batch:
        source, target = twins.ids.get(link["src_id"]), twins.ids.get(link["dst_id"])
        if source and target and source != target:
            cited = texts.get(target if link["rel"] == Rel.DERIVED_FROM else source)
            holds = link["quote"] and cited and quotes.locate(link["quote"], cited["text"])
            quote = link["quote"] if holds else None
            drafts.append(
                LinkDraft(source, target, link["rel"], link["anchor"], quote, link["note"])
            )
    await links.add(twins.db, drafts)
