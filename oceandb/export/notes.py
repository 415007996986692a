"""Memories, entries, insights and runs as notes, a paragraph at a time."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from oceandb.export.reading import Reader
from oceandb.export.vault import Vault, block_id
from oceandb.rendering import Json


def properties_block(properties: dict[str, Any]) -> str:
    written = yaml.dump(
        properties, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False, width=2**20
    )
    return f"---\n{written}---\n"


def link_list(edges: Iterable[Json], vault: Vault) -> str:
    """In the form that an import reads as typed links."""
    lines = [f"- {edge['rel'].lower()} {vault.link(edge['node'])}" for edge in edges]
    return "\n".join(["## Links", "", *lines]) if lines else ""


def memory(node: Json, vault: Vault, reader: Reader) -> Iterator[str]:
    ended = [state for state in ("retracted", "superseded", "expired") if node[state]]
    yield _heading(
        node,
        status=ended[0] if ended else node["belief"].lower(),
        belief=ended and node["belief"].lower(),
        scope=node["scope"].lower(),
        scope_key=not node["project"] and node["scopeKey"],
        expires=node["expiresAt"],
    )
    yield node["content"]
    if node["supersededBy"]:
        yield f"Superseded by {vault.link(node['supersededBy'])}."
    yield "## Evidence"
    cited = set()
    for claim in reader.claims(node):
        source = claim["evidence"]
        cited.add(source and source["id"])
        facts = [
            f"**{claim['status'].capitalize()}**",
            f"claimed by {claim['agent'] or claim['author']['name']}",
            claim["verifiedBy"] and f"verified by {claim['verifiedBy']['name']}",
            source and f"from {vault.link(source)}",
        ]
        refutation = claim["refutation"] and f". {claim['refutation']}"
        yield ", ".join(filter(None, facts)) + (refutation or "")
        if claim["quote"]:
            yield _quoted(claim["quote"])
    edges = reader.links(node)
    others = (e for e in edges if e["rel"] != "DERIVED_FROM" or e["node"]["id"] not in cited)
    yield from filter(None, [link_list(others, vault)])


def entry(node: Json, vault: Vault, reader: Reader) -> Iterator[str]:
    tags = [tag["name"] for tag in node["tags"]]
    yield _heading(node, entry_type=node["entryType"], tags=tags)
    yield from filter(None, [node["content"], link_list(reader.links(node), vault)])


def insight(node: Json, vault: Vault, reader: Reader) -> Iterator[str]:
    yield _heading(node, insight_kind=node["kind"])
    yield from filter(None, [node["body"], link_list(reader.links(node), vault)])


def run(node: Json, vault: Vault, reader: Reader) -> Iterator[str]:
    yield _heading(node)
    summary = node["runSummary"] and node["runSummary"]["summary"]
    yield from filter(None, [summary, link_list(reader.links(node), vault)])
    for event in reader.events(node):
        who = event["actor"] or event["source"] or event["role"].capitalize()
        taken_back = "".join(f", {state}" for state in ("retracted", "abandoned") if event[state])
        yield f"**{' '.join(who.split())}**, {event['occurredAt'][:19]}{taken_back}"
        yield (_fenced if event["role"] == "TOOL" else _quoted)(event["content"])
        yield block_id(event)


def _heading(node: Json, **own: object) -> str:
    properties = {
        "title": node["title"],
        "type": node["__typename"].lower(),
        **own,
        "project": node.get("project") and node["project"]["name"],
        "date": node.get("occurredAt") or node["createdAt"],
        "author": node["author"]["name"],
        **{key: node.get(key) for key in ("agent", "source", "stale", "archived")},
        "retracted": node["retractionReason"] or node["retracted"],
        "id": node["id"],
    }
    return properties_block({key: value for key, value in properties.items() if value})


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
