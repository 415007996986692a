"""What one copy has written so far."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched

from graph import entries, nodes
from graph.copying.plan import Plan
from graph.database import Row, Session
from graph.entries import EntryDraft
from graph.queries import queries

# Few enough that their texts fit in memory.
BATCH = 200


@dataclass(slots=True)
class Twins:
    db: Session
    plan: Plan
    # The target's id for each project and node of the source.
    ids: dict[str, str] = field(default_factory=dict)

    @property
    def batch_size(self) -> int:
        return min(BATCH, self.db.limits.batch)

    def batches[T](self, items: Sequence[T]) -> Iterator[Sequence[T]]:
        return batched(items, self.batch_size)

    def project(self, project_id: str | None) -> str | None:
        """None for a project that is not part of this copy."""
        return self.ids.get(project_id or "")

    async def note(self, origins: Sequence[str], copies: Sequence[str]) -> None:
        await self.db.execute(queries.note_copies, self.plan.target, origins, copies)

    async def add_entries(self, drafts: Sequence[EntryDraft]) -> list[str]:
        """Extraction need not read them: a copy yields no memory."""
        ids = [entry["id"] for entry in await entries.add(self.db, drafts)]
        writer = (await self.db.caller())["user_id"]
        await self.db.execute(queries.mark_notes_read, self.plan.target, writer, ids)
        return ids

    async def standing(self, ids: Iterable[str | None]) -> set[str]:
        """Those of these nodes of the target that have not been erased or taken back."""
        wanted = list({node_id for node_id in ids if node_id})
        which = self.plan.target, self.plan.source, wanted
        return {n["id"] for n in await self.db.fetch(queries.nodes_to_copy, *which) if n["fit"]}

    async def texts(self, ids: Iterable[str]) -> dict[str, Row]:
        return {row["id"]: row for row in await nodes.texts_by_ids(self.db, list(set(ids))) if row}
