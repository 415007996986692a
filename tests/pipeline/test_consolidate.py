import asyncio
import itertools
from datetime import UTC, datetime, timedelta

import pytest

from tests import belief
from tests.pipeline.talk import AGAIN, believed, insights, listed, memory_id, pages, talk

OLD, NEW, NEWEST = "The API port is 5432.", "The API port is 5433.", "The API port is 5434."
CORRECTION = "Actually, the API port is 5433."
CACHE, QUEUE = "We use Redis for the cache.", "Never expose redis to the internet."


async def project(person, name):
    return (await person.ask(f'mutation {{ createProject(name: "{name}") {{ id }} }}'))["id"]


async def disputes(person):
    found = await listed(person, "memories", "content contradicts { content }")
    return {frozenset((m["content"], o["content"])) for m in found for o in m["contradicts"]}


async def test_the_same_fact_again_adds_a_claim_and_a_source_run(person, drain):
    first, _ = await talk(person, "We use Postgres.", day=1)
    second, _ = await talk(person, "we use PostgreSQL", day=2)
    await drain(person)
    [memory] = await listed(person, "memories", "claimCount belief sourceRuns { id }")
    assert (memory["claimCount"], memory["belief"]) == (2, "INFERENCE")
    assert {run["id"] for run in memory["sourceRuns"]} == {first, second}


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("last", [NEWEST, OLD], ids=["onward", "back again"])
async def test_the_last_correction_to_be_said_wins_in_any_order(person, drain, order, last):
    said = [OLD, CORRECTION, f"Actually, t{last[1:]}"]
    for place in order:
        await talk(person, said[place], day=place + 1)
        await drain(person)
    assert await believed(person) == [last]
    assert await insights(person) == []


async def test_turns_with_one_time_go_by_their_place_in_the_run(person, drain):
    await talk(person, OLD, CORRECTION)
    await drain(person)
    [memory] = await listed(person, "memories", "content supersedes { content }")
    assert memory == {"content": NEW, "supersedes": [{"content": OLD}]}


@pytest.mark.parametrize(
    "said",
    [
        [(OLD, 1, None), (NEW, 2, None)],
        [(CORRECTION, 1, None), (OLD, 2, None)],
        [(OLD, 1, None), (CORRECTION, 1, None)],
        [(OLD, 1, "a"), (CORRECTION, 2, "b")],
        [(OLD, 1, "a"), (OLD, 2, "b"), (CORRECTION, 3, "a")],
        [(OLD, 1, "a"), (CORRECTION, 3, "a"), (OLD, 2, "b")],
    ],
    ids=["no cue", "earlier", "same time", "another's", "shared", "shared, imported late"],
)
async def test_when_unsure_both_stay_with_a_link_and_one_insight(person, drain, said):
    runs = []
    for text, day, actor in said:
        runs.append((await talk(person, text, day=day, actor=actor))[0])
        await drain(person)
    assert await disputes(person) == {frozenset((OLD, NEW))}
    [insight] = await insights(person)
    assert OLD in insight["body"]
    assert NEW in insight["body"]

    before = await pages(person), await listed(person, "memories", "id claimCount")
    for run in runs:
        await person.ask(AGAIN, id=run)
    await drain(person)
    assert (await pages(person), await listed(person, "memories", "id claimCount")) == before
    assert await insights(person) == [insight]

    await person.ask(belief.RETRACT, id=await memory_id(person, OLD))
    await drain(person)
    assert await insights(person) == []


async def test_teammates_keep_their_own_words_and_preferences(person, other, drain):
    team = await person.workspace(EDITOR=other)
    await talk(person, OLD, "I prefer tabs.", day=1, workspaceId=team)
    await talk(other, CORRECTION, "Actually, I prefer spaces.", day=2, workspaceId=team)
    await drain(person)
    found = await listed(person, "memories", "content author { id }")
    assert {m["content"] for m in found if m["author"]["id"] == other.user_id} == {
        NEW,
        "I prefer spaces.",
    }
    assert len(found) == 4
    assert await disputes(person) == {frozenset((OLD, NEW))}


async def test_two_names_for_one_purpose_are_rivals_only_in_a_correction(person, drain):
    alerts = ["We use Datadog for alerts.", "We use Sentry for alerts."]
    cdns = ["We use Akamai for the CDN.", "We use Fastly for the CDN."]
    await talk(person, cdns[1], *alerts, day=1)
    await talk(person, "Actually, we use Akamai for the CDN.", day=2)
    await drain(person)
    assert await believed(person) == sorted(cdns + alerts)
    assert await disputes(person) == {frozenset(cdns)}


async def test_projects_do_not_correct_each_other(person, drain):
    await talk(person, OLD, day=1, projectId=await project(person, "One"))
    await talk(person, CORRECTION, day=2, projectId=await project(person, "Two"))
    await drain(person)
    assert await believed(person) == [OLD, NEW]
    assert await disputes(person) == set()


async def test_a_correction_of_a_fact_is_only_proposed(person, drain):
    fact = await belief.fact(person, OLD)
    await talk(person, CORRECTION)
    await drain(person)
    found = await person.node(fact, "... on Memory { belief proposedCorrections { content } }")
    assert found == {"belief": "FACT", "proposedCorrections": [{"content": NEW}]}


