"""Keyword search."""

import random

import pytest

from graph.database import Database
from graph.limits import Limits
from resolvers.api import Api
from tests.people import Caller
from tests.wiki import edit, save

SEARCH = """query($query: String!, $kinds: [NodeKind!], $first: Int! = 20, $after: String) {
    search(query: $query, kinds: $kinds, first: $first, after: $after) {
        truncated pageInfo { hasNextPage endCursor } hits { score snippet node { id } } } }"""
UUID = "3f2b8c1e-7a4d-4e0b-9c55-0d1e2f3a4b5c"
TEXTS = {
    "c++": "The engine is written in C++17.",
    "c#": "The editor is written in C#.",
    "c": "The kernel is written in C.",
    "identifier": "Call get_user_id() before anything else.",
    "spaced": "Ask the user id checker about src and app, in py.",
    "path": "The bug is in /srv/shop/src/app.py:42 again.",
    "uuid": f"Order {UUID} was refunded.",
    "other uuid": "Order 3f2b8c1e-4e0b-7a4d-9c55-0d1e2f3a4b5c was shipped.",
    "accent": "Meet at the Café on Straße 5.",
    "chinese": "我们明天在北京开会讨论预算",
    "japanese": "来週は東京でデータベースの移行を行います",
    "hindi": "बैठक कल दिल्ली में है",
    "option": "Never push with --force ⛔",
    "stems": "The nightly migrations keep running.",
}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("C++", {"c++"}),
        ("c#", {"c#"}),
        ("C", {"c"}),
        ("user_id", {"identifier"}),
        ("src/app.py", {"path"}),
        ("app.py", {"path"}),
        (UUID.upper(), {"uuid"}),
        ("cafe strasse", {"accent"}),
        ("cafe\u0301", {"accent"}),
        ("北京", {"chinese"}),
        ("京", {"chinese", "japanese"}),
        ("データベース", {"japanese"}),
        ("ﾃﾞｰﾀﾍﾞｰｽ", {"japanese"}),
        ("दिल्ली", {"hindi"}),
        ("--force", {"option"}),
        ("⛔", {"option"}),
        ("migration runs", {"stems"}),
        ("written engine", {"c++"}),
        ('"written engine"', set()),
        ('"engine is written"', {"c++"}),
        ("engine OR kernel", {"c++", "c"}),
        ("written -engine", {"c#", "c"}),
        ('written -"the kernel"', {"c++", "c#"}),
        ("order refunded or kernel", {"uuid", "c"}),
        ("-engine", set()),
        ("", set()),
    ],
)
async def test_search_finds(person, query, expected):
    names = dict(zip(await person.entries(*TEXTS.values()), TEXTS, strict=True))
    assert {names[found] for found in await person.search(query)} == expected


async def test_no_query_is_a_syntax_error(person):
    await person.entry("or and not a b")
    rng = random.Random(1)
    pieces = [*"\"'\\&|!()<>:*-_#+ \n%́ﷺ京a", "or", "<->", " or ", "x" * 3000]
    for _ in range(150):
        query = "".join(rng.choices(pieces, k=rng.randint(1, 3 if rng.random() < 0.5 else 12)))
        assert "errors" not in await person.send(SEARCH, query=query[:9000]), query


async def test_a_long_text_is_searchable_to_its_last_line(person):
    lines = [f"line{n} token{n * 7} filler" for n in range(42_000)]
    text = "\n".join(["Opening aardvark.", *lines, "Closing zebra crossing."])
    assert len(text) > 2**20
    entry = await person.entry(text)

    [hit] = (await person.ask(SEARCH, query="zebra"))["hits"]

    assert "Closing zebra crossing." in hit["snippet"]
    assert len(hit["snippet"]) < 300
    assert await person.search("aardvark zebra") == [entry]
    assert await person.search("aardvark -zebra") == []


async def test_a_phrase_is_found_wherever_the_text_is_cut(person):
    words = [f"w{n}" for n in range(700)]
    entry = await person.entry(" ".join(words))
    for start in range(180, 260, 4):
        assert await person.search(f'"{" ".join(words[start : start + 40])}"') == [entry]


