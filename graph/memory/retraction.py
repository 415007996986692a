"""Taking a node back, with all that rests on it, and undoing that."""

from collections.abc import Sequence
from typing import TypedDict

from graph import checks, nodes, staleness, workspaces
from graph.database import Row, Session
from graph.queries import queries
from graph.staleness import Mark, Reason


class Retraction(TypedDict):
    id: str
    workspace_id: str
    # What is stale or refuted through the node.
    affected: tuple[str, ...]


async def retract(db: Session, node_id: str, reason: str, *, dry_run: bool = False) -> Retraction:
    """A run is retracted with its events. A dry run does all of it, and then undoes it."""
    reason = checks.name(reason, "reason", checks.NOTE_CHARACTERS)
    workspace_id = (await nodes.for_change(db, node_id, "id"))["workspace_id"]
    await staleness.lock(db, workspace_id)
    if dry_run:
        await db.execute(queries.begin_dry_run)
    rows = await db.fetch(queries.retract_node, workspace_id, node_id, reason)
    await withdraw(db, workspace_id, [row["id"] for row in rows if row["new"]], Reason.RETRACTED)
    affected = await db.fetchval(queries.affected_by_retraction, workspace_id, node_id)
    if dry_run:
        await db.execute(queries.undo_dry_run)
    return {"id": node_id, "workspace_id": workspace_id, "affected": tuple(affected)}


async def restore(db: Session, node_id: str) -> Row:
    """Undoes a retraction; else brings back a memory whose successor has fallen."""
    workspace_id = (await nodes.for_change(db, node_id, "id"))["workspace_id"]
    await staleness.lock(db, workspace_id)
    if restored := await db.fetch(queries.restore_node, workspace_id, node_id):
        await reinstate(db, workspace_id, [row["id"] for row in restored], Reason.RETRACTED)
    elif await db.fetchval(queries.successor_has_fallen, workspace_id, node_id):
        await workspaces.require_person(db, "bring back a superseded memory")
        await db.execute(queries.supersede_memory, workspace_id, node_id, None)
        await staleness.lift(db, workspace_id, [node_id], Reason.SUPERSEDED)
    return {"id": node_id, "workspace_id": workspace_id}


async def extend_to_events(
    db: Session, workspace_id: str, run_id: str, entry_ids: Sequence[str]
) -> None:
    """Retracts these new events if their run is retracted."""
    await staleness.lock(db, workspace_id)
    rows = await db.fetch(queries.retract_with_run, workspace_id, run_id, entry_ids)
    await withdraw(db, workspace_id, [row["id"] for row in rows], Reason.RETRACTED)


async def withdraw(db: Session, workspace_id: str, ids: Sequence[str], reason: Reason) -> None:
    """Refutes the claims that cite these nodes, facts aside, and makes their dependents stale."""
    if ids:
        await staleness.lock(db, workspace_id)
        citing = await db.fetch(queries.undermine_claims, workspace_id, ids)
        marks = [Mark(node_id, node_id, reason) for node_id in ids]
        marks += [Mark(claim["memory_id"], claim["source_ref"], reason) for claim in citing]
        await staleness.spread(db, workspace_id, marks)


async def reinstate(db: Session, workspace_id: str, ids: Sequence[str], reason: Reason) -> None:
    """Undoes `withdraw` for this reason. A claim stays refuted while another holds."""
    if ids:
        await staleness.lock(db, workspace_id)
        citing = await db.fetch(queries.reinstate_claims, workspace_id, ids, reason)
        await staleness.lift(db, workspace_id, ids, reason)
        await staleness.reweigh(db, workspace_id, {claim["memory_id"] for claim in citing})
