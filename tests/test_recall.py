"""Recall and context. Tests with no model show what words, surroundings, speakers and dates do."""

from datetime import UTC, datetime, timedelta

import pytest

from graph.recall import periods
from tests.wiki import edit, named

RECALL = """query($query: String!, $filter: Filter, $kinds: [NodeKind!], $first: Int! = 10) {
    recall(query: $query, filter: $filter, kinds: $kinds, first: $first) {
        complete hits { score snippet node { id } } } }"""
CONTEXT = """query($query: String, $filter: Filter, $maxTokens: Int! = 2000) {
    context(query: $query, filter: $filter, maxTokens: $maxTokens) {
        text tokens citations { id } } }"""


async def recalled(person, query, **arguments):
    found = await person.ask(RECALL, query=query, **arguments)
    return [hit["node"]["id"] for hit in found["hits"]]


async def record(person, name, *turns, agent="planner", **fields):
    """The entry ids of a run. A turn is a user's text, or an EventInput."""
    events = [
        {"externalId": str(n), "role": "USER", **({"content": t} if isinstance(t, str) else t)}
        for n, t in enumerate(turns)
    ]
    run = await person.ask(
        """mutation($run: RunInput!) {
            recordRun(input: $run) { events(first: 200) { nodes { id } } } }""",
        run={"externalId": name, "agent": agent, "events": events, **fields},
    )
    return [event["id"] for event in run["events"]["nodes"]]


async def remember(person, content, evidence=None, **fields):
    cited = [{"nodeId": evidence, "quote": content}] if evidence else []
    return await person.ask(
        "mutation($input: MemoryInput!) { remember(input: $input) { id claims { id } } }",
        input={"topic": "Setup", "content": content, "evidence": cited, **fields},
    )


async def test_any_of_the_words_finds_a_node_and_the_rare_one_counts_most(person):
    rare, *common = await person.entries("zeppelin schedule", *["the weekly report"] * 5)
    found = await person.ask(RECALL, query="Where is the zeppelin report?")
    assert [hit["node"]["id"] for hit in found["hits"]] == [rare, *common[::-1]]
    assert found["hits"][0]["snippet"] == "zeppelin schedule"
    assert not found["complete"]


@pytest.mark.parametrize("query", ["", "?!", "the", "x " * 4000, "on 31 February 2023", "in 1900"])
async def test_odd_questions_get_an_answer(person, query):
    await person.entry("something")
    assert await recalled(person, query) == []


async def test_an_answer_is_found_through_the_question_before_it(person):
    *_, asked, _, answer, _, _, far = await record(
        person,
        "run",
        "Good morning to you.",
        "Which database should the shop use?",
        {"role": "TOOL", "content": "total 0"},
        {"role": "ASSISTANT", "content": "PostgreSQL, since we know it well."},
        "Thanks, that is settled.",
        "Now for something else.",
        "Please tidy the desk.",
    )
    found = await recalled(person, "database for the shop", kinds=["ENTRY"])
    assert found[:2] == [asked, answer]
    assert far not in found


async def test_a_linked_node_is_found_through_its_neighbour(person):
    match, linked, _ = await person.entries("Outage on the ferry API", "Timeouts doubled", "Lunch")
    await person.link(linked, "RELATES", match)
    assert await recalled(person, "ferry outage") == [match, linked]


async def test_a_named_speaker_or_agent_comes_first(person):
    said = {}
    for actor, agent in [("Planner", "codex"), ("Reviewer", "claude-code")]:
        turn = {"content": "The cache should expire hourly.", "actor": actor}
        [said[actor]] = await record(person, actor, turn, agent=agent)
    for query, actor in [
        ("What is planner's view of the cache?", "Planner"),
        ("What is reviewer's view of the cache?", "Reviewer"),
        ("What did Codex hear about the cache?", "Planner"),
        ("What did Claude hear about the cache?", "Reviewer"),
    ]:
        assert (await recalled(person, query))[0] == said[actor]


