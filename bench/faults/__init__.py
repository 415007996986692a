"""The fault run: clients write while processes are killed and the disk fills.

docs/reliability.md describes it.
"""

import asyncio
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sized
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from bench.faults import audit
from bench.faults.disk import SmallDisk, small_disk
from bench.faults.service import VICTIMS, Service, running, wait_until
from bench.faults.writers import Writers, writing
from tests.jobs.endpoint import embedding_endpoint

_SHARE_DURING_RECOVERY = 0.2


@dataclass
class Outcome:
    kills: Counter[str] = field(default_factory=Counter)
    full_disks: int = 0
    acknowledged: int = 0
    # Why writes had to be sent again.
    retries: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


def run(
    kills: int, *, clients: int, fills: int, seed: int, say: Callable[[str], None] = print
) -> Outcome:
    rng, outcome = random.Random(seed), Outcome()
    with (
        tempfile.TemporaryDirectory(prefix="oceandb-faults-") as folder,
        small_disk(Path(folder, "disk"), say) if fills else nullcontext() as disk,
        embedding_endpoint() as endpoint,
        running(Path(folder, "disk", "home"), Path(folder, "server.log"), endpoint.url) as service,
    ):
        with writing(service.url, service.token, clients, seed) as writers:
            victims: list[str] = []
            fills_before = {kills * (2 * n + 1) // (2 * fills) for n in range(fills)}
            for number in range(kills):
                if number == 0 or rng.random() > _SHARE_DURING_RECOVERY:
                    _wait_for_writes(service, writers)
                time.sleep(rng.uniform(0, 0.3))
                victims = victims or rng.sample(VICTIMS, len(VICTIMS))
                victim = victims.pop()
                if disk and number in fills_before:
                    crash = outcome.full_disks % 2 == 1
                    _fill(disk, service, writers, crash=crash)
                    outcome.kills["server"] += crash
                    outcome.full_disks += 1
                if victim == "worker":
                    _wait_for_a_job(service, endpoint.requests)
                service.kill(victim)
                outcome.kills[victim] += 1
                say(f"{number + 1}: killed the {victim}, {len(writers.acknowledged):,} writes in")
            _wait_for_writes(service, writers)
        outcome.acknowledged, outcome.retries = len(writers.acknowledged), writers.retries
        outcome.problems = [
            *writers.problems,
            *audit.unfinished_jobs(service),
            *asyncio.run(audit.wrongly_stored(service.database_url(), writers.acknowledged)),
            *audit.tracebacks(service.log.read_text(errors="replace")),
        ]
    return outcome


def _wait_for_writes(service: Service, writers: Writers) -> None:
    # Each client may still be reading an answer from before the fault.
    enough = len(writers.acknowledged) + writers.count + 1
    wait_until(lambda: len(writers.acknowledged) >= enough, "writes to succeed", service.log)


def _wait_for_a_job(service: Service, embedding_requests: Sized) -> None:
    """A worker that is killed while it still loads proves nothing."""
    before = len(embedding_requests)
    wait_until(lambda: len(embedding_requests) > before, "the worker to work", service.log)


def _fill(disk: SmallDisk, service: Service, writers: Writers, *, crash: bool) -> None:
    """With `crash`, the server also has to start on the full disk."""

    _wait_for_writes(service, writers)
    refused = writers.retries["UNAVAILABLE"]
    with disk.nearly_full():
        wait_until(lambda: writers.retries["UNAVAILABLE"] > refused, "a full disk", service.log)
        time.sleep(2)
        if crash:
            service.kill("server")
        time.sleep(5)
