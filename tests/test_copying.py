"""A copy carries what its preview shows, with its standing, and nothing else."""

import asyncio

import pytest

from tests import belief
from tests.serving.visitors import entries_locked
from tests.sharing import COPY, PREVIEW, copy

PROJECT = 'mutation { createProject(name: "Harbour") { id } }'
OPEN_PROJECT = """mutation($remote: String!, $workspace: ID) {
  openProject(repository: $remote, workspaceId: $workspace) { id }
}"""
MEMORIES = "query($f: Filter) { memories(filter: $f) { nodes { id content } } }"
EXTRACT_AGAIN = "mutation($id: ID!) { extractAgain(runId: $id) { id } }"
CLAIMS = """belief scope project { name } claims {
  status quote refutation evidence { ... on Entry { content run { id } } ... on Page { version } }
}"""
COUNTS = """query($f: Filter) {
  entries(filter: $f) { totalCount } pages(filter: $f) { totalCount }
  runs(filter: $f) { totalCount } memories(filter: $f) { totalCount nodes { claimCount } }
}"""


@pytest.fixture
async def team(person, other):
    return await person.workspace(VIEWER=other)


@pytest.fixture
async def project(person):
    return (await person.ask(PROJECT))["id"]


async def all_text(person, workspace):
    """Every row that the workspace has, in any table."""
    async with person.api.database.admin() as db:
        tables = await db.fetch(
            "SELECT table_name FROM information_schema.columns WHERE column_name = 'workspace_id'"
        )
        rows = "SELECT json_agg(t)::text FROM {} t WHERE workspace_id = $1"
        return str([await db.fetchval(rows.format(table[0]), workspace) for table in tables])


async def counts(person, workspace):
    answer = await person.send(COUNTS, f={"workspaceId": workspace, "includeHidden": True})
    return answer["data"]


async def talk(person, project):
    """A run with a private remark, and a memory that quotes the rest of that turn."""
    given = belief.run_input("My salary is hush. We ship on Tuesdays.", projectId=project)
    run, [turn] = await belief.record(person, given)
    scoped = {"scope": "PROJECT", "scopeKey": project}
    memory = await belief.remember(person, "Ships Tuesdays.", (turn, "ship on Tuesdays"), **scoped)
    return run, turn, memory


async def test_a_project_goes_with_quoted_words_and_nothing_else(person, other, team, project):
    _, _, memory = await talk(person, project)
    note = await person.entry("The harbour note.", projectId=project, tags=["ops"])
    page = await belief.save_page(person, "Berths", "First hush draft.", projectIds=[project])
    await belief.save_page(person, "Berths", "See [[Tides]].", expectedVersion=1)
    outside = await belief.save_page(person, "Tides", "The hush of tides.", tags=["hush"])
    await person.link(note, "RELATES", outside, note="hush")
    await person.link(note, "DERIVED_FROM", page, quote="See")
    await person.ask(belief.RETRACT, id=await person.entry("hush", projectId=project))

    done = await copy(person, to=team, projectId=project)

    assert set(done["ids"]) == {memory, note, page}
    assert (done["quotes"], done["tags"]) == (["ship on Tuesdays"], ["ops"])
    assert "hush" not in await all_text(person, team)
    assert await belief.memory(other, done["ids"][memory], CLAIMS) == {
        "belief": "INFERENCE",
        "scope": "PROJECT",
        "project": {"name": "Harbour"},
        "claims": [
            {
                "status": "INFERENCE",
                "quote": "ship on Tuesdays",
                "refutation": None,
                "evidence": {"content": "ship on Tuesdays", "run": None},
            }
        ],
    }
    links = await other.node(done["ids"][note], "links { edges { node { id } link { quote } } }")
    edge = {"node": {"id": done["ids"][page]}, "link": {"quote": "See"}}
    assert links["links"]["edges"] == [edge]
    assert done["ids"][memory] in await other.search("ships")


