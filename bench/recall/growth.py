"""Recall's latency, and the vector index's accuracy, as a workspace grows tenfold.

The entries are synthetic. Each takes the first words of one LoCoMo turn, some words of a Zipf
vocabulary, and a vector near the real embeddings of that turn and two others, so that real
questions meet a store shaped like real text.
"""

import asyncio
import random
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import asyncpg
import numpy as np
import orjson
from numpy.typing import NDArray

from bench import loading, servers, text, timing
from bench.recall.locomo import Conversation
from graph.database import Database
from graph.embeddings import models
from graph.embeddings.embedder import Embedder
from graph.embeddings.local import LocalModel
from graph.embeddings.search import Meaning
from graph.filters import NodeFilter
from graph.search import index

Vectors = NDArray[np.float32]

RECALL = """query($query: String!, $filter: Filter) {
    recall(query: $query, filter: $filter) { hits { snippet node { id title } } } }"""
QUESTIONS = 100
SMALL_WORKSPACE = 50
_BATCH = 2_000
_PROJECTS = 50
_UNINDEXED = 2_048
_BEGINNING, _SPAN = datetime(2023, 1, 1, tzinfo=UTC), timedelta(days=730)


@dataclass(frozen=True, slots=True)
class Loaded:
    large_token: str
    small_token: str
    project_id: str
    questions: list[str]
    # For each question, the ids of the ten entries that are truly nearest.
    exact: list[list[str]]


def measure(conversations: Sequence[Conversation], sizes: Sequence[int], folder: Path) -> str:
    """A Markdown table. Stores that are already in `folder` are used as they are."""
    with ExitStack() as stack:
        stores = [_opened(stack, conversations, size, folder / str(size)) for size in sizes]
        urls = [stack.enter_context(servers.oceandb(url, worker="0")).url for url, _ in stores]
        cases = [_cases(loaded) for _, loaded in stores]
        lines = [
            f"| Median of {QUESTIONS} questions | {sizes[0]:,} entries | {sizes[1]:,} | Growth |",
            "| --- | --- | --- | --- |",
        ]
        for name in cases[0]:
            # The first round warms both up.
            rounds = [
                [_median_ms(url, case[name]) for url, case in zip(urls, cases, strict=True)]
                for _ in range(3)
            ][1:]
            few, many = (statistics.median(each) for each in zip(*rounds, strict=True))
            lines.append(f"| {name} | {few:.1f} ms | {many:.1f} ms | {many / few:.2f}x |")
        kept = [f"{asyncio.run(_share_kept(url, loaded)):.3f}" for url, loaded in stores]
    return "\n".join([*lines, f"| Share of the exact top 10 found | {' | '.join(kept)} | |"])


def _cases(loaded: Loaded) -> dict[str, list[bytes]]:
    def requests(token: str, suffix: str = "", **only: str) -> list[bytes]:
        variables = ({"query": asked + suffix, "filter": only} for asked in loaded.questions)
        return [timing.request(token, RECALL, each) for each in variables]

    return {
        "Whole workspace": requests(loaded.large_token),
        "Naming a day": requests(loaded.large_token, " on 14 March 2023"),
        f"One of {_PROJECTS} projects": requests(loaded.large_token, projectId=loaded.project_id),
        f"A neighbour with {SMALL_WORKSPACE} entries": requests(loaded.small_token),
    }


def _median_ms(url: str, requests: Sequence[bytes]) -> float:
    with timing.Connection(url) as connection:
        while not connection.ask(requests[0])["recall"]["hits"]:
            pass
        latencies = []
        for request in requests:
            hits = connection.ask(request)["recall"]["hits"]
            latencies.append(time.perf_counter() - connection.sent_at)
            if len(hits) < 10:
                raise RuntimeError(f"A starved list: {request!r}")
    return statistics.median(latencies) * 1000


async def _share_kept(url: str, loaded: Loaded) -> float:
    database = await Database.connect(url)
    database.embedder = Embedder()
    shares = []
    for question, exact in zip(loaded.questions, loaded.exact, strict=True):
        async with database.session(loaded.large_token) as db:
            while (found := await Meaning(question).nearest(db, NodeFilter(), None, 100)) is None:
                await asyncio.sleep(0.1)
        shares.append(len(set(exact) & set(list(found)[:10])) / 10)
    await database.close()
    return statistics.fmean(shares)


def _opened(
    stack: ExitStack, conversations: Sequence[Conversation], size: int, folder: Path
) -> tuple[str, Loaded]:
    loaded = load(conversations, size, folder)
    return stack.enter_context(loading.cluster(folder)).url(), loaded


