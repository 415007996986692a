import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.belief import (
    ERASE,
    REFUTE,
    REMEMBER,
    RESTORE,
    RETRACT,
    VERIFY,
    belief,
    causes,
    claims,
    derived,
    fact,
    ids,
    inferred,
    listed,
    memory,
    memory_input,
    promote,
    record,
    refusal,
    remember,
    run_input,
    save_page,
)

TUESDAYS, WEDNESDAYS = "Releases ship on Tuesdays.", "Releases ship on Wednesdays."


async def test_a_checked_quote_makes_an_inference_with_a_link_to_the_words(agent):
    run, [turn] = await record(agent, run_input("Fine 🙂. Releases  ship\non Tuesdays."))
    kept = await remember(agent, TUESDAYS, (turn, "ship on Tuesdays"))
    assert await memory(
        agent,
        kept,
        "belief sourceAgent sourceRuns { id } links { edges { rel node { id } } } "
        "claims { status sourceType evidence { id } quoteSpan { start end } }",
    ) == {
        "belief": "INFERENCE",
        "sourceAgent": "coder",
        "sourceRuns": [{"id": run}],
        "links": {"edges": [{"rel": "DERIVED_FROM", "node": {"id": turn}}]},
        "claims": [
            {
                "status": "INFERENCE",
                "sourceType": "OWNER",
                "evidence": {"id": turn},
                "quoteSpan": {"start": 18, "end": 34},
            }
        ],
    }


async def test_bad_input_stores_nothing(person, other):
    entry, foreign = await person.entry(TUESDAYS), await other.entry(TUESDAYS)
    assert await refusal(person, TUESDAYS, (entry, "Tuesdays"), (entry, "Mondays")) == "BAD_INPUT"
    assert await refusal(person, TUESDAYS, (foreign, "Tuesdays")) == "NOT_FOUND"
    assert await refusal(person, TUESDAYS, (entry, " ")) == "BAD_INPUT"
    assert await refusal(person, TUESDAYS, confidence=1.5) == "BAD_INPUT"
    assert await refusal(person, TUESDAYS, scope="CLIENT") == "BAD_INPUT"
    assert await refusal(person, TUESDAYS, scopeKey="Acme") == "BAD_INPUT"
    assert await refusal(person, TUESDAYS, supersedes=entry) == "BAD_INPUT"
    assert await listed(person, includeHidden=True, allScopes=True) == set()


async def test_the_same_fact_adds_a_claim_for_each_new_piece_of_evidence(agent):
    first, kept = await inferred(agent, "We use port 5432.")
    second = await agent.entry("we use port 5432")
    for entry in (second, second, first):
        quote = "We use port 5432." if entry == first else "port 5432"
        assert await remember(agent, "we use  port 5432", (entry, quote)) == kept
    assert len(await claims(agent, kept)) == 2
    assert await remember(agent, "We use port 5433.") != kept
    assert await remember(agent, "We use port 5432.", scope="CLIENT", scopeKey="Acme") != kept


async def test_twenty_agents_at_once_make_one_memory_and_no_fact(person):
    agents = [await person.with_token(agent=f"agent-{n}") for n in range(20)]
    [kept] = set(await asyncio.gather(*(remember(a, TUESDAYS, confidence=1) for a in agents)))
    assert await memory(person, kept, "belief claimCount") == {
        "belief": "UNVERIFIED",
        "claimCount": 20,
    }


async def test_two_people_keep_their_own_preferences_and_share_other_facts(person, other):
    team = {"workspaceId": await person.workspace(EDITOR=other)}
    tabs = "I prefer tabs."
    assert await remember(person, tabs, **team) != await remember(other, tabs, **team)
    assert await remember(person, TUESDAYS, **team) == await remember(other, TUESDAYS, **team)


