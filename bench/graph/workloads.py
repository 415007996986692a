"""What is asked: each workload for both schemas, and how to compare their answers."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True, slots=True)
class Question:
    document: str
    # The response's data in a form that both schemas share.
    essence: Callable[[Any], object]


@dataclass(frozen=True, slots=True)
class Workload:
    number: int
    name: str
    # The field of `Inputs` that holds its variables.
    inputs: str
    ours: Question
    postgraphile: Question


def _our_links(node: Any) -> list[object]:
    return [
        (e["rel"].lower(), e["node"]["__typename"].lower(), e["node"]["id"], e["node"]["title"])
        + ((_our_links(e["node"]),) if "links" in e["node"] else ())
        for e in node["links"]["edges"]
    ]


def _their_links(node: Any) -> list[object]:
    return [
        (e["rel"], e["kind"], e["id"], e["title"]) + ((_their_links(e),) if "links" in e else ())
        for e in node["links"]
    ]


def _entry(entry: Any) -> object:
    """PostGraphile shows the junction on the way to a tag, and the entry under its node."""
    return entry | {
        "tags": sorted(each.get("tag", each)["name"] for each in entry["tags"]),
        "at": datetime.fromisoformat(entry["at"]),
        "entry": None,
        "content": entry.get("entry", entry).get("content"),
    }


def _our_visits(data: Any) -> list[Any]:
    return [visit["node"] | {"depth": visit["depth"]} for visit in data["walk"]["visits"]]


def _ends_and_length(visits: list[Any]) -> object:
    """Two shortest paths need not be the same path."""
    return visits[0], visits[-1], len(visits)


_OUR_END = "__typename id title"
_THEIR_END = "rel kind id title"
_OUR_VISITS = "visits { depth node { id title } }"

ONE_NODE = Workload(
    1,
    "One node, tags, workspace",
    "entries",
    Question(
        """query($id: ID!) { node(id: $id) {
            id title at: createdAt workspace { id name }
            ... on Entry { content tags { name } } } }""",
        lambda data: _entry(data["node"]),
    ),
    Question(
        """query($id: String!) { allNodesList(condition: {id: $id}) {
            id title at: createdAt workspace { id name }
            entry { content } tags { tag { name } } } }""",
        lambda data: _entry(data["allNodesList"][0]),
    ),
)
TWO_HOPS = Workload(
    2,
    "Two hops",
    "well_linked",
    Question(
        f"""query($id: ID!) {{ node(id: $id) {{ id title
            links(first: 15) {{ edges {{ rel node {{ {_OUR_END}
                links(first: 15) {{ edges {{ rel node {{ {_OUR_END} }} }} }} }} }} }} }} }}""",
        lambda data: (data["node"]["title"], _our_links(data["node"])),
    ),
    Question(
        f"""query($id: String!) {{ node: allNodesList(condition: {{id: $id}}) {{ id title
            links: linksList(most: 15) {{ {_THEIR_END}
                links: linksList(most: 15) {{ {_THEIR_END} }} }} }} }}""",
        lambda data: (data["node"][0]["title"], _their_links(data["node"][0])),
    ),
)
PAGE = Workload(
    3,
    "Page of 50 entries",
    "projects",
    Question(
        """query($workspace: ID!, $project: ID!) {
            page: entries(filter: {workspaceId: $workspace, projectId: $project}, first: 50) {
                pageInfo { hasNextPage endCursor }
                nodes { id title at: occurredAt project { name } tags { name } } } }""",
        lambda data: (
            data["page"]["pageInfo"]["hasNextPage"],
            [*map(_entry, data["page"]["nodes"])],
        ),
    ),
    Question(
        """query($workspace: String!, $project: String!) {
            page: allListedEntries(condition: {workspaceId: $workspace, projectId: $project},
                                   orderBy: [OCCURRED_AT_DESC, ID_DESC], first: 50) {
                pageInfo { hasNextPage endCursor }
                nodes { id title at: occurredAt project { name } tags { tag { name } } } } }""",
        lambda data: (
            data["page"]["pageInfo"]["hasNextPage"],
            [*map(_entry, data["page"]["nodes"])],
        ),
    ),
)
SEARCH = Workload(
    4,
    "Search, with links",
    "searches",
    Question(
        f"""query($words: String!) {{ search(query: $words, first: 20) {{ hits {{ score
            node {{ id title
                links(first: 10) {{ edges {{ rel node {{ {_OUR_END} }} }} }} }} }} }} }}""",
        lambda data: [
            (hit["score"], hit["node"]["id"], hit["node"]["title"], _our_links(hit["node"]))
            for hit in data["search"]["hits"]
        ],
    ),
    Question(
        f"""query($words: String!) {{ hits: searchList(query: $words, most: 20) {{ score
            id title links: linksList(most: 10) {{ {_THEIR_END} }} }} }}""",
        lambda data: [(h["score"], h["id"], h["title"], _their_links(h)) for h in data["hits"]],
    ),
)
TRAVERSE = Workload(
    5,
    "Traverse to depth 3",
    "linked",
    Question(
        f"""query($id: ID!) {{
            walk: traverse(from: $id, depth: 3, limit: 200) {{ {_OUR_VISITS} }} }}""",
        _our_visits,
    ),
    Question(
        "query($id: String!) { traverseList(start: $id, depth: 3, most: 200) { depth id title } }",
        lambda data: data["traverseList"],
    ),
)
PATH = Workload(
    5,
    "Path of 4 to 6 hops",
    "far_apart",
    Question(
        f"query($a: ID!, $b: ID!) {{ walk: path(from: $a, to: $b) {{ {_OUR_VISITS} }} }}",
        lambda data: _ends_and_length(_our_visits(data)),
    ),
    Question(
        """query($a: String!, $b: String!) {
            pathList(start: $a, goal: $b, maxDepth: 6) { depth id title } }""",
        lambda data: _ends_and_length(data["pathList"]),
    ),
)
_OUR_WRITE = Question(
    "mutation($inputs: [EntryInput!]!) { addEntries(inputs: $inputs) { id } }",
    lambda data: len(data["addEntries"]),
)
_THEIR_WRITE = Question(
    "mutation($inputs: [DraftInput]!) { addEntries(input: {inputs: $inputs}) { result } }",
    lambda data: len(data["addEntries"]["result"]),
)

READS = [ONE_NODE, TWO_HOPS, PAGE, SEARCH, TRAVERSE, PATH]
WRITES = [
    Workload(6, "Write one entry", "drafts", _OUR_WRITE, _THEIR_WRITE),
    Workload(6, "Write 1,000 entries", "batches", _OUR_WRITE, _THEIR_WRITE),
]
