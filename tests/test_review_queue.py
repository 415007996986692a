import pytest

from tests.belief import (
    RESTORE,
    RETRACT,
    REVIEW,
    VERIFY,
    belief,
    causes,
    derived,
    fact,
    ids,
    inferred,
    listed,
    memory,
    refusal,
    remember,
)

ACCEPT = "mutation($id: ID!) { acceptCorrection(id: $id) { belief } }"
SETTLE = "mutation($id: ID!, $keep: ID) { settleContradiction(id: $id, keep: $keep) { status } }"
OLD, NEW = "The office is in Lyon.", "The office is in Lille."


async def counts(caller):
    lists = ("contradictions", "corrections", "stale", "unverified")
    queue = await caller.ask(
        f"{{ reviewQueue {{ {' '.join(f'{n} {{ totalCount }}' for n in lists)} }} }}"
    )
    return {name: found["totalCount"] for name, found in queue.items() if found["totalCount"]}


@pytest.fixture
async def proposal(person, agent):
    old = await fact(person, OLD)
    _, new = await inferred(agent, NEW, supersedes=old)
    queue = await person.ask(
        "{ reviewQueue { corrections { nodes { memory { id } fact { id } link { id } } } } }"
    )
    [correction] = queue["corrections"]["nodes"]
    assert (correction["fact"]["id"], correction["memory"]["id"]) == (old, new)
    return old, new, correction["link"]["id"]


async def test_an_agents_correction_of_a_fact_waits_beside_it(person, agent, proposal):
    old, new, link = proposal
    assert await listed(agent) == {old, new}
    assert await memory(agent, old, "belief supersededBy { id } proposedCorrections { id }") == {
        "belief": "FACT",
        "supersededBy": None,
        "proposedCorrections": [{"id": new}],
    }
    for document, target in [
        (ACCEPT, new),
        (SETTLE, link),
        ("mutation($id: ID!) { retireLink(id: $id) { id } }", link),
    ]:
        assert await agent.code(document, id=target) == "FORBIDDEN"
    assert await counts(person) == {"corrections": 1}


@pytest.mark.parametrize("by_link", [False, True])
async def test_one_action_accepts_a_correction(person, proposal, by_link):
    old, new, link = proposal
    note = await derived(person, old)
    await (person.ask(SETTLE, id=link, keep=new) if by_link else person.ask(ACCEPT, id=new))
    assert (await listed(person), await belief(person, new)) == ({new}, "FACT")
    assert (await causes(person, note), await counts(person)) == ({old}, {"stale": 1})
    assert await person.code(ACCEPT, id=new) == "CONFLICT"


async def test_a_rival_correction_stands_against_the_one_accepted(person, agent, proposal):
    old, new, _ = proposal
    rival = await remember(agent, "Everyone works from Nantes.", supersedes=old)
    await person.ask(ACCEPT, id=new)
    assert await counts(person) == {"corrections": 1}
    await person.ask(ACCEPT, id=rival)
    assert (await listed(person), await counts(person)) == ({rival}, {})


async def test_an_unverified_correction_waits_in_one_list_at_a_time(person, agent):
    old = await fact(person, OLD)
    other = await remember(agent, "The door is green.")
    await remember(agent, NEW, supersedes=old)
    assert await counts(person) == {"corrections": 1, "unverified": 1}
    queue = await person.ask("{ reviewQueue { unverified(first: 1) { nodes { id } } } }")
    assert queue["unverified"]["nodes"] == [{"id": other}]
    await person.ask(RETRACT, id=old)
    assert await counts(person) == {"unverified": 2}


async def test_a_rejected_correction_cannot_be_proposed_again(person, agent, proposal):
    old, _, link = proposal
    await person.ask(SETTLE, id=link, keep=old)
    assert await refusal(agent, NEW, supersedes=old) == "CONFLICT"
    assert (await listed(person), await counts(person)) == ({old}, {})


async def test_settling_keeps_one_side_or_both_and_can_be_undone(person, agent):
    (_, one), (_, two) = await inferred(agent, OLD), await inferred(agent, NEW)
    link = await agent.link(one, "CONTRADICTS", two)
    assert await person.code(SETTLE, id=link, keep=link) == "BAD_INPUT"
    await person.ask(SETTLE, id=link, keep=two)
    assert (await listed(person), await counts(person)) == ({two}, {})
    assert await person.code(SETTLE, id=link, keep=one) == "CONFLICT"
    await person.ask(RESTORE, id=one)
    assert await counts(person) == {"contradictions": 1}
    assert await person.ask(SETTLE, id=link) == {"status": "RETIRED"}
    assert (await listed(person), await counts(person)) == ({one, two}, {})


async def test_unverified_claims_of_every_scope_leave_when_verified(person, agent):
    await remember(agent, OLD, scope="AGENT")
    queue = await person.ask("{ reviewQueue { unverified { nodes { strongestClaim { id } } } } }")
    [waiting] = queue["unverified"]["nodes"]
    await person.ask(VERIFY, id=waiting["strongestClaim"]["id"])
    assert await counts(person) == {}


async def test_the_queue_is_paged_across_workspaces_while_it_is_worked_off(person):
    expected = []
    for workspace in (None, await person.workspace()):
        source, *notes = await person.entries(*[{"content": "N", "workspaceId": workspace}] * 4)
        for note in notes:
            await person.link(note, "DERIVED_FROM", source)
        await person.ask(RETRACT, id=source)
        expected += notes
    assert await counts(person) == {"stale": 6}
    document = """query($after: String) { reviewQueue {
      stale(first: 2, after: $after) { nodes { id } pageInfo { hasNextPage endCursor } }
    } }"""
    seen, info = [], {"hasNextPage": True, "endCursor": None}
    while info["hasNextPage"]:
        page = (await person.ask(document, after=info["endCursor"]))["stale"]
        seen, info = seen + ids(page["nodes"]), page["pageInfo"]
        await person.ask(REVIEW, id=seen[-1])
    assert seen == expected[::-1]
