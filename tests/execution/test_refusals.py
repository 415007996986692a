"""Error codes, limits and the checks on input, on both executors."""

import asyncio
import gc
import weakref

import orjson
import pytest
import strawberry

from resolvers.execution import computed, make_schema, runner
from resolvers.execution.executor import PlannedExecutor
from resolvers.execution.runner import Runner
from tests.execution.toy import Owner, Toy

ECHO = "query ($notes: [Note!]!) { echo(notes: $notes) }"


@pytest.fixture(params=[True, False], ids=["planned", "stock"])
def api(request):
    return Toy(planned=request.param)


def only_error(response):
    orjson.dumps(response)
    [error] = response["errors"]
    return error


def code(response):
    return only_error(response)["extensions"]["code"]


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


def hops(*sizes):
    opening = "".join(f"friends(first: {size}) {{ nodes {{ id " for size in sizes)
    return f"pet(id: 1) {{ {opening} {'} }' * len(sizes)} }}"


@pytest.mark.parametrize(
    ("document", "variables", "name"),
    [
        ("", None, None),
        ("{ pet(id: 1) { name }", None, None),
        ("{ nothing }", None, None),
        ('{ pet(id: "\\ud800") { id } }', None, None),
        ("{ \ud800 }", None, None),
        ("{ ...A } fragment A on Query { ...A }", None, None),
        ("subscription { version }", None, None),
        ("query A { version } query B { version }", None, None),
        ("query A { version }", None, "\ud800"),
        ("query ($id: ID!) { pet(id: $id) { id } }", {}, None),
        ("query ($n: Int!) { page(first: $n) { count } }", {"n": "\ud800"}, None),
        ("query ($n: Int = 1) { page(first: $n) { count } }", {"n": None}, None),
        ("query ($b: Boolean = true) { version @skip(if: $b) }", {"b": None}, None),
        (ECHO, {"notes": {"title": None}}, None),
        (ECHO, {"notes": {"moods": "CALM" * 60}}, None),
    ],
    ids=ascii,
)
async def test_a_request_that_cannot_run_is_bad_input(api, document, variables, name):
    response = await api.execute(document, variables, name)
    assert code(response) == "BAD_INPUT"
    assert "data" not in response


async def test_a_coded_failure_keeps_its_message_and_place(api):
    assert await api.execute("{ pet(id: 2) { id broken { id } } }") == {
        "data": {"pet": {"id": "2", "broken": None}},
        "errors": [
            {
                "message": "Nothing is there.",
                "locations": [{"line": 1, "column": 19}],
                "path": ["pet", "broken"],
                "extensions": {"code": "NOT_FOUND"},
            }
        ],
    }


async def test_an_unexpected_failure_is_masked_and_logged_once(api, caplog):
    response = await api.execute("{ page { nodes { broken(coded: false) { id } } } }")
    assert [error["extensions"] for error in response["errors"]] == [{"code": "INTERNAL"}] * 5
    assert "hunter2" not in str(response)
    [record] = caplog.records
    assert "hunter2" in str(record.exc_info[1])


@pytest.mark.parametrize(
    "document",
    [
        "{ __typename }",
        "{ __schema { types { name } } }",
        "{ versoin }",
        "{",
        "mutation { __typename }",
        'mutation { rename(id: 1, name: "Rex") { id } }',
    ],
)
async def test_every_request_needs_a_valid_token(api, document):
    await api.execute(document)
    response = await api.execute(document, token="wrong")
    assert code(response) == "UNAUTHENTICATED"
    assert "data" not in response


async def test_a_mutation_has_its_token_checked_by_its_write(api):
    await api.execute('mutation { rename(id: 1, name: "Rex") { id } }')
    assert api.store.calls == ["write"]


