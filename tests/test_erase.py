import asyncio
import subprocess

import pytest

from graph.database import Database
from resolvers.api import Api
from tests.belief import (
    ERASE,
    RECORD,
    RETRACT,
    REVIEW,
    belief,
    claims,
    derived,
    fact,
    inferred,
    listed,
    record,
    remember,
    run_input,
    save_page,
)
from tests.people import add_person
from tests.pipeline.talk import AGAIN, SUBMIT, believed, insights, pages, talk
from tests.transcripts import imported, write

# Search stores stems, and this word is its own.
MARKER = "zanzibark"
SECRET = f"The vault word is {MARKER}."
AT = "2024-05-01T10:00:00.25Z"


@pytest.fixture(scope="module")
async def store(new_database, cluster):
    """An API over a database of its own, and a function that counts the marker in its dump."""
    url = await new_database()
    database = await Database.connect(url)

    def traces():
        command = [cluster.programs() / "pg_dump", "--data-only", url]
        dump = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return [line for line in dump.lower().splitlines() if MARKER in line]

    yield Api(database), traces
    await database.close()


async def build_on(person, turn):
    """Everything that can come to hold a turn's words."""
    worker = await person.with_token(agent="oceandb")
    workspace = (await person.node(turn, "workspace { id }"))["workspace"]["id"]
    kept = await fact(person, SECRET, (turn, SECRET))
    await remember(worker, f"Say {MARKER}.", (turn, MARKER), topic=MARKER, supersedes=kept)
    page = await save_page(
        worker, MARKER, f"{SECRET} #{MARKER} [[{MARKER} stub]]", workspaceId=workspace
    )
    await worker.link(page, "DERIVED_FROM", kept, quote=MARKER, note=MARKER)
    insight = await worker.ask(
        "mutation($i: InsightInput!) { addInsight(input: $i) { id } }",
        i={"title": MARKER, "body": SECRET, "workspaceId": workspace},
    )
    await worker.link(insight["id"], "DERIVED_FROM", page)
    await person.ask(
        "mutation($id: ID!, $t: String!) { tag(id: $id, add: [$t]) { id } }", id=turn, t=MARKER
    )
    bystander = await person.entry("Unrelated.", workspaceId=workspace)
    await person.link(bystander, "DERIVED_FROM", turn, quote=SECRET)
    await person.link(turn, "MENTIONS", bystander, quote=SECRET)
    await person.ask(
        "mutation($id: ID!, $why: String!) { retract(id: $id, reason: $why) { affectedCount } }",
        id=turn,
        why=SECRET,
    )
    async with person.api.database.admin() as db:
        await db.execute(
            "INSERT INTO jobs (workspace_id, kind, job_key, author_id, status, happened_at, "
            "retry_left, input_watermark, last_error) "
            "VALUES ($1, 'consolidate', 'failing', $2, 'error', now(), 0, 1, $3)",
            workspace,
            person.user_id,
            f"Cannot read: {SECRET}",
        )


@pytest.mark.parametrize(
    ("what", "shared_ids"),
    [("turn", True), ("turn", False), ("run", True), ("project", False), ("workspace", True)],
)
async def test_a_dump_holds_no_trace_even_after_importing_again(store, what, shared_ids):
    api, traces = store
    person = await add_person(api)
    said = {"content": SECRET, "occurredAt": AT, "actor": MARKER}
    given = run_input(said, "Thanks.", sharedEventIds=shared_ids, repository="/work/site")
    given["title"] = f"About {MARKER}" if shared_ids else None
    run, [turn, _] = await record(person, given)
    await build_on(person, turn)
    assert len(traces()) > 20

    homes = await person.node(run, "workspace { id } ... on Run { project { id } }")
    target = {"turn": turn, "run": run}.get(what) or homes[what]["id"]
    expected = await person.ask(ERASE, id=target, dry=True)
    assert await person.node(turn, "id")
    assert await person.ask(ERASE, id=target) == expected >= 6

    again = await person.ask(RECORD, input=given)
    assert (again and again["title"]) == ("Thanks." if what == "turn" else None)
    events = [said | {"externalId": "turn-0" if shared_ids else "other", "role": "USER"}]
    events.append({"externalId": "new", "role": "USER", "content": "Carry on."})
    fork = await person.ask(RECORD, input=given | {"externalId": "fork", "events": events})
    assert (fork["title"], len(fork["events"]["nodes"])) == ("Carry on.", 1)
    assert traces() == []


async def test_a_dump_holds_no_trace_with_the_pipeline_on_and_a_fresh_import(
    store, drain, tmp_path
):
    api, traces = store
    person = await add_person(api)
    name = MARKER.title()
    marked = f"We use {name} for the cache. The API port is 81. Never expose {name} or Redis."
    turns = [marked, "The API port is 82. We use Redis for locks. We use Redis for sessions."]
    await imported(person, write(tmp_path / "first" / "chat.jsonl", *claude_lines(turns)))
    await drain(person)
    [run] = (await person.ask("{ runs { nodes { id events { nodes { id } } } } }"))["nodes"]
    turn = run["events"]["nodes"][0]["id"]
    assert any(name in page["title"] for page in await pages(person))
    assert await insights(person)
    waiting = {"content": f"Mind {name}.", "evidence": [{"nodeId": turn, "quote": name}]}
    await person.ask(SUBMIT, input={"runId": run["id"], "summary": marked, "memories": [waiting]})

    await person.ask(ERASE, id=turn)
    assert traces() == []
    await imported(person, write(tmp_path / "copy" / "chat.jsonl", *claude_lines(turns)))
    await person.ask(AGAIN, id=run["id"])
    await drain(person)
    assert traces() == []
    assert len(await believed(person)) == 3
    assert await insights(person) == []
    assert sorted(page["title"] for page in await pages(person)) == [
        "Redis (site)",
        "site (project)",
    ]


