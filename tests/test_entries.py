"""Entries, insights, projects and tags, from making them to putting them away."""

import asyncio

import pytest

ADD = "mutation($inputs: [EntryInput!]!) { addEntries(inputs: $inputs) { id } }"
LIST = """query($filter: Filter, $first: Int! = 200, $after: String) {
    entries(filter: $filter, first: $first, after: $after) {
        totalCount nodes { id } edges { cursor node { id } }
        pageInfo { hasNextPage hasPreviousPage endCursor } } }"""
TAGS = "... on Entry { tags { id name } }"
MERGE = "mutation($a: ID!, $b: ID!) { mergeTags(from: $a, into: $b) { name } }"


async def listed(person, **filter):
    found = await person.ask(LIST, filter=filter)
    assert found["totalCount"] == len(found["nodes"])
    return [entry["id"] for entry in found["nodes"]]


async def project(person, name="Shop", workspace=None):
    made = await person.ask(
        "mutation($name: String!, $w: ID) { createProject(name: $name, workspaceId: $w) { id } }",
        name=name,
        w=workspace,
    )
    return made["id"]


async def tag_ids(person):
    found = await person.ask("{ tags { nodes { id name } } }")
    return {tag["name"]: tag["id"] for tag in found["nodes"]}


async def test_an_entry_reads_back_as_it_was_written(agent):
    content = "  First line\r\nsecond 'line'; DROP TABLE entries; 😀 "
    entry = await agent.entry(content, source="chat", occurredAt="2020-01-02T03:04:05+02:00")

    assert await agent.node(
        entry,
        """title agent author { id } workspace { kind } stale retracted
        ... on Entry { content entryType source occurredAt pinned archived project { id } }""",
    ) == {
        "title": "First line",
        "agent": "planner",
        "author": {"id": agent.user_id},
        "workspace": {"kind": "PERSONAL"},
        "stale": False,
        "retracted": False,
        "content": content,
        "entryType": "note",
        "source": "chat",
        "occurredAt": "2020-01-02T01:04:05+00:00",
        "pinned": False,
        "archived": False,
        "project": None,
    }


async def test_nodes_keeps_order_and_length(person):
    a, b = await person.entries("a", "b")
    found = await person.ask("query($ids: [ID!]!) { nodes(ids: $ids) { id } }", ids=[b, "?", a, b])
    assert found == [{"id": b}, None, {"id": a}, {"id": b}]


async def test_an_idempotency_key_gives_one_entry_however_it_is_repeated(person):
    retries = [person.entry(f"try {n}", idempotencyKey="once") for n in range(8)]
    [first] = set(await asyncio.gather(*retries))
    batch = await person.entries(
        *({"content": "x", "idempotencyKey": k} for k in ("b", "once", "b"))
    )

    assert batch == [batch[0], first, batch[0]]
    assert await listed(person) == [batch[0], first]