@pytest.mark.parametrize("text", ["a\0b", "é\ud83d"], ids=ascii)
async def test_text_that_cannot_be_stored_is_refused_by_name(api, text):
    for note, field in [
        ({"text": text}, "notes[1].text"),
        ({"replies": [{"title": text}]}, "notes[1].replies[0].title"),
        ({"extra": {"list": [1, text]}}, "notes[1].extra.list[1]"),
        ({"extra": {text: 1}}, "notes[1].extra"),
    ]:
        error = only_error(await api.execute(ECHO, {"notes": [{}, note]}))
        assert error["extensions"] == {"code": "BAD_INPUT", "field": field}


@pytest.mark.parametrize("written", [r'"\u0000"', "$bad"])
async def test_text_that_cannot_be_stored_fails_only_its_own_mutation_field(api, written):
    declared = "($bad: String!)" if written == "$bad" else ""
    response = await api.execute(
        f"mutation {declared} {{ a: rename(id: 1, name: {written}) {{ name }} "
        'b: rename(id: 2, name: "Rex") { name } }',
        {"bad": "é\ud83d"},
    )
    assert response["data"] == {"a": None, "b": {"name": "Rex"}}
    assert only_error(response)["path"] == ["a"]
    assert only_error(response)["extensions"] == {"code": "BAD_INPUT", "field": "name"}
    assert api.store.calls.count("write") == 1


@pytest.mark.parametrize("number", [float("nan"), 2**70])
async def test_a_number_that_json_cannot_carry_is_refused(api, number):
    assert code(await api.execute(ECHO, {"notes": {"extra": [number]}})) == "BAD_INPUT"


@pytest.mark.parametrize(
    "written", ["2026-03-14T09:30:00", "2026-03-14t09:30:00z", "2026-03-14T11:30:00+02:00"]
)
async def test_a_time_arrives_in_utc(api, written):
    response = await api.execute(ECHO, {"notes": {"dueAt": written}})
    assert "(2026, 3, 14, 9, 30, tzinfo=datetime.timezone.utc)" in response["data"]["echo"]


@pytest.mark.parametrize(
    "written", ['"0001-01-01T00:00:00+05:00"', '"10000-01-01"', '"2026-02-30"', '"soon"', "5"]
)
async def test_an_impossible_time_is_refused_by_name(api, written):
    for response in (
        await api.execute(ECHO, {"notes": {"dueAt": orjson.loads(written)}}),
        await api.execute(f"{{ echo(notes: {{dueAt: {written}}}) }}"),
    ):
        assert code(response) == "BAD_INPUT"
        assert "dueAt" in only_error(response)["message"]


def fragment_chain(length, body):
    links = [f"fragment F{n} on Cat {{ {body.format(f'...F{n + 1}')} }}" for n in range(length)]
    return f"{{ pet(id: 3) {{ ...F0 }} }} {' '.join(links)} fragment F{length} on Cat {{ id }}"


TOO_MUCH = {
    "depth": "{ pet(id: 1) { " + "broken { " * 19 + "id" + " }" * 21,
    "depth through fragments": fragment_chain(25, "itself {{ {0} }}"),
    "depth of introspection": '{ __type(name: "Cat") { ' + "ofType { " * 30 + "name" + " }" * 32,
    "nested braces": "{ a " * 100_000,
    "nested literal": "{ echo(notes: {extra: " + "[" * 100_000 + "}) }",
    "nested JSON": "{ echo(notes: {extra: " + "[" * 150 + "]" * 150 + "}) }",
    "chain of fragments": fragment_chain(1_500, "{0}"),
    "doubling fragments": fragment_chain(60, "{0} {0}"),
    "doubling aliases": fragment_chain(18, "a: itself {{ {0} }} b: itself {{ {0} }}"),
    "aliases": "{" + " ".join(f"a{n}: version" for n in range(1_001)) + "}",
    "name": "{" + "n" * 1_001 + ": version }",
    "introspection": "{"
    + " ".join(f"a{n}: __schema {{ types {{ fields {{ name }} }} }}" for n in range(900))
    + "}",
    "tokens": "{" + "a " * 1_000_000 + "}",
    "characters": "{ version }" + " " * 9 * 2**20,
    "lines": "\n" * 300_000 + "{ version }",
    "cost": "{" + hops(200, 200, 200) + "}",
    "cost beside a negative size": "{ a: " + hops(-(10**6), 999) + hops(200, 200, 200) + "}",
}


