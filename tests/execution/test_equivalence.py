"""The planned executor answers as graphql-core's does."""

import gc
import json
import logging
import re

import pytest
from graphql import get_introspection_query
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext

from graph.limits import Limits
from resolvers.api import Api
from resolvers.execution import make_schema
from resolvers.execution.context import Context
from resolvers.execution.runner import Runner
from tests.execution import toy
from tests.execution.generator import Generator, assert_same
from tests.execution.toy import Store, Toy
from tests.fuzzing import ID, KINDS
from tests.people import add_person

# After a failure, graphql-core drops some of its coroutines without having started them.
pytestmark = pytest.mark.filterwarnings(
    "ignore:coroutine .* was never awaited", "ignore::pytest.PytestUnraisableExceptionWarning"
)


class ReportsEveryFailure(StrawberryGraphQLCoreExecutionContext):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.error_propagation = False


def scalar(random, name, kind):
    return {
        "ID": random.choice([str(random.randrange(toy.SIZE))] * 9 + ["nobody"]),
        "Int": random.randrange(25 if name == "from" else 7),
        "String": random.choice(["Rex", "", "café"]),
        "DateTime": random.choice(["2026-01-02T03:04:05+02:00", "2026-01-02"]),
        "JSON": random.choice([1, "two", [3.5, None]]),
    }[kind]


@pytest.mark.parametrize(("operation", "seeds"), [("query", 200), ("mutation", 60)])
async def test_random_documents_give_the_same_data_and_errors(operation, seeds, caplog):
    caplog.set_level(logging.CRITICAL)
    planned, stock = Toy(), Toy(planned=False)
    types = [toy.Cat, toy.Dog, toy.Fish]
    thorough = Runner(make_schema(toy.Query, toy.Mutation, types, ReportsEveryFailure), Limits())
    clean = failing = 0
    for seed in range(seeds):
        document, variables = Generator(toy.schema(), seed, scalar).document(operation, depth=3)
        ours = await planned.execute(document, variables)
        theirs = await stock.execute(document, variables)
        assert_same(ours, theirs, (seed, document, variables))
        assert planned.store.names == stock.store.names
        assert await planned.execute(document, variables) == ours, "the kept plan differs"
        if "data" in ours and ours != theirs:
            possible = (await thorough.run(Store(), document, variables))["errors"]
            assert all(error in possible for error in ours["errors"]), (seed, document)
        clean += "errors" not in ours
        failing += "errors" in ours and "data" in ours
    assert min(clean, failing) > seeds / 5
    assert clean + failing > seeds * 0.9
    gc.collect()


async def test_random_queries_on_the_real_schema_give_the_same_data_and_errors(api, person):
    project = await person.ask('mutation { createProject(name: "Reef") { id } }')
    nodes = await person.entries(
        *(
            {"content": f"reef note {n}", "tags": ["reef", f"t{n % 3}"][: n % 3]}
            | ({"projectId": project["id"]} if n % 2 else {})
            for n in range(8)
        )
    )
    insight = 'mutation { addInsight(input: {title: "Reef", body: "reef note"}) { id } }'
    nodes.append((await person.ask(insight))["id"])
    rels = ["MENTIONS", "RELATES", "DERIVED_FROM"]
    links = [
        await person.link(source, rels[(n + step) % 3], nodes[n + step], quote="note")
        for step in (1, 2, 4)
        for n, source in enumerate(nodes[:-step])
    ]

    def known(random, name, kind):
        if kind == "ID":
            return project["id"] if name == "projectId" else random.choice(nodes * 4 + links[:4])
        if kind == "Int":
            return random.choice([1, 2, 3, 4] * 5 + [-1])
        return "2020-01-01" if kind == "DateTime" else "reef"

    stock = Api(api.database, planned=False)
    clean = 0
    for seed in range(120):
        generator = Generator(api.schema, seed, known, leave_out={"after", "workspaceId", "until"})
        document, variables = generator.document(depth=4)
        ours = await api.execute(person.token, document, variables)
        theirs = await stock.execute(person.token, document, variables)
        assert_same(ours, theirs, (seed, document, variables))
        assert "INTERNAL" not in str(ours.get("errors")), (seed, document, variables)
        clean += "errors" not in ours
    assert clean > 60
    gc.collect()


