"""What must hold once the faults are over. Each check gives the problems that it finds."""

import re
from collections import Counter
from collections.abc import Sequence

import asyncpg

from bench.faults.service import Service, wait_until
from oceandb.client import Client

_JOBS = "{ jobCounts { pending running failed } }"
_FAILED_JOBS = "{ jobs(statuses: [FAILED]) { nodes { kind key error } } }"
_ENTRIES = """
    SELECT e.id, e.content, v.node_id IS NOT NULL AS embedded
    FROM entries e
    LEFT JOIN embeddings v ON (v.workspace_id, v.node_id) = (e.workspace_id, e.id)"""


def unfinished_jobs(service: Service) -> list[str]:
    with Client(service.url, service.token) as client:

        def caught_up() -> bool:
            counts = client.execute(_JOBS)["jobCounts"]
            return not counts["pending"] and not counts["running"]

        try:
            wait_until(caught_up, "the jobs to finish", service.log)
        except TimeoutError:
            return [f"The jobs did not finish: {client.execute(_JOBS)}"]
        return [f"A job failed: {job}" for job in client.execute(_FAILED_JOBS)["jobs"]["nodes"]]


async def wrongly_stored(
    database_url: str, acknowledged: Sequence[tuple[list[str], list[str]]]
) -> list[str]:
    connection = await asyncpg.connect(database_url)
    try:
        entries = await connection.fetch(_ENTRIES)
        nodes = {row["id"] for row in await connection.fetch("SELECT id FROM nodes")}
    finally:
        await connection.close()
    problems = [f"{entry['id']} has no vector." for entry in entries if not entry["embedded"]]
    stored = Counter(entry["content"] for entry in entries)
    for texts, ids in acknowledged:
        problems += [f"{node} was acknowledged and is gone." for node in ids if node not in nodes]
        for text in texts:
            if (copies := stored.pop(text, 0)) != 1:
                problems.append(f"{text!r} is stored {copies} times.")
    return problems + [f"{text!r} is stored and was never acknowledged." for text in stored]


def tracebacks(log: str) -> list[str]:
    """Python's own, and errors logged with a stack. Each kind is given once."""
    raw = re.findall(r"^Traceback .*\n(?: .*\n)+.*", log, re.MULTILINE)
    logged = re.findall(r'"level": "error".*("message": .*"stack": .*)', log)
    return sorted({*raw, *logged})
