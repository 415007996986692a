"""Default limits, tried just below and far above. Those of documents are in tests/execution/."""

import json

import httpx
import pytest

from graph.database import Database
from graph.limits import Limits
from oceandb.importers.transcripts.records import MAX_RECORD_BYTES
from resolvers.api import Api
from tests.execution.test_refusals import fragment_chain
from tests.execution.toy import Toy
from tests.people import Caller
from tests.serving.visitors import fetch
from tests.test_subscriptions import signed_in
from tests.transcripts import Claude, imported
from tests.wiki import save

LIMITS = Limits()


@pytest.mark.parametrize(
    ("field", "most"),
    [
        ("traverse(from: $id, limit: $n)", LIMITS.walk_nodes),
        ("traverse(from: $id, depth: $n)", LIMITS.walk_depth),
        ("path(from: $id, to: $id, maxDepth: $n)", LIMITS.walk_depth),
    ],
)
async def test_a_walk_may_reach_its_limit_and_go_no_further(person, field, most):
    document = f"query($id: ID!, $n: Int!) {{ {field} {{ truncated }} }}"
    start = await person.entry("start")
    assert await person.ask(document, id=start, n=most) == {"truncated": False}
    for size in (most + 1, 2**31 - 1):
        assert await person.code(document, id=start, n=size) == "LIMIT_EXCEEDED"


@pytest.fixture
async def frugal(person, database_url):
    """The person, on a server with low limits and one connection."""
    limits = Limits(response_characters=100_000, statement_seconds=0.3)
    database = await Database.connect(database_url, limits, pool_size=1)
    yield Caller(Api(database), person.token, person.user_id)
    await database.close()


@pytest.mark.parametrize("field", ["content", "properties"])
@pytest.mark.parametrize("beside", ["", '__type(name: "Page") { name }'])
async def test_a_response_is_bounded_whatever_fills_it(person, frugal, field, beside):
    await save(person, "Long", f"---\nkey: {'a' * 30_000}\n---\n")

    async def asked(times):
        aliases = " ".join(f"a{number}: {field}" for number in range(times))
        return await frugal.send(f'{{ {beside} page(slug: "Long") {{ {aliases} }} }}')

    assert "errors" not in await asked(3)
    assert {e["extensions"]["code"] for e in (await asked(4))["errors"]} == {"LIMIT_EXCEEDED"}


async def test_the_fields_after_a_slow_statement_name_the_same_cause(person, frugal):
    async with person.api.database.admin() as db:
        await db.execute("LOCK page_names")
        response = await frugal.send('{ page(slug: "x") { id } node(id: "e_1") { id } }')
    assert [e["extensions"]["code"] for e in response["errors"]] == ["LIMIT_EXCEEDED"] * 2


async def test_a_connection_keeps_nothing_of_the_request_before(person, other, frugal):
    listed = "{ entries { totalCount } }"
    neighbour = Caller(frugal.api, other.token, other.user_id)
    for count in range(1, 6):
        assert (await neighbour.ask(listed))["totalCount"] == 0
        await frugal.entry("Mine.")
        assert (await frugal.ask(listed))["totalCount"] == count
    assert await Caller(frugal.api, "odb_unknown", None).code(listed) == "UNAUTHENTICATED"
    await frugal.ask(listed)
    [fresh] = await frugal.api.database.run("SELECT caller() IS NULL, current_user = session_user")
    assert all(fresh)


async def test_fragments_may_be_nested_nearly_a_hundred_deep():
    assert "errors" not in await Toy().execute(fragment_chain(95, "{0}"))


async def test_a_body_may_be_as_large_as_the_limit(served, ada):
    headers = {"Authorization": f"Bearer {ada.token}", "Content-Type": "application/json"}
    for size, status in ((LIMITS.request_bytes, 200), (LIMITS.request_bytes + 1, 413)):
        body = b'{"query": "{ viewer { agent } }"}'.ljust(size)
        response = httpx.post(f"{served.url}/graphql", content=body, headers=headers, timeout=60)
        assert response.status_code == status


async def test_mcp_names_its_limits_on_bytes_and_values(served, ada):
    headers = {"Authorization": f"Bearer {ada.token}", "Content-Type": "application/json"}
    bodies = {
        LIMITS.request_bytes: b" " * (LIMITS.request_bytes + 1),
        LIMITS.input_values: b"[" + b"[]," * LIMITS.input_values + b"[]]",
    }
    for most, body in bodies.items():
        response = httpx.post(f"{served.url}/mcp", content=body, headers=headers, timeout=60)
        assert response.status_code == 413
        assert f"{most:,}" in response.json()["error"]["message"]


async def test_headers_are_refused_once_they_pass_their_limit(served):
    start = b"GET /livez HTTP/1.1\r\nHost: localhost\r\nPadding: "
    fitting = start.ljust(LIMITS.header_bytes - 4, b"x") + b"\r\n\r\n"
    assert (await fetch(served, fitting))[0] == 200
    endless = start.ljust(LIMITS.header_bytes + 1, b"x")
    assert await fetch(served, endless) == (400, "Headers may have 65,536 bytes.")


async def test_a_socket_message_may_be_as_large_as_the_limit(served, ada):
    ping = json.dumps({"type": "ping"})
    async with signed_in(served, ada) as socket:
        await socket.connection.send(ping.ljust(LIMITS.socket_message_bytes))
        assert await socket.receive() == {"type": "pong"}
        await socket.connection.send(ping.ljust(LIMITS.socket_message_bytes + 1))
        assert (await socket.closing()).code == 1009


async def test_a_record_over_the_limit_is_skipped_and_one_under_it_is_read(person, tmp_path):
    session, path = Claude(), tmp_path / "s1.jsonl"
    sizes = {"First.": 0, "Fits.": MAX_RECORD_BYTES - 1, "Too long.": MAX_RECORD_BYTES, "Last.": 0}
    with path.open("wb") as file:
        for text, size in sizes.items():
            file.write(json.dumps(session.user(text)).encode().ljust(size) + b"\n")
    result = await imported(person, path)
    path.unlink()

    assert result.said("USER") == ["First.", "Fits.", "Last."]
    assert "records over 64 MB" in repr(result.warnings)