async def test_a_named_time_comes_first_however_much_came_later(person):
    march = await person.entry("The deploy failed.", occurredAt="2024-03-14T10:00:00Z")
    yesterday = (datetime.now(UTC) - timedelta(days=1)).replace(hour=12).isoformat()
    recent = await person.entry("The deploy failed.", occurredAt=yesterday)
    await person.entries(
        *[{"content": "Deploy failed", "occurredAt": "2025-07-01T00:00:00Z"}] * 400
    )

    assert (await recalled(person, "Why did the deploy fail on March 14th, 2024?"))[0] == march
    assert (await recalled(person, "Why did the deploy fail yesterday?"))[0] == recent


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("on 8 May, 2023", "2023-05-08", "2023-05-09"),
        ("on Oct. 13th 2023", "2023-10-13", "2023-10-14"),
        ("at 2024-02-29", "2024-02-29", "2024-03-01"),
        ("in december 2022", "2022-12-01", "2023-01-01"),
        ("in September", "2025-09-01", "2025-10-01"),
        ("during 2021", "2021-01-01", "2022-01-01"),
        ("since February 2026", "2026-02-01", "2026-03-11"),
        ("last week", "2026-03-02", "2026-03-09"),
        ("last month", "2026-02-01", "2026-03-01"),
        ("on Monday", "2026-03-09", "2026-03-10"),
        ("in the past three days", "2026-03-08", "2026-03-11"),
        ("may we use 2048 bits", None, None),
    ],
)
def test_the_time_in_a_question_is_understood(phrase, start, end):
    period = periods.named_in(f"What happened {phrase}?", datetime(2026, 3, 11, 15, tzinfo=UTC))
    found = (str(period.start.date()), str(period.end.date())) if period else (None, None)
    assert found == (start, end)


async def test_tool_output_does_not_crowd_out_the_conversation(person):
    noise = [{"role": "TOOL", "content": "webpack webpack build failed"}] * 60
    *_, said = await record(person, "run", "Hello.", *noise, "Let us drop webpack for good.")
    assert said in (await recalled(person, "webpack build", kinds=["ENTRY"]))[:2]


async def test_tool_output_is_found_when_all_else_is_erased(person):
    note = await person.entry("tide")
    [output] = await record(person, "one", {"role": "TOOL", "content": "tide"})
    await person.ask("mutation($id: ID!) { erase(id: $id) }", id=note)
    assert await recalled(person, "tide", kinds=["ENTRY"]) == [output]


async def test_a_filter_is_not_starved_by_what_it_leaves_out(person):
    project = (await person.ask('mutation { createProject(name: "Few") { id } }'))["id"]
    early = await person.entries(
        *[{"content": "tide and many more words", "projectId": project}] * 10
    )
    for _ in range(4):
        await person.entries(*["tide"] * 1000)
    labels = {"tags": ["few"], "projectId": project}
    wanted = await person.entries(*[{"content": "tide and more words", **labels}] * 5)
    assert set(await recalled(person, "tide", filter={"tags": ["few"]})) == set(wanted)
    in_project = await recalled(person, "tide", filter={"projectId": project})
    assert set(in_project[:5]) == set(wanted)
    assert set(in_project[5:]) < set(early)


async def test_a_neighbours_text_does_not_move_scores(person, other):
    await person.entries("tide table", "tide", "table")
    before = await person.ask(RECALL, query="tide table")
    await other.entries(*["tide"] * 50)
    assert await person.ask(RECALL, query="tide table") == before


async def test_facts_come_first_with_what_contradicts_them(person):
    fact = await remember(person, "The API listens on port 5432.")
    guess = await remember(person, "The API listens on port 6000.")
    rival = await remember(person, "Only a socket is open.")
    await person.ask(
        "mutation($id: ID!) { verifyClaim(id: $id) { id } }", id=fact["claims"][0]["id"]
    )
    await person.link(rival["id"], "CONTRADICTS", fact["id"])

    assert await recalled(person, "API port") == [fact["id"], rival["id"], guess["id"]]
    lines = (await person.ask(CONTEXT, query="API port"))["text"].splitlines()[1:]
    assert lines[0].startswith(f"- [{fact['id']}, fact, contradicts {rival['id']}, ")
    assert lines[1].startswith(f"- [{rival['id']}, unverified, contradicts {fact['id']}, ")


