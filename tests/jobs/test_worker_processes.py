"""Real workers that are killed, frozen or cut off in mid-job lose no input and double no output."""

import json
import os
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from graph import migrate
from graph.errors import Unavailable
from oceandb.postgres.cluster import Cluster
from oceandb.settings import Settings
from tests.command import Command, command_on
from tests.jobs.conftest import complete, jobs_of, nearest, owner_of, until

QUICK = {"job_lease_seconds": 1, "job_backoff_seconds": 0.1}


@contextmanager
def worker(owner, tmp_path, **settings):
    command = Command(tmp_path, database_url=owner.database_url, **QUICK | settings)
    with command.start("worker") as process:
        try:
            yield process
        finally:
            process.kill()


async def held_in_mid_job(owner, endpoint):
    endpoint.open.clear()
    seen = len(endpoint.requests)
    entries = await owner.entries("walrus", "penguin")
    await until(lambda: len(endpoint.requests) > seen)
    return entries


async def job_row(owner):
    rows = await owner.database.run("SELECT * FROM jobs WHERE kind = 'embed'")
    return rows[0] if rows else None


async def job_has(owner, **columns):
    row = await job_row(owner)
    return row and all(row[name] == value for name, value in columns.items())


async def assert_embedded(owner, entries):
    await until(lambda: complete(owner))
    assert set(await nearest(owner, "walrus", most=100)) == set(entries)


async def test_a_crash_costs_a_try_and_a_clean_stop_none(owner, endpoint, tmp_path):
    with worker(owner, tmp_path) as first:
        entries = await held_in_mid_job(owner, endpoint)
        first.kill()
    with worker(owner, tmp_path) as second:
        await until(lambda: len(endpoint.requests) == 2)
        assert await job_has(owner, status="running", retry_left=4)
        entries += await owner.entries("written during the job")
        second.terminate()
        assert second.wait(30) == 0
    assert await job_has(owner, status="pending", retry_left=4)
    endpoint.open.set()
    with worker(owner, tmp_path):
        await assert_embedded(owner, entries)


async def test_a_frozen_worker_cannot_commit_and_its_sleep_costs_no_try(owner, endpoint, tmp_path):
    with worker(owner, tmp_path) as sleeper:
        entries = await held_in_mid_job(owner, endpoint)
        sleeper.send_signal(signal.SIGSTOP)
        # Its answer waits in its socket, while the next worker's is held back.
        answered, endpoint.open = endpoint.open, type(endpoint.open)()
        answered.set()
        with worker(owner, tmp_path, job_lease_seconds=30):
            await until(lambda: len(endpoint.requests) == 2)
            assert await job_has(owner, retry_left=4)
            sleeper.send_signal(signal.SIGCONT)
            await until(lambda: job_has(owner, retry_left=5))
            assert await job_has(owner, status="running", last_success_mark=0)
            assert await owner.database.run("SELECT FROM embeddings") == []
            endpoint.open.set()
            await assert_embedded(owner, entries)


async def test_a_job_outlives_a_restart_of_postgresql_at_no_cost(endpoint, tmp_path):
    settings = Settings()
    cluster = Cluster(tmp_path / "pg", settings.cache, settings.conda_channel, {"fsync": "off"})
    cluster.start()
    try:
        await migrate.upgrade(cluster.url())
        async with owner_of(cluster.url(), "words-64", endpoint.url) as owner:
            with worker(owner, tmp_path, job_tries=1) as process:
                entries = await held_in_mid_job(owner, endpoint)
                cluster.stop()
                endpoint.open.set()
                cluster.start()

                async def reconnected():
                    with suppress(Unavailable):
                        return await complete(owner)

                await until(reconnected)
                await assert_embedded(owner, entries + await owner.entries("after the restart"))
                assert process.poll() is None
    finally:
        cluster.stop()


def is_running(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, 0)
        stat = Path(f"/proc/{pid}/stat")
        return not (stat.exists() and ") Z " in stat.read_text())
    return False


async def test_a_server_keeps_a_worker_that_dies_with_it(owner, endpoint, tmp_path):
    async def worker_pid():
        return int((await job_row(owner))["worker_id"].rpartition(":")[2])

    with (
        command_on(tmp_path / "home", database_url=owner.database_url, **QUICK) as command,
        command.serve() as server,
    ):
        await held_in_mid_job(owner, endpoint)
        first = await worker_pid()
        assert os.getpriority(os.PRIO_PROCESS, first) > os.getpriority(os.PRIO_PROCESS, 0)
        os.kill(first, signal.SIGKILL)
        await until(lambda: len(endpoint.requests) == 2)
        second = await worker_pid()
        server.process.kill()
        await until(lambda: not is_running(second))
    assert await job_has(owner, status="pending", retry_left=4)


async def test_status_shows_a_failure_and_the_server_stays_up_for_its_retry(
    owner, endpoint, tmp_path
):
    endpoint.status = 401
    entry = await owner.entry("walrus")
    settings = {"database_url": owner.database_url, "token": owner.token, "job_tries": 1}
    with command_on(tmp_path / "home", idle_seconds=1, **settings) as command:
        command("query", "{ jobCounts { pending } }")
        await until(lambda: job_has(owner, status="error"))
        assert "HTTP 401. Check OCEANDB_EMBEDDING_API_KEY." in command("status", status=1).stdout

        endpoint.status = 200
        endpoint.open.clear()
        report = json.loads(command("status", "--retry", "--json").stdout)
        assert report["jobCounts"]["failed"] == 0
        announced = command.home / "server.json"
        with pytest.raises(TimeoutError):
            await until(lambda: not announced.exists(), seconds=1.5)
        endpoint.open.set()
        await assert_embedded(owner, [entry])
        await until(lambda: not announced.exists())
        assert await jobs_of(owner) == []
