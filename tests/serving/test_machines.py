"""Two servers, each with its worker, on one database.

The first has two processes. The second goes through PgBouncer, where that is installed.
"""

import asyncio
import json
import os
import shutil
import signal
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import asyncpg
import pytest

from oceandb.postgres.launch import launch
from tests.command import command_on
from tests.jobs.conftest import complete, owner_of, until
from tests.jobs.endpoint import embedding_endpoint
from tests.people import add_person
from tests.serving.visitors import (
    ADD_ENTRY,
    ENTRIES,
    METRICS_TOKEN,
    VIEWER,
    Visitor,
    ask,
    entries_locked,
    fetch,
    message,
    metrics,
    until_metrics,
)

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
# It runs in the cluster's folder, and listens on a socket there and nowhere else.
PGBOUNCER_INI = """
[databases]
* = host=/proc/self/cwd
[pgbouncer]
unix_socket_dir = /proc/self/cwd
listen_port = 6432
auth_type = scram-sha-256
auth_file = pgbouncer.users
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
"""
ANSWERED = 'requests_total{route="graphql",outcome="answered"}'


@contextmanager
def pooler(cluster, url, folder):
    """The URL through PgBouncer, which has fewer backends than it has clients."""
    login = urlsplit(url)
    (cluster.data / "pgbouncer.ini").write_text(PGBOUNCER_INI)
    (cluster.data / "pgbouncer.users").write_text(f'"{login.username}" "{login.password}"\n')
    with (
        (folder / "pgbouncer.log").open("wb") as log,
        launch(Path(PGBOUNCER), ["pgbouncer.ini"], cluster.data, log, log) as process,
    ):
        try:
            yield url.replace("port=5432", "port=6432")
        finally:
            process.terminate()


@pytest.fixture(scope="module")
async def site(cluster, new_database, tmp_path_factory):
    url, folder = await new_database(), tmp_path_factory.mktemp("machines")
    with ExitStack() as running:
        endpoint = running.enter_context(embedding_endpoint())
        shared = {"database_url": url, "metrics_token": METRICS_TOKEN}
        shared |= {"embedding_model": "words-64", "embedding_url": endpoint.url}

        def serve(name, *arguments, **settings):
            command = running.enter_context(command_on(folder / name, **shared, **settings))
            return running.enter_context(command.serve(*arguments))

        pooled = running.enter_context(pooler(cluster, url, folder)) if PGBOUNCER else ""
        first, second = await asyncio.gather(
            asyncio.to_thread(serve, "first", "--workers", 2),
            asyncio.to_thread(serve, "second", pooler_url=pooled),
        )
        async with owner_of(url, "words-64", endpoint.url) as owner:
            await until_metrics(first, processes=2)
            yield SimpleNamespace(
                first=first, second=second, url=url, api=owner.api, endpoint=endpoint
            )


def sibling_of(server):
    children = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children")
    [sibling] = [
        int(pid)
        for pid in children.read_text().split()
        if "sibling" in Path(f"/proc/{pid}/cmdline").read_text()
    ]
    return sibling


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        # Until the signal lands, the process may still accept a connection.
        while "State:\tT" not in Path(f"/proc/{pid}/status").read_text():
            time.sleep(0.001)
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


async def test_either_process_answers_and_metrics_count_both(site):
    server = site.first
    before = (await metrics(server))[ANSWERED]
    for asleep in (server.process.pid, sibling_of(server)):
        with frozen(asleep):
            assert await ask(server, server.token, VIEWER)
        await until_metrics(server, requests_in_progress=0, **{ANSWERED: (before := before + 1)})
    found = await metrics(server)
    assert found['request_seconds_bucket{route="graphql",le="+Inf"}'] == before
    assert found['request_seconds_sum{route="graphql"}'] > 0


async def test_metrics_need_their_own_token_and_probes_none(site, served):
    for token in ("", site.first.token):
        assert (await fetch(site.first, message(token, path="/metrics")))[0] == 401
    assert (await fetch(served, message(served.token, path="/metrics")))[0] == 404
    for path in ("/healthz", "/livez"):
        assert await fetch(site.second, message("", path=path)) == (200, '{"status":"ok"}')


async def test_a_last_slash_is_not_redirected_which_would_leave_a_proxys_tls(served, ada):
    assert (await fetch(served, message(ada.token, "{ __typename }", "/graphql/")))[0] == 200
    assert (await fetch(served, message(ada.token, path="/healthz/nothing/")))[0] == 404


