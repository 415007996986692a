"""Saving, naming and linking pages."""

import asyncio

import pytest

from tests.wiki import SAVE, edit, linked, named, read, save, tag_names, titles

RENAME = "mutation($id: ID!, $title: String!) { renamePage(id: $id, title: $title) { slug } }"
LINKS = """links(direction: OUT) { edges { link {
  id rel anchor quote note quoteSpan { start end version } target { title }
} } }"""


async def links_of(caller, page_id):
    return [edge["link"] for edge in (await read(caller, page_id, LINKS))["edges"]]


async def test_an_edit_names_the_version_it_replaces(person):
    page = await save(person, "Plan", "one", summary="kept")
    for stale in ({}, {"expectedVersion": 2}):
        error = await person.error(SAVE, input={"title": "plan", "content": "two", **stale})
        assert (error["code"], error["field"]) == ("CONFLICT", "expectedVersion")

    assert await save(person, "Plan", "two", expectedVersion=1) == page
    await save(person, "Plan", "two", expectedVersion=2)

    assert await read(person, page, "version content summary") == {
        "version": 2,
        "content": "two",
        "summary": "kept",
    }


async def test_one_of_several_simultaneous_edits_wins(person):
    page = await save(person, "Plan", "first")
    drafts = [{"title": "Plan", "content": f"edit {n}", "expectedVersion": 1} for n in range(5)]

    results = await asyncio.gather(*(person.send(SAVE, input=draft) for draft in drafts))

    [winner] = [d for d, result in zip(drafts, results, strict=True) if "errors" not in result]
    assert await read(person, page, "content") == winner["content"]


async def test_every_revision_can_be_read_back_page_by_page(person, agent):
    page = await save(person, "Plan", "one")
    await edit(agent, page, "two")
    await edit(person, page, "three")
    fields = "{ totalCount nodes { content agent } pageInfo { endCursor hasNextPage } }"

    first = await read(person, page, f"revisions(first: 2) {fields}")
    rest = await read(
        person, page, f'revisions(after: "{first["pageInfo"]["endCursor"]}") {fields}'
    )

    assert [(r["content"], r["agent"]) for r in first["nodes"] + rest["nodes"]] == [
        ("three", None),
        ("two", "planner"),
        ("one", None),
    ]
    assert (first["totalCount"], rest["pageInfo"]["hasNextPage"]) == (3, False)
    assert await read(person, page, "revision(version: 2) { content }") == {"content": "two"}
    assert await read(person, page, "revision(version: 4) { content }") is None


async def test_a_stub_is_hidden_until_filled_and_keeps_its_id(person):
    source = await save(person, "Source", "[[Road Map]] and [[road-map]], ![[map.png]]")
    [(_, stub)] = await linked(person, source)
    assert await titles(person) == ["Source"]
    assert await titles(person, "STUB") == ["Road Map"]
    assert await person.search("road") == [source]

    assert await save(person, "Road map", "Written.") == stub
    assert await read(person, stub, "status version") == {"status": "DRAFT", "version": 1}
    assert await linked(person, stub, "IN") == {("MENTIONS", source)}


async def test_no_choice_of_status_lists_the_usual_pages(person):
    await save(person, "Written", "[[Unwritten]]")
    assert await person.ask("{ pages(status: []) { totalCount } }") == {"totalCount": 1}


async def test_a_new_alias_takes_over_a_stub_with_its_links(person):
    source = await save(person, "Source", "[[PG]]")
    entry = await person.entry("A note")
    await person.link(entry, "MENTIONS", await named(person, "pg"))
    page = await save(person, "PostgreSQL")

    await edit(person, page, "", aliases=["PG"])
    assert await linked(person, page, "IN") == {("MENTIONS", source), ("MENTIONS", entry)}
    assert await titles(person, "STUB") == []
    assert await named(person, "pg") == page


async def test_a_dropped_alias_leads_nowhere(person):
    page = await save(person, "PostgreSQL", "---\naliases: [PG]\n---\n")
    await save(person, "Source", "[[PG]]")
    assert await read(person, page, "aliases") == ["PG"]

    await edit(person, page, "No front matter.")

    assert await linked(person, page, "IN") == set()
    assert await titles(person, "STUB") == ["PG"]


async def test_a_link_has_its_anchor_and_a_quote_at_its_span(person):
    page = await save(person, "Source", "[[Target]]")
    [before] = await links_of(person, page)
    text = "🌊 first\r\n- Read [[Target#Part|this]] twice. \r\n[[Target#Later]]"

    await edit(person, page, text)

    [link] = await links_of(person, page)
    span = link["quoteSpan"]
    assert (link["id"], link["anchor"], span["version"]) == (before["id"], "Part", 2)
    assert link["quote"] == text[span["start"] : span["end"]] == "Read [[Target#Part|this]] twice."