async def test_titles_and_repetition_rank_higher(person):
    once, often, in_title, titled = await person.entries(
        "A long note that names the harbour once among a good many other words.",
        "Harbour dues, harbour pilots and harbour charts.",
        {"title": "Harbour opening hours", "content": "From six."},
        {"title": "Harbour", "content": "Where ships wait."},
    )
    assert await person.search("harbour") == [titled, in_title, often, once]


async def test_search_narrows_by_kind_and_filter(person):
    tagged, archived, plain = await person.entries(
        {"content": "tide", "tags": ["Sea"]}, "tide", "tide"
    )
    await person.ask("mutation($id: ID!) { archiveEntry(id: $id) { id } }", id=archived)
    insight = await person.ask('mutation { addInsight(input: {title: "T", body: "tide"}) { id } }')

    assert set(await person.search("tide")) == {tagged, plain, insight["id"]}
    assert await person.search("tide", tags=["sea"]) == [tagged]
    assert archived in await person.search("tide", includeHidden=True)
    only = await person.ask(SEARCH, query="tide", kinds=["INSIGHT"])
    assert [hit["node"] for hit in only["hits"]] == [insight]


async def test_search_follows_a_node_from_project_to_project(person):
    made = [await person.ask(f'mutation {{ createProject(name: "{n}") {{ id }} }}') for n in "AB"]
    one, another = (project["id"] for project in made)
    entry, loose = await person.entries({"content": "tide", "projectId": one}, "tide")
    page, later = await save(person, "P", "tide", projectIds=[one]), await save(person, "Q", "tide")
    remember = "mutation($input: MemoryInput!) { remember(input: $input) { id } }"
    fact = {"topic": "Sea", "content": "The tide turns."}
    general = (await person.ask(remember, input=fact))["id"]
    own = (await person.ask(remember, input=fact | {"scope": "PROJECT", "scopeKey": one}))["id"]
    assert set(await person.search("tide", projectId=one)) == {entry, page, general, own}

    for moved in (entry, loose):
        move = "mutation($id: ID!, $to: ID) { moveEntry(id: $id, projectId: $to) { id } }"
        await person.ask(move, id=moved, to=another)
    for moved, projects in ((page, [another]), (later, [one, another])):
        move = (
            "mutation($id: ID!, $to: [ID!]!) { setPageProjects(id: $id, projectIds: $to) { id } }"
        )
        await person.ask(move, id=moved, to=projects)
    await edit(person, later, "Another tide.")
    assert set(await person.search("tide", projectId=one)) == {later, general, own}
    assert set(await person.search("tide", projectId=another)) == {
        entry,
        loose,
        page,
        later,
        general,
    }


async def test_pages_of_hits_neither_skip_nor_repeat_while_others_write(person):
    ids = await person.entries(*[f"tide {'tide ' * (n % 4)}" for n in range(30)])
    seen, page_info = [], {"hasNextPage": True, "endCursor": None}
    while page_info["hasNextPage"]:
        page = await person.ask(SEARCH, query="tide", first=7, after=page_info["endCursor"])
        seen += [hit["node"]["id"] for hit in page["hits"]]
        page_info = page["pageInfo"]
        await person.entry("tide tide")
    assert len(seen) == len(set(seen))
    assert set(ids) <= set(seen)


async def test_too_many_matches_say_so_and_keep_the_title_match(person, database_url):
    await person.entries(*["tide"] * 50)
    titled = await person.entry("Twice a day.", title="Tide")
    await person.entries(*["tide"] * 50)
    database = await Database.connect(database_url, Limits(search_candidates=20))
    try:
        found = await Caller(Api(database), person.token, person.user_id).ask(SEARCH, query="tide")
    finally:
        await database.close()

    assert found["truncated"]
    assert found["hits"][0]["node"]["id"] == titled
    assert not (await person.ask(SEARCH, query="tide"))["truncated"]


async def test_a_neighbours_text_does_not_move_scores(person, other):
    await person.entries("tide table", "tide")
    before = await person.ask(SEARCH, query="tide or table")
    await other.entries(*["tide"] * 20)
    assert await person.ask(SEARCH, query="tide or table") == before