async def test_claims_keep_their_status(person, other, team):
    source, doubtful = await person.entries("one two three", "four")
    quoted = [(source, word) for word in ("one", "two", "three")]
    mixed = await belief.remember(person, "Mixed.", *quoted, (doubtful, "four"), "never said")
    verified, refuted, *_ = await belief.claims(person, mixed)
    await person.ask(belief.VERIFY, id=verified)
    await person.ask(belief.REFUTE, id=refuted)
    await person.ask(belief.RETRACT, id=doubtful)
    wrong = await belief.remember(person, "Wrong.")
    await person.ask(belief.REFUTE, id=(await belief.claims(person, wrong))[0])
    chosen = [
        mixed,
        wrong,
        await belief.remember(person, "Bare."),
        await belief.fact(person, "So."),
    ]

    done = await copy(person, to=team, nodeIds=chosen)

    async def standing(caller, memory_id):
        found = await belief.memory(caller, memory_id, "belief stale claims { status }")
        return found["belief"], found["stale"], sorted(map(str, found["claims"]))

    for original in chosen:
        assert await standing(other, done["ids"][original]) == await standing(person, original)
    assert "Untrue." in done["remarks"]
    assert done["quotes"] == ["one", "three", "never said", "two"]
    assert "four" not in await all_text(person, team)


async def test_whole_runs_are_cited_in_place(person, other, team, project):
    run, _, memory = await talk(person, project)
    done = await copy(person, to=team, nodeIds=[memory], wholeRuns=True)
    [claim] = (await belief.memory(other, done["ids"][memory], CLAIMS))["claims"]
    assert claim["evidence"] == {
        "content": "My salary is hush. We ship on Tuesdays.",
        "run": {"id": done["ids"][run]},
    }
    assert done["quotes"] == []


@pytest.mark.parametrize("whole_runs", [False, True])
async def test_copying_again_or_back_doubles_nothing(person, team, project, whole_runs):
    await talk(person, project)
    await person.entry("We decided to use Postgres.", projectId=project)
    await belief.save_page(person, "Berths", "Text.", projectIds=[project])
    home = (await person.ask("{ viewer { personalWorkspace { id } } }"))["personalWorkspace"]["id"]
    first = await copy(person, to=team, projectId=project, wholeRuns=whole_runs)
    before = await counts(person, team), await counts(person, home)

    again = await copy(person, to=team, projectId=project, wholeRuns=whole_runs)
    back = await copy(person, to=home, nodeIds=[*first["ids"].values()], wholeRuns=whole_runs)

    assert (again["nodes"], back["nodes"], again["skipped"]) == ([], [], len(first["nodes"]))
    assert (await counts(person, team), await counts(person, home)) == before


@pytest.mark.parametrize("whole_runs", [False, True])
async def test_the_pipeline_finds_nothing_new_in_a_copy(person, team, project, whole_runs, drain):
    said = "We decided to use Postgres for the ledger.", "Never deploy the ledger on Fridays."
    await belief.record(person, belief.run_input(*said, projectId=project, finished=True))
    await person.entry("We decided to bill in euros.", projectId=project)
    await drain(person)
    home = (await person.ask("{ viewer { personalWorkspace { id } } }"))["personalWorkspace"]["id"]
    await copy(person, to=team, projectId=project, wholeRuns=whole_runs)
    await drain(person)
    mine, theirs = await counts(person, home), await counts(person, team)
    assert mine["memories"]["totalCount"] == 3
    assert (theirs["memories"], theirs["pages"]) == (mine["memories"], mine["pages"])


