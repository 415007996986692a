"""Merging pages."""

import asyncio

from tests.wiki import MERGE, SAVE, edit, linked, named, read, save, tag_names, titles


def ends(old, survivor):
    return {"from": old, "into": survivor}


async def test_a_merge_moves_text_links_labels_and_names(person):
    old = await save(
        person, "Postgres", "Listens on 5432. [[Port]] [[PostgreSQL]]", tags=["a", "b"]
    )
    survivor = await save(person, "PostgreSQL", "A database. [[Postgres]]", tags=["b", "c"])
    one = await save(person, "One", "[[Postgres]]")
    both = await save(person, "Both", "[[Postgres]] [[PostgreSQL]]")
    entry = await person.entry("The port")
    cited = await person.link(entry, "DERIVED_FROM", old, quote="on 5432", note="mine")

    await person.ask(MERGE, **ends(old, survivor))

    assert await linked(person, survivor) == {("MENTIONS", await named(person, "port"))}
    assert await linked(person, survivor, "IN") == {
        ("MENTIONS", one),
        ("MENTIONS", both),
        ("DERIVED_FROM", entry),
        ("MERGED_INTO", old),
    }
    assert await linked(person, old, "BOTH") == {("MERGED_INTO", survivor)}
    assert await tag_names(person, survivor) == ["a", "b", "c"]
    assert await named(person, "postgres") == survivor
    assert await person.search("listens") == [survivor]
    assert await titles(person, "MERGED") == ["Postgres"]
    link = await person.ask(f'{{ link(id: "{cited}") {{ note quoteSpan {{ start end }} }} }}')
    span, text = link["quoteSpan"], await read(person, survivor, "content")
    assert (link["note"], text[span["start"] : span["end"]]) == ("mine", "on 5432")

    await edit(person, one, "Still [[Postgres]].")
    assert await linked(person, one) == {("MENTIONS", survivor)}
    await edit(person, one, "")
    assert await linked(person, one) == set()


async def test_a_name_follows_a_chain_of_merges(person):
    a, b, c = [await save(person, title, title) for title in "ABC"]
    for pair in ((a, b), (a, b), (b, c)):
        await person.ask(MERGE, **ends(*pair))
    assert await named(person, "a") == c
    assert await read(person, a, "mergedInto { id }") == {"id": c}
    assert await read(person, c, "content") == "C\n\nB\n\nA\n"


async def test_a_stub_can_be_merged_either_way(person):
    source = await save(person, "Source", "[[JS]] [[ECMAScript]]")
    page = await save(person, "JavaScript", "A language.")
    survivor = await named(person, "ecmascript")

    await person.ask(MERGE, **ends(await named(person, "js"), page))
    await person.ask(MERGE, **ends(page, survivor))

    await edit(person, source, "[[JS]]")
    assert await linked(person, source) == {("MENTIONS", survivor)}
    assert await read(person, survivor, "status content") == {
        "status": "DRAFT",
        "content": "A language.",
    }


async def test_a_merge_that_would_close_a_cycle_changes_nothing(person):
    a, b, c = [await save(person, title, title) for title in "ABC"]
    await person.link(a, "PART_OF", b)
    await person.link(b, "PART_OF", c)
    error = await person.error(MERGE, **ends(a, c))
    assert (error["code"], error["field"]) == ("CONFLICT", "into")
    assert await titles(person) == ["A", "B", "C"]


async def test_only_one_of_two_opposite_merges_happens(person):
    a, b = await save(person, "A", "alpha"), await save(person, "B", "beta")
    results = await asyncio.gather(*(person.send(MERGE, **ends(*p)) for p in ((a, b), (b, a))))
    assert [e["extensions"]["code"] for r in results for e in r.get("errors", ())] == ["CONFLICT"]
    assert len(await person.search("alpha beta")) == 1


async def test_an_edit_during_a_merge_is_kept_or_refused(person):
    for turn in range(4):
        old, survivor = await save(person, f"Old {turn}"), await save(person, f"New {turn}")
        draft = {"title": f"Old {turn}", "content": "late words", "expectedVersion": 1}
        calls = [person.send(SAVE, input=draft), person.send(MERGE, **ends(old, survivor))]

        results = await asyncio.gather(*(calls[::-1] if turn % 2 else calls))

        saved = all("errors" not in result for result in results)
        assert await read(person, old, "status") == "MERGED"
        assert await read(person, survivor, "content") == ("late words" if saved else "")