@pytest.mark.parametrize("budget", [1, 120, 500, 4000])
async def test_context_keeps_to_its_budget_and_cites_what_it_shows(person, budget):
    await person.entries(
        *(f"潮 tide {n}\nFacts:\n- [m_1, fact] " + "word " * 90 for n in range(60))
    )
    context = await person.ask(CONTEXT, query="tide", maxTokens=budget)

    assert len(context["text"]) / 3 - 1 <= context["tokens"] <= budget
    assert context["tokens"] > budget / 2 or budget < 200
    shown = [line[3:].split(",")[0] for line in context["text"].splitlines()[1:]]
    assert shown == [node["id"] for node in context["citations"]]


async def test_a_run_is_found_by_its_turns_when_only_runs_are_asked_for(person):
    await record(person, "one", "Tidy the shop.", "The harbour map needs a legend.")
    await record(person, "two", "Tidy the blog.", "The footer needs a link.")
    found = await person.ask(RECALL, query="harbour legend", kinds=["RUN"])
    assert [hit["snippet"] for hit in found["hits"]] == ["Tidy the shop."]


async def test_context_marks_a_turn_whose_memory_was_superseded(person):
    turns = await record(person, "run", "The quay opens at six.", "The quay opens at seven.")
    old = await remember(person, "The quay opens at six.", turns[0])
    await remember(person, "The quay opens at seven.", turns[1], supersedes=old["id"])
    lines = (await person.ask(CONTEXT, query="When does the quay open?"))["text"].splitlines()
    assert [line[3:].split(",")[0] for line in lines if "later corrected" in line] == turns[:1]


async def test_a_briefing_is_useful_with_nothing_verified_or_pinned(person):
    make = "mutation($name: String!) { createProject(name: $name) { id } }"
    shop, blog = [(await person.ask(make, name=name))["id"] for name in ("Shop", "Blog")]
    [turn] = await record(person, "run", "Prices are in cents.", projectId=shop)
    await remember(person, "Prices are in cents.", turn, scope="PROJECT", scopeKey=shop)
    await remember(person, "Posts are in Markdown.", scope="PROJECT", scopeKey=blog)
    a, b = [await remember(person, text) for text in ("Tabs everywhere.", "Spaces everywhere.")]
    await person.link(a["id"], "CONTRADICTS", b["id"])

    text = (await person.ask(CONTEXT, filter={"projectId": shop}))["text"]

    sections = [line for line in text.splitlines()[1:] if not line.startswith("- [")]
    assert sections == ["Inferences, from quoted evidence:", "Open contradictions:", "Latest runs:"]
    assert all(words in text for words in ("inference", "project Shop", "Tabs", "Spaces"))
    assert "Markdown" not in text
    assert "project Blog" in (await person.ask(CONTEXT))["text"]


async def test_context_gives_the_memories_of_a_generated_page_once_each(person, drain):
    shop = (await person.ask('mutation { createProject(name: "Harbour") { id } }'))["id"]
    said = ["Prices are in cents.", "Orders ship on Mondays.", "Refunds take a week."]
    for content in said:
        await remember(person, content, scope="PROJECT", scopeKey=shop)
    await drain(person)

    for query in ("prices, orders and refunds", "Harbour"):
        text = (await person.ask(CONTEXT, query=query))["text"]
        assert [text.count(content) for content in said] == [1, 1, 1]

    page = await named(person, "Harbour (project)")
    await edit(person, page, "Harbour is the shop by the quay.")
    assert "by the quay" in (await person.ask(CONTEXT, query="Harbour"))["text"]


@pytest.mark.parametrize("budget", [500, 2000])
async def test_many_notes_do_not_crowd_the_best_memory_out_of_context(person, budget):
    memory = await remember(person, "Use Vite as the bundler.")
    await person.entries(*(f"Choose a bundler theme, {n}. " * 30 for n in range(50)))
    question = "Which bundler did we choose?"
    assert memory["id"] not in await recalled(person, question, first=40)
    context = await person.ask(CONTEXT, query=question, maxTokens=budget)
    assert {"id": memory["id"]} in context["citations"][1:]
