"""`links`, `traverse`, `path` and `provenance`, compared with networkx."""

import itertools
import random
from dataclasses import dataclass

import networkx as nx
import pytest

from graph.database import Database
from graph.limits import Limits
from resolvers.api import Api
from tests.people import Caller

RELS = ["MENTIONS", "RELATES", "PART_OF", "DERIVED_FROM", "CONTRADICTS", "MERGED_INTO"]
SYMMETRIC = {"RELATES", "CONTRADICTS"}
SUBGRAPH = """truncated links { id }
    visits { depth node { id } via { id source { id } target { id } } }"""
TRAVERSE = f"""query($from: ID!, $rel: [Rel!], $direction: Direction! = BOTH, $depth: Int! = 2,
    $limit: Int! = 200) {{
    traverse(from: $from, rel: $rel, direction: $direction, depth: $depth, limit: $limit)
    {{ {SUBGRAPH} }} }}"""
PATH = f"""query($from: ID!, $to: ID!, $rel: [Rel!], $direction: Direction! = BOTH,
    $maxDepth: Int! = 6) {{
    path(from: $from, to: $to, rel: $rel, direction: $direction, maxDepth: $maxDepth)
    {{ {SUBGRAPH} }} }}"""
LINKS = """query($id: ID!, $rel: [Rel!], $direction: Direction!, $after: String) { node(id: $id) {
    links(rel: $rel, direction: $direction, first: 3, after: $after) {
        totalCount pageInfo { hasNextPage endCursor }
        edges { rel direction link { id } node { id } } } } }"""


async def add_links(person, triples):
    made = []
    for start in range(0, len(triples), 1000):
        made += await person.ask(
            "mutation($inputs: [LinkInput!]!) { addLinks(inputs: $inputs) { id } }",
            inputs=[
                {"sourceId": source, "rel": rel, "targetId": target}
                for source, rel, target in triples[start : start + 1000]
            ],
        )
    return [link["id"] for link in made]


async def add_nodes(person, count):
    ids = []
    for start in range(0, count, 1000):
        ids += await person.entries(*["node"] * min(1000, count - start))
    return ids


@dataclass
class Model:
    nodes: list
    links: dict
    rng: random.Random

    def choices(self):
        rel = self.rng.choice([None, self.rng.sample(RELS, self.rng.randint(1, 4))])
        return {"rel": rel, "direction": self.rng.choice(["OUT", "IN", "BOTH"])}

    def view(self, rel, direction):
        """The steps that a walk with these arguments may take, keyed by link."""
        graph = nx.MultiDiGraph()
        graph.add_nodes_from(self.nodes)
        for link, (source, kind, target) in self.links.items():
            if kind in (rel or RELS):
                if direction != "IN" or kind in SYMMETRIC:
                    graph.add_edge(source, target, link, rel=kind, direction="OUT")
                if direction != "OUT" or kind in SYMMETRIC:
                    graph.add_edge(target, source, link, rel=kind, direction="IN")
        return graph


@pytest.fixture(params=range(4))
async def model(request, person):
    rng = random.Random(request.param)
    nodes = await add_nodes(person, 40)
    triples = []
    for _ in range([30, 60, 120, 400][request.param]):
        source, target = rng.sample(nodes, 2)
        rel = rng.choice(RELS)
        if rel not in {*SYMMETRIC, "MENTIONS"}:
            source, target = sorted((source, target))
        triples.append((source, rel, target))
    links = {}
    for link, triple in zip(await add_links(person, triples), triples, strict=True):
        links.setdefault(link, triple)
    for link in rng.sample(sorted(links), 5):
        await person.ask("mutation($id: ID!) { retireLink(id: $id) { id } }", id=link)
        del links[link]
    return Model(nodes, links, rng)


async def test_links_agree_with_networkx(person, model):
    for node in model.rng.sample(model.nodes, 12):
        choices = model.choices()
        expected = [
            (link, other, edge["rel"], "BOTH" if edge["rel"] in SYMMETRIC else edge["direction"])
            for _, other, link, edge in model.view(**choices).out_edges(node, data=True, keys=True)
        ]
        found, page_info = [], {"hasNextPage": True, "endCursor": None}
        while page_info["hasNextPage"]:
            page = (await person.ask(LINKS, id=node, after=page_info["endCursor"], **choices))[
                "links"
            ]
            assert page["totalCount"] == len(expected)
            page_info = page["pageInfo"]
            found += [
                (e["link"]["id"], e["node"]["id"], e["rel"], e["direction"]) for e in page["edges"]
            ]
        assert sorted(found) == sorted(expected)