async def test_what_was_taken_back_does_not_come_out_of_a_copied_run(person, team, project, drain):
    said = {
        "Redis": "We decided to use Redis for the session cache.",
        "Mondays": "Never deploy the ledger on Mondays.",
        "Terraform": "We use Terraform for provisioning.",
        "20": "Our pool size is 20.",
        "linter": "Always run the linter before committing.",
    }
    given = belief.run_input(*said.values(), projectId=project, finished=True)
    run, _ = await belief.record(person, given)
    await drain(person)

    async def current(**only):
        found = await person.ask(MEMORIES, f={"allScopes": True, **only})
        return {memory["content"]: memory["id"] for memory in found["nodes"]}

    made = await current()
    ids = {word: made[content] for word in said for content in made if word in content}
    await person.ask(belief.RETRACT, id=ids["Redis"])
    await person.ask(belief.REFUTE, id=(await belief.claims(person, ids["Mondays"]))[0])
    await person.ask(belief.ERASE, id=ids["Terraform"])
    await belief.remember(person, "Our pool size is 50.", supersedes=ids["20"])
    standing = set(await current())
    assert len(standing) == 2

    done = await copy(person, to=team, projectId=project, wholeRuns=True)
    await drain(person)
    await person.ask(EXTRACT_AGAIN, id=done["ids"][run])
    await drain(person)
    assert set(await current(workspaceId=team)) == standing
    assert (await person.node(done["ids"][run], "... on Run { runSummary { summary } }"))[
        "runSummary"
    ]


async def test_repositories_that_only_share_a_name_stay_apart(person, team):
    async def opened(owner, **where):
        return (await person.ask(OPEN_PROJECT, remote=f"example.com/{owner}/api", **where))["id"]

    theirs, mine = await opened("team", workspace=team), await opened("me")
    scoped = {"scope": "PROJECT", "scopeKey": mine}
    went_to = []
    for said in ("We use MongoDB.", "We ship weekly."):
        memory = await belief.remember(person, said, **scoped)
        done = await copy(person, to=team, nodeIds=[memory])
        went_to.append(await belief.memory(person, done["ids"][memory], "project { id }"))
    twin = await opened("me", workspace=team)
    assert twin != theirs
    assert went_to == [{"project": {"id": twin}}] * 2
    assert done["projects"] == [{"name": "api", "joins": twin}]


async def test_a_fact_that_the_target_holds_gains_the_evidence(person, team):
    theirs = await belief.remember(person, "Deploys need two reviews.", workspaceId=team)
    _, mine = await belief.inferred(person, "Deploys need two reviews.")
    assert (await copy(person, to=team, nodeIds=[mine]))["ids"] == {mine: theirs}
    assert await belief.belief(person, theirs) == "INFERENCE"


async def test_a_stale_node_stays_stale_and_an_erased_copy_stays_erased(person, team):
    cause = await person.entry("A premise.")
    conclusion = await belief.derived(person, cause)
    await person.ask(belief.RETRACT, id=cause)
    twin = (await copy(person, to=team, nodeIds=[conclusion]))["ids"][conclusion]
    assert await person.node(twin, "stale staleBecause { id }") == {
        "stale": True,
        "staleBecause": [],
    }
    assert await person.code(PREVIEW, input={"to": team, "nodeIds": [cause]}) == "BAD_INPUT"

    await person.ask(belief.ERASE, id=twin)
    assert (await copy(person, to=team, nodeIds=[conclusion]))["nodes"] == []


async def test_erased_words_do_not_come_back_with_another_memory(person, team):
    entry = await person.entry("The code is hush.")
    one, another = [await belief.remember(person, said, (entry, "is hush")) for said in "AB"]
    twin = (await copy(person, to=team, nodeIds=[one]))["ids"][one]
    [claim] = (await belief.memory(person, twin, "claims { evidence { id } }"))["claims"]
    await person.ask(belief.ERASE, id=claim["evidence"]["id"])

    assert (await copy(person, to=team, nodeIds=[another]))["withheld"] == [{"id": another}]
    assert "hush" not in await all_text(person, team)


