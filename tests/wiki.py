"""Helpers for tests of pages and imports."""

import asyncio

from oceandb.importers import Options, import_paths
from tests.transcripts import InProcessClient

SAVE = "mutation($input: PageInput!) { savePage(input: $input) { id } }"
MERGE = "mutation($from: ID!, $into: ID!) { mergePages(from: $from, into: $into) { id } }"


async def save(caller, title, content="", **fields):
    return (await caller.ask(SAVE, input={"title": title, "content": content, **fields}))["id"]


async def read(caller, page_id, selection):
    """The page's fields, or the value of the only one."""
    page = await caller.node(page_id, f"... on Page {{ {selection} }}")
    return page if len(page) > 1 else next(iter(page.values()))


async def edit(caller, page_id, content, **fields):
    page = await read(caller, page_id, "title version")
    await save(
        caller, page["title"], content, id=page_id, expectedVersion=page["version"], **fields
    )


async def named(caller, slug):
    page = await caller.ask("query($slug: String!) { page(slug: $slug) { id } }", slug=slug)
    return page and page["id"]


async def linked(caller, page_id, direction="OUT"):
    """The relation and other end of each active link."""
    links = await read(
        caller,
        page_id,
        f"links(direction: {direction}, first: 200) {{ edges {{ rel node {{ id }} }} }}",
    )
    return {(edge["rel"], edge["node"]["id"]) for edge in links["edges"]}


async def titles(caller, *status):
    pages = await caller.ask(
        "query($status: [PageStatus!]) { pages(status: $status, first: 200) { nodes { title } } }",
        status=list(status) or None,
    )
    return sorted(page["title"] for page in pages["nodes"])


async def tag_names(caller, page_id):
    return [tag["name"] for tag in await read(caller, page_id, "tags { name }")]


async def run_import(caller, *paths, client=None, **options):
    client = client or InProcessClient(caller)
    return await asyncio.to_thread(import_paths, client, paths, Options(**options))


def write(folder, notes):
    for name, text in notes.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder
