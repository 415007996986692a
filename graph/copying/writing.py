"""Carries out a plan, through the same writers as any other change."""

from collections.abc import Sequence

from graph import insights, links, projects, quotes, repositories, runs, staleness
from graph.copying import memories, pages, plan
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
from graph.wiki import state


async def copy(db: Session, selection: Selection, digest: str) -> tuple[Plan, dict[str, str]]:
    """What was copied, and the target's id for each node."""
    target = await plan.target_of(db, selection)
    await state.lock(db, target)
    await staleness.lock(db, target)
    planned = await plan.make(db, selection)
    if planned.digest != digest:
        raise plan.changed()

    twins = Twins(db, planned)
    standing = await twins.standing(node["twin"] for node in planned.skipped)
    earlier = {node["id"]: node["twin"] for node in planned.skipped if node["twin"] in standing}
    await _copy_projects(twins)
    await memories.copy(twins)
    await pages.copy(twins, earlier)
    for kind, write in ((NodeKind.ENTRY, _copy_entries), (NodeKind.INSIGHT, _copy_insights)):
        for batch in twins.batches(planned.of_kind(kind)):
            await write(twins, [node["id"] for node in batch])
    for run in planned.of_kind(NodeKind.RUN):
        await _copy_run(twins, run)
    excerpts = await memories.copy_claims(twins)

    copied = {node["origin"]: twins.ids.get(node["id"]) for node in planned.new}
    noted = {origin: twin for origin, twin in copied.items() if twin}
    await twins.note(list(noted), list(noted.values()))
    await _carry_staleness(twins, [*twins.ids.items(), *excerpts])
    twins.ids.update(earlier)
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


async def _copy_entries(twins: Twins, ids: Sequence[str]) -> None:
    rows = await twins.db.fetch(queries.entries_to_copy, twins.plan.source, ids)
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


async def _copy_insights(twins: Twins, ids: Sequence[str]) -> None:
    for row in await twins.db.fetch(queries.insights_to_copy, twins.plan.source, ids):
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
    # Empty for a subagent's run whose parent is not known.
    parent = run["parent_external_id"] if is_own else run["parent_external_id"] and ""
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
            parent_external_id=parent,
            shared_event_ids=any(row["shared"] for row in rows),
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
