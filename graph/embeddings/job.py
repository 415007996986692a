"""The job that embeds a workspace's queued passages, a batch at a time, newest first.

Its key is the model's id. A node that the model refuses gets a job of its own, whose key adds the
node's id, so that it fails in plain sight and holds up nothing else.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from operator import itemgetter
from typing import NamedTuple

from pgvector import HalfVector

from graph import jobs
from graph.database import LONG_SECONDS, Database, Row, Session
from graph.embeddings import models
from graph.embeddings.embedder import PROBE, LoadedModel
from graph.embeddings.models import Model, ModelFailed, TextRefused
from graph.errors import Unavailable
from graph.jobs import Again, Job, JobKind, Save
from graph.queries import queries

_BATCH = 128
_BATCHES_AT_ONCE = 6
_AS_READ = itemgetter("node_id", "ordinal", "kind", "title", "content")
_Store = Callable[[], Awaitable[None]]


class _Queue(NamedTuple):
    workspace_id: str
    model_id: int
    # The node that was set apart, or nothing.
    apart: str


async def embed(db: Session, job: Job) -> Save:
    """Each batch but the last is stored while the next is embedded. That needs no lease, since
    storing a batch twice does no harm."""
    number, _, apart = job.key.partition(" ")
    queue = _Queue(job.workspace_id, int(number), apart)
    batch: list[Row] = []
    store: _Store | None = None
    for _turn in range(_BATCHES_AT_ONCE):
        in_use, unstored = await models.in_use(db), {row["id"] for row in batch}
        queued = await db.fetch(queries.queued_passages, *queue, _BATCH + len(unstored))
        await db.close()
        batch = [row for row in queued if row["id"] not in unstored][:_BATCH]
        storing = store and asyncio.create_task(_store_early(db, job, store))
        try:
            store = await _embedded(db, queue, in_use, batch)
        finally:
            if storing:
                await storing
        if len(batch) < _BATCH:
            break

    async def save() -> Again | None:
        assert store
        await store()
        return Again(finished=_BATCH) if len(batch) == _BATCH else None

    return save


async def _store_early(db: Session, job: Job, store: _Store) -> None:
    await db.write(store)
    await db.database.run(queries.add_progress, job.workspace_id, job.kind, job.key, _BATCH)


async def _embedded(
    db: Session, queue: _Queue, in_use: Sequence[Model], batch: Sequence[Row]
) -> _Store:
    if db.database.embedder is None:
        raise Unavailable("This worker has no embedding model.")
    workspace_id, model_id, apart = queue
    made: list[tuple[Row, HalfVector]] = []
    refused: list[Row] = []
    passages = [row for row in batch if row["content"] is not None and _text(row)]
    for model, loaded in zip(in_use, db.database.embedder.load(in_use), strict=True):
        if model.id == model_id and passages:
            texts = [_text(row) for row in passages]
            vectors = await (loaded.embed(texts) if apart else _all_it_accepts(loaded, texts))
            made = [(row, v) for row, v in zip(passages, vectors, strict=True) if v is not None]
            refused = [row for row, v in zip(passages, vectors, strict=True) if v is None]
            for dimensions in {vector.dimensions() for _, vector in made}:
                await _check_dimensions(db.database, model, dimensions)

    async def store() -> None:
        times, ids = [row["happened_at"] for row in batch], [row["id"] for row in batch]
        if not await db.fetch(queries.dequeue_passages, *queue, times, ids):
            return  # Another worker has done them, or the model is retired.
        if made:
            rows = [(*_AS_READ(row), vector) for row, vector in made]
            await db.execute(
                queries.store_embeddings, workspace_id, model_id, *zip(*rows, strict=True)
            )
        if refused:
            await _set_apart(db, workspace_id, model_id, refused)

    return store


def _text(passage: Row) -> str:
    """The passage under its node's title, or a turn under its speaker's name."""
    return ": ".join(filter(None, (passage["heading"], passage["content"].strip())))


async def _all_it_accepts(model: LoadedModel, texts: Sequence[str]) -> Sequence[HalfVector | None]:
    """Halves a refused batch until the texts at fault stand alone. Those get None."""
    try:
        return await model.embed(texts)
    except TextRefused:
        if len(texts) == 1:
            await model.embed([PROBE])  # A model that refuses everything fails the job.
            return [None]
    half = len(texts) // 2
    return [
        *await _all_it_accepts(model, texts[:half]),
        *await _all_it_accepts(model, texts[half:]),
    ]


async def _check_dimensions(database: Database, model: Model, dimensions: int) -> None:
    expected = model.dimensions
    if expected is None:
        [row] = await database.run(
            queries.index_embedding_model, model.id, dimensions, seconds=LONG_SECONDS
        )
        expected = row["dimensions"]
    if dimensions != expected:
        raise ModelFailed(
            f"{model.name} gave {expected} dimensions before, and now {dimensions}. "
            "Give a new model a new name in OCEANDB_EMBEDDING_MODEL."
        )


async def _set_apart(db: Session, workspace_id: str, model_id: int, rows: Sequence[Row]) -> None:
    node_ids, ordinals = [row["node_id"] for row in rows], [row["ordinal"] for row in rows]
    await db.execute(queries.set_passages_apart, workspace_id, model_id, node_ids, ordinals)
    keys = {f"{model_id} {row['node_id']}": row["happened_at"] for row in rows}
    await jobs.enqueue(db, workspace_id, JobKind.EMBED, keys)