@pytest.mark.parametrize("name", ["Redis", MARKER.title()])
@pytest.mark.parametrize("merged", [False, True])
async def test_a_generated_page_keeps_what_a_person_added_and_no_trace(store, drain, name, merged):
    api, traces = store
    person = await add_person(api)
    marked = f"We use {name} for {MARKER} caches. We use {name} for locks."
    _, [turn, _] = await talk(person, marked, "We use Redis for sessions.")
    await drain(person)
    [page] = await pages(person)
    save = "mutation($input: PageInput!) { savePage(input: $input) { id } }"
    if merged:
        own = await person.ask(save, input={"title": "Notes", "content": "Ask ops first."})
        merge = "mutation($a: ID!, $b: ID!) { mergePages(from: $a, into: $b) { id } }"
        await person.ask(merge, a=page["id"], b=own["id"])
    else:
        edit = {"content": f"{page['content']}\nAsk ops first.", "expectedVersion": 1}
        await person.ask(save, input={"id": page["id"], "title": page["title"], **edit})

    await person.ask(ERASE, id=turn)
    await drain(person)
    assert traces() == []
    [kept] = [page for page in await pages(person) if "Ask ops first." in page["content"]]
    assert kept["stale"]
    assert ("Redis for sessions" in kept["content"]) == (name == "Redis")


def claude_lines(prompts):
    return [
        {"type": "user", "uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None}
        | {"sessionId": "s", "cwd": "/src/site", "timestamp": AT, "message": {"content": prompt}}
        for n, prompt in enumerate(prompts)
    ]


async def test_an_erased_note_stays_out_when_edited_or_renamed(store):
    api, traces = store
    person = await add_person(api)
    vault = await person.ask('mutation { openVault(root: "/notes", whole: true) { id } }')

    async def send(path, content):
        [result] = await person.ask(
            "mutation($v: ID!, $n: [NoteInput!]!) "
            "{ importNotes(vaultId: $v, notes: $n) { outcome } }",
            v=vault["id"],
            n=[{"path": path, "content": content}],
        )
        return result["outcome"]

    await send(f"{MARKER}.md", SECRET)
    [page] = await person.search(MARKER)
    assert await person.ask(ERASE, id=page) == 1
    assert await send(f"{MARKER}.md", f"{SECRET} More.") == "ERASED"
    assert await send("Renamed.md", SECRET) == "ERASED"
    assert await send("Other.md", "Other.") == "ADDED"
    assert traces() == []


async def test_an_erased_entrys_key_does_not_store_it_again(person):
    await person.ask(ERASE, id=await person.entry(SECRET, idempotencyKey="once"))
    again = 'mutation { addEntry(input: {content: "Again", idempotencyKey: "once"}) { id } }'
    assert await person.code(again) == "CONFLICT"


async def test_a_memory_with_another_claim_stays_and_a_persons_note_goes_stale(person):
    (first, kept), _ = await inferred(person, SECRET), await inferred(person, SECRET)
    on_memory, on_entry = await derived(person, kept), await derived(person, first)
    assert await person.ask(ERASE, id=first) == 1
    assert (await belief(person, kept), len(await claims(person, kept))) == ("INFERENCE", 1)
    assert await person.node(on_memory, "stale") == {"stale": False}
    assert await person.node(on_entry, "stale staleBecause { id }") == {
        "stale": True,
        "staleBecause": [],
    }
    await person.ask(REVIEW, id=on_entry)
    assert await person.node(on_entry, "stale") == {"stale": False}


async def test_erasing_a_correction_does_not_bring_back_what_it_replaced(person):
    old = await remember(person, "We meet at 9.")
    await person.ask(ERASE, id=await remember(person, "We meet at 10.", supersedes=old))
    assert (await listed(person), await listed(person, includeHidden=True)) == (set(), {old})


async def test_only_a_person_who_is_the_author_or_an_owner_erases(person, agent, other):
    team = await person.workspace(EDITOR=other)
    create = 'mutation($w: ID) { createProject(name: "Site", workspaceId: $w) { id } }'
    project = (await other.ask(create, w=team))["id"]
    owners = await person.entry("Mine.", projectId=project)
    first, second = await other.entries(*[{"content": "Theirs.", "workspaceId": team}] * 2)
    for caller, target in [(agent, owners), (other, owners), (other, project), (other, team)]:
        assert await caller.code(ERASE, id=target, dry=True) == "FORBIDDEN"
        assert await caller.code(ERASE, id=target) == "FORBIDDEN"
    assert await other.ask(ERASE, id=first) == await person.ask(ERASE, id=second) == 1
    assert await person.code(RETRACT, id=first) == "NOT_FOUND"
    assert await person.ask(ERASE, id=team) == 1
    assert len((await other.ask("{ viewer { workspaces { id } } }"))["workspaces"]) == 1


async def test_an_import_that_runs_during_an_erase_brings_nothing_back(person):
    for _ in range(8):
        given = run_input(SECRET)
        run, _ = await record(person, given)
        await asyncio.gather(person.ask(ERASE, id=run), person.send(RECORD, input=given))
        assert await person.search(MARKER, includeHidden=True) == []
