"""Hot queries stay on their indexes, and batching keeps the statement count down.

The plans are those that PostgreSQL really ran, as `auto_explain` logged them: generic, under the
policies, and inside functions too.
"""

import json
import re
from dataclasses import dataclass

import pytest

from graph.database import Database
from graph.limits import Limits
from resolvers.api import Api
from tests.people import add_person
from tests.postgres import as_superuser
from tests.test_runs import event, record
from tests.test_walks import add_links

SIZE = 3000
EXPLAIN_EVERYTHING = {
    "session_preload_libraries": "auto_explain",
    "auto_explain.log_min_duration": 0,
    "auto_explain.log_analyze": "on",
    "auto_explain.log_timing": "off",
    "auto_explain.log_format": "json",
    "auto_explain.log_nested_statements": "on",
}


@dataclass
class Store:
    caller: object
    log: object
    ids: dict

    async def plans(self, document):
        """The plan of every statement that the document runs, once its connection is warm."""
        document = re.sub(r"\$(\w+)", lambda name: json.dumps(self.ids[name[1]]), document)
        await self.caller.ask(document)
        offset = self.log.stat().st_size
        await self.caller.ask(document)
        logged = self.log.read_bytes()[offset:].decode()
        decode = json.JSONDecoder().raw_decode
        return [decode(part.lstrip())[0]["Plan"] for part in logged.split("plan:\n")[1:]]


def steps(plans):
    for plan in plans:
        yield plan
        yield from steps(plan.get("Plans", []))


def rows_read(step):
    dropped = step.get("Rows Removed by Filter", 0) + step.get("Rows Removed by Index Recheck", 0)
    return (step["Actual Rows"] + dropped) * step["Actual Loops"]


@pytest.fixture(scope="module")
async def filled(new_database):
    """A hub with a link from every entry, and a chain through the oldest few."""
    url = await new_database()
    database = await Database.connect(url)
    person = await add_person(Api(database))
    project = (await person.ask('mutation { createProject(name: "Rare") { id } }'))["id"]
    ids = await person.entries(*[{"content": "rare", "tags": ["rare"], "projectId": project}] * 6)
    for start in range(0, SIZE, 1000):
        common = (
            {"content": f"common w{n}", "tags": ["common"]} for n in range(start, start + 1000)
        )
        ids += await person.entries(*common)
    hub = ids.pop()
    await add_links(person, [(entry, "MENTIONS", hub) for entry in ids[3:]])
    await add_links(person, [(ids[n], "DERIVED_FROM", ids[n + 1]) for n in range(5)])
    for start in range(0, 1000, 500):
        turns = (event(n, role="TOOL" if n else "USER") for n in range(start, start + 500))
        run = await record(person, *turns, sharedEventIds=True)
    [turn] = await person.search("turn 900")
    await database.close()
    names = {"hub": hub, "first": ids[0], "leaf": ids[-1], "project": project, "many": ids[:150]}
    return url, person, {**names, "few": ids[:2], "run": run, "turn": turn}


@pytest.fixture(scope="module", params=["just imported", "analysed"])
async def store(request, filled, cluster):
    url, person, ids = filled
    name = re.search(r"/(test_\d+)", url)[1]
    if request.param == "analysed":
        await as_superuser(cluster, "VACUUM ANALYZE", database=name)
    settings = (f"ALTER DATABASE {name} SET {k} = {v}" for k, v in EXPLAIN_EVERYTHING.items())
    await as_superuser(cluster, *settings)
    database = await Database.connect(url, Limits(search_candidates=50), pool_size=1)
    person.api = Api(database)
    yield Store(person, cluster.log, ids)
    await database.close()
    await as_superuser(cluster, f"ALTER DATABASE {name} RESET ALL")


@pytest.mark.parametrize(
    ("document", "index"),
    [
        ("{ node(id: $hub) { ... on Entry { content tags { name } } } }", "entry_tags_pkey"),
        ("{ node(id: $hub) { links { edges { node { title } link { quote } } } } }", "links_in"),
        ("{ node(id: $hub) { links(rel: [RELATES]) { totalCount } } }", "links_in"),
        ("{ node(id: $hub) { links(direction: OUT) { totalCount } } }", "links_out"),
        ("{ entries { nodes { title } } }", "nodes_by_state"),
        ("{ entries(pinned: true) { nodes { title } } }", "nodes_by_state"),
        ('{ entries(filter: {tags: ["rare"]}) { nodes { title } } }', "entries_by_tag"),
        ('{ entries(filter: {tags: ["common"]}) { nodes { title } } }', "entries_by_tag"),
        ("{ entries(filter: {projectId: $project}) { nodes { title } } }", "nodes_by_project"),
        ('{ search(query: "rare") { hits { snippet } } }', "node_terms_by_key"),
        ('{ search(query: "common") { hits { snippet } } }', "node_terms_by_key"),
        ("{ traverse(from: $leaf, depth: 3, limit: 30) { links { id } } }", "links_in"),
        ("{ path(from: $first, to: $leaf) { visits { node { title } } } }", "links_out"),
        ('mutation { addEntry(input: {content: "x", tags: ["new"]}) { id } }', "node_terms_pkey"),
        (
            "mutation { addLink(input: {sourceId: $first, targetId: $hub, rel: PART_OF}) { id } }",
            "links_in",
        ),
        (
            "{ node(id: $run) { ... on Run { events(around: $turn) { nodes { run { id } } } } } }",
            "run_events_by_role",
        ),
        (
            'mutation { recordRun(input: {externalId: "one", agent: "planner", events: [], '
            'rewinds: [{first: "998", last: "999"}]}) { id } }',
            "run_events_pkey",
        ),
    ],
    ids=lambda value: value[:40],
)
async def test_a_hot_query_reads_few_rows_and_through_its_index(store, document, index):
    scans = [step for step in steps(await store.plans(document)) if step["Actual Loops"]]
    assert index in {step.get("Index Name") for step in scans}
    for step in scans:
        # The catalogue is read by the refresh of statistics, which may fall into any test.
        if not step.get("Relation Name", "pg_").startswith("pg_"):
            read = rows_read(step)
            assert read < SIZE / 10, f"{step['Relation Name']} through {step.get('Index Name')}"


async def test_statements_follow_depth_and_not_size(store):
    selection = """{ title author { name } workspace { name } stale
        provenance(depth: 1) { visits { node { title } } links { rel } }
        ... on Entry { content pinned project { name } tags { name color } }
        links(first: 5) { totalCount edges { link { note } node { createdAt
            links(first: 2) { edges { node { title ... on Entry { tags { name } } } } } } } } }"""
    few = await store.plans(f"{{ nodes(ids: $few) {selection} }}")
    many = await store.plans(f"{{ nodes(ids: $many) {selection} }}")
    assert len(many) == len(few) < 30


async def test_large_text_is_read_only_when_selected(store):
    plans = await store.plans("{ node(id: $first) { title links { edges { node { title } } } } }")
    assert "entries" not in {step.get("Relation Name") for step in steps(plans)}
