"""One server per home: who starts it, who takes over, and what a crash leaves behind."""

import json
import os
import shutil
import signal
import stat
import time

import httpx
import pytest

from oceandb.client import Client, connect
from oceandb.locks import try_lock
from oceandb.settings import Settings
from tests.command import command_on

VIEWER = "{ viewer { user { id } } }"
ADD_ENTRY = 'mutation { addEntry(input: {content: "Kept."}) { id } }'


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_free(lock_file):
    if lock := try_lock(lock_file):
        lock.close()
    return lock is not None


def server_of(command):
    return json.loads((command.home / "server.json").read_text())


@pytest.fixture(scope="module")
def embedded(cluster, tmp_path_factory):
    with command_on(tmp_path_factory.mktemp("embedded") / "my home") as command:
        yield command
    shutil.rmtree(command.home)


@pytest.fixture
def client(embedded):
    with connect(Settings(home=embedded.home, database_url=None, url=None, token=None)) as client:
        yield client


def test_commands_that_start_at_once_share_one_server_and_one_user(embedded):
    commands = [embedded.start("query", VIEWER) for _ in range(2)]
    answers = {command.communicate()[0] for command in commands}
    assert [command.returncode for command in commands] == [0, 0]
    assert len(answers) == 1


def test_the_home_is_private(embedded, client):
    for path in (embedded.home, *embedded.home.iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_the_server_restarts_a_killed_database(embedded, client):
    entry = client.execute(ADD_ENTRY)["addEntry"]
    server = server_of(embedded)
    pid_file = embedded.home / "postgres/data/postmaster.pid"
    os.kill(int(pid_file.read_text().split()[0]), signal.SIGKILL)

    eventually(lambda: "Starting it again" in (embedded.home / "server.log").read_text())
    eventually(lambda: httpx.get(f"{server['url']}/healthz").is_success)
    assert client.execute("query ($id: ID!) { node(id: $id) { id } }", entry)["node"] == entry
    assert server_of(embedded) == server


def test_a_killed_server_is_replaced_and_nothing_is_lost(embedded, client):
    entry = client.execute(ADD_ENTRY)["addEntry"]
    os.kill(server_of(embedded)["pid"], signal.SIGKILL)
    eventually(lambda: is_free(embedded.home / "server.lock"))
    assert client.execute("query ($id: ID!) { node(id: $id) { id } }", entry)["node"] == entry


def test_serve_takes_over_imports_and_stops_with_its_database(embedded, client, tmp_path):
    (tmp_path / "Reef.md").write_text("Near the [[Lagoon]].")
    (tmp_path / "Lagoon.md").write_text("Calm.")
    pages = "{ pages { totalCount } }"
    with embedded.serve("--import", tmp_path) as server:
        with Client(server.url, server.token) as signed_in:
            assert signed_in.execute(pages) == {"pages": {"totalCount": 2}}
        assert client.execute(pages) == {"pages": {"totalCount": 2}}
        assert client.url == server.url
        assert server.url in embedded("serve", "--port", 0, status=1).stderr

        embedded("stop")
        assert is_free(embedded.home / "postgres/postgres.lock")
        assert server.process.wait() == 0
    assert "No server" in embedded("stop").stdout


async def test_a_background_server_yields_to_another_database_and_exits_when_idle(
    command, new_database
):
    command.query(ADD_ENTRY)
    other = {"database_url": await new_database(), "idle_seconds": 0.5}
    assert command.query("{ entries { totalCount } }", **other) == {"entries": {"totalCount": 0}}
    eventually(lambda: is_free(command.home / "server.lock"))


def test_a_server_whose_home_is_taken_away_stops(command, tmp_path):
    command.query(VIEWER)
    moved = command.home.rename(tmp_path / "moved")
    eventually(lambda: is_free(moved / "server.lock"))
    assert not command.home.exists()


def test_a_server_that_cannot_start_says_why(command, cluster):
    failure = command("query", VIEWER, database_url=cluster.url("absent"), status=1)
    assert 'database "absent" does not exist' in failure.stderr
