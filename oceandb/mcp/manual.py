"""The resource oceandb://schema, written from the live database and GraphQL schema."""

from collections.abc import Iterator

from graph import catalogue
from graph.database import Row
from oceandb.mcp.tool import Caller

URI = "oceandb://schema"

_FACTS = """{
  __type(name: "Rel") { enumValues { name description } }
  viewer { user { id } agent token { readOnly } workspaces { id role } }
}"""
_EXAMPLES = {
    "Exact words, in entries and pages": """{
  search(query: "deploy -staging", kinds: [ENTRY, PAGE]) { hits { snippet node { id title } } }
}""",
    "What was believed at an earlier time": """{
  memories(asOf: "2026-03-01T00:00:00Z") { nodes { id content belief } }
}""",
    "The latest runs, with what the user typed": """{
  runs(first: 3) { nodes { id agent events(role: USER, first: 5) { nodes { id content } } } }
}""",
    "What links to a node, two hops out": """query ($id: ID!) {
  traverse(from: $id, direction: IN, depth: 2) { visits { depth via { rel } node { id title } } }
}""",
    "Link two nodes": """mutation ($id: ID!, $other: ID!) {
  addLink(input: {sourceId: $id, rel: RELATES, targetId: $other}) { id }
}""",
    "Remember something for one customer": """mutation {
  remember(input: {
    topic: "Invoices", content: "Acme wants invoices as PDF.", scope: CLIENT, scopeKey: "Acme"
  }) { id belief }
}""",
}


async def write(caller: Caller) -> str:
    facts = await caller.ask(_FACTS, {})
    async with caller.api.database.session(caller.token) as db:
        tables = await catalogue.tables(db)
        symmetric = {rel.name for rel in await catalogue.symmetric_relations(db)}
        home = (await db.caller())["home"]
    viewer = facts["viewer"]
    reached = ", ".join(f"{each['id']} ({each['role']})" for each in viewer["workspaces"])
    sections = {
        "Relations": [
            f"- {rel['name']} (source {'<->' if rel['name'] in symmetric else '->'} target): "
            + rel["description"]
            for rel in facts["__type"]["enumValues"]
        ],
        "Write defaults": [
            "- Workspace (`workspace_id`): the one named, else that of the nodes or project that "
            f"the write builds on, else {home or 'none, so name one'}. You reach: {reached}.",
            f"- Author (`author_id`): {viewer['user']['id']}. Agent: {viewer['agent'] or 'none'}.",
            "- Ids and times are the server's. A memory is GLOBAL unless given a scope, and "
            "UNVERIFIED unless given a quote. Only a person makes a FACT.",
            "- Only the tools `remember` and `add_entry` fill in the folder's project.",
            *(["- This token is read-only."] if viewer["token"]["readOnly"] else []),
        ],
        "Examples": [f"{title}:\n```graphql\n{text}\n```" for title, text in _EXAMPLES.items()],
        "Tables": [f"- {table['name']}: {', '.join(_columns(table))}" for table in tables],
        "GraphQL schema": [f"```graphqls\n{caller.api.schema}\n```"],
    }
    return "\n\n".join(["# OceanDB", *("\n".join([f"## {t}", *s]) for t, s in sections.items())])


def _columns(table: Row) -> Iterator[str]:
    for name, kind, default in zip(
        table["columns"], table["types"], table["defaults"], strict=True
    ):
        kind = kind.replace("timestamp with time zone", "timestamptz")
        yield f"{name} {kind} = {default.replace('::text', '')}" if default else f"{name} {kind}"