async def test_traverse_agrees_with_networkx(person, model):
    for _ in range(30):
        start, choices = model.rng.choice(model.nodes), model.choices()
        depth, limit = model.rng.randint(0, 5), model.rng.choice([1, 3, 10, 40, 200])
        graph = model.view(**choices)
        distances = nx.single_source_shortest_path_length(graph, start, depth)

        walk = await person.ask(TRAVERSE, **{"from": start}, depth=depth, limit=limit, **choices)

        depths = {visit["node"]["id"]: visit["depth"] for visit in walk["visits"]}
        assert depths.items() <= distances.items()
        assert [visit["depth"] for visit in walk["visits"]] == sorted(distances.values())[:limit]
        assert walk["truncated"] == (len(distances) > limit)
        for visit in walk["visits"][1:]:
            node, via = visit["node"]["id"], visit["via"]
            [before] = {via["source"]["id"], via["target"]["id"]} - {node}
            assert graph.has_edge(before, node, via["id"])
            assert depths[before] == visit["depth"] - 1
        followed = {
            link
            for source, target, link in graph.edges(keys=True)
            if depths.get(source, depth) < depth and target in depths
        }
        links = [link["id"] for link in walk["links"]]
        assert len(links) == len(set(links))
        assert set(links) <= followed if walk["truncated"] else set(links) == followed


async def test_path_agrees_with_networkx(person, model):
    await check_paths(person, model, 40)


async def test_paths_between_hubs_are_shortest(person):
    rng = random.Random(0)
    nodes = await add_nodes(person, 700)
    hubs = nodes[:8]
    pairs = [(node, rng.choice(hubs)) for node in nodes[8:600]]
    pairs += [rng.sample(nodes, 2) for _ in range(400)] + [rng.sample(hubs, 2) for _ in range(5)]
    triples = [(a, rng.choice(["MENTIONS", "RELATES", "RELATES"]), b) for a, b in pairs]
    links = dict(zip(await add_links(person, triples), triples, strict=True))
    await check_paths(person, Model(nodes, links, rng), 200)


async def check_paths(person, model, count):
    for _ in range(count):
        start, goal = model.rng.choices(model.nodes, k=2)
        choices, most = model.choices(), model.rng.randint(0, 7)
        graph = model.view(**choices)
        length = nx.single_source_shortest_path_length(graph, start, most).get(goal)

        path = await person.ask(PATH, **{"from": start}, to=goal, maxDepth=most, **choices)

        assert not path["truncated"]
        ids = [visit["node"]["id"] for visit in path["visits"]]
        if length is None:
            assert ids == []
            continue
        assert (ids[0], ids[-1]) == (start, goal)
        assert [visit["depth"] for visit in path["visits"]] == list(range(length + 1))
        vias = [visit["via"]["id"] for visit in path["visits"][1:]]
        assert vias == [link["id"] for link in path["links"]]
        for (before, node), via in zip(itertools.pairwise(ids), vias, strict=True):
            assert graph.has_edge(before, node, via)


async def test_provenance_of_many_nodes_agrees_with_networkx(person, model):
    graph = model.view(["DERIVED_FROM"], "OUT")
    found = await person.ask(
        """query($ids: [ID!]!) {
            nodes(ids: $ids) { id provenance { visits { depth node { id } } } } }""",
        ids=model.nodes,
    )
    for node in found:
        depths = {visit["node"]["id"]: visit["depth"] for visit in node["provenance"]["visits"]}
        assert depths == nx.single_source_shortest_path_length(graph, node["id"], 6)


async def test_a_dense_cluster_is_walked_whole(person):
    nodes = await add_nodes(person, 50)
    await add_links(person, [(a, "RELATES", b) for a, b in itertools.combinations(nodes, 2)])

    walk = await person.ask(TRAVERSE, **{"from": nodes[0]}, depth=50, limit=50)

    assert (len(walk["visits"]), len(walk["links"]), walk["truncated"]) == (50, 1225, False)


async def test_walks_past_hubs_stay_within_their_allowance(person, database_url):
    left, right, apart, *leaves = await add_nodes(person, 3 + 2100)
    spokes = zip(leaves, itertools.cycle([left, right, apart]))
    await add_links(person, [(leaf, "MENTIONS", hub) for leaf, hub in spokes])
    await person.link(left, "RELATES", right)
    database = await Database.connect(database_url, Limits(walk_links=600))
    frugal = Caller(Api(database), person.token, person.user_id)
    try:
        walk = await frugal.ask(TRAVERSE, **{"from": leaves[0]}, limit=10)
        linked = await frugal.ask(PATH, **{"from": leaves[0]}, to=leaves[1])
        cut = await frugal.ask(PATH, **{"from": leaves[0]}, to=leaves[2])
    finally:
        await database.close()

    assert (len(walk["visits"]), walk["truncated"]) == (10, True)
    assert [v["node"]["id"] for v in linked["visits"]] == [leaves[0], left, right, leaves[1]]
    assert (cut["visits"], cut["truncated"]) == ([], True)
    none = await person.ask(PATH, **{"from": leaves[0]}, to=leaves[2])
    assert (none["visits"], none["truncated"]) == ([], False)
