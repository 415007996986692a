"""Fixtures for using the API as people and their agents do."""

import itertools

import pytest

from graph import accounts, tokens
from graph.database import Database
from resolvers.api import Api

_numbers = itertools.count()


class Caller:
    """Someone with a token."""

    def __init__(self, api, token, user_id):
        self.api = api
        self.token = token
        self.user_id = user_id

    async def send(self, document, **variables):
        """The whole response."""
        return await self.api.execute(self.token, document, variables)

    async def ask(self, document, **variables):
        """The value of the document's only field, which must succeed."""
        response = await self.send(document, **variables)
        assert "errors" not in response, response["errors"]
        [value] = response["data"].values()
        return value

    async def error(self, document, **variables):
        """The only error, as its extensions and its message."""
        response = await self.send(document, **variables)
        assert "errors" in response, response
        [error] = response["errors"]
        return {**error["extensions"], "message": error["message"]}

    async def code(self, document, **variables):
        return (await self.error(document, **variables))["code"]

    async def with_token(self, **rights):
        """The same user with another token: `await person.with_token(agent="planner")`."""
        made = await self.ask(
            "mutation($rights: TokenInput!) { createToken(input: $rights) { secret } }",
            rights=rights,
        )
        return Caller(self.api, made["secret"], self.user_id)

    async def workspace(self, **members):
        """A new shared workspace's id: `await owner.workspace(EDITOR=other)`."""
        made = await self.ask('mutation { createWorkspace(name: "Team") { id } }')
        for role, member in members.items():
            await self.ask(
                "mutation($w: ID!, $u: ID!, $role: Role!) "
                "{ setMember(workspaceId: $w, userId: $u, role: $role) { id } }",
                w=made["id"],
                u=member.user_id,
                role=role,
            )
        return made["id"]

    async def entries(self, *inputs):
        """The ids of new entries, each given as a text or an EntryInput."""
        added = await self.ask(
            "mutation($inputs: [EntryInput!]!) { addEntries(inputs: $inputs) { id } }",
            inputs=[{"content": given} if isinstance(given, str) else given for given in inputs],
        )
        return [entry["id"] for entry in added]

    async def entry(self, content, **fields):
        [entry_id] = await self.entries({"content": content, **fields})
        return entry_id

    async def link(self, source, rel, target, **fields):
        made = await self.ask(
            "mutation($input: LinkInput!) { addLink(input: $input) { id } }",
            input={"sourceId": source, "rel": rel, "targetId": target, **fields},
        )
        return made["id"]

    async def node(self, node_id, selection):
        return await self.ask(f"query($id: ID!) {{ node(id: $id) {{ {selection} }} }}", id=node_id)

    async def search(self, query, **filter):
        """The ids found, best first."""
        found = await self.ask(
            "query($query: String!, $filter: Filter) "
            "{ search(query: $query, filter: $filter, first: 200) { hits { node { id } } } }",
            query=query,
            filter=filter,
        )
        return [hit["node"]["id"] for hit in found["hits"]]


async def add_person(api):
    async with api.database.admin() as db:
        user = await accounts.add_user(db, f"user-{next(_numbers)}")
        issued = await tokens.issue(db, user["id"], tokens.TokenDraft())
    return Caller(api, issued["secret"], user["id"])


@pytest.fixture(scope="session")
async def database_url(new_database):
    """One database for most tests, in which each test has users of its own."""
    return await new_database()


@pytest.fixture(scope="session")
async def api(database_url):
    database = await Database.connect(database_url)
    yield Api(database)
    await database.close()


@pytest.fixture
async def person(api):
    return await add_person(api)


@pytest.fixture
async def other(api):
    """A second user, who shares nothing with `person`."""
    return await add_person(api)


@pytest.fixture
async def agent(person):
    """An agent of `person`."""
    return await person.with_token(agent="planner")