async def test_a_server_is_not_ready_for_a_newer_database(site):
    run = site.api.database.run
    await run("UPDATE alembic_version SET version_num = 'after ' || version_num")
    try:
        assert (await fetch(site.first, message("", path="/healthz")))[0] == 503
        assert (await fetch(site.first, message("", path="/livez")))[0] == 200
    finally:
        await run("UPDATE alembic_version SET version_num = substr(version_num, 7)")


async def test_servers_share_writes_and_workers_share_jobs_and_do_each_once(site):
    people = [await add_person(site.api) for _ in range(8)]
    site.endpoint.open.clear()
    for number, person in enumerate(people):
        writer, reader = (site.first, site.second)[:: 1 if number % 2 else -1]
        await ask(writer, person.token, ADD_ENTRY, text=f"walrus{number}")
        assert await ask(reader, person.token, ENTRIES) == {
            "nodes": [{"content": f"walrus{number}"}]
        }

    async def both_are_working():
        working = "SELECT DISTINCT worker_id FROM jobs WHERE kind = 'embed' AND status = 'running'"
        return len(await site.api.database.run(working)) == 2

    await until(both_are_working)
    found = await metrics(site.second)
    assert sum(found[f'jobs{{kind="embed",status="{s}"}}'] for s in ("pending", "running")) == 8
    assert found['job_lag_seconds{kind="embed"}'] > 0
    site.endpoint.open.set()
    for person in people:
        await until(lambda person=person: complete(person))
    embedded = " ".join(text for asked in site.endpoint.requests for text in asked["input"])
    assert [embedded.count(f"walrus{number}") for number in range(8)] == [1] * 8


@pytest.mark.skipif(not PGBOUNCER, reason="PgBouncer is not installed.")
async def test_pgbouncer_in_transaction_mode_keeps_callers_apart(site):
    async def write_and_read(number):
        token, own = (await add_person(site.api)).token, f"narwhal{number}"
        await ask(site.second, token, ADD_ENTRY, text=own)
        for _ in range(3):
            assert await ask(site.second, token, ENTRIES) == {"nodes": [{"content": own}]}
            assert (await fetch(site.second, message("wrong", ENTRIES)))[0] == 401
            assert (await metrics(site.second))["database_up"]
        recalled = await ask(
            site.second, token, f'{{ recall(query: "{own}") {{ hits {{ snippet }} }} }}'
        )
        assert [own in hit["snippet"] for hit in recalled["hits"]] == [True]

    await asyncio.gather(*map(write_and_read, range(8)))


async def test_stopping_drains_every_process_and_the_log_has_no_text_or_token(site):
    """It stops the first server, so it comes last."""
    server, person, secret = site.first, await add_person(site.api), "orca-pass-phrase"
    connection = await asyncpg.connect(site.url)
    # The error's DETAIL quotes the row.
    await connection.execute("ALTER TABLE entries ADD CONSTRAINT no_orca CHECK (content !~ 'orca')")
    await connection.close()
    assert "INTERNAL" in (await fetch(server, message(person.token, ADD_ENTRY, text=secret)))[1]

    sibling, visitors = sibling_of(server), []
    async with entries_locked(site.url) as until_blocked:
        for asleep in (server.process.pid, sibling):
            with frozen(asleep):
                write = message(person.token, ADD_ENTRY, text=f"Written while {asleep} slept.")
                visitors.append(await Visitor.send(server, write))
                await until_blocked(len(visitors), "RowExclusiveLock")
        server.process.terminate()

        async def turned_away():
            try:
                await fetch(server, message("", path="/livez"))
            except (OSError, EOFError) as error:
                return isinstance(error, ConnectionRefusedError)

        await until(turned_away)
    for visitor in visitors:
        assert json.loads((await visitor.answer())[1])["data"]["addEntry"]["id"]
    _, log = await asyncio.to_thread(server.process.communicate, timeout=60)
    assert server.process.returncode == 0
    assert not Path(f"/proc/{sibling}").exists()

    assert not any(private in log for private in (secret, person.token, server.token, "walrus"))
    [failure] = [line for line in map(json.loads, log.splitlines()) if line["level"] == "error"]
    assert (failure["role"], failure["message"]) == ("server", "GraphQL failed.")
    assert failure["errors"][0]["constraint_name"] == "no_orca"
    assert any("graph/entries.py" in frame for frame in failure["errors"][0]["stack"])