async def test_a_quote_waits_for_the_users_own_turn(person, agent, other):
    team = {"workspaceId": await person.workspace(EDITOR=other)}
    kept = await remember(agent, TUESDAYS, "ship on Tuesdays", **team)
    await record(other, run_input(TUESDAYS, **team))
    await record(agent, run_input({"role": "ASSISTANT", "content": TUESDAYS}, **team))
    assert await belief(agent, kept) == "UNVERIFIED"

    run, [_, turn] = await record(agent, run_input("Hello.", "We ship\non Tuesdays.", **team))
    assert await memory(agent, kept, "belief sourceRuns { id } claims { evidence { id } }") == {
        "belief": "INFERENCE",
        "sourceRuns": [{"id": run}],
        "claims": [{"evidence": {"id": turn}}],
    }
    provenance = (await agent.node(kept, "provenance { visits { node { id } } }"))["provenance"]
    assert [visit["node"]["id"] for visit in provenance["visits"]] == [kept, turn]


async def test_a_quote_finds_its_turn_whichever_arrives_first(agent):
    for n in range(10):
        said = f"Service {n} is frozen."
        kept, _ = await asyncio.gather(remember(agent, said, said), record(agent, run_input(said)))
        assert await belief(agent, kept) == "INFERENCE"
    await record(agent, run_input(TUESDAYS))
    assert await belief(agent, await remember(agent, TUESDAYS, TUESDAYS)) == "INFERENCE"


async def test_what_oceandb_recalled_is_no_evidence(agent):
    kept = await remember(agent, TUESDAYS)
    call = {"role": "TOOL", "entryType": "tool_call", "tool": "mcp__oceandb__remember"}
    pasted = f"Noted:\n- {TUESDAYS} [{kept}, unverified]\nAnd we deploy by hand."
    _, [asked, echoed] = await record(agent, run_input(call | {"content": TUESDAYS}, pasted))
    page = await save_page(agent, "Briefing", pasted)
    for source in (kept, asked, echoed, page):
        assert await refusal(agent, TUESDAYS, (source, TUESDAYS)) == "BAD_INPUT"
    await remember(agent, TUESDAYS, TUESDAYS)
    assert await belief(agent, kept) == "UNVERIFIED"
    assert await remember(agent, "We deploy by hand.", (echoed, "we deploy by hand"))


async def test_a_rewound_turn_is_no_evidence_until_a_fork_takes_it_up(agent):
    given = run_input(TUESDAYS, sharedEventIds=True)
    _, [turn] = await record(agent, given)
    kept = await remember(agent, TUESDAYS, (turn, TUESDAYS))
    note = await derived(agent, kept)
    await record(agent, given | {"rewinds": [{"first": "turn-0", "last": "turn-0"}]})
    assert (await belief(agent, kept), await causes(agent, note)) == ("REFUTED", {turn})
    assert await refusal(agent, "We ship weekly.", (turn, "ship")) == "BAD_INPUT"
    await record(agent, given | {"externalId": "fork"})
    assert (await belief(agent, kept), await causes(agent, note)) == ("INFERENCE", set())


async def test_remember_shows_similar_current_memories(agent):
    replaced = await remember(agent, "The database listens on port 5431.", topic="Database")
    close = await remember(
        agent, "The database listens on port 5432.", topic="Database", supersedes=replaced
    )
    far = await remember(agent, "The proxy has port 80.", topic="Proxy")
    await remember(agent, TUESDAYS, topic="Releases")
    await remember(agent, "The database listens on port 1.", scope="CLIENT", scopeKey="Acme")
    new = memory_input("The database listens on port 5433.", topic="Database")
    assert ids((await agent.ask(REMEMBER % "similar { id }", input=new))["similar"]) == [close, far]


async def test_superseding_keeps_the_old_memory_readable_and_its_scope(agent):
    old = await remember(agent, TUESDAYS, scope="CLIENT", scopeKey="Acme")
    note = await derived(agent, old)
    new = await remember(agent, WEDNESDAYS, supersedes=old)
    assert await remember(agent, WEDNESDAYS, supersedes=old) == new
    assert await listed(agent, client="Acme") == {new}
    assert await listed(agent) == set()
    assert await memory(agent, old, "supersededBy { id supersedes { id } }") == {
        "supersededBy": {"id": new, "supersedes": [{"id": old}]}
    }
    assert await causes(agent, note) == {old}


