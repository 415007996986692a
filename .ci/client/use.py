"""Writes, reads and subscribes with the client that ariadne-codegen built in this folder."""

import asyncio
import os
import re
import subprocess
import sys
import tempfile

from generated import Client, EntryInput, Filter


async def check(url: str, token: str) -> None:
    signed = {"Authorization": f"Bearer {token}"}
    socket = url.replace("http", "ws")
    async with Client(url, signed, ws_url=socket, ws_connection_init_payload=signed) as client:
        added = await client.add_entry(EntryInput(content="Otters hold hands.", tags=["sea"]))
        [hit] = (await client.search("otters", Filter(tags=["sea"]))).search.hits
        assert (hit.node.id, hit.node.content) == (added.add_entry.id, "Otters hold hands.")
        progress = client.progress()
        assert (await anext(progress)).job_progress.counts.failed == 0
        await progress.aclose()


with tempfile.TemporaryDirectory() as home:
    environment = {**os.environ, "OCEANDB_HOME": home, "OCEANDB_WORKER": "false"}
    serve = [sys.argv[1], "serve", "--port", "0"]
    with subprocess.Popen(serve, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            links = (re.search(r"(http://\S+)/#token=(\S+)", line) for line in server.stdout)
            url, token = next(filter(None, links)).groups()
            asyncio.run(asyncio.wait_for(check(f"{url}/graphql", token), 60))
        finally:
            server.terminate()
print("The generated client works.")
