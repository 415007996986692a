"""The nodes nearest in meaning to a question."""

from collections.abc import Sequence
from typing import NamedTuple

from pgvector import HalfVector

from graph.database import Session
from graph.embeddings import models
from graph.filters import NodeFilter
from graph.nodes import NodeKind
from graph.queries import queries


class Neighbour(NamedTuple):
    workspace_id: str
    # Of the node's nearest passage.
    ordinal: int
    # The cosine between that passage and the question.
    similarity: float


# By node id, nearest first.
Nearest = dict[str, Neighbour]


class Meaning:
    """A question, which is embedded when it is first looked for."""

    def __init__(self, question: str) -> None:
        self._question = question
        self._embedded: list[tuple[int, HalfVector] | None] = []

    async def nearest(
        self, db: Session, only: NodeFilter, kinds: Sequence[NodeKind] | None, most: int
    ) -> Nearest | None:
        """The `most` nearest nodes that pass the filter, or None when no model is at hand."""
        if not self._embedded:
            self._embedded.append(await _embed(db, self._question))
        if (embedded := self._embedded[0]) is None:
            return None
        wanted = list(set(kinds or NodeKind))
        rows = await db.fetch(queries.nearest_nodes, only.as_sql(), wanted, *embedded, most)
        return {
            row["node_id"]: Neighbour(row["workspace_id"], row["ordinal"], row["similarity"])
            for row in rows
        }


async def _embed(db: Session, question: str) -> tuple[int, HalfVector] | None:
    """The id of the model that answers, and its vector."""
    if db.database.embedder is None:
        return None
    in_use = await models.in_use(db)
    loaded = zip(in_use, db.database.embedder.load(in_use), strict=True)
    # During a change the old model answers, unless it cannot.
    for model, embedder in sorted(loaded, key=lambda pair: pair[0].state != "ready"):
        if model.dimensions is None and model is not in_use[0]:
            continue  # It never made a vector.
        vector = await embedder.embed_question(question)
        if vector is not None and model.dimensions in (None, vector.dimensions()):
            return model.id, vector
    return None


async def is_complete(db: Session, only: NodeFilter) -> bool:
    """Whether the chosen model has embedded everything in the filter's workspaces."""
    return bool(await db.fetchval(queries.all_is_embedded, only.workspace_id))
