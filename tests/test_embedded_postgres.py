import asyncio
import os
import pwd
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import asyncpg
import pytest

from oceandb.errors import StartupError
from oceandb.locks import wait_for_lock
from oceandb.postgres import download
from oceandb.postgres.cluster import Cluster
from oceandb.settings import Settings
from tests.postgres import FAST_AND_FRAGILE


async def fetchval(url, query):
    connection = await asyncpg.connect(url)
    try:
        return await connection.fetchval(query)
    finally:
        await connection.close()


@pytest.fixture(scope="module")
def unreachable_channel():
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{refusing.getsockname()[1]}/channel"


@pytest.fixture(scope="module")
def awkward(cluster, tmp_path_factory, unreachable_channel):
    """A cluster started offline, below a private folder, on a path too long for a socket."""
    private = tmp_path_factory.mktemp("private")
    folder = private / "my data, café 100%" / ("long " * 30).strip()
    awkward = Cluster(folder, Settings().cache, unreachable_channel, FAST_AND_FRAGILE)
    awkward.start()
    yield awkward
    awkward.stop()
    shutil.rmtree(awkward.data)


async def test_it_runs_offline_once_cached_whatever_the_path(awkward):
    distance = "SELECT '[1,0]'::vector <=> '[0,1]' FROM (SELECT now() AT TIME ZONE 'Asia/Tokyo') t"
    assert await fetchval(awkward.url(), distance) == 1
    assert await fetchval(awkward.url(), "SELECT lower('ÉΩ')") == "éω"


def test_no_folder_is_opened_to_other_users(awkward):
    for folder in (awkward.data, awkward.folder, awkward.folder.parents[1]):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


async def test_the_owner_is_no_superuser_and_needs_its_password(awkward):
    rights = "SELECT (rolsuper, rolcreaterole) FROM pg_roles WHERE rolname = current_user"
    assert await fetchval(awkward.url(), rights) == (False, True)
    assert await fetchval(awkward.url(), "SHOW listen_addresses") == ""
    with pytest.raises(asyncpg.InvalidPasswordError):
        await asyncpg.connect(awkward.url(), password="guess")


async def test_commits_survive_a_kill_even_if_the_process_id_is_reused(awkward):
    await fetchval(awkward.url(), "CREATE TABLE kept AS SELECT 42 AS answer")
    pid_file = awkward.data / "postmaster.pid"
    pid, *rest = pid_file.read_text().splitlines(keepends=True)
    os.kill(int(pid), signal.SIGKILL)
    while awkward.running:
        await asyncio.sleep(0.01)

    with subprocess.Popen(["sleep", "60"]) as bystander:
        pid_file.write_text("".join([f"{bystander.pid}\n", *rest]))
        wait_for_lock(awkward.folder / "postgres.lock").close()
        awkward.start()
        assert bystander.poll() is None
        bystander.kill()
    assert await fetchval(awkward.url(), "SELECT answer FROM kept") == 42


def test_a_first_start_with_no_network_says_what_it_needs(tmp_path, unreachable_channel):
    with pytest.raises(StartupError, match=r"needs the network.*OCEANDB_DATABASE_URL"):
        Cluster(tmp_path / "postgres", tmp_path / "cache", unreachable_channel).start()
    assert not (tmp_path / "postgres").exists()


def test_a_silent_network_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "ANSWER_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        channel = f"http://127.0.0.1:{silent.getsockname()[1]}/channel"
        with pytest.raises(StartupError, match="no answer"):
            Cluster(tmp_path / "postgres", tmp_path / "cache", channel).start()


def test_a_data_folder_stays_on_its_major_version(awkward, monkeypatch):
    before = awkward.programs()
    monkeypatch.setattr(download, "MAJOR_VERSION", download.MAJOR_VERSION + 1)
    assert awkward.programs() == before


@pytest.mark.skipif(os.geteuid() != 0, reason="All the other tests ran as an ordinary user.")
def test_it_runs_as_an_ordinary_user(cluster):
    script = """
import os, subprocess, sys
from pathlib import Path
from oceandb.postgres.cluster import Cluster

folder = Path(sys.argv[1])
os.setuid(folder.stat().st_uid)
cluster = Cluster(folder / "postgres", cache=folder, options={"fsync": "off"})
cluster.start()
subprocess.run([cluster.programs() / "psql", cluster.url(), "-Atc", "SELECT 6 * 7"], env={})
cluster.stop()
"""
    with tempfile.TemporaryDirectory(prefix="ordinary user ", dir="/tmp") as folder:
        os.chown(folder, pwd.getpwnam("daemon").pw_uid, -1)
        Path(folder, f"postgres-{download.MAJOR_VERSION}").symlink_to(cluster.programs().parent)
        assert subprocess.check_output([sys.executable, "-c", script, folder]) == b"42\n"
