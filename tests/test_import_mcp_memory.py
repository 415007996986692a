from tests.transcripts import imported, write

GRAPH = """{ pages { nodes { title content entityType
  links { edges { rel link { note source { title } } node { ... on Entry { content } } } }
} } }"""


def entity(name, *observations):
    return {"type": "entity", "name": name, "entityType": "tool", "observations": observations}


def relation(source, wording, target):
    return {"type": "relation", "from": source, "to": target, "relationType": wording}


async def pages_of(caller):
    return {page["title"]: page for page in (await caller.ask(GRAPH))["nodes"]}


def observations(page):
    return [e["node"]["content"] for e in page["links"]["edges"] if e["rel"] == "PART_OF"]


def relations(page):
    links = [edge["link"] for edge in page["links"]["edges"] if edge["rel"] == "RELATES"]
    return [(link["source"]["title"], link["note"]) for link in links]


async def test_entities_observations_and_relations_come_in_once(person, tmp_path):
    path = write(
        tmp_path / "memory.json",
        entity("Kiln", "Runs hot.", "Is old."),
        relation("Kiln", "fires", "Vase"),
        entity("kiln", "Runs hot."),
        {"name": "Kiln", "observations": ["Is old.", "Has a \0 crack."]},
        relation("Vase", "sits in", "Kiln"),
        {"type": "hologram"},
    )
    first = await imported(person, tmp_path)
    await imported(person, write(path, entity("Kiln", "Was mended.")))

    pages = await pages_of(person)
    assert not first.problems and first.counts["unknown records left out"] == 1
    assert {title: page["entityType"] for title, page in pages.items()} == {
        "Kiln": "tool",
        "kiln": "tool",
        "Vase": None,
    }
    assert observations(pages["Kiln"]) == [
        "Runs hot.",
        "Is old.",
        "Has a \ufffd crack.",
        "Was mended.",
    ]
    assert observations(pages["kiln"]) == ["Runs hot."]
    assert relations(pages["Vase"]) == [("Kiln", "fires; Vase sits in Kiln")]


async def test_a_page_that_is_already_there_keeps_its_text(person, tmp_path):
    await person.ask('mutation { savePage(input: {title: "Kiln", content: "Mine."}) { id } }')
    await imported(person, write(tmp_path / "memory.jsonl", entity("Kiln", "Runs hot.")))
    [page] = (await pages_of(person)).values()
    assert (page["content"], observations(page)) == ("Mine.", ["Runs hot."])


async def test_what_was_erased_stays_out(person, tmp_path):
    records = entity("Kiln", "Runs hot.", "Is old."), entity("Vase"), relation("Vase", "in", "Kiln")
    path = write(tmp_path / "memory.jsonl", *records)
    await imported(person, path)
    for node_id in await person.search("hot or Vase"):
        await person.ask("mutation($id: ID!) { erase(id: $id) }", id=node_id)
    assert not (await imported(person, path)).problems
    pages = await pages_of(person)
    assert {title: observations(page) for title, page in pages.items()} == {"Kiln": ["Is old."]}
