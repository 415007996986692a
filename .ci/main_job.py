"""Serves a folder of notes with the installed command, and asks it the README's question."""

import os
import re
import subprocess
import sys
import tempfile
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


def check(url: str, token: str, notes: Path) -> None:
    httpx.get(f"{url}/graphql", headers={"Accept": "text/html"}).raise_for_status()
    httpx.get(f"{url}/assets/graphiql.js").raise_for_status()
    with Client(url, token) as client:
        pages = client.execute(PAGES)["pages"]["nodes"]
        assert len(pages) == len(list(notes.rglob("*.md"))), pages
        start = max(pages, key=lambda page: page["links"]["totalCount"])["id"]
        farthest = client.execute(LINKS_HERE, {"id": start})["traverse"]["visits"][-1]
        path = client.execute(PATH, {"from": start, "to": farthest["node"]["id"]})["path"]["visits"]
    assert len(path) == farthest["depth"] + 1 > 1, path
    print(" <- ".join(visit["node"]["title"] for visit in path))


def main(notes: Path) -> None:
    program = Path(sys.executable).with_name("oceandb")
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(
            [program, "serve", "--port", "0", "--import", notes],
            env=os.environ | {"OCEANDB_HOME": home, "OCEANDB_DATABASE_URL": ""},
            stdout=subprocess.PIPE,
            text=True,
        ) as server,
    ):
        try:
            links = (re.search(r"(http://\S+)/#token=(\S+)", line) for line in server.stdout)
            url, token = next(filter(None, links)).groups()
            check(url, token, notes)
        finally:
            server.terminate()
    assert server.returncode == 0


main(Path(sys.argv[1]))
