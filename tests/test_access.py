"""Members, roles and tokens."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.people import Caller

ADD = """mutation($w: ID) {
    addEntry(input: {content: "x", workspaceId: $w}) { workspace { id } } }"""
SET = """mutation($w: ID!, $u: ID!, $role: Role!) {
    setMember(workspaceId: $w, userId: $u, role: $role) { id } }"""
REMOVE = "mutation($w: ID!, $u: ID!) { removeMember(workspaceId: $w, userId: $u) }"
MINT = "mutation { createToken(input: {}) { token { expiresAt } } }"
REVOKE = "mutation($id: ID!) { revokeToken(id: $id) { id } }"


async def token_id(caller):
    return (await caller.ask("{ viewer { token { id } } }"))["token"]["id"]


async def test_an_unknown_token_reads_and_writes_nothing(api):
    stranger = Caller(api, "odb_'; SELECT 1; --", None)
    assert await stranger.code("{ viewer { agent } }") == "UNAUTHENTICATED"
    assert await stranger.code(ADD) == "UNAUTHENTICATED"


async def test_roles_decide_who_writes_and_who_manages(person, other):
    team = await person.workspace(VIEWER=other)
    entry = await person.entry("shared", workspaceId=team)
    assert await other.node(entry, "workspace { role }") == {"workspace": {"role": "VIEWER"}}
    assert await other.code(ADD, w=team) == "FORBIDDEN"
    assert (
        await other.code("mutation($id: ID!) { pinEntry(id: $id) { id } }", id=entry) == "FORBIDDEN"
    )

    await person.ask(SET, w=team, u=other.user_id, role="EDITOR")
    assert await other.ask(ADD, w=team) == {"workspace": {"id": team}}
    assert await other.code(SET, w=team, u=other.user_id, role="OWNER") == "FORBIDDEN"
    assert await other.code(REMOVE, w=team, u=person.user_id) == "FORBIDDEN"
    members = (await other.node(entry, "workspace { members { role user { id } } }"))["workspace"]
    assert members["members"] == [
        {"role": "OWNER", "user": {"id": person.user_id}},
        {"role": "EDITOR", "user": {"id": other.user_id}},
    ]


async def test_a_removed_member_loses_access_at_once_and_stays_an_author(person, other):
    team = await person.workspace(EDITOR=other)
    entry = await other.entry("mine", workspaceId=team)
    assert await person.ask(REMOVE, w=team, u=other.user_id) is True
    assert await other.node(entry, "id") is None
    assert await person.node(entry, "author { id }") == {"author": {"id": other.user_id}}


async def test_a_workspace_keeps_an_owner_even_when_both_leave_at_once(person, other):
    team = await person.workspace(OWNER=other)
    leaving = [caller.send(REMOVE, w=team, u=caller.user_id) for caller in (person, other)]
    responses = await asyncio.gather(*leaving)
    assert [e["extensions"]["code"] for r in responses for e in r.get("errors", [])] == ["CONFLICT"]


async def test_a_personal_workspace_has_one_member(person, other):
    personal = (await person.ask(ADD))["workspace"]["id"]
    assert await person.code(SET, w=personal, u=other.user_id, role="VIEWER") == "BAD_INPUT"


async def test_an_agent_manages_no_members_and_reviews_nothing(person, agent, other):
    team = await person.workspace()
    assert await agent.code(SET, w=team, u=other.user_id, role="VIEWER") == "FORBIDDEN"
    review = "mutation($id: ID!) { review(id: $id) { id } }"
    assert await agent.code(review, id=await agent.entry("x")) == "FORBIDDEN"


@pytest.mark.parametrize("restriction", ["agent", "readOnly", "workspaceIds"])
async def test_a_restricted_token_manages_only_itself(person, restriction):
    rights = {"agent": "planner", "readOnly": True, "workspaceIds": [await person.workspace()]}
    restricted = await person.with_token(**{restriction: rights[restriction]})
    own = await token_id(restricted)

    assert await restricted.code(MINT) == "FORBIDDEN"
    assert await restricted.code(REVOKE, id=await token_id(person)) == "NOT_FOUND"
    assert await restricted.ask("{ viewer { tokens { id } } }") == {"tokens": [{"id": own}]}
    assert await restricted.ask(REVOKE, id=own) == {"id": own}
    assert await restricted.code(ADD) == "UNAUTHENTICATED"


async def test_a_read_only_token_writes_nothing(person):
    reader = await person.with_token(readOnly=True)
    assert await reader.code(ADD) == "FORBIDDEN"
    assert await reader.code('mutation { createWorkspace(name: "W") { id } }') == "FORBIDDEN"


async def test_a_limited_token_stays_in_its_workspaces(person):
    private = await person.entry("private")
    first, second = await person.workspace(), await person.workspace()
    one = await person.with_token(workspaceIds=[first])
    two = await person.with_token(workspaceIds=[first, second])

    assert await one.ask(ADD) == {"workspace": {"id": first}}
    assert await one.code(ADD, w=second) == "NOT_FOUND"
    assert await one.node(private, "id") is None
    assert await one.ask("{ viewer { workspaces { id } personalWorkspace { kind } } }") == {
        "workspaces": [{"id": first}],
        "personalWorkspace": {"kind": "PERSONAL"},
    }
    assert (await two.error(ADD))["field"] == "workspaceId"


async def test_a_token_expires_and_makes_none_that_outlives_it(person, api):
    soon = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    brief = await person.with_token(expiresAt=soon)
    assert await brief.ask(MINT) == {"token": {"expiresAt": soon}}

    expiring = await token_id(brief)
    async with api.database.admin() as db:
        await db.execute("UPDATE tokens SET expires_at = now() WHERE id = $1", expiring)
    assert await brief.code("{ viewer { agent } }") == "UNAUTHENTICATED"


async def test_a_secret_is_not_stored(person, api):
    async with api.database.admin() as db:
        stored = await db.fetchval("SELECT string_agg(t::text, '') FROM tokens t")
    assert person.user_id in stored
    assert person.token.removeprefix("odb_") not in stored


async def test_a_refused_change_of_members_names_its_field(person, other):
    team = await person.workspace()
    for workspace, user, field in [(team, "u_0", "userId"), ("w_0", other.user_id, "workspaceId")]:
        error = await person.error(SET, w=workspace, u=user, role="EDITOR")
        assert (error["code"], error["field"]) == ("NOT_FOUND", field)
        assert error["message"].startswith(f"{field}: No such")
