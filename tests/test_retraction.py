import asyncio

from tests.belief import (
    REFUTE,
    RESTORE,
    RETRACT,
    REVIEW,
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
    record,
    refusal,
    remember,
    run_input,
    save_page,
)

SAID = "We host on Hetzner."
RETIRE = "mutation($id: ID!) { retireLink(id: $id) { status } }"


async def test_retracting_refutes_and_makes_stale_and_restoring_undoes_it(agent):
    entry, kept = await inferred(agent, SAID)
    page = await save_page(agent, "Hosting", "Text.")
    await agent.link(page, "DERIVED_FROM", kept)
    note = await derived(agent, page)

    preview = await agent.ask(RETRACT, id=entry, dry=True)
    assert (preview["affectedCount"], set(ids(preview["affected"]))) == (3, {kept, page, note})
    assert (await belief(agent, kept), await causes(agent, note)) == ("INFERENCE", set())
    assert await memory(agent, kept, "history { after }") == {"history": []}

    assert await agent.ask(RETRACT, id=entry) == preview
    assert (await belief(agent, kept), await causes(agent, note)) == ("REFUTED", {entry})
    assert await agent.search("Hetzner") == []
    assert await agent.node(entry, "retractionReason stale") == {
        "retractionReason": "Wrong.",
        "stale": False,
    }
    assert await refusal(agent, "We have a host.", (entry, "host")) == "CONFLICT"

    await agent.ask(RESTORE, id=entry)
    assert (await belief(agent, kept), await causes(agent, note)) == ("INFERENCE", set())


async def test_a_memory_with_other_sound_evidence_holds_until_that_goes_too(agent):
    (first, kept), (second, _) = await inferred(agent, SAID), await inferred(agent, SAID)
    note = await derived(agent, kept)
    assert (await agent.ask(RETRACT, id=first))["affectedCount"] == 0
    assert (await belief(agent, kept), await causes(agent, note)) == ("INFERENCE", set())
    await agent.ask(RETRACT, id=second)
    assert (await belief(agent, kept), await causes(agent, note)) == ("REFUTED", {first, second})
    await agent.ask(RESTORE, id=first)
    assert (await belief(agent, kept), await causes(agent, note)) == ("INFERENCE", set())


async def test_evidence_that_falls_with_the_same_source_is_not_sound(agent):
    origin = await agent.entry("Minutes.")
    (first, kept), (second, _) = await inferred(agent, SAID), await inferred(agent, SAID)
    await agent.link(first, "DERIVED_FROM", origin)
    await agent.link(second, "DERIVED_FROM", await derived(agent, origin))
    await agent.ask(RETRACT, id=origin)
    assert (await belief(agent, kept), await causes(agent, kept)) == ("INFERENCE", {origin})


async def test_new_evidence_clears_only_what_came_through_its_memory(agent):
    entry, kept = await inferred(agent, SAID)
    through, both = await derived(agent, kept), await derived(agent, kept, entry)
    await agent.ask(RETRACT, id=entry)
    await inferred(agent, SAID)
    assert [await causes(agent, node) for node in (kept, through, both)] == [set(), set(), {entry}]


async def test_a_fact_outlives_its_evidence_but_goes_stale(person, agent):
    entry = await person.entry(SAID)
    kept = await fact(person, SAID, (entry, SAID))
    await agent.ask(RETRACT, id=entry)
    assert (await belief(person, kept), await causes(person, kept)) == ("FACT", {entry})


async def test_refuting_the_last_claim_makes_dependents_stale_until_one_is_verified(person, agent):
    _, kept = await inferred(agent, SAID)
    await remember(agent, SAID)
    note = await derived(agent, kept)
    quoted, bare = await claims(agent, kept)
    await agent.ask(REFUTE, id=quoted)
    assert (await belief(agent, kept), await causes(agent, note)) == ("UNVERIFIED", set())
    await agent.ask(REFUTE, id=bare)
    assert (await listed(agent), await causes(agent, note)) == (set(), {kept})
    assert await listed(agent, "belief: [REFUTED]") == {kept}
    await person.ask(VERIFY, id=bare)
    assert (await belief(agent, kept), await causes(agent, note)) == ("FACT", set())