async def test_an_edit_touches_only_links_that_the_text_made(person):
    a, b, c = [await save(person, title) for title in "ABC"]
    page = await save(person, "Source", "[[A]] [[B]] [[Source]]")
    await person.link(page, "MENTIONS", b)
    await person.link(page, "RELATES", c)

    await edit(person, page, "No links.")
    assert await linked(person, page) == {("MENTIONS", b), ("RELATES", c)}
    await edit(person, page, "[[A]]")
    assert ("MENTIONS", a) in await linked(person, page)


async def test_typed_lines_map_to_relations_and_keep_their_wording(person):
    text = '- part_of [[A]]\n- "is a rival of" [[B]] (so far)\n- based_on [[C]]\n- See [[D]]'
    links = await links_of(person, await save(person, "Source", text))
    assert {link["target"]["title"]: (link["rel"], link["note"]) for link in links} == {
        "A": ("PART_OF", "part_of"),
        "B": ("RELATES", "is a rival of"),
        "C": ("DERIVED_FROM", "based_on"),
        "D": ("MENTIONS", None),
    }


async def test_a_typed_line_that_would_close_a_cycle_only_relates(person):
    a = await save(person, "A", "- part_of [[B]]")
    b = await save(person, "B", "- part_of [[A]]")
    assert await linked(person, b, "BOTH") == {("PART_OF", a), ("RELATES", a)}
    assert await linked(person, b) == {("RELATES", a)}


async def test_a_symmetric_link_stays_while_either_text_makes_it(person):
    a = await save(person, "A", "- relates_to [[B]]")
    b = await save(person, "B", "- pairs_with [[A]]")

    await edit(person, a, "")
    assert [link["quote"] for link in await links_of(person, a)] == ["pairs_with [[A]]"]
    await edit(person, b, "")
    assert await linked(person, a) == set()


async def test_removing_cited_words_makes_what_cited_them_stale(person):
    page = await save(person, "Plan", "We ship on Tuesday. The port is 5432.")
    day, port, further = await person.entries("day", "port", "further")
    await person.link(day, "DERIVED_FROM", page, quote="ship on Tuesday")
    await person.link(port, "DERIVED_FROM", page, quote="port is 5432")
    await person.link(further, "DERIVED_FROM", day)

    await edit(person, page, "The port\nis 5432. We ship on Friday.")

    stale = [(await person.node(node, "stale"))["stale"] for node in (day, port, further)]
    assert stale == [True, False, True]
    await person.ask("mutation($id: ID!) { review(id: $id) { id } }", id=day)
    await edit(person, page, "The port is 5432.")
    assert await person.node(day, "stale") == {"stale": False}


async def test_accepting_a_link_whose_words_are_gone_makes_its_source_stale(person):
    page = await save(person, "Plan", "We ship on Tuesday. The port is 5432.")
    sources = await person.entries("day", "port")
    proposals = [
        await person.link(source, "DERIVED_FROM", page, quote=quote, proposed=True)
        for source, quote in zip(sources, ("Tuesday", "5432"), strict=True)
    ]
    await edit(person, page, "The port is 5432.")

    accept = "mutation($id: ID!) { acceptLink(id: $id) { source { stale } } }"
    stale = [(await person.ask(accept, id=proposal))["source"]["stale"] for proposal in proposals]
    assert stale == [True, False]


async def test_a_quote_that_races_an_edit_is_refused_or_made_stale(person):
    add = "mutation($input: LinkInput!) { addLink(input: $input) { id } }"
    for turn in range(5):
        page, entry = await save(person, f"Plan {turn}", "old words"), await person.entry("cites")
        link = {"sourceId": entry, "targetId": page, "rel": "DERIVED_FROM", "quote": "old words"}

        async def cite(link=link, delay=turn / 1000):
            await asyncio.sleep(delay)
            return await person.send(add, input=link)

        _, cited = await asyncio.gather(save(person, f"Plan {turn}", expectedVersion=1), cite())

        assert await person.node(entry, "stale") == {"stale": "errors" not in cited}


async def test_names_that_differ_only_in_signs_or_script_stay_apart(person):
    names = ["C", "C++", "C#", "日本語", "हिन्दी", "🌊", "???", "!!!", "C/???", "x" * 500]
    pages = [await save(person, name) for name in names]
    source = await save(person, "Source", " ".join(f"[[{name}]]" for name in names))

    assert [await named(person, name) for name in names] == pages
    assert await linked(person, source) == {("MENTIONS", page) for page in pages}