async def test_only_one_of_two_simultaneous_corrections_wins(agent):
    old = await remember(agent, TUESDAYS)
    answers = await asyncio.gather(
        *(
            agent.send(REMEMBER % "id", input=memory_input(text, supersedes=old))
            for text in (WEDNESDAYS, "Releases ship on Thursdays.")
        )
    )
    assert [e["extensions"]["code"] for a in answers for e in a.get("errors", ())] == ["CONFLICT"]
    [winner] = [a["data"]["remember"]["id"] for a in answers if "errors" not in a]
    assert await listed(agent) == {winner}


async def test_a_person_brings_back_what_a_wrong_correction_replaced(person, agent):
    old = await remember(agent, TUESDAYS)
    note = await derived(agent, old)
    new = await remember(agent, WEDNESDAYS, supersedes=old)
    await person.ask(RESTORE, id=old)
    assert await listed(person) == {new}
    await person.ask(RETRACT, id=new)
    assert await agent.code(RESTORE, id=old) == "FORBIDDEN"
    await person.ask(RESTORE, id=old)
    assert (await listed(person), await causes(person, note)) == ({old}, set())


async def test_an_agent_cannot_repeat_its_way_past_a_persons_refutation(person, agent):
    _, kept = await inferred(agent, TUESDAYS)
    await person.ask(REFUTE, id=(await claims(person, kept))[0])
    assert await remember(agent, TUESDAYS) == (await inferred(agent, TUESDAYS))[1] == kept
    assert await belief(person, kept) == "REFUTED"
    await inferred(person, TUESDAYS)
    assert await belief(person, kept) == "INFERENCE"


async def test_quoting_a_retracted_turn_again_revives_nothing_until_it_is_said_anew(agent):
    _, [turn] = await record(agent, run_input(TUESDAYS))
    kept = await remember(agent, TUESDAYS, TUESDAYS)
    await agent.ask(RETRACT, id=turn)
    await remember(agent, TUESDAYS, TUESDAYS)
    assert await belief(agent, kept) == "REFUTED"
    await record(agent, run_input(TUESDAYS))
    assert await belief(agent, kept) == "INFERENCE"


async def test_scopes_decide_what_lists_and_search_show(person, agent):
    create = "mutation($n: String!, $w: ID) { createProject(name: $n, workspaceId: $w) { id } }"
    site = (await person.ask(create, n="Site", w=await person.workspace()))["id"]
    shop = (await person.ask(create, n="Shop"))["id"]
    everywhere = await remember(agent, TUESDAYS)
    of_site, of_shop, of_client, mine, theirs = [
        await remember(agent, TUESDAYS, scope=scope, scopeKey=key)
        for scope, key in [
            ("PROJECT", site),
            ("PROJECT", shop),
            ("CLIENT", "Acme"),
            ("AGENT", None),
            ("AGENT", "reviewer"),
        ]
    ]
    shared = {everywhere, of_site, of_shop}
    for caller, only, expected in [
        (person, {}, shared),
        (agent, {}, shared | {mine}),
        (person, {"client": "ACME"}, shared | {of_client}),
        (person, {"allScopes": True}, shared | {of_client, mine, theirs}),
    ]:
        assert await listed(caller, **only) == expected
        assert set(await caller.search("Tuesdays", **only)) == expected
    assert await listed(agent, projectId=site) == {of_site}
    assert set(await agent.search("Tuesdays", projectId=site)) == {everywhere, of_site, mine}


async def test_an_expired_memory_leaves_reads_at_once_and_can_be_said_anew(agent):
    past = (datetime.now(UTC) - timedelta(seconds=1)).isoformat()
    expired = await remember(agent, TUESDAYS, expiresAt=past)
    assert (await listed(agent), await agent.search("Tuesdays")) == (set(), [])
    assert await memory(agent, expired, "expired") == {"expired": True}
    current = await remember(agent, TUESDAYS)
    assert await remember(agent, TUESDAYS, expiresAt=past) == current
    assert await listed(agent) == {current}


