import asyncio

import pytest

RECORD = "mutation($input: RunInput!) { recordRun(input: $input) { id } }"


def event(key, content=None, role="USER", **fields):
    return {"externalId": str(key), "role": role, "content": content or f"turn {key}", **fields}


def run_input(events, run="one", **fields):
    return {"externalId": run, "agent": "planner", "events": events, **fields}


async def record(caller, *events, **fields):
    return (await caller.ask(RECORD, input=run_input(list(events), **fields)))["id"]


async def run_of(caller, run_id, selection):
    return await caller.node(run_id, f"... on Run {{ {selection} }}")


async def listed(caller, run_id, arguments="first: 200", field="externalId"):
    run = await run_of(caller, run_id, f"events({arguments}) {{ nodes {{ {field} }} }}")
    return [entry[field] for entry in run["events"]["nodes"]]


async def test_events_are_entries_of_their_run_dated_when_they_happened(person):
    run = await record(
        person,
        event("b", "Which queue shall we use?", actor="Ada", occurredAt="2024-03-01T10:00:00Z"),
        event("a", "Take the walrus one.", "ASSISTANT", occurredAt="2024-03-01T09:00:00Z"),
    )

    assert await listed(person, run) == ["b", "a"]
    [found] = await person.search("walrus")
    assert await person.node(
        found,
        "agent links { edges { rel node { id } } } "
        "... on Entry { role actor externalId occurredAt run { id agent externalId } }",
    ) == {
        "agent": "planner",
        "links": {"edges": [{"rel": "PART_OF", "node": {"id": run}}]},
        "role": "ASSISTANT",
        "actor": None,
        "externalId": "a",
        "occurredAt": "2024-03-01T09:00:00+00:00",
        "run": {"id": run, "agent": "planner", "externalId": "one"},
    }
    assert await listed(person, run, "role: USER", "actor") == ["Ada"]


async def test_a_loose_entry_has_no_run(person):
    fields = await person.node(await person.entry("Alone."), "... on Entry { run { id } role }")
    assert fields == {"run": None, "role": None}


async def test_an_event_that_the_run_has_is_skipped(person):
    run = await record(person, event(1), event(2), event(2, "again"))
    assert await record(person, event(2, "changed"), event(3)) == run
    assert await listed(person, run, field="content") == ["turn 1", "turn 2", "turn 3"]


async def test_simultaneous_appends_keep_order_and_double_nothing(person):
    runs = await asyncio.gather(
        *(record(person, *map(event, range(count)), repository="/src/a") for count in range(1, 13))
    )
    [run] = set(runs)
    assert await listed(person, run) == [str(number) for number in range(12)]
    assert await person.ask("{ entries { totalCount } }") == {"totalCount": 12}


async def test_equal_ids_in_unrelated_runs_are_different_events(person, other):
    workspace = await person.workspace(EDITOR=other)
    runs = [
        await record(person, event(1), workspaceId=workspace),
        await record(person, event(1), workspaceId=workspace, run="two"),
        await record(person, event(1), workspaceId=workspace, agent="reviewer"),
        await record(other, event(1), workspaceId=workspace),
    ]
    assert len(set(runs)) == 4
    assert await person.ask("{ entries { totalCount } }") == {"totalCount": 4}


async def test_simultaneous_forks_store_their_shared_turns_once(person):
    await asyncio.gather(
        *(
            record(person, event(1), event(2), event(fork), run=fork, sharedEventIds=True)
            for fork in "abcd"
        )
    )
    runs = await person.ask(
        "{ runs { nodes { own: events { totalCount } "
        "all: events(includeReplayed: true) { totalCount } } } }"
    )
    assert sorted(run["own"]["totalCount"] for run in runs["nodes"]) == [1, 1, 1, 3]
    assert [run["all"]["totalCount"] for run in runs["nodes"]] == [3] * 4


async def test_rewound_turns_are_marked_and_leave_lists_and_search(person):
    run = await record(person, event(1, "Use the narwhal."), event(2), event(3))
    rewound, *_ = await listed(person, run, field="id")
    for _ in range(2):
        await record(person, event(4, "Use the otter."), rewinds=[{"first": "1", "last": "3"}])

    assert await listed(person, run) == ["4"]
    assert await listed(person, run, "includeHidden: true", "abandoned") == [True] * 3 + [False]
    assert await person.search("narwhal") == []
    assert await person.search("narwhal", includeHidden=True) == [rewound]
    assert await person.ask("{ entries { totalCount } }") == {"totalCount": 1}


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
async def test_a_turn_that_stands_in_a_fork_is_not_abandoned(person, order):
    calls = [{"run": "parent", "rewinds": [{"first": "2", "last": "2"}]}, {"run": "fork"}]
    for place in order:
        await record(person, event(1), event(2, "puffin"), sharedEventIds=True, **calls[place])
    assert len(await person.search("puffin")) == 1


async def test_events_page_by_cursor_and_open_around_an_entry(person):
    run = await record(person, *(event(n, role=("USER", "TOOL")[n % 2]) for n in range(30)))
    ids = await listed(person, run, field="id")

    assert await listed(person, run, f'around: "{ids[1]}", first: 5') == list("01234")
    assert await listed(person, run, f'around: "{ids[6]}", first: 3, role: USER') == list("468")
    assert await listed(person, run, f'around: "{ids[6]}", first: 1') == ["6"]
    page = await run_of(
        person,
        run,
        f'events(around: "{ids[5]}", first: 5) {{ nodes {{ id }} totalCount '
        "pageInfo { hasPreviousPage hasNextPage endCursor } }",
    )
    page = page["events"]
    assert [entry["id"] for entry in page["nodes"]] == ids[3:8]
    cursor = page["pageInfo"].pop("endCursor")
    assert page["pageInfo"] == {"hasPreviousPage": True, "hasNextPage": True}
    assert page["totalCount"] == 30
    assert await listed(person, run, f'after: "{cursor}", first: 2') == ["8", "9"]
    stray = await person.entry("Elsewhere.")
    query = f'{{ runs {{ nodes {{ events(around: "{stray}") {{ totalCount }} }} }} }}'
    assert await person.code(query) == "NOT_FOUND"