def load(conversations: Sequence[Conversation], size: int, folder: Path) -> Loaded:
    saved = folder / "loaded.json"
    if not saved.exists():
        with loading.cluster(folder, loading.UNSAFE_AND_QUICK) as c:
            saved.write_bytes(orjson.dumps(asyncio.run(_fill(c.url(), conversations, size))))
    return Loaded(**orjson.loads(saved.read_bytes()))


async def _fill(url: str, conversations: Sequence[Conversation], size: int) -> Loaded:
    rng = random.Random(0)
    turns = [turn.text for each in conversations for sitting in each.sittings for turn in sitting]
    asked = rng.sample([q.text for each in conversations for q in each.questions], QUESTIONS)
    # One rare word each, which is looked for in every segment of the keyword index.
    questions = [f"{question} {rng.choice(text.VOCABULARY[5_000:])}" for question in asked]
    model = LocalModel(models.DEFAULT_MODEL, threads=1)
    anchors = _unit(await model.embed(turns))
    targets = _unit(np.concatenate([await model.embed([question]) for question in questions]))

    async with loading.in_bulk(url) as (database, connection):
        small, *_ = await _add_workspace(database, connection, turns, anchors, SMALL_WORKSPACE)
        large, ids, vectors = await _add_workspace(database, connection, turns, anchors, size)
        await connection.execute(
            "INSERT INTO embedding_models (name, state) VALUES ($1, 'ready')", models.DEFAULT_MODEL
        )
        await connection.execute("SELECT index_embedding_model(1, $1)", anchors.shape[1])
    similarities = np.concatenate([batch @ targets.T for batch in vectors]).T
    exact = [[ids[place] for place in best] for best in np.argpartition(-similarities, 10)[:, :10]]
    return Loaded(large, small, _project_id(size, 0), questions, exact)


async def _add_workspace(
    database: Database,
    connection: asyncpg.Connection[Any],
    turns: Sequence[str],
    anchors: Vectors,
    size: int,
) -> tuple[str, list[str], list[Vectors]]:
    """Its member's token, its entries' ids, and their vectors in batches."""
    async with database.admin() as db:
        user_id, member = await loading.add_member(db, f"w{size}")
    home, rng = member.workspace_id, random.Random(size)
    owned = {"workspace_id": home, "author_id": user_id}
    projects = [_project_id(size, number) for number in range(_PROJECTS)]
    rows = [{**owned, "id": key, "slug": key, "name": key} for key in projects]
    await loading.copy(connection, {"projects": rows})
    ids, batches = [], []
    for places, texts, vectors in _batches(turns, anchors, size):
        entries, embeddings, documents = [], [], []
        for place, body, vector in zip(places, texts, vectors, strict=True):
            at = _BEGINNING + _SPAN * (place / size)
            ids.append(key := f"e_{int(at.timestamp() * 1e6):x}{rng.getrandbits(28):07x}")
            entry = {"id": key, "content": body, "occurred_at": at}
            entries.append(owned | entry | {"project_id": rng.choice(projects)})
            passage = {"workspace_id": home, "node_id": key, "ordinal": 0, "kind": "entry"}
            embedded = {"model": 1, "indexed": place >= _UNINDEXED, "embedding": vector}
            embeddings.append(passage | embedded)
            documents.append(index.Document(home, key, "entry", [], [body]))
        await loading.copy(connection, {"entries": entries, "embeddings": embeddings})
        async with database.session(member.token) as db, db.transaction():
            await index.write(db, documents)
        batches.append(vectors)
    return member.token, ids, batches


def _project_id(size: int, number: int) -> str:
    return f"j_{size}_{number}"


def _batches(
    turns: Sequence[str], anchors: Vectors, count: int
) -> Iterator[tuple[range, list[str], Vectors]]:
    rng, numbers = random.Random(count), np.random.default_rng(count)
    for start in range(0, count, _BATCH):
        places = range(start, min(start + _BATCH, count))
        main, second, third = numbers.integers(len(turns), size=(3, len(places)))
        noise = _unit(numbers.standard_normal((len(places), anchors.shape[1]), np.float32))
        vectors = anchors[main] + 0.6 * anchors[second] + 0.4 * anchors[third] + 0.2 * noise
        texts = [" ".join(turns[n].split()[:14] + text.words(rng, 4)) for n in main]
        yield places, texts, _unit(vectors)


def _unit(vectors: Vectors) -> Vectors:
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