@pytest.mark.parametrize("take_back", [belief.ERASE, belief.RETRACT])
@pytest.mark.parametrize("what", ["a copied turn", "the same turn", "the same run"])
async def test_a_quote_of_what_the_target_took_back_stays_behind(person, team, take_back, what):
    said = belief.run_input("Hello.", "The code is hush.", externalId="chat")
    run, [_, turn] = await belief.record(person, said)
    alone = await belief.remember(person, "Alone.", (turn, "is hush"))
    backed = await belief.remember(person, "Backed.", (turn, "is hush"), "said aloud")
    if what == "a copied turn":
        theirs = (await copy(person, to=team, nodeIds=[turn]))["ids"][turn]
    else:
        same_run, [_, same_turn] = await belief.record(person, said | {"workspaceId": team})
        theirs = same_run if what == "the same run" else same_turn
    await person.ask(take_back, id=theirs)
    before = (await all_text(person, team)).count("hush")

    chosen = [alone, backed, *[run] * (what == "the same run")]
    done = await copy(person, to=team, nodeIds=chosen, wholeRuns=True)

    assert [node["id"] for node in done["withheld"]] == [id for id in chosen if id != backed]
    assert await belief.belief(person, done["ids"][backed]) == "UNVERIFIED"
    assert (await all_text(person, team)).count("hush") == before


async def test_a_statement_that_the_target_took_back_stays_behind(person, team):
    said = "Ships on Tuesdays.", "Bills in euros.", "Runs on Redis.", "The pool is 20."
    theirs = [await belief.remember(person, each, workspaceId=team) for each in said]
    await person.ask(belief.RETRACT, id=theirs[0])
    await person.ask(belief.ERASE, id=theirs[1])
    await person.ask(belief.REFUTE, id=(await belief.claims(person, theirs[2]))[0])
    await belief.remember(person, "The pool is 50.", supersedes=theirs[3])
    mine = [(await belief.inferred(person, each))[1] for each in (*said, "Something new.")]

    done = await copy(person, to=team, nodeIds=mine)

    assert ([node["id"] for node in done["withheld"]], [*done["ids"]]) == (mine[:4], mine[4:])


async def test_a_memory_joins_none_with_another_expiry(person, team):
    theirs = await belief.remember(person, "The freeze is on.", workspaceId=team)
    mine = await belief.remember(person, "The freeze is on.", expiresAt="2999-01-01T00:00:00Z")
    twin = (await copy(person, to=team, nodeIds=[mine]))["ids"][mine]
    assert twin != theirs
    assert (await belief.memory(person, twin, "expiresAt"))["expiresAt"].startswith("2999")


async def test_a_memory_whose_quote_was_edited_away_arrives_stale(person, team):
    page = await belief.save_page(person, "Berths", "Berth 4 is free.")
    memory = await belief.remember(person, "It is free.", (page, "4 is free"))
    await belief.save_page(person, "Berths", "All are taken.", expectedVersion=1)
    twin = (await copy(person, to=team, nodeIds=[memory]))["ids"][memory]
    assert [await person.node(each, "stale") for each in (memory, twin)] == [{"stale": True}] * 2


async def test_copied_pages_link_to_each_other_and_lose_an_erased_memorys_line(person, team):
    await belief.save_page(person, "Runbook", "The team's own.", workspaceId=team)
    memory = await belief.remember(person, "The code is hush.")
    runbook = await belief.save_page(person, "Runbook", "Mine.")
    text = f"- derived_from [[Runbook]]\n- The code is hush. (2030-01-01, {memory})"
    page = await belief.save_page(person, "Other", text)
    await person.link(page, "DERIVED_FROM", memory)

    twins = (await copy(person, to=team, nodeIds=[memory, runbook, page]))["ids"]

    found = await person.node(twins[page], "links(direction: OUT) { edges { node { id } } }")
    assert {edge["node"]["id"] for edge in found["links"]["edges"]} == {
        twins[runbook],
        twins[memory],
    }
    await person.ask(belief.ERASE, id=twins[memory])
    assert "hush" not in await all_text(person, team)