async def test_restore_undoes_its_own_cause_and_review_the_present_ones(person):
    one, two, three = await person.entries("One.", "Two.", "Three.")
    note = await derived(person, one, two, three)
    await person.ask(RETRACT, id=one)
    await person.ask(RETRACT, id=two)
    await person.ask(RESTORE, id=one)
    later = await derived(person, note)
    assert await causes(person, note) == await causes(person, later) == {two}
    await person.ask(REVIEW, id=note)
    await person.link(note, "DERIVED_FROM", two)
    await person.ask(RETRACT, id=two)
    assert (await causes(person, note), await causes(person, later)) == (set(), {two})
    await person.ask(RETRACT, id=three)
    assert await causes(person, note) == {three}


async def test_what_is_derived_while_its_source_is_retracted_ends_up_stale(agent):
    for n in range(10):
        source, note = await agent.entries("Source.", "Note.")
        middle = await agent.entry(f"Room {n} is ours.")
        await agent.link(middle, "DERIVED_FROM", source)
        steps = [
            agent.link(note, "DERIVED_FROM", middle),
            agent.ask(RETRACT, id=source),
            remember(agent, f"Room {n} is ours.", (middle, "ours")),
        ]
        *_, kept = await asyncio.gather(*steps)
        assert await causes(agent, note) == await causes(agent, kept) == {source}


async def test_a_run_is_retracted_with_its_events_even_those_imported_later(person, agent):
    given = run_input(SAID, "Wrong already.", "Said later.")
    run, [turn, wrong] = await record(agent, given | {"events": given["events"][:2]})
    kept = await remember(agent, SAID, (turn, SAID))
    await person.ask(RETRACT, id=wrong)
    assert ids((await person.ask(RETRACT, id=run))["affected"]) == [kept]
    assert await record(agent, given) == (run, [])
    [late] = await agent.search("later", includeHidden=True)
    assert await agent.code(RESTORE, id=late) == "FORBIDDEN"
    await person.ask(RESTORE, id=run)
    assert await record(agent, given) == (run, [turn, late])
    assert await belief(agent, kept) == "INFERENCE"


async def test_an_edit_that_removes_a_later_claims_words_counts_too(agent):
    page = await save_page(agent, "Hosting", "On Hetzner. In Finland.")
    kept = await remember(agent, SAID, (page, "On Hetzner"), (page, "In Finland"))
    await save_page(agent, "Hosting", "In Finland.", expectedVersion=1)
    assert await causes(agent, kept) == set()
    await save_page(agent, "Hosting", "Elsewhere.", expectedVersion=2)
    assert await causes(agent, kept) == {page}


async def test_claims_follow_their_words_into_a_merged_page(agent):
    old, survivor = await save_page(agent, "Old", SAID), await save_page(agent, "New", "Intro.")
    kept = await remember(agent, SAID, (old, SAID), (survivor, "Intro"))
    merge = "mutation($a: ID!, $b: ID!) { mergePages(from: $a, into: $b) { id } }"
    await agent.ask(merge, a=old, b=survivor)
    await agent.ask(RETRACT, id=survivor)
    assert await belief(agent, kept) == "REFUTED"


async def test_an_agent_cannot_undo_what_a_person_decided(person, agent):
    entry = await person.entry(SAID)
    kept = await fact(person, SAID, (entry, SAID))
    [claim] = await claims(person, kept)
    [edge] = (await person.node(kept, "links { edges { link { id } } }"))["links"]["edges"]
    note = await person.entry("Note.")
    await agent.ask(RETRACT, id=note)
    await person.ask(RETRACT, id=note)
    await agent.ask(RETRACT, id=note)
    for document, target in [
        (RETRACT, kept),
        (REFUTE, claim),
        (RESTORE, note),
        (REVIEW, kept),
        (RETIRE, edge["link"]["id"]),
    ]:
        assert await agent.code(document, id=target) == "FORBIDDEN"
        await person.ask(document, id=target)


async def test_a_viewer_changes_no_belief(person, other):
    kept = await remember(person, SAID, workspaceId=await person.workspace(VIEWER=other))
    [claim] = await claims(other, kept)
    for document, target in [(VERIFY, claim), (REFUTE, claim), (RETRACT, kept), (RESTORE, kept)]:
        assert await other.code(document, id=target) == "FORBIDDEN"