@pytest.mark.parametrize(
    ("bad", "code", "field"),
    [
        ({"content": " \n"}, "BAD_INPUT", "content"),
        ({"content": "é" * (2 * 2**20 + 1)}, "LIMIT_EXCEEDED", "content"),
        ({"title": "t" * 501}, "LIMIT_EXCEEDED", "title"),
        ({"tags": ["#"]}, "BAD_INPUT", "tags"),
        ({"tags": ["t" * 5000]}, "LIMIT_EXCEEDED", "tags"),
        ({"idempotencyKey": "k" * 5000}, "LIMIT_EXCEEDED", "idempotencyKey"),
        ({"projectId": "j_0"}, "NOT_FOUND", "projectId"),
        ({"workspaceId": "w_0"}, "NOT_FOUND", "workspaceId"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_one_bad_input_names_its_field_and_stores_nothing(person, bad, code, field):
    error = await person.error(ADD, inputs=[{"content": "good"}, {"content": "text", **bad}])
    assert (error["code"], error["field"]) == (code, field)
    assert await listed(person) == []


async def test_a_batch_has_a_limit(person):
    assert await person.code(ADD, inputs=[{"content": "x"}] * 1001) == "LIMIT_EXCEEDED"


async def test_each_mutation_field_commits_alone(person):
    response = await person.send("""mutation {
        a: addEntry(input: {content: "a"}) { id }
        b: addEntry(input: {content: ""}) { id }
        c: addEntry(input: {content: "c"}) { id } }""")
    data = response["data"]
    assert data["b"] is None
    assert await listed(person) == [data["c"]["id"], data["a"]["id"]]


@pytest.mark.parametrize("filter", [{}, {"tags": ["t"]}])
async def test_paging_neither_skips_nor_repeats_while_others_write(person, filter):
    team = await person.workspace()
    same_time = {"content": "x", "occurredAt": "2024-01-01T00:00:00Z", "tags": ["t"]}
    ids = await person.entries(*[same_time, {**same_time, "workspaceId": team}] * 10)
    seen, page_info = [], {"hasNextPage": True, "endCursor": None}
    while page_info["hasNextPage"]:
        page = await person.ask(LIST, filter=filter, first=3, after=page_info["endCursor"])
        assert page["pageInfo"]["hasPreviousPage"] == bool(seen)
        page_info = page["pageInfo"]
        assert page["edges"][-1]["cursor"] == page_info["endCursor"]
        seen += [entry["id"] for entry in page["nodes"]]
        await person.entry("new", tags=["t"])
        await person.ask("mutation($id: ID!) { archiveEntry(id: $id) { id } }", id=seen[-1])
        await person.ask("mutation($id: ID!) { pinEntry(id: $id) { id } }", id=ids[0])
    assert seen == ids[::-1]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"first": -1}, "BAD_INPUT"),
        ({"first": 201}, "LIMIT_EXCEEDED"),
        ({"after": "nonsense"}, "BAD_INPUT"),
        ({"after": "WzEsMl0="}, "BAD_INPUT"),
    ],
)
async def test_bad_paging_arguments_are_refused(person, arguments, code):
    assert await person.code(LIST, **arguments) == code


async def test_filters_combine(person):
    team = await person.workspace()
    shop = await project(person, workspace=team)
    old, both, in_shop = await person.entries(
        {"content": "x", "tags": ["a"], "occurredAt": "2020-06-01T00:00:00Z"},
        {"content": "x", "tags": ["#A", "b"]},
        {"content": "x", "tags": ["a"], "projectId": shop},
    )
    assert await listed(person, tags=["A"]) == [in_shop, both, old]
    assert await listed(person, tags=["a", "b"]) == [both]
    assert await listed(person, tags=["a", "unknown"]) == []
    assert (
        await listed(person, projectId=shop) == await listed(person, workspaceId=team) == [in_shop]
    )
    assert await listed(person, projectId=shop, tags=["a"]) == [in_shop]
    assert await listed(person, until="2020-06-01T00:00:00Z") == [old]
    assert await listed(person, since="2021-01-01T00:00:00Z", tags=["a"]) == [in_shop, both]


async def test_archiving_hides_an_entry_from_lists_but_not_from_links(person):
    kept, gone = await person.entries("kept", "gone")
    await person.link(kept, "MENTIONS", gone)
    archive = (
        "mutation($id: ID!, $on: Boolean!) { archiveEntry(id: $id, archived: $on) { archived } }"
    )

    assert await person.ask(archive, id=gone, on=True) == {"archived": True}
    assert await listed(person) == [kept]
    assert await person.ask("{ entries(archived: true) { nodes { id } } }") == {
        "nodes": [{"id": gone}]
    }
    assert (await person.node(kept, "links { totalCount }"))["links"]["totalCount"] == 1
    await person.ask(archive, id=gone, on=False)
    assert await listed(person) == [gone, kept]


async def test_pinned_entries_can_be_listed_alone(person):
    pinned, plain = await person.entries("a", "b")
    await person.ask("mutation($id: ID!) { pinEntry(id: $id) { id } }", id=pinned)
    assert await person.ask("{ entries(pinned: true) { nodes { id } } }") == {
        "nodes": [{"id": pinned}]
    }
    assert await listed(person) == [plain, pinned]


async def test_an_entry_moves_between_the_projects_of_its_workspace(person):
    shop, elsewhere = (
        await project(person),
        await project(person, workspace=await person.workspace()),
    )
    entry = await person.entry("x")
    move = "mutation($id: ID!, $to: ID) { moveEntry(id: $id, projectId: $to) { project { slug } } }"

    assert await person.ask(move, id=entry, to=shop) == {"project": {"slug": "shop"}}
    assert await listed(person, projectId=shop) == [entry]
    assert await person.code(move, id=entry, to=elsewhere) == "BAD_INPUT"
    assert await person.ask(move, id=entry, to=None) == {"project": None}


