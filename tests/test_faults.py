"""The short version of `python -m bench.faults`, and what the long one has found."""

import asyncio

import uvloop

from bench import faults
from oceandb import children
from oceandb.settings import Settings


def test_kills_lose_no_write_and_leave_no_job_undone():
    outcome = faults.run(4, clients=4, fills=0, seed=1)

    assert outcome.problems == []
    assert outcome.retries, "No client noticed a fault."


async def test_a_child_that_is_killed_as_it_starts_is_replaced(monkeypatch):
    spawn, spawned = asyncio.create_subprocess_exec, []

    async def spawn_and_kill(*arguments, **options):
        spawned.append(child := await spawn(*arguments, **options))
        child.kill()
        await child.wait()
        await asyncio.sleep(0.01)
        return child

    async def keep_until_replaced():
        async with asyncio.timeout(20), children.kept(["oceandb.worker"], Settings(), "unused", 1):
            while len(spawned) < 2:
                await asyncio.sleep(0.05)

    monkeypatch.setattr(asyncio, "create_subprocess_exec", spawn_and_kill)
    await asyncio.to_thread(uvloop.run, keep_until_replaced())