class Twin:
    """One of two users who do the same things. Ids are compared by when they first appeared."""

    def __init__(self, person):
        self.person, self.ids = person, []

    async def send(self, document, **variables):
        text = json.dumps(await self.person.send(document, **variables))
        text = ID.sub(self._numbered, text)
        return json.loads(re.sub(r"user-\d+|\d{4}-[\d-]+T[\d:.]+", "varies", text))

    def _numbered(self, found):
        if found[0] not in self.ids:
            self.ids.append(found[0])
        return f"{found[0][0]}{self.ids.index(found[0])}"

    def scalar(self, random, name, kind):
        if kind == "ID":
            named = (letter for start, letter in KINDS.items() if name.startswith(start))
            letters = next(named, None) or random.choice([*"eeppmmclirj"])
            return random.choice([known for known in self.ids if known[0] in letters] or ["none"])
        plain = {"Int": [1, 2, 3], "Float": [0.5], "DateTime": ["2020-01-01"], "JSON": [{}]}
        return random.choice(plain.get(kind, ["reef", "kelp", "tide", "[[reef]] #kelp"]))


async def test_random_mutations_on_the_real_schema_give_the_same_data_and_errors(api):
    ours, theirs = Twin(await add_person(api)), Twin(await add_person(api))
    theirs.person.api = Api(api.database, planned=False)
    furnishing = """mutation {
        createProject(name: "Reef") { id workspace { id } }
        addEntries(inputs: [{content: "reef"}, {content: "kelp", tags: ["kelp"]}]) { id }
        savePage(input: {title: "Bay", content: "[[Sand]]"}) { id links { edges { link { id } } } }
        edit: savePage(input: {title: "Bay", content: "Calm", expectedVersion: 1}) { content }
        again: savePage(input: {title: "Bay", content: "Rough", expectedVersion: 2}) { content }
        remember(input: {topic: "reef", content: "It is warm."}) { id claims { id } }
        addInsight(input: {title: "Reef", body: "reef"}) { id }
        recordRun(input: {externalId: "1", agent: "diver", events: []}) { id }
    }"""
    furnished = await ours.send(furnishing)
    assert "errors" not in furnished
    assert await theirs.send(furnishing) == furnished

    # These are random, or are shared by all users.
    unlike = {"secret", "cursor", "endCursor", "startCursor", "digest", "createWorkspace", "slug"}
    written, refused = set(), 0
    for seed in range(60):
        answers = []
        for twin in (ours, theirs):
            generator = Generator(api.schema, seed, twin.scalar, leave_out=unlike | {"after"})
            document, variables = generator.document("mutation", depth=3)
            answers.append(await twin.send(document, **variables))
        assert_same(*answers, (seed, document, variables))
        assert "INTERNAL" not in str(answers), (seed, document, variables)
        data = answers[0].get("data") or {}
        written |= {key.partition("_")[0] for key, value in data.items() if value}
        refused += "errors" in answers[0]
    assert len(written) > 15
    assert refused > 15
    gc.collect()


async def test_one_document_follows_its_conditions_from_request_to_request():
    api = Toy()
    document = "query ($a: Boolean!) { pet(id: 4) { id @skip(if: $a) name @include(if: $a) } }"
    for a in (True, False, True, False):
        expected = {"name": "pet 4"} if a else {"id": "4"}
        assert await api.execute(document, {"a": a}) == {"data": {"pet": expected}}


async def test_each_mutation_field_reads_what_the_one_before_it_wrote():
    document = """mutation {
        a: rename(id: 1, name: "Rex") { name }
        b: rename(id: "nobody", name: "Lost") { name }
        c: rename(id: 1, name: "Tom") { name }
    }"""
    for api in (Toy(), Toy(planned=False)):
        response = await api.execute(document)
        assert response["data"] == {"a": {"name": "Rex"}, "b": None, "c": {"name": "Tom"}}


async def test_a_level_takes_one_call_across_types_and_aliases():
    api = Toy()
    response = await api.execute("""{
        a: page(first: 7) { nodes { name nickname friends { count } ... on Cat { age } } }
        b: page(first: 5, from: 9) { nodes { called: name pals: friends(first: 2) { count } } }
    }""")
    assert "errors" not in response
    assert sorted(api.store.calls) == ["authenticate", "friends", "pets"]


async def test_columns_are_loaded_only_when_selected_and_missing():
    api = Toy()
    await api.execute("{ bare: pet(id: 1) { id } whole: pet(id: 4) { name } }")
    assert "pets" not in api.store.calls


async def test_introspection_mixes_with_other_fields():
    api = Toy()
    full = await api.execute(get_introspection_query(input_value_deprecation=True))
    assert "Fish" in [kind["name"] for kind in full["data"]["__schema"]["types"]]
    mixed = await api.execute('{ __type(name: "Cat") { name } pet(id: 1) { name } }')
    assert mixed == {"data": {"__type": {"name": "Cat"}, "pet": {"name": "pet 1"}}}


async def test_strawberry_itself_runs_the_planned_executor():
    store = Store()
    result = await toy.schema().execute("{ page { nodes { name } } }", None, Context(store))
    assert [pet["name"] for pet in result.data["page"]["nodes"]] == [f"pet {n}" for n in range(5)]
    assert store.calls == ["pets"]