async def test_a_run_is_found_by_its_title(person):
    run = await record(person, event(0, "Be brief.", "SYSTEM"), event(1, "Mend the\nkiln " * 40))
    title = (await run_of(person, run, "title"))["title"]
    assert title.startswith("Mend the kiln Mend") and len(title) <= 101

    await record(person, title="Glaze recipes")
    await record(person, event(2))
    assert await person.search("glaze") == [run]
    assert run not in await person.search("kiln")


async def test_a_run_is_finished_until_it_grows(person):
    run = await record(person, event(1), finished=True)
    await record(person, event(1))
    assert await run_of(person, run, "finished") == {"finished": True}
    await record(person, event(2))
    assert await run_of(person, run, "finished") == {"finished": False}


async def test_repositories_that_share_a_name_are_different_projects(person):
    await record(person, event(1), run="0")
    places = ["/home/a/app", "/home/b/app", "/srv/b/app", "/home/a/app"]
    for number, place in enumerate(places):
        await record(person, event(1), run=str(number), repository=place)

    entries = await person.ask(
        "{ entries { nodes { project { name } run { project { name } } } } }"
    )
    names = [entry["project"]["name"] for entry in entries["nodes"]]
    assert names == [entry["run"]["project"]["name"] for entry in entries["nodes"]]
    assert names[::-1] == ["app", "b/app", "b/app 2", "app"]


async def test_secrets_never_reach_the_store(person):
    key = "ghp_" + "a1B2" * 9
    across_the_cut = "x " * 5_940 + key + " y" * 20_000
    run = await record(
        person, event(1, f"Push with {key}"), event(2, across_the_cut, "TOOL"), title=f"Key {key}"
    )
    stored = await run_of(person, run, "title events { nodes { title content } }")
    assert "ghp_" not in str(stored)
    assert stored["events"]["nodes"][0]["content"] == "Push with [REDACTED]"


async def test_no_part_of_a_secret_is_left_at_a_cut(person):
    keys = "".join(f"ghp_{number:0>200}\n" for number in range(1000))
    run = await record(person, *(event(n, "x" * n + f" {keys}", "TOOL") for n in range(0, 205, 15)))
    assert "0000" not in str(await listed(person, run, field="content"))


async def test_long_tool_output_is_cut_with_a_mark_and_ranks_below_talk(person):
    output = "heron heron heron " + "filler " * 20_000 + "exit code 3"
    run = await record(
        person, event(0), event(1, output, "TOOL"), event(2, "A heron, " + "so " * 50)
    )

    ids = await listed(person, run, field="id")
    [stored] = await listed(person, run, "role: TOOL", "content")
    assert len(stored) <= 16_000
    assert stored.startswith("heron") and stored.endswith("exit code 3")
    assert "124,129 characters cut" in stored
    assert await person.search("heron") == [ids[2], ids[1]]


async def test_results_of_our_own_tools_are_kept_as_ids(person):
    cited = await person.entry("Releases ship on Tuesdays.")
    result = f'{{"text": "Releases ship on Tuesdays.\\n{cited}"}}'
    run = await record(person, event(1, result, "TOOL", tool="mcp__oceandb__recall"))
    assert await listed(person, run, field="content") == [f"[OceanDB result: {cited}]"]


@pytest.mark.parametrize(
    ("given", "code", "field"),
    [
        (run_input([event(1), event(" ")]), "BAD_INPUT", "externalId"),
        (run_input([event(1, entryType="tool_call")]), "BAD_INPUT", "entryType"),
        (run_input([event(1)], rewinds=[{"first": "1", "last": "9"}]), "BAD_INPUT", "rewinds"),
        (run_input([event(1)], projectId="j_0"), "NOT_FOUND", "projectId"),
        (run_input([event(n) for n in range(1001)]), "LIMIT_EXCEEDED", "events"),
    ],
)
async def test_a_refused_run_leaves_nothing_behind(person, given, code, field):
    error = await person.error(RECORD, input=given)
    assert (error["code"], error["field"]) == (code, field)
    assert await person.ask("{ runs { totalCount } }") == {"totalCount": 0}


async def test_runs_and_bookmarks_keep_to_their_workspace_and_author(person, other):
    workspace = await person.workspace(VIEWER=other)
    run = await record(person, event(1))
    await person.ask(
        'mutation($w: ID) { recordRuns(inputs: [], bookmark: {source: "f", version: "1", '
        "workspaceId: $w}) { added } }",
        w=workspace,
    )

    lookup = 'query($w: ID) { bookmarks(sources: ["f"], workspaceId: $w) { version } }'
    assert await person.ask(lookup, w=workspace) == [{"version": "1"}]
    assert await person.ask(lookup) == await other.ask(lookup, w=workspace) == [None]
    assert await other.node(run, "id") is None
    assert await other.code(RECORD, input=run_input([], workspaceId=workspace)) == "FORBIDDEN"
