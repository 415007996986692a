"""Serves a folder of notes with the installed command, and asks it the README's questions.

The server runs as an ordinary user with an empty home, so it downloads all that it needs.
"""

import os
import pwd
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from oceandb.client import Client

PAGES = "{ pages(first: 200) { nodes { id links(direction: IN) { totalCount } } } }"
LINKS_HERE = """query ($id: ID!) {
  traverse(from: $id, direction: IN, depth: 2) { visits { depth node { id title } } }
}"""
PATH = """query ($from: ID!, $to: ID!) {
  path(from: $from, to: $to, direction: IN) { visits { node { title } } }
}"""
RECALL = """{
  jobCounts { failed }
  recall(query: "How do I save a copy of everything?") { complete hits { node { title } } }
}"""
# These would lead out of the empty home.
ELSEWHERE = re.compile(r"XDG_|HF_HOME$|HF_HUB_CACHE$|OCEANDB_(?!CONDA_CHANNEL)")


def check_page(url: str, path: str) -> None:
    page = httpx.get(url + path, headers={"Accept": "text/html"}).raise_for_status().text
    assets = re.findall(r'"(/assets/[^"]+)"', page)
    assert assets, page
    for asset in assets:
        httpx.get(url + asset).raise_for_status()


def check_links(client: Client, notes: Path) -> None:
    pages = client.execute(PAGES)["pages"]["nodes"]
    assert len(pages) == len(list(notes.rglob("*.md"))), pages
    start = max(pages, key=lambda page: page["links"]["totalCount"])["id"]
    farthest = client.execute(LINKS_HERE, {"id": start})["traverse"]["visits"][-1]
    path = client.execute(PATH, {"from": start, "to": farthest["node"]["id"]})["path"]["visits"]
    assert len(path) == farthest["depth"] + 1 > 1, path
    print(" <- ".join(visit["node"]["title"] for visit in path))


def check_recall(client: Client) -> None:
    deadline = time.monotonic() + 180
    while not (answer := client.execute(RECALL))["recall"]["complete"]:
        assert time.monotonic() < deadline and not answer["jobCounts"]["failed"], answer
        time.sleep(0.5)
    assert answer["recall"]["hits"], answer


def ordinary_user(home: str) -> dict[str, object]:
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    os.chown(home, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def main(notes: Path) -> None:
    program = Path(sys.executable).with_name("oceandb")
    inherited = {name: value for name, value in os.environ.items() if not ELSEWHERE.match(name)}
    with (
        tempfile.TemporaryDirectory(dir=".") as home,
        subprocess.Popen(
            [program, "serve", "--port", "0", "--import", notes],
            env=inherited | {"HOME": str(Path(home).resolve())},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **ordinary_user(home),
        ) as server,
    ):
        try:
            links = (re.search(r"(http://\S+)/#token=(\S+)", line) for line in server.stdout)
            url, token = next(filter(None, links)).groups()
            check_page(url, "/")
            check_page(url, "/graphql")
            with Client(url, token) as client:
                check_links(client, notes)
                check_recall(client)
        finally:
            server.terminate()
            print(log := server.communicate()[1], end="", file=sys.stderr)
    assert server.returncode == 0
    assert not re.search(r"\wWarning:|Traceback", log)


main(Path(sys.argv[1]))