@pytest.mark.parametrize("name", TOO_MUCH)
async def test_a_document_past_a_limit_is_refused_before_it_runs(name):
    api = Toy()
    assert code(await api.execute(TOO_MUCH[name])) == "LIMIT_EXCEEDED"
    assert api.store.calls == ["authenticate"]


async def test_documents_just_inside_the_limits_run(api):
    for document in (
        "{ pet(id: 3) { ... on Cat { " + "itself { " * 18 + "id" + " }" * 21,
        "{" + " ".join(f"a{n}: version" for n in range(1_000)) + "}",
        "{" + hops(200, 200) + "}",
    ):
        assert "errors" not in await api.execute(document)


async def test_cost_follows_variables_defaults_and_list_lengths():
    api = Toy(cost=100)
    paged = "query ($n: Int) { page(first: $n) { nodes { friends { nodes { id } } } } }"
    listed = "query ($ids: [ID!]!) { pets(ids: $ids) { id } }"
    for document, variables, allowed in [
        (paged, {"n": 20}, True),
        (paged, {"n": 28}, False),
        (paged, {}, True),
        (paged.replace("Int", "Int = 28"), {}, False),
        (listed, {"ids": ["1"] * 80}, True),
        (listed, {"ids": ["1"] * 100}, False),
    ]:
        response = await api.execute(document, variables)
        assert "errors" not in response if allowed else code(response) == "LIMIT_EXCEEDED"


@pytest.mark.parametrize(
    "extra",
    [nested(100), nested(5_000), [0] * 300_000, {"k" * 1_001: 0}],
    ids=["deep", "deeper", "wide", "key"],
)
async def test_variables_past_a_limit_are_refused(api, extra):
    assert code(await api.execute(ECHO, {"notes": {"extra": extra}})) == "LIMIT_EXCEEDED"


async def test_other_requests_go_on_while_many_variables_are_checked():
    api = Toy()
    long = asyncio.create_task(api.execute(ECHO, {"notes": [{"extra": 0}] * 20_000}))
    assert "errors" not in await asyncio.create_task(api.execute("{ version }"))
    assert not long.done()
    assert "errors" not in await long


async def test_a_response_with_too_much_text_is_refused_after_its_write():
    api = Toy(response_characters=1_000)
    response = await api.execute(
        """mutation ($name: String!) {
            short: rename(id: 1, name: "Rex") { name }
            long: rename(id: 2, name: $name) { a: name b: name }
            after: rename(id: 3, name: "Tom") { name }
        }""",
        {"name": "x" * 600},
    )
    assert response["data"] == {"short": {"name": "Rex"}, "long": None, "after": {"name": "Tom"}}
    assert code(response) == "LIMIT_EXCEEDED"


async def test_lists_longer_than_the_cost_assumed_are_stopped():
    @strawberry.type
    class Endless:
        owners: list[Owner] = computed(lambda _: [{"id": "1"}] * 101, description="")

    api = Toy(cost=100)
    api.runner = Runner(make_schema(Endless, executor_class=PlannedExecutor), api.limits)
    assert code(await api.execute("{ owners { id } }")) == "LIMIT_EXCEEDED"


async def test_only_recent_documents_are_remembered(monkeypatch):
    monkeypatch.setattr(runner, "CACHE_BYTES", 100_000)
    api = Toy()

    class Text(str):
        """Can be watched through a weak reference."""

    watched = []
    for number in range(100):
        document = Text(f"{{ v{number}: version }}")
        watched.append(weakref.ref(document))
        await api.execute(document)
    huge = Text("{ version } #" + "x" * 9_000)
    watched.append(weakref.ref(huge))
    await api.execute(huge)
    del document, huge
    gc.collect()
    kept = [number for number, text in enumerate(watched) if text() is not None]
    assert 5 < len(kept) < 50
    assert kept == list(range(100 - len(kept), 100))
