"""Nodes as compact lines of text, and the GraphQL selections that the lines are made from.

Each line has a node's id in brackets, by which it is later known for recalled text. Stored text
follows as a JSON string, so that it cannot pass for a label or start a line.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

Json = Mapping[str, Any]

EXCERPT_CHARACTERS = 400

# `...node` for `line`, and `...evidence` as well for `evidence_lines`.
NODE = """
fragment node on Node {
  __typename id title agent author { name } createdAt stale retracted
  ... on Entry { role actor occurredAt archived abandoned project { slug } }
  ... on Run { occurredAt project { slug } }
  ... on Page { status version projects { slug } }
  ... on Insight { archived }
  ... on Memory {
    statement: content belief scope scopeKey occurredAt sourceAgent expired project { slug }
    supersededBy { id } contradicts(first: 3) { id }
  }
}"""
EVIDENCE = """
fragment evidence on Memory {
  claims(first: $claims) { id status quote refutation evidence { id } }
}"""
# `...walk` for `tree`. It needs NODE too.
WALK = """
fragment walk on Subgraph {
  visits { node { ...node } via { id } }
  links { id rel quote source { id } target { id } }
  truncated
}"""

_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_LABEL_BREAKERS = re.compile(r'[\s\[\]()"\x00-\x1f\x7f-\x9f]+')


def quoted(text: str, most: int | None = EXCERPT_CHARACTERS) -> str:
    if most is not None and len(text) > most:
        text = f"{text[:most]}…"
    literal = json.dumps(text, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", literal)


def label(node: Json) -> str:
    """The node's id, kind, statuses, date and origin."""
    kind, agent = node["__typename"].lower(), node.get("sourceAgent") or node["agent"]
    projects = node.get("projects") or filter(None, [node.get("project")])
    parts = [
        node["id"],
        f"{node['role'].lower()} turn" if node.get("role") else kind,
        (node.get("belief") or node.get("status") or "").lower(),
        node.get("version") and f"version {node['version']}",
        *(f for f in ("retracted", "stale", "expired", "archived", "abandoned") if node.get(f)),
        node.get("supersededBy") and f"superseded by {node['supersededBy']['id']}",
        *(f"contradicts {other['id']}" for other in node.get("contradicts", ())),
        (node.get("occurredAt") or node["createdAt"])[:10],
        *(f"project {project['slug']}" for project in list(projects)[:3]),
        node.get("scope") in ("CLIENT", "AGENT") and f"{node['scope'].lower()} {node['scopeKey']}",
        node.get("actor") or node["author"]["name"],
        agent and f"via {agent}",
    ]
    return f"[{', '.join(_LABEL_BREAKERS.sub(' ', part)[:60] for part in parts if part)}]"


def line(node: Json, snippet: str | None = None) -> str:
    """The label, then the title and any statement or snippet."""
    title, text = node["title"], node.get("statement") or snippet
    if not text:
        return f"{label(node)} {quoted(title)}"
    if node.get("role") or text.startswith(title.rstrip("…")):
        return f"{label(node)} {quoted(text)}"
    return f"{label(node)} {quoted(title, 120)}: {quoted(text)}"


def evidence_lines(node: Json) -> Iterator[str]:
    for claim in node.get("claims", ()):
        if claim["quote"] or claim["refutation"]:
            source = f"quoting {claim['evidence']['id']}" if claim["evidence"] else "source unknown"
            about = f"claim {claim['id']} of {node['id']}, {claim['status'].lower()}, {source}"
            why_not = f" refuted: {quoted(claim['refutation'])}" if claim["refutation"] else ""
            yield f"  [{about}] {quoted(claim['quote'] or '')}{why_not}"


def hit_lines(hits: list[Json]) -> Iterator[str]:
    for hit in hits:
        yield line(hit["node"], hit["snippet"])
        yield from evidence_lines(hit["node"])


def tree(walk: Json) -> Iterator[str]:
    """A walk, with each node indented under the one that led to it, after the link's relation.

    A node that is reached a second way is named again by its id alone.
    """
    nodes = {visit["node"]["id"]: visit["node"] for visit in walk["visits"]}
    reached = {visit["via"]["id"]: visit["node"]["id"] for visit in walk["visits"] if visit["via"]}
    branches: dict[str, list[tuple[str, Json]]] = {node_id: [] for node_id in nodes}
    for link in walk["links"]:
        source, target = link["source"]["id"], link["target"]["id"]
        parent, child = (target, source) if reached.get(link["id"]) == source else (source, target)
        branches[parent].append((child, link))

    def below(parent: str, indent: str) -> Iterator[str]:
        for child, link in branches[parent]:
            relation = arrow(link["rel"], outwards=link["source"]["id"] == parent)
            quote = f" quote: {quoted(link['quote'])}" if link["quote"] else ""
            if link["id"] in reached:
                yield f"{indent}{relation} {line(nodes[child])}{quote}"
                yield from below(child, f"{indent}  ")
            else:
                yield f"{indent}{relation} [{child}]{quote}"

    for start in list(nodes)[:1]:
        yield line(nodes[start])
        yield from below(start, "  ")


def arrow(rel: str, *, outwards: bool) -> str:
    return f"-{rel}->" if outwards else f"<-{rel}-"
