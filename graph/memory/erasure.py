"""Removing a node, a project or a workspace for good. The deletion itself is SQL's `erase`."""

from collections.abc import Sequence
from dataclasses import replace

from graph import checks, nodes, projects, runs, staleness, workspaces
from graph.database import Session
from graph.errors import NotFound
from graph.memory import claims
from graph.queries import queries
from graph.slugs import slugify
from graph.staleness import Mark, Reason
from graph.wiki import state, writing


async def erase(db: Session, target: str, *, dry_run: bool = False) -> int:
    """How many nodes went, or would."""
    workspace_id = await workspaces.for_write(db, built_on=await _home(db, target))
    await workspaces.require_person(db, "erase anything")
    await state.lock(db, workspace_id)
    await staleness.lock(db, workspace_id)
    await _home(db, target)  # Whoever had the lock may have erased it.
    [left] = await db.fetch(queries.erase, workspace_id, target, dry_run)

    # Whoever wrote something from the erased words has to look at it again.
    pairs = zip(left["dependents"] or (), left["sources"] or (), strict=True)
    await staleness.spread(db, workspace_id, [Mark(*pair, Reason.ERASED) for pair in pairs])
    if left["memories"]:
        await claims.settle_losses(db, workspace_id, left["memories"])
    for run_id in left["runs"] or ():
        await runs.forget_title(db, workspace_id, run_id)
    if left["kept_pages"]:
        await _follow_revisions(db, workspace_id, left["kept_pages"], left["unnamed_pages"])
    erased: int = left["erased"]
    return erased


async def _follow_revisions(
    db: Session, workspace_id: str, page_ids: Sequence[str], unnamed: Sequence[str]
) -> None:
    """Brings each page, with its names and passages, in step with what `erase` left of it."""
    pages = await state.load(db, workspace_id, page_ids)
    # A merge makes these aliases of the survivor.
    gone = {name for page in unnamed for name in (pages[page].title, *pages[page].aliases)}
    changes = []
    for left in await db.fetch(queries.revisions_left_by_erase, workspace_id, page_ids):
        old = pages[left["id"]]
        new = replace(
            old,
            slug=slugify(f"{left['title']} {old.id}") if old.id in unnamed else old.slug,
            title=left["title"],
            content=left["content"],
            aliases=[alias for alias in old.aliases if alias not in gone],
        )
        if new != old or old.id in unnamed:
            changes.append((old, new))
    await writing.write(db, workspace_id, changes)


async def erased_among(
    db: Session, workspace_id: str, idempotency_keys: Sequence[str], slugs: Sequence[str]
) -> list[str]:
    checks.batch(idempotency_keys, "idempotencyKeys", db.limits)
    checks.batch(slugs, "slugs", db.limits)
    names: list[str] = await db.fetchval(
        queries.erased_names, workspace_id, idempotency_keys, slugs
    )
    return names


async def _home(db: Session, target: str) -> str:
    if target in (await db.caller())["readable"]:
        return target
    [row] = await (projects.by_ids if target.startswith("j") else nodes.by_ids)(db, [target])
    if row is None:
        raise NotFound("No such node, project or workspace. Take an id from a list.", field="id")
    workspace_id: str = row["workspace_id"]
    return workspace_id
