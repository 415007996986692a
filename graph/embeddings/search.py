"""The nodes nearest in meaning to a question."""

from collections.abc import Sequence
from typing import NamedTuple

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


async def nearest(
    db: Session,
    question: str,
    only: NodeFilter,
    kinds: Sequence[NodeKind] | None,
    most: int,
) -> Nearest | None:
    """The `most` nearest nodes that pass the filter, or None when no model is at hand."""
    if db.database.embedder is None:
        return None
    in_use = await models.in_use(db)
    loaded = zip(in_use, db.database.embedder.load(in_use), strict=True)
    # During a change the old model answers, unless it cannot.
    for model, embedder in sorted(loaded, key=lambda pair: pair[0].state != "ready"):
        if model.dimensions is None and model is not in_use[0]:
            continue  # It never made a vector.
        vector = await embedder.embed_question(question)
        if vector is None or model.dimensions not in (None, vector.dimensions()):
            continue
        wanted = list(set(kinds or NodeKind))
        rows = await db.fetch(queries.nearest_nodes, only.as_sql(), wanted, model.id, vector, most)
        return {
            row["node_id"]: Neighbour(row["workspace_id"], row["ordinal"], row["similarity"])
            for row in rows
        }
    return None


async def is_complete(db: Session, only: NodeFilter) -> bool:
    """Whether the chosen model has embedded everything in the filter's workspaces."""
    return bool(await db.fetchval(queries.all_is_embedded, only.workspace_id))
