"""The default limits leave room for the largest requests that agents ordinarily make."""

import pytest

NODE = """id title createdAt workspace { name } author { name }
    ... on Entry { content tags { id name } project { name } }"""
TWO_HOPS = f"""query ($id: ID!) {{ node(id: $id) {{ links(first: 200) {{ edges {{ rel node {{
    {NODE}
    links(first: 200) {{ totalCount edges {{ rel direction link {{ quote }} node {{ {NODE} }} }} }}
}} }} }} }} }}"""
WALK = f"""query ($id: ID!) {{ traverse(from: $id, depth: 10, limit: 5000) {{
    visits {{ depth via {{ rel }} node {{ {NODE} }} }}
    links {{ rel source {{ id }} target {{ id }} }}
}} }}"""
BATCH = f"mutation ($inputs: [EntryInput!]!) {{ addEntries(inputs: $inputs) {{ {NODE} }} }}"


@pytest.mark.parametrize("document", [TWO_HOPS, WALK], ids=["two hops", "walk"])
async def test_the_widest_ordinary_queries_are_affordable(person, document):
    assert await person.ask(document, id=await person.entry("start"))


async def test_a_full_batch_can_be_sent_as_variables_or_written_out(person):
    inputs = [{"content": f"note {n}", "tags": ["a", "b"]} for n in range(1_000)]
    assert len(await person.ask(BATCH, inputs=inputs)) == 1_000
    written = " ".join(f'{{content: "note {n}", title: "t", tags: ["a"]}}' for n in range(1_000))
    assert (
        len(await person.ask(f"mutation {{ addEntries(inputs: [{written}]) {{ id }} }}")) == 1_000
    )
