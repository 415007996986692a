"""Short ways to say what the tests of belief do."""

import itertools

from graph.memory import remembering
from graph.memory.records import EvidenceDraft, MemoryDraft

REMEMBER = "mutation($input: MemoryInput!) { remember(input: $input) { %s } }"
VERIFY = "mutation($id: ID!) { verifyClaim(id: $id) { status } }"
REFUTE = 'mutation($id: ID!) { refuteClaim(id: $id, reason: "Untrue.") { status } }'
RETRACT = """mutation($id: ID!, $dry: Boolean! = false) {
  retract(id: $id, reason: "Wrong.", dryRun: $dry) { affectedCount affected { id } }
}"""
RESTORE = "mutation($id: ID!) { restore(id: $id) { id } }"
REVIEW = "mutation($id: ID!) { review(id: $id) { id } }"
ERASE = "mutation($id: ID!, $dry: Boolean! = false) { erase(id: $id, dryRun: $dry) }"
RECORD = """mutation($input: RunInput!) {
  recordRun(input: $input) { id title events(first: 200) { nodes { id } } }
}"""
_numbers = itertools.count()


def ids(rows):
    return [row["id"] for row in rows]


def memory_input(content, *cited, **fields):
    """Each of `cited` is a node's id with a quote, or a quote alone."""
    evidence = [
        {"quote": each} if isinstance(each, str) else {"nodeId": each[0], "quote": each[1]}
        for each in cited
    ]
    return {"topic": "Team", "content": content, "evidence": evidence, **fields}


async def remember(caller, content, *cited, **fields):
    made = await caller.ask(REMEMBER % "id", input=memory_input(content, *cited, **fields))
    return made["id"]


async def refusal(caller, content, *cited, **fields):
    return await caller.code(REMEMBER % "id", input=memory_input(content, *cited, **fields))


async def inferred(caller, content, **fields):
    """A new entry, and a memory that cites it."""
    entry = await caller.entry(content)
    return entry, await remember(caller, content, (entry, content), **fields)


async def memory(caller, memory_id, selection):
    return await caller.node(memory_id, f"... on Memory {{ {selection} }}")


async def belief(caller, memory_id):
    return (await memory(caller, memory_id, "belief"))["belief"]


async def claims(caller, memory_id):
    return ids((await memory(caller, memory_id, "claims(first: 200) { id }"))["claims"])


async def fact(person, content, *cited):
    memory_id = await remember(person, content, *cited)
    await person.ask(VERIFY, id=(await claims(person, memory_id))[0])
    return memory_id


async def listed(caller, arguments="", **filter):
    found = await caller.ask(
        f"query($filter: Filter) {{ memories(filter: $filter {arguments}) {{ nodes {{ id }} }} }}",
        filter=filter,
    )
    return set(ids(found["nodes"]))


async def causes(caller, node_id):
    node = await caller.node(node_id, "stale staleBecause { id }")
    assert node["stale"] == bool(node["staleBecause"])
    return set(ids(node["staleBecause"]))


async def derived(caller, *sources):
    """A new entry that rests on these nodes."""
    entry = await caller.entry("A conclusion.")
    for source in sources:
        await caller.link(entry, "DERIVED_FROM", source)
    return entry


async def save_page(caller, title, content, **fields):
    saved = await caller.ask(
        "mutation($input: PageInput!) { savePage(input: $input) { id } }",
        input={"title": title, "content": content, **fields},
    )
    return saved["id"]


def run_input(*said, **fields):
    """Each of `said` is a user's words, or the fields of an event."""
    events = [
        {"externalId": f"turn-{place}", "role": "USER"}
        | ({"content": each} if isinstance(each, str) else each)
        for place, each in enumerate(said)
    ]
    return {"externalId": f"run-{next(_numbers)}", "agent": "coder", "events": events, **fields}


async def record(caller, given):
    """The ids of the run and of its events."""
    run = await caller.ask(RECORD, input=given)
    return run["id"], ids(run["events"]["nodes"])


async def promote(agent, content, entry, quote):
    draft = MemoryDraft("Team", content, [EvidenceDraft(quote, entry)])
    async with agent.api.database.session(agent.token) as db:
        return await db.write(lambda: remembering.promote(db, draft))