async def test_what_is_remembered_without_evidence_supersedes_nothing(person, agent, drain):
    await talk(person, OLD, day=1)
    await belief.remember(agent, CORRECTION)
    await drain(person)
    assert await disputes(person) == {frozenset((OLD, CORRECTION))}


async def test_a_users_correction_supersedes_what_their_agent_remembered(person, agent, drain):
    await belief.remember(agent, OLD)
    await talk(person, CORRECTION)
    await drain(person)
    assert await believed(person) == [NEW]


async def test_a_recurring_name_gets_a_page_in_its_scope_that_leads_to_the_words(person, drain):
    shop = await project(person, "Shop")
    run, [turn, _, _] = await talk(person, CACHE, QUEUE, "We use Vite.", projectId=shop)
    await talk(person, "We use Redis for sessions.", projectId=await project(person, "Blog"))
    await drain(person)

    assert len(await pages(person)) == 2
    page, overview = sorted(await pages(person, projectId=shop), key=lambda page: page["title"])
    assert (page["title"], page["aliases"]) == ("Redis (Shop)", ["Redis"])
    assert overview["title"] == "Shop (project)"
    assert "We use Vite." in overview["content"]
    assert CACHE in page["content"]
    assert QUEUE in page["content"]
    assert "sessions" not in page["content"]
    selection = (
        "provenance { links { quote } visits { node { id agent ... on Entry { run { id } } } } }"
    )
    trail = (await person.node(page["id"], selection))["provenance"]
    assert {"id": turn, "agent": "coder", "run": {"id": run}} in [
        v["node"] for v in trail["visits"]
    ]
    assert {"quote": CACHE} in trail["links"]
    await person.ask('mutation { savePage(input: {title: "Redis", content: "Mine"}) { id } }')


async def test_a_page_follows_its_memories_and_states_nothing_withdrawn(person, drain):
    _, turns = await talk(person, CACHE, QUEUE)
    await drain(person)
    await person.ask(belief.RETRACT, id=turns[0])
    assert [page["stale"] for page in await pages(person)] == [True]
    await drain(person)
    [page] = await pages(person)
    assert not page["stale"]
    assert CACHE not in page["content"]
    assert QUEUE in page["content"]

    await person.ask(belief.RETRACT, id=turns[1])
    await drain(person)
    assert await pages(person) == []
    await person.ask(belief.RESTORE, id=turns[0])
    await drain(person)
    [again] = await pages(person)
    assert (again["id"], again["stale"]) == (page["id"], False)
    assert CACHE in again["content"]


async def test_a_page_that_somebody_edited_is_left_to_them(person, drain):
    _, turns = await talk(person, CACHE, QUEUE)
    await drain(person)
    [page] = await pages(person)
    await person.ask(
        "mutation($input: PageInput!) { savePage(input: $input) { id } }",
        input={"id": page["id"], "title": "Redis", "content": "Mine", "expectedVersion": 1},
    )
    await person.ask(belief.RETRACT, id=turns[0])
    await talk(person, "We use Redis for sessions.")
    await drain(person)
    assert [(page["content"], page["stale"]) for page in await pages(person)] == [("Mine", True)]


async def test_a_memorys_words_make_no_links_or_tags_on_its_page(person, drain):
    for content in ("Ask in #ops about [[Redis]].", "Run `make [all] #1` for Redis."):
        await belief.remember(person, content, topic="Redis")
    await drain(person)
    [page] = await listed(person, "pages", "content tags { name }", includeHidden=True)
    assert page["tags"] == []
    assert "`make [all] #1`" in page["content"]


async def test_erasing_a_source_rebuilds_a_page_and_erasing_the_page_ends_it(person, drain):
    _, turns = await talk(person, CACHE, QUEUE, "We use Redis for sessions.")
    await drain(person)
    await person.ask(belief.ERASE, id=turns[0])
    assert await pages(person, includeHidden=True) == []
    await drain(person)
    [page] = await pages(person)
    assert CACHE not in page["content"]

    await person.ask(belief.ERASE, id=page["id"])
    await talk(person, "We use Redis for locks.")
    await drain(person)
    assert await pages(person, includeHidden=True) == []


async def test_a_page_is_recalled_after_the_turns_and_memories_it_repeats(person, drain):
    await talk(person, CACHE, day=1)
    await talk(person, QUEUE, day=2)
    await drain(person)
    found = await person.ask('{ recall(query: "redis") { hits { node { id } } } }')
    kinds = [hit["node"]["id"][0] for hit in found["hits"] if hit["node"]["id"][0] != "r"]
    assert (sorted(kinds[:4]), kinds[4:]) == (["e", "e", "m", "m"], ["p"])


async def test_an_expired_memory_is_retired_and_leaves_its_page(person, drain):
    soon = datetime.now(UTC) + timedelta(seconds=1.5)
    brief = await belief.remember(person, CACHE, topic="Redis", expiresAt=soon.isoformat())
    await belief.remember(person, QUEUE, topic="Redis", expiresAt="9999-01-01T00:00:00Z")
    await drain(person)
    assert CACHE in (await pages(person))[0]["content"]
    assert await person.ask("{ jobCounts { pending } }") == {"pending": 0}

    await asyncio.sleep((soon - datetime.now(UTC)).total_seconds() + 0.01)
    await drain(person)
    assert CACHE not in (await pages(person))[0]["content"]
    history = await person.node(brief, "... on Memory { history { after } }")
    assert history == {"history": [{"after": "expired"}]}
