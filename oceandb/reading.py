"""One node in full, and the reasons for believing it."""

import re
from collections.abc import Iterator

from graph.errors import NotFound
from oceandb.place import Ask
from oceandb.rendering import (
    EVIDENCE,
    NODE,
    WALK,
    Json,
    arrow,
    evidence_lines,
    line,
    quoted,
    tree,
)

_ID = re.compile(r"[a-z]_[0-9a-f]{20}")
_SHOWN = """
  ...node
  links(first: 30) { pageInfo { hasNextPage } edges { rel direction node { ...node } } }
  ...standing
  ... on Entry { text: content source run { id } tags { name } }
  ... on Page { text: content slug tags { name } }
  ... on Insight { text: body source }
  ... on Memory { text: content }
  ... on Run {
    runSummary { summary }
    events(first: 30, after: $after) {
      pageInfo { hasNextPage endCursor } nodes { ...node statement: content }
    }
  }"""
_STANDING = """
fragment standing on Node { retractionReason staleBecause(first: 5) { ...node } ...evidence }"""
_WHY = """
  ...node
  ...standing
  provenance(limit: 60) { ...walk }
  ... on Memory { supersedes(first: 5) { ...node } }"""


async def show(ask: Ask, name: str, after: str | None = None) -> Json:
    """The node with this id, or the page with this name. `after` goes on in a run's events."""
    return await _find(ask, name, _SHOWN, "$after: String", {"after": after})


async def why(ask: Ask, name: str) -> Json:
    return await _find(ask, name, _WHY, fragments=WALK)


async def id_of(ask: Ask, name: str) -> str:
    return (
        name if _ID.fullmatch(name) else str((await _find(ask, name, "...node ...standing"))["id"])
    )


def show_lines(node: Json, offset: int = 0, most: int | None = None) -> Iterator[str]:
    """`offset` and `most` choose a stretch of a long text."""
    node_id, text = node["id"], node.get("text") or ""
    yield line({**node, "statement": None})
    if text and text != node["title"]:
        end = min(offset + most, len(text)) if most else len(text)
        part = "" if end - offset == len(text) else f", characters {offset} to {end} of {len(text)}"
        yield f"[{node_id}, text{part}] {quoted(text[offset:end], None)}"
    details = {
        "slug": node.get("slug"),
        "source": node.get("source"),
        "tags": ", ".join(tag["name"] for tag in node.get("tags", ())),
        "summary": node.get("runSummary") and node["runSummary"]["summary"],
        "run": node.get("run") and node["run"]["id"],
    }
    if shown := [f"{name}: {quoted(value)}" for name, value in details.items() if value]:
        yield f"[{node_id}] {', '.join(shown)}"
    yield from evidence_lines(node)
    yield from _doubts(node)
    for edge in node["links"]["edges"]:
        yield f"  {arrow(edge['rel'], outwards=edge['direction'] != 'IN')} {line(edge['node'])}"
    if node["links"]["pageInfo"]["hasNextPage"]:
        yield f"[{node_id}] has more links. GraphQL's `links(after:)` pages through them."
    if events := node.get("events"):
        yield from (f"  {line(event)}" for event in events["nodes"])
        if events["pageInfo"]["hasNextPage"]:
            yield f"[{node_id}] has more events, after: {events['pageInfo']['endCursor']}"


def why_lines(node: Json) -> Iterator[str]:
    walk = node["provenance"]
    start, *sources = tree(walk)
    yield start
    yield from evidence_lines(node)
    yield from _doubts(node)
    yield from (f"  supersedes {line(older)}" for older in node.get("supersedes", ()))
    yield from sources or [f"[{node['id']}] is derived from nothing else that is stored."]
    if walk["truncated"]:
        yield f"[{node['id']}] rests on more than is shown. GraphQL's `provenance` takes a limit."


def _doubts(node: Json) -> Iterator[str]:
    if node["retractionReason"]:
        yield f"[{node['id']}] was retracted: {quoted(node['retractionReason'])}"
    yield from (f"  stale because of {line(cause)}" for cause in node["staleBecause"])


async def _find(
    ask: Ask,
    name: str,
    selection: str,
    declared: str = "",
    variables: Json | None = None,
    fragments: str = "",
) -> Json:
    name = name.strip()
    kind, field = (
        ("ID", "node(id: $name)") if _ID.fullmatch(name) else ("String", "page(slug: $name)")
    )
    document = f"""query ($name: {kind}!, $claims: Int! = 10 {declared}) {{
      found: {field} {{ ...all }}
    }}
    fragment all on Node {{ {selection} }}{NODE}{EVIDENCE}{_STANDING}{fragments}"""
    found: Json | None = (await ask(document, {"name": name, **(variables or {})}))["found"]
    if found is None:
        raise NotFound("No node has this id, and no page this name. `recall` finds ids.")
    return found
