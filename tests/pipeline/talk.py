"""Recording conversations, and reading what the pipeline made of them."""

import itertools

_numbers = itertools.count()

SUMMARY = "summary extracted keywords entities decisions artifacts dropped source"
AGAIN = "mutation($id: ID!) { extractAgain(runId: $id) { id } }"
SUBMIT = f"""mutation($input: RunSummaryInput!) {{
    submitRunSummary(input: $input) {{ queued dropped runSummary {{ {SUMMARY} }} }} }}"""


def assistant(text):
    return {"role": "ASSISTANT", "content": text}


async def talk(caller, *turns, day=None, actor=None, **fields):
    """Records a finished run. A plain text is the user's. Gives its id and those of its events."""
    at = day and f"2024-03-{day:02}T12:00:00Z"
    events = [
        {"externalId": f"e{next(_numbers)}", "occurredAt": at}
        | ({"role": "USER", "content": turn, "actor": actor} if isinstance(turn, str) else turn)
        for turn in turns
    ]
    given = {"externalId": f"r{next(_numbers)}", "agent": "coder", "finished": True}
    run = await caller.ask(
        "mutation($input: RunInput!) "
        "{ recordRun(input: $input) { id events(first: 200) { nodes { id } } } }",
        input=given | {"events": events} | fields,
    )
    return run["id"], [event["id"] for event in run["events"]["nodes"]]


async def summary(caller, run):
    return (await caller.node(run, f"... on Run {{ runSummary {{ {SUMMARY} }} }}"))["runSummary"]


async def listed(caller, field, selection, **filter):
    found = await caller.ask(
        f"query($filter: Filter) {{ {field}(filter: $filter, first: 200) "
        f"{{ nodes {{ {selection} }} }} }}",
        filter=filter,
    )
    return found["nodes"]


async def believed(caller):
    return sorted(memory["content"] for memory in await listed(caller, "memories", "content"))


async def memory_id(caller, content):
    [found] = [m for m in await listed(caller, "memories", "id content") if m["content"] == content]
    return found["id"]


async def pages(caller, **filter):
    return await listed(caller, "pages", "id title aliases content version stale", **filter)


async def insights(caller):
    return await listed(caller, "insights", "id title body")