async def test_an_old_name_leads_to_a_renamed_page_until_another_takes_it(person):
    page = await save(person, "Plan")
    assert await person.ask(RENAME, id=page, title="Plan 2030") == {"slug": "plan-2030"}
    source = await save(person, "Source", "[[Plan]]")
    assert await named(person, "plan") == page
    assert await linked(person, source) == {("MENTIONS", page)}
    assert await person.code(RENAME, id=source, title="Plan 2030") == "CONFLICT"
    assert await person.code(SAVE, input={"title": "Plan", "content": ""}) == "CONFLICT"

    successor = await save(person, "Plan", slug="plan")
    assert await linked(person, source) == {("MENTIONS", successor)}


async def test_archiving_hides_a_page_and_undoing_it_restores_its_status(person):
    page = await save(person, "Plan", "kelp")
    archive = "mutation($id: ID!, $to: Boolean!) { archivePage(id: $id, archived: $to) { status } }"
    await person.ask("mutation($id: ID!) { publishPage(id: $id) { id } }", id=page)

    await person.ask(archive, id=page, to=True)
    assert (await titles(person), await person.search("kelp")) == ([], [])
    assert await person.ask(archive, id=page, to=False) == {"status": "PUBLISHED"}


async def test_tags_in_the_text_follow_it_and_others_stay(person):
    page = await save(person, "Plan", "---\ntags: [old]\n---\n#kept", tags=["by-hand"])
    await edit(person, page, "#Kept #new")
    assert await tag_names(person, page) == ["by-hand", "kept", "new"]
    await edit(person, page, "#new", tags=[])
    assert await tag_names(person, page) == ["new"]


async def test_a_frontend_learns_where_each_written_link_leads(person):
    target = await save(person, "Target")
    text = "---\nsize: 3\n---\n[[target|shown]] `[[no]]` ![[a.png]] [[#Top]]"
    source = await save(person, "Source", text)

    page = await read(person, source, "properties bodyStart wikilinks { start end page { id } }")

    assert (page["properties"], text[page["bodyStart"]]) == ({"size": 3}, "[")
    assert [(text[w["start"] : w["end"]], w["page"]) for w in page["wikilinks"]] == [
        ("[[target|shown]]", {"id": target}),
        ("![[a.png]]", None),
        ("[[#Top]]", {"id": source}),
    ]


async def test_a_slug_prefers_the_personal_workspace_and_never_guesses(person, other):
    first, second = await person.workspace(VIEWER=other), await person.workspace()
    shared = await save(person, "Plan", workspaceId=first)
    assert await named(person, "plan") == shared
    await save(person, "Plan", workspaceId=second)
    assert await person.code('{ page(slug: "plan") { id } }') == "BAD_INPUT"
    own = await save(person, "Plan")
    assert (await named(person, "plan"), await named(other, "plan")) == (own, shared)
    draft = {"id": shared, "title": "Plan", "content": "", "expectedVersion": 1}
    assert await other.code(SAVE, input=draft) == "FORBIDDEN"


async def test_a_page_goes_to_the_workspace_of_its_project(person):
    team = await person.workspace()
    made = f'mutation {{ createProject(name: "Kelp", workspaceId: "{team}") {{ id }} }}'
    project = (await person.ask(made))["id"]
    page = await save(person, "Plan", projectIds=[project])
    assert await read(person, page, "workspace { id } projects { name }") == {
        "workspace": {"id": team},
        "projects": [{"name": "Kelp"}],
    }
    clear = "mutation($id: ID!) { setPageProjects(id: $id, projectIds: []) { projects { id } } }"
    assert await person.ask(clear, id=page) == {"projects": []}


@pytest.mark.parametrize(
    ("fields", "code", "field"),
    [
        ({"title": " "}, "BAD_INPUT", "title"),
        ({"aliases": ["x" * 201]}, "LIMIT_EXCEEDED", "aliases"),
        ({"tags": [" "]}, "BAD_INPUT", "tags"),
        ({"projectIds": ["j_0"]}, "NOT_FOUND", "projectIds"),
        ({"expectedVersion": 3}, "CONFLICT", "expectedVersion"),
        ({"content": "x" * 5_000_000}, "LIMIT_EXCEEDED", "content"),
    ],
)
async def test_bad_input_names_its_field_and_changes_nothing(person, fields, code, field):
    error = await person.error(SAVE, input={"title": "Plan", "content": "[[Other]]", **fields})
    assert (error["code"], error["field"]) == (code, field)
    assert await titles(person, "DRAFT", "STUB") == []
