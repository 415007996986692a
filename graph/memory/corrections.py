"""One memory against another: superseding, contradicting, and a person's decision."""

from graph import links, nodes, staleness, workspaces
from graph.database import Row, Session
from graph.errors import BadInput, Conflict, NotFound
from graph.filters import NodeFilter
from graph.links import LinkDraft, LinkStatus, Rel
from graph.memory import claims, items, retraction
from graph.memory.records import ClaimStatus
from graph.nodes import NodeKind
from graph.queries import queries
from graph.staleness import Reason


async def supersede(db: Session, old_id: str, new_id: str) -> bool:
    """Puts one memory in another's place, or for an agent and a fact, proposes to.

    Says whether it did. The caller holds the workspace's lock.
    """
    old, new = await items.by_ids(db, [old_id, new_id])
    if old is None or new is None:
        raise nodes.missing("supersedes")
    if old["superseded_by"] == new_id:
        return True
    if old["superseded"]:
        successor = old["superseded_by"] or "a memory that was erased"
        raise Conflict(
            f"{old_id} is already replaced by {successor}. Supersede the current one.",
            field="supersedes",
        )
    [node] = await nodes.by_ids(db, [new_id])
    if new["belief"] == ClaimStatus.REFUTED or new["superseded"] or (node and node["retracted"]):
        raise Conflict(
            f"{new_id} says this and was taken back, so it replaces nothing. Ask your user to "
            "verify or restore it."
        )
    workspace_id = old["workspace_id"]
    if old["belief"] == ClaimStatus.FACT and (await db.caller())["agent"] is not None:
        await _propose(db, workspace_id, new_id, old_id)
        return False
    await db.execute(queries.supersede_memory, workspace_id, old_id, new_id)
    await staleness.fault(db, workspace_id, [old_id], Reason.SUPERSEDED)
    return True


async def _propose(db: Session, workspace_id: str, memory_id: str, fact_id: str) -> None:
    link = await contradict(db, memory_id, fact_id)
    await db.execute(queries.propose_correction, workspace_id, link["id"], memory_id)


async def contradict(db: Session, one_id: str, another_id: str) -> Row:
    """The `contradicts` link between two nodes. One that was retired is settled, and stays so."""
    link = await db.fetchrow(queries.contradiction_between, one_id, another_id)
    if link is None or link["status"] == LinkStatus.PROPOSED:
        [link] = await links.add(db, [LinkDraft(one_id, another_id, Rel.CONTRADICTS)])
    return link


async def accept(db: Session, memory_id: str) -> Row:
    """Makes a proposed correction a fact, in place of each fact that it was proposed for."""
    memory = await nodes.for_change(db, memory_id, "id", NodeKind.MEMORY)
    await workspaces.require_person(db, "accept a correction")
    await staleness.lock(db, memory["workspace_id"])
    current = NodeFilter(all_scopes=True).as_sql()
    proposals = await db.fetch(queries.open_proposals, memory["workspace_id"], memory_id, current)
    if not proposals:
        raise Conflict(
            "This is not an open correction. `reviewQueue { corrections }` lists them.", field="id"
        )
    for proposal in proposals:
        await _accept(db, memory_id, proposal["fact_id"], proposal["id"])
    return memory


async def _accept(db: Session, memory_id: str, fact_id: str, link_id: str) -> None:
    [opponents] = await items.opposing(db, [fact_id], db.limits.first)
    await supersede(db, fact_id, memory_id)
    for claim in filter(None, await claims.strongest(db, [memory_id])):
        await claims.verify(db, claim["id"])
    await links.set_status(db, link_id, LinkStatus.RETIRED)
    # Rival corrections are still undecided, and now stand against the new fact.
    for rival in opponents:
        if rival["corrects"] and rival["id"] != memory_id:
            await _propose(db, rival["workspace_id"], rival["id"], memory_id)


async def settle(db: Session, link_id: str, keep: str | None) -> Row:
    """Keeps one end of a contradiction and retracts the other, or with None keeps both."""
    [link] = await links.by_ids(db, [link_id])
    if link is None:
        raise NotFound("No such link. `reviewQueue { contradictions }` lists them.", field="id")
    workspace_id = await workspaces.for_write(db, built_on=link["workspace_id"])
    await workspaces.require_person(db, "settle a contradiction")
    ends = {link["src_id"], link["dst_id"]}
    if link["rel"] != Rel.CONTRADICTS:
        raise BadInput("This is not a CONTRADICTS link.", field="id")
    if keep is not None and keep not in ends:
        raise BadInput("Name one of the link's two ends, or none to keep both.", field="keep")

    await staleness.lock(db, workspace_id)
    current = NodeFilter(all_scopes=True).as_sql()
    opened = await db.fetchrow(queries.open_contradiction, workspace_id, link_id, current)
    if opened is None:
        raise Conflict("This contradiction is already settled. Read both ends again.", field="id")
    if keep is None:
        return await links.set_status(db, link_id, LinkStatus.RETIRED)
    [loser] = ends - {keep}
    if opened["correction_id"] == keep:
        await _accept(db, keep, loser, link_id)
        return await links.set_status(db, link_id, LinkStatus.RETIRED)
    # The link stays active, so that restoring the loser opens the question again.
    await retraction.retract(db, loser, f"It contradicts {keep}, which a person chose to keep.")
    return link
