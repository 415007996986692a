"""Reads a workspace a few nodes at a time."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from oceandb.client import Client
from oceandb.rendering import Json

# So many texts of the greatest size still fit in one response.
_TEXTS_AT_ONCE = 50
_CLAIMS_AT_ONCE = 100
_MORE = "pageInfo { hasNextPage endCursor }"
# What `Vault.link` needs of a node.
_NAMED = "__typename id title createdAt ... on Entry { run { __typename id title createdAt } }"
_LINKS = f"""{_MORE} edges {{ rel link {{ fromText source {{ id }} }} node {{ {_NAMED} }} }}"""
_CLAIM = f"""id status quote refutation agent author {{ name }} verifiedBy {{ name }}
  evidence {{ {_NAMED} }}"""
_FIELDS = {
    "Page": """content summary entityType aliases sourcePath tags { name } projects { name }
      wikilinks { target label anchor embed start end page { id } }""",
    "Memory": f"""content belief scope scopeKey project {{ name }} occurredAt expiresAt expired
      superseded supersededBy {{ __typename id title createdAt }}
      claims(first: {_CLAIMS_AT_ONCE}) {{ {_CLAIM} }}""",
    "Entry": "content entryType source occurredAt archived project { name } tags { name }",
    "Insight": "body kind source archived",
    "Run": "occurredAt project { name } runSummary { summary }",
}


class Reader:
    def __init__(self, client: Client, workspace_id: str) -> None:
        self._client = client
        self._workspace_id = workspace_id

    def page_names(self) -> Iterator[Json]:
        return self._listed("pages", "id title aliases sourcePath properties", hidden=False)

    def ids(self, listing: str) -> Iterator[str]:
        """Hidden nodes too, since evidence may lead to them. Events are left to their runs."""
        fields = "id run { id }" if listing == "entries" else "id"
        found = self._listed(listing, fields, hidden=True)
        return (node["id"] for node in found if not node.get("run"))

    def details(self, ids: Iterable[str], kind: str) -> Iterator[Json]:
        document = f"""query ($ids: [ID!]!) {{ nodes(ids: $ids) {{
          __typename id title createdAt author {{ name }} agent retracted retractionReason stale
          links(direction: OUT, first: 100) {{ {_LINKS} }} ... on {kind} {{ {_FIELDS[kind]} }}
        }} }}"""
        remaining = iter(ids)

        def read() -> list[Json | None]:
            batch = list(islice(remaining, _TEXTS_AT_ONCE))
            return self._client.execute(document, {"ids": batch})["nodes"] if batch else []

        # The server reads the next batch while this one is written.
        with ThreadPoolExecutor(1) as ahead:
            coming = ahead.submit(read)
            while nodes := coming.result():
                coming = ahead.submit(read)
                yield from filter(None, nodes)

    def links(self, node: Json) -> Iterator[Json]:
        """The edges of the links that start at a node, and that its own text does not make."""
        links: Json | None = node["links"]
        while links:
            for edge in links["edges"]:
                if edge["link"]["source"]["id"] == node["id"] and not edge["link"]["fromText"]:
                    yield edge
            if not links["pageInfo"]["hasNextPage"]:
                return
            field = f"links(direction: OUT, first: 200, after: $after) {{ {_LINKS} }}"
            links = self._more(node, field, "String", links["pageInfo"]["endCursor"])

    def claims(self, memory: Json) -> Iterator[Json]:
        claims = memory["claims"]
        while claims:
            yield from claims
            if len(claims) < _CLAIMS_AT_ONCE:
                return
            field = f"claims(first: {_CLAIMS_AT_ONCE}, after: $after) {{ {_CLAIM} }}"
            claims = self._more(memory, field, "ID", claims[-1]["id"])

    def events(self, run: Json) -> Iterator[Json]:
        field = f"""events(includeHidden: true, first: {_TEXTS_AT_ONCE}, after: $after) {{
          {_MORE} nodes {{ id role actor source content occurredAt retracted abandoned }}
        }}"""
        after = None
        while events := self._more(run, field, "String", after):
            yield from events["nodes"]
            if not events["pageInfo"]["hasNextPage"]:
                return
            after = events["pageInfo"]["endCursor"]

    def _more(self, node: Json, field: str, cursor_type: str, after: str | None) -> Json | None:
        """None if the node has been erased meanwhile."""
        document = f"""query ($id: ID!, $after: {cursor_type}) {{
          node(id: $id) {{ ... on {node["__typename"]} {{ more: {field} }} }}
        }}"""
        found = self._client.execute(document, {"id": node["id"], "after": after})["node"]
        return found["more"] if found else None

    def _listed(self, listing: str, fields: str, *, hidden: bool) -> Iterator[Json]:
        document = f"""query ($filter: Filter, $after: String) {{
          listed: {listing}(filter: $filter, first: 200, after: $after) {{
            {_MORE} nodes {{ {fields} }}
          }}
        }}"""
        only = {"workspaceId": self._workspace_id, "includeHidden": hidden, "allScopes": True}
        after = None
        while True:
            listed = self._client.execute(document, {"filter": only, "after": after})["listed"]
            yield from listed["nodes"]
            if not listed["pageInfo"]["hasNextPage"]:
                return
            after = listed["pageInfo"]["endCursor"]
