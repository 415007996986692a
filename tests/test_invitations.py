"""An owner lets one person in, once."""

import asyncio
import json

import httpx

from tests.people import Caller
from tests.sharing import INVITE

ACCEPT = "mutation($secret: String!) { acceptInvitation(invitation: $secret) { id role } }"
REVOKE = "mutation($id: ID!) { revokeInvitation(id: $id) { status } }"
LIST = "{ invitations { totalCount nodes { status acceptedBy { id } } } }"
SET_ROLE = """mutation($w: ID!, $u: ID!, $role: Role!) {
  setMember(workspaceId: $w, userId: $u, role: $role) { id }
}"""


async def statuses(owner):
    return [each["status"] for each in (await owner.ask(LIST))["nodes"]]


async def test_a_newcomer_joins_from_another_machine_and_gets_a_token(served, ada, tmp_path):
    team = await ada.workspace()
    shared, private = await ada.entry("Shared.", workspaceId=team), await ada.entry("Private.")
    remote = {"url": served.url, "home": tmp_path / "unused", "database_url": ""}
    issued = served.command(
        "invitation", "create", "team", "--role", "viewer", token=ada.token, **remote
    )
    joined = served.command("join", issued.stdout.strip(), "--name", "Newcomer", **remote)

    newcomer = Caller(served.api, joined.stdout.strip(), None)
    viewer = await newcomer.ask("{ viewer { user { name } agent workspaces { id role } } }")
    assert (viewer["user"]["name"], viewer["agent"]) == ("Newcomer", None)
    assert {"id": team, "role": "VIEWER"} in viewer["workspaces"]
    assert await newcomer.node(shared, "id")
    assert await newcomer.node(private, "id") is None
    listed = served.command("invitation", "list", token=ada.token, **remote)
    assert "accepted  by Newcomer" in listed.stdout
    assert not remote["home"].exists()


async def test_of_many_who_race_for_an_invitation_one_becomes_a_user(served, ada):
    secret = (await ada.ask(INVITE, workspace=await ada.workspace()))["secret"]
    taken = (await ada.ask("{ viewer { user { name } } }"))["user"]["name"]
    async with httpx.AsyncClient(base_url=served.url, trust_env=False) as http:

        async def join(name, invitation=secret):
            answer = await http.post("/join", json={"invitation": invitation, "name": name})
            return answer.status_code

        assert await join(taken, "odb_invite_guess") == 404
        assert await join(taken.upper()) == 409
        assert [await join(name) for name in (" ", "a\0b", 7, "x" * 9000)] == [400, 400, 400, 413]
        raced = await asyncio.gather(*(join(f"racer {number}") for number in range(6)))
    assert sorted(raced) == [200, *[404] * 5]
    async with served.api.database.admin() as db:
        assert await db.fetchval("SELECT count(*) FROM users WHERE name LIKE 'racer %'") == 1
        assert secret[11:] not in await db.fetchval("SELECT json_agg(i)::text FROM invitations i")


async def test_an_existing_user_accepts_with_a_persons_token(person, other):
    team = await person.workspace()
    secret = (await person.ask(INVITE, workspace=team))["secret"]
    assert await person.code(ACCEPT, secret=secret) == "CONFLICT"
    for rights in ({"agent": "coder"}, {"readOnly": True}):
        assert await (await other.with_token(**rights)).code(ACCEPT, secret=secret) == "FORBIDDEN"
    assert await Caller(other.api, secret, None).code(LIST) == "UNAUTHENTICATED"

    assert await other.ask(ACCEPT, secret=secret) == {"id": team, "role": "EDITOR"}
    assert await other.code(ACCEPT, secret=secret) == "NOT_FOUND"
    assert other.user_id in json.dumps(await person.ask(LIST))
    assert await other.ask(LIST) == {"totalCount": 0, "nodes": []}


async def test_only_a_person_who_owns_a_shared_workspace_invites(person, other, agent):
    team = await person.workspace(EDITOR=other)
    personal = (await person.ask("{ viewer { personalWorkspace { id } } }"))["personalWorkspace"]
    made = (await person.ask(INVITE, workspace=team))["invitation"]
    for refused in (other, agent):
        assert await refused.code(INVITE, workspace=team) == "FORBIDDEN"
        assert await refused.code(REVOKE, id=made["id"]) == "NOT_FOUND"
    assert await person.code(INVITE, workspace=personal["id"]) == "BAD_INPUT"
    assert await person.code(INVITE, workspace=team, until="2001-01-01T00:00:00Z") == "BAD_INPUT"
    assert await statuses(person) == ["OPEN"]


async def test_a_revoked_or_expired_invitation_admits_nobody(person, other):
    team = await person.workspace()
    revoked, expired = [await person.ask(INVITE, workspace=team) for _ in range(2)]
    assert await person.ask(REVOKE, id=revoked["invitation"]["id"]) == {"status": "REVOKED"}
    async with person.api.database.admin() as db:
        await db.execute(
            "UPDATE invitations SET expires_at = now() WHERE id = $1", expired["invitation"]["id"]
        )
    for issued in (revoked, expired):
        assert await other.code(ACCEPT, secret=issued["secret"]) == "NOT_FOUND"
    assert await statuses(person) == ["EXPIRED", "REVOKED"]


async def test_an_owners_invitations_end_with_their_ownership(person, other):
    team = await person.workspace(OWNER=other)
    await other.ask(INVITE, workspace=team, role="OWNER")
    await person.ask(SET_ROLE, w=team, u=other.user_id, role="OWNER")
    assert await statuses(person) == ["OPEN"]
    await person.ask(SET_ROLE, w=team, u=other.user_id, role="VIEWER")
    assert await statuses(person) == ["REVOKED"]


async def test_a_revoked_user_and_their_invitations_let_nobody_in(served, ada):
    async def join(owner, name):
        secret = (await owner.ask(INVITE, workspace=await owner.workspace()))["secret"]
        return {"invitation": secret, "name": name}

    joined = httpx.post(f"{served.url}/join", json=await join(ada, "Leaver")).json()["data"]
    leaver = Caller(ada.api, joined["token"], joined["user"]["id"])
    agent, invited = await leaver.with_token(agent="coder"), await join(leaver, "Outsider")

    said = served.command("user", "revoke", "Leaver").stdout
    assert said.startswith("Tokens revoked: 2.\nNobody else owns team")

    assert [await each.code(LIST) for each in (leaver, agent)] == ["UNAUTHENTICATED"] * 2
    assert "revoked" in httpx.post(f"{served.url}/join", json=invited).text
    assert "ACCEPTED" in await statuses(ada)
