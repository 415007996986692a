"""Recall, latency and ingest rate on LoCoMo, side by side on one PostgreSQL server."""

import asyncio
import statistics
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import asyncpg

from bench import loading
from bench.recall import contestants, locomo
from bench.recall.contestants import Contestant
from bench.recall.locomo import Conversation, Turn
from graph import migrate
from graph.database import Database
from oceandb.postgres.cluster import SUPERUSER, Cluster

_WARM_UP = [Turn("warm", "Nobody", "This loads the model.", datetime(2020, 1, 1, tzinfo=UTC))]


def measure(conversations: Sequence[Conversation], peers: Sequence[str]) -> str:
    """A Markdown table."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster = stack.enter_context(loading.cluster(folder))
        token = asyncio.run(_prepare(cluster, peers))
        ours = stack.enter_context(contestants.oceandb(cluster.url(), token))
        field: dict[str, Contestant] = {"OceanDB": ours}
        for peer in peers:
            start = {"mem0": contestants.mem0, "Hindsight": contestants.hindsight}[peer]
            field[peer] = stack.enter_context(start(cluster.url(peer.lower(), SUPERUSER)))
        for contestant in field.values():
            contestant.add("warm-up", _WARM_UP)
            contestant.wait_until_searchable()
            contestant.ask("warm-up", "Is it loaded?")

        rates = {}
        for name, contestant in field.items():
            ours.wait_until_idle()
            rates[name] = _turns_per_second(contestant, conversations)
        ours.wait_until_idle()

        answers: dict[str, list[tuple[locomo.Question, Sequence[str | None]]]] = {}
        latencies: dict[str, list[float]] = {}
        for conversation in conversations:
            for name, contestant in field.items():
                for question in conversation.questions:
                    began = time.perf_counter()
                    found = contestant.ask(conversation.name, question.text)
                    latencies.setdefault(name, []).append(time.perf_counter() - began)
                    answers.setdefault(name, []).append((question, found))

    lines = [
        "| | Evidence recall@10 | Median latency | Turns a second, until searchable |",
        "| --- | --- | --- | --- |",
    ]
    for name in field:
        recall, median = locomo.evidence_recall(answers[name]), statistics.median(latencies[name])
        lines.append(f"| {name} | {recall:.3f} | {median * 1000:.1f} ms | {rates[name]:.0f} |")
    return "\n".join(lines)


def _turns_per_second(contestant: Contestant, conversations: Sequence[Conversation]) -> float:
    began, turns = time.perf_counter(), 0
    for conversation in conversations:
        for sitting in conversation.sittings:
            contestant.add(conversation.name, sitting)
            turns += len(sitting)
    contestant.wait_until_searchable()
    return turns / (time.perf_counter() - began)


async def _prepare(cluster: Cluster, peers: Sequence[str]) -> str:
    """Makes a database for each peer, and returns a token for ours."""
    connection = await asyncpg.connect(cluster.url("postgres", SUPERUSER))
    for peer in peers:
        await connection.execute(f"CREATE DATABASE {peer.lower()}")
    await connection.close()
    await migrate.upgrade(cluster.url())
    database = await Database.connect(cluster.url())
    async with database.admin() as db:
        _, member = await loading.add_member(db, "bench")
    await database.close()
    return member.token
