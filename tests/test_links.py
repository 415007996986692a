"""The rules for writing links."""

import asyncio

import pytest

ADD = """mutation($inputs: [LinkInput!]!) { addLinks(inputs: $inputs) {
    id status anchor quote quoteSpan { start end } source { id } } }"""
RETIRE = "mutation($id: ID!) { retireLink(id: $id) { status } }"
ACCEPT = "mutation($id: ID!) { acceptLink(id: $id) { status } }"


def link(source, rel, target, **fields):
    return {"sourceId": source, "rel": rel, "targetId": target, **fields}


async def test_adding_a_link_again_returns_it_and_revives_it(person):
    a, b = await person.entries("one two", "b")
    [first] = await person.ask(ADD, inputs=[link(a, "MENTIONS", b, anchor="top", quote="one")])
    assert await person.ask(RETIRE, id=first["id"]) == {"status": "RETIRED"}
    again = await person.ask(ADD, inputs=[link(a, "MENTIONS", b, anchor="end", quote="two")] * 2)
    assert again == [first, first]


async def test_a_symmetric_link_is_one_link_from_either_end(person):
    a, b = await person.entries("a", "b")
    writes = [person.link(*ends) for ends in [(b, "RELATES", a), (a, "RELATES", b)] * 4]
    assert len(set(await asyncio.gather(*writes))) == 1
    made = await person.ask(ADD, inputs=[link(b, "CONTRADICTS", a), link(a, "CONTRADICTS", b)])
    assert made[0] == made[1]
    assert made[0]["source"] == {"id": b}


async def test_a_symmetric_link_takes_no_quote_of_its_target(person):
    a, b = await person.entries("alpha", "beta")
    [first] = await person.ask(ADD, inputs=[link(a, "RELATES", b)])
    backwards = link(b, "RELATES", a, anchor="top", quote="beta")
    assert await person.ask(ADD, inputs=[backwards]) == [first]
    [quoted] = await person.ask(ADD, inputs=[link(a, "RELATES", b, quote="pha")])
    assert quoted == {**first, "quote": "pha", "quoteSpan": {"start": 2, "end": 5}}


async def test_a_proposed_link_counts_once_it_is_accepted(person):
    a, b = await person.entries("a", "b")
    counts = "active: links { totalCount } proposed: links(status: PROPOSED) { totalCount }"
    proposal = await person.link(a, "PART_OF", b, proposed=True)
    assert [c["totalCount"] for c in (await person.node(a, counts)).values()] == [0, 1]
    await person.ask(ACCEPT, id=proposal)
    await person.link(a, "PART_OF", b, proposed=True)
    assert [c["totalCount"] for c in (await person.node(a, counts)).values()] == [1, 0]


async def test_a_link_needs_two_different_nodes_of_one_workspace(person):
    a = await person.entry("a")
    elsewhere = await person.entry("b", workspaceId=await person.workspace())
    for target, code in [(a, "BAD_INPUT"), (elsewhere, "BAD_INPUT"), ("e_0", "NOT_FOUND")]:
        error = await person.error(ADD, inputs=[link(a, "RELATES", target)])
        assert (error["code"], error["field"]) == (code, "targetId")


@pytest.mark.parametrize("quote", ["port 5432", "use port\n5432", " e  port 54 ", "😀 We use"])
async def test_a_quote_is_found_whitespace_aside(person, quote):
    text = "😀\tWe use\r\n  port   5432 here."
    claim, source = await person.entries("claim", text)
    [made] = await person.ask(ADD, inputs=[link(claim, "DERIVED_FROM", source, quote=quote)])
    assert text[made["quoteSpan"]["start"] : made["quoteSpan"]["end"]].split() == quote.split()


async def test_a_quote_must_be_in_the_text_it_cites(person):
    a, b = await person.entries("alpha", "beta")
    for rel, quote in [("DERIVED_FROM", "alpha"), ("MENTIONS", "beta"), ("MENTIONS", "Alpha")]:
        error = await person.error(ADD, inputs=[link(a, rel, b, quote=quote)])
        assert (error["code"], error["field"]) == ("BAD_INPUT", "quote")


@pytest.mark.parametrize("rel", ["PART_OF", "DERIVED_FROM", "MERGED_INTO"])
async def test_no_way_of_writing_closes_a_cycle(person, rel):
    a, b, c = await person.entries("a", "b", "c")
    ring = [link(a, rel, b), link(b, rel, c), link(c, rel, a)]
    assert await person.code(ADD, inputs=ring) == "CONFLICT"
    first, _ = await person.ask(ADD, inputs=ring[:2])
    assert await person.code(ADD, inputs=ring[2:]) == "CONFLICT"
    assert await person.code(ACCEPT, id=await person.link(c, rel, a, proposed=True)) == "CONFLICT"

    await person.ask(RETIRE, id=first["id"])
    await person.ask(ADD, inputs=ring[2:])
    assert await person.code(ADD, inputs=ring[:1]) == "CONFLICT"


async def test_simultaneous_writes_cannot_close_a_cycle(person):
    for _ in range(8):
        nodes = await person.entries(*"abcd")
        ring = [link(nodes[n - 1], "PART_OF", nodes[n]) for n in range(4)]
        responses = await asyncio.gather(*(person.send(ADD, inputs=[one]) for one in ring))
        codes = [e["extensions"]["code"] for r in responses for e in r.get("errors", [])]
        assert codes == ["CONFLICT"]


async def test_the_refusal_of_a_cycle_names_the_field_that_would_close_it(person):
    a, b = await person.entries("a", "b")
    await person.link(a, "PART_OF", b)
    proposal = await person.link(b, "PART_OF", a, proposed=True)
    assert (await person.error(ADD, inputs=[link(b, "PART_OF", a)]))["field"] == "targetId"
    assert (await person.error(ACCEPT, id=proposal))["field"] == "id"
