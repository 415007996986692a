"""GraphQL over HTTP."""

import httpx
import pytest

from oceandb.server.graphql_http import GraphQLEndpoint
from tests.execution.toy import TOKEN, Toy

AUTHORIZED = {"authorization": f"Bearer {TOKEN}"}
POSTED = AUTHORIZED | {"content-type": "application/json"}
GRAPHQL_JSON = "application/graphql-response+json"
VERSION = {"query": "{ version }"}
RENAME = 'mutation { rename(id: 1, name: "Rex") { name } }'
ECHO = b'{"query": "query ($n: Note!) { echo(notes: [$n]) }", "variables": {"n": %s}}'


@pytest.fixture
def api():
    return Toy(request_bytes=100_000, input_values=5_000)


@pytest.fixture
async def client(api):
    transport = httpx.ASGITransport(GraphQLEndpoint(api))
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        yield client


def outcome(response):
    [error] = response.json()["errors"]
    return response.status_code, error["extensions"]["code"]


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", f"Basic {TOKEN}"])
async def test_a_request_without_a_valid_token_gets_401(client, header):
    for query in ("{ __typename }", RENAME):
        response = await client.post("/", json={"query": query}, headers={"authorization": header})
        assert outcome(response) == (401, "UNAUTHENTICATED")
        assert response.headers["www-authenticate"] == "Bearer"


async def test_get_runs_queries_and_no_mutations(client, api):
    query = {"query": "query ($id: ID!) { pet(id: $id) { name } }", "variables": '{"id": 4}'}
    response = await client.get("/", params=query, headers=AUTHORIZED)
    assert response.json() == {"data": {"pet": {"name": "pet 4"}}}
    assert response.headers["cache-control"] == "no-store"
    response = await client.get("/", params={"query": RENAME}, headers=AUTHORIZED)
    assert outcome(response) == (405, "BAD_INPUT")
    assert "write" not in api.store.calls


@pytest.mark.parametrize(
    ("accept", "media_type", "status"),
    [
        ("text/html, */*;q=0.8", "application/json", 200),
        (f"{GRAPHQL_JSON}, application/json", GRAPHQL_JSON, 400),
        (f"{GRAPHQL_JSON};q=0.5, Application/JSON", "application/json", 200),
        ("text/html, application/json;q=0", "application/json", 406),
    ],
)
async def test_the_status_of_a_bad_document_follows_the_media_type(
    client, accept, media_type, status
):
    response = await client.post("/", json={"query": "{"}, headers=AUTHORIZED | {"accept": accept})
    assert outcome(response) == (status, "BAD_INPUT")
    assert response.headers["content-type"] == f"{media_type}; charset=utf-8"


async def test_a_form_cannot_post_a_request(client):
    headers = AUTHORIZED | {"content-type": "text/plain"}
    assert outcome(await client.post("/", json=VERSION, headers=headers)) == (415, "BAD_INPUT")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (b"", (400, "BAD_INPUT")),
        (b"\xff\xfe", (400, "BAD_INPUT")),
        (b'[{"query": "{ version }"}]', (400, "BAD_INPUT")),
        (ECHO % (b"[" + b"[]," * 6_000 + b"0]"), (413, "LIMIT_EXCEEDED")),
        (ECHO % (b"[" + b'"",' * 20_000 + b"0]"), (413, "LIMIT_EXCEEDED")),
    ],
    ids=["empty", "binary", "batch", "many lists", "many strings"],
)
async def test_a_bad_body_gets_a_coded_error(client, body, expected):
    assert outcome(await client.post("/", content=body, headers=POSTED)) == expected


async def test_json_that_is_nested_too_deeply_is_refused(client):
    # Python can parse this, and then it is the limit on variables that refuses it.
    body = ECHO % (b"[" * 4_000 + b"]" * 4_000)
    response = await client.post("/", content=body, headers=POSTED | {"accept": GRAPHQL_JSON})
    assert outcome(response) == (400, "LIMIT_EXCEEDED")


async def test_punctuation_in_text_does_not_count_as_values(client):
    body = ECHO % (b'{"text": "%s"}' % (rb"[\",\\{" * 6_000))
    assert "errors" not in (await client.post("/", content=body, headers=POSTED)).json()


async def test_a_lone_surrogate_is_refused_by_name(client):
    response = await client.post("/", content=ECHO % rb'{"text": "\ud83d"}', headers=POSTED)
    [error] = response.json()["errors"]
    assert error["extensions"] == {"code": "BAD_INPUT", "field": "notes[0].text"}


@pytest.mark.parametrize(("announced", "most_read"), [({"content-length": "999999"}, 0), ({}, 11)])
async def test_a_large_body_is_refused_without_reading_it_all(client, announced, most_read):
    read = []

    async def endless():
        while True:
            read.append(1)
            yield b" " * 10_000

    response = await client.post("/", content=endless(), headers=POSTED | announced)
    assert outcome(response) == (413, "LIMIT_EXCEEDED")
    assert len(read) == most_read


async def test_the_response_is_sent_before_the_session_closes(api):
    async def send(message):
        api.store.calls.append(message["type"])

    headers = [(b"authorization", b"bearer " + TOKEN.encode())]
    scope = {"method": "GET", "headers": headers, "query_string": b"query={version}"}
    await GraphQLEndpoint(api)(scope, None, send)
    assert api.store.calls[-2:] == ["http.response.body", "close"]