async def test_as_of_selects_what_was_held_and_believed_then(person):
    moments = []

    async def then(*expected):
        moments.append((datetime.now(UTC).isoformat(), expected))

    await then()
    entry, old = await inferred(person, TUESDAYS)
    await then(old, "INFERENCE")
    await person.ask(RETRACT, id=entry)
    await then()
    await person.ask(RESTORE, id=entry)
    await person.ask(VERIFY, id=(await claims(person, old))[0])
    await then(old, "FACT")
    new = await remember(person, WEDNESDAYS, supersedes=old)
    await then(new, "UNVERIFIED")
    await person.ask(RETRACT, id=new)
    await then()
    for moment, expected in moments:
        assert await listed(person, f'asOf: "{moment}"') == set(expected[:1])
        facts = await listed(person, f'asOf: "{moment}" belief: [FACT]')
        assert facts == ({old} if "FACT" in expected else set())
    history = (await memory(person, old, "history { after claim { id } }"))["history"]
    own = [change["after"] for change in history if not change["claim"]]
    assert own == ["superseded", "fact", "inference", "refuted"]


async def test_claims_come_a_page_at_a_time(agent):
    entries = await agent.entries(*[TUESDAYS] * 5)
    kept = await remember(agent, TUESDAYS, *((entry, TUESDAYS) for entry in entries))
    every = await claims(agent, kept)
    await agent.ask(REFUTE, id=every[2])
    page = await memory(agent, kept, f'claims(first: 2, after: "{every[0]}") {{ id }}')
    assert ids(page["claims"]) == every[1:3]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE claims SET status = 'fact' WHERE memory_id = $1",
        "UPDATE claims SET verified_by = (caller()).user_id WHERE memory_id = $1",
        "UPDATE memory_items SET belief = 'fact' WHERE memory_id = $1",
        "UPDATE nodes SET state = 'fact' WHERE id = $1",
        "INSERT INTO claims (workspace_id, memory_id, verified_by) "
        "SELECT workspace_id, id, author_id FROM nodes WHERE id = $1",
    ],
)
async def test_postgresql_itself_gives_an_agent_no_fact(agent, statement):
    kept = await remember(agent, TUESDAYS)
    async with agent.api.database.session(agent.token) as db:
        with pytest.raises(Exception, match=r"Only a person|permission denied|only be updated to"):
            await db.write(lambda: db.execute(statement, kept))
    assert await belief(agent, kept) == "UNVERIFIED"


async def test_promoting_again_changes_nothing_and_undoes_nothing(person, agent):
    entry = await agent.entry(TUESDAYS)
    kept = (await promote(agent, TUESDAYS, entry, TUESDAYS))["id"]
    assert await promote(agent, TUESDAYS, entry, TUESDAYS) is None
    await agent.ask(REFUTE, id=(await claims(agent, kept))[0])
    assert await promote(agent, "Tuesday is release day.", entry, "on Tuesdays") is None
    assert not (await promote(agent, TUESDAYS, await agent.entry(TUESDAYS), TUESDAYS))["changed"]
    assert await belief(agent, kept) == "REFUTED"
    await person.ask(ERASE, id=kept)
    assert await promote(agent, "Tuesday is release day.", entry, "on Tuesdays") is None
    assert await promote(agent, TUESDAYS, await agent.entry(TUESDAYS), TUESDAYS) is None


async def test_words_that_an_agent_remembered_are_not_promoted_a_second_time(agent):
    await remember(agent, "Tuesday is release day.", "ship on Tuesdays")
    _, [turn] = await record(agent, run_input(TUESDAYS))
    assert await promote(agent, TUESDAYS, turn, TUESDAYS) is None


async def test_an_old_turn_imported_late_does_not_bring_back_a_superseded_memory(person, agent):
    old = await fact(person, TUESDAYS)
    new = await remember(person, WEDNESDAYS, supersedes=old)
    late = await agent.entry(TUESDAYS, occurredAt="2020-01-01T00:00:00Z")
    assert (await promote(agent, TUESDAYS, late, TUESDAYS))["id"] == old
    assert await listed(agent) == {new}