async def test_a_fork_goes_with_its_history_and_a_subagent_stays_one(person, team):
    async def record(name, *said, **more):
        given = belief.run_input(*said, externalId=name, sharedEventIds=True, **more)
        return (await belief.record(person, given))[0]

    runs = [
        await record("first", "Shared."),
        await record("fork", "Shared.", "Own."),
        await record("helper", "Do this.", parentExternalId="first"),
    ]
    twins = (await copy(person, to=team, nodeIds=runs))["ids"]
    shape = "... on Run { subagent events { nodes { content } } }"
    for run in runs:
        assert await person.node(twins[run], shape) == await person.node(run, shape)
    assert (await counts(person, team))["entries"]["totalCount"] == 3


async def test_somebody_elses_preference_stays_theirs(person, other, team):
    shared = await person.workspace(EDITOR=other)
    memory = await belief.remember(other, "I prefer tabs.", workspaceId=shared)
    await copy(person, to=team, nodeIds=[memory])
    briefing = "query($w: ID) { context(filter: {workspaceId: $w}) { text } }"
    name = (await other.ask("{ viewer { user { name } } }"))["user"]["name"]
    assert f", {name}]" in (await person.ask(briefing, w=team))["text"]


async def test_two_peoples_runs_of_one_name_stay_two(person, other, team):
    shared = await person.workspace(EDITOR=other)
    named = {"externalId": "chat", "workspaceId": shared}
    runs = [
        (await belief.record(author, belief.run_input(said, **named)))[0]
        for author, said in ((person, "Mine."), (other, "Theirs."))
    ]
    twins = (await copy(person, to=team, nodeIds=runs, wholeRuns=True))["ids"]
    turns = "... on Run { events { nodes { content } } }"
    assert [(await person.node(twins[run], turns))["events"]["nodes"] for run in runs] == [
        [{"content": "Mine."}],
        [{"content": "Theirs."}],
    ]


async def test_a_page_edited_while_it_is_copied_stays_behind(person, team, database_url):
    chosen = [await person.entry("First."), await belief.save_page(person, "Berths", "Previewed.")]
    wanted = {"to": team, "nodeIds": chosen}
    digest = (await person.ask(PREVIEW, input=wanted))["digest"]
    async with entries_locked(database_url) as until_blocked:
        copying = asyncio.create_task(person.code(COPY, input=wanted, digest=digest))
        await until_blocked(1)
        edit = belief.save_page(person, "Berths", "Hush.", expectedVersion=1)
        await asyncio.wait_for(edit, 10)
    assert await copying == "CONFLICT"


async def test_only_a_person_who_may_write_there_copies_what_they_previewed(
    person, other, agent, team, project
):
    await person.entry("First.", projectId=project)
    wanted = {"to": team, "projectId": project}
    digest = (await person.ask(PREVIEW, input=wanted))["digest"]
    assert await agent.code(COPY, input=wanted, digest=digest) == "FORBIDDEN"
    theirs = {"to": team, "nodeIds": [await other.entry("Mine.")]}
    assert await other.code(PREVIEW, input=theirs) == "FORBIDDEN"

    await person.entry("Written after the preview.", projectId=project)
    assert await person.code(COPY, input=wanted, digest=digest) == "CONFLICT"
    assert (await counts(person, team))["entries"]["totalCount"] == 0


async def test_the_command_previews_and_copies_only_when_told(served, ada):
    team = await ada.workspace()
    await talk(ada, (await ada.ask(PROJECT))["id"])
    arguments = "copy", "--project", "harbour", "--to", "team"
    preview = served.command(*arguments, token=ada.token).stdout
    assert all(
        f'"{text}"' in preview for text in ("Ships Tuesdays.", "ship on Tuesdays", "Harbour")
    )
    assert (await counts(ada, team))["memories"]["totalCount"] == 0
    served.command(*arguments, "--yes", token=ada.token)
    assert (await counts(ada, team))["memories"]["totalCount"] == 1