async def test_projects_have_distinct_slugs_and_can_be_archived(person):
    plain, *_ = [await project(person, name) for name in ("C", "C++", "C#", "東京")]
    assert await person.code('mutation { createProject(name: "c") { id } }') == "CONFLICT"
    await person.ask(
        "mutation($id: ID!) { updateProject(id: $id, status: ARCHIVED) { id } }", id=plain
    )
    found = await person.ask("{ projects { totalCount nodes { slug } } }")
    assert found == {"totalCount": 3, "nodes": [{"slug": "c#"}, {"slug": "c++"}, {"slug": "東京"}]}


async def test_tags_are_added_and_removed_in_any_letter_case(person):
    entry = await person.entry("x", tags=["Éclair", "éclair", "old"])
    changed = await person.ask(
        f'mutation($id: ID!) {{ tag(id: $id, add: ["new"], remove: ["OLD"]) {{ {TAGS} }} }}',
        id=entry,
    )
    assert [tag["name"] for tag in changed["tags"]] == ["new", "Éclair"]


async def test_merging_tags_loses_nothing_and_old_names_lead_on(person):
    ids = await person.entries(*({"content": "x", "tags": t} for t in (["a"], ["a", "b"], ["c"])))
    tags = await tag_ids(person)
    await person.ask(MERGE, a=tags["a"], b=tags["b"])
    await person.ask(MERGE, a=tags["b"], b=tags["c"])
    ids.append(await person.entry("later", tags=["A"]))

    for entry in ids:
        assert await person.node(entry, TAGS) == {"tags": [{"id": tags["c"], "name": "c"}]}
    assert await listed(person, tags=["a"]) == ids[::-1]
    merged = await person.ask("{ tags(status: [MERGED]) { nodes { mergedInto { name } } } }")
    assert merged["nodes"] == [{"mergedInto": {"name": "c"}}] * 2
    assert await person.code(MERGE, a=tags["c"], b=tags["a"]) == "CONFLICT"


async def test_tagging_during_a_merge_ends_on_the_survivor(person):
    await person.entry("x", tags=["a", "b"])
    tags = await tag_ids(person)
    writes = [person.entry("x", tags=["a"]) for _ in range(12)]
    await asyncio.gather(*writes[:6], person.ask(MERGE, a=tags["a"], b=tags["b"]), *writes[6:])
    assert len(await listed(person, tags=["b"])) == 13


async def test_a_tag_cannot_be_renamed_onto_another(person):
    await person.entry("x", tags=["a", "b"])
    rename = "mutation($id: ID!, $name: String) { updateTag(id: $id, name: $name) { name } }"
    tag = (await tag_ids(person))["a"]
    assert await person.code(rename, id=tag, name="B") == "CONFLICT"
    assert await person.ask(rename, id=tag, name="Z") == {"name": "Z"}
    assert len(await listed(person, tags=["z"])) == 1


async def test_an_insight_is_listed_until_it_is_archived(agent, person):
    made = await agent.ask('mutation { addInsight(input: {title: "Risk", body: "Disk"}) { id } }')
    insights = "{ insights { nodes { title body kind agent } } }"
    assert (await person.ask(insights))["nodes"] == [
        {"title": "Risk", "body": "Disk", "kind": "observation", "agent": "planner"}
    ]
    await person.ask("mutation($id: ID!) { archiveInsight(id: $id) { id } }", id=made["id"])
    assert (await person.ask(insights))["nodes"] == []


@pytest.mark.parametrize("moment", ["0001-01-01T00:00:00", "9999-12-31T23:59:59.999999"])
async def test_the_first_and_last_moments_are_times_like_any_other(person, moment):
    entry = await person.entry("tide", occurredAt=f"{moment}Z")
    assert await person.node(entry, "... on Entry { occurredAt }") == {
        "occurredAt": f"{moment}+00:00"
    }
    found = await person.ask('{ recall(query: "tide in May 2020") { hits { node { id } } } }')
    assert found["hits"] == [{"node": {"id": entry}}]
