"""What recording runs means for belief."""

import hashlib
from collections.abc import Sequence
from datetime import datetime

from graph.database import Row, Session
from graph.memory import claims, retraction
from graph.queries import queries
from graph.staleness import Reason


async def erased_among(
    db: Session,
    run: Row,
    replay_keys: Sequence[bytes | None],
    times: Sequence[datetime | None],
    texts: Sequence[str],
) -> set[int]:
    """The places of those new events that replay one that was erased from another run."""
    hashes = [hashlib.sha256(text.encode()).digest() for text in texts]
    rows = await db.fetch(
        queries.erased_turns, run["workspace_id"], run["agent"], replay_keys, times, hashes
    )
    return {row["place"] for row in rows}


async def settle(db: Session, recordings: Sequence[Row]) -> None:
    """Comes last in its transaction, because from here on the workspace's writers take turns."""
    arrived: dict[str, list[str]] = {}
    for run in recordings:
        workspace_id, added = run["workspace_id"], run["added"]
        await retraction.withdraw(db, workspace_id, run["abandoned"], Reason.ABANDONED)
        await retraction.reinstate(db, workspace_id, run["revived"], Reason.ABANDONED)
        if added and not run["created"]:
            await retraction.extend_to_events(db, workspace_id, run["id"], added)
        if added:
            arrived.setdefault(workspace_id, []).extend(added)
    for workspace_id, entry_ids in arrived.items():
        await claims.attach_waiting(db, workspace_id, entry_ids)
