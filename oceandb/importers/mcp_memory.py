"""The MCP reference memory server's file: entities become pages, observations entries, and
relations links."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import batched, islice
from pathlib import Path
from typing import Any

from graph.checks import NAME_CHARACTERS, NOTE_CHARACTERS, TITLE_CHARACTERS
from graph.event_text import storable
from graph.wiki.names import slugify
from oceandb.client import ApiError, Client
from oceandb.importers.base import Options, Report, printable
from oceandb.importers.transcripts.discovery import candidates, in_agent_home
from oceandb.importers.transcripts.reader import digest, string
from oceandb.importers.transcripts.records import READ_ERRORS, Record, Records

_ADD_ENTRIES = "mutation ($inputs: [EntryInput!]!) { addEntries(inputs: $inputs) { id } }"
_ADD_LINKS = "mutation ($inputs: [LinkInput!]!) { addLinks(inputs: $inputs) { id } }"
_ERASED = """query ($w: ID!, $keys: [String!], $slugs: [String!]) {
  erased(workspaceId: $w, idempotencyKeys: $keys, slugs: $slugs)
}"""
_HOME = "{ viewer { personalWorkspace { id } workspaces { id } } }"
_PAGES_AT_ONCE = 25
_ROWS_AT_ONCE = 200
_SAMPLED_RECORDS = 5


@dataclass
class _Graph:
    types: dict[str, str] = field(default_factory=dict)
    observations: dict[tuple[str, str], None] = field(default_factory=dict)
    # Each pair's relations in words. A link is unique by its ends, whichever way it points.
    relations: dict[tuple[str, str], dict[str, None]] = field(
        default_factory=lambda: defaultdict(dict)
    )

    def add(self, record: Record) -> bool:
        name, source, target, wording = (
            storable(string(record.get(key))).strip()
            for key in ("name", "from", "to", "relationType")
        )
        if _is_entity(record) and name:
            entity_type = storable(string(record.get("entityType")))
            self.types[name] = self.types.get(name) or entity_type
            listed = record.get("observations")
            for each in listed if isinstance(listed, list) else [listed]:
                text = each.get("content") or each.get("text") if isinstance(each, dict) else each
                if text is not None and (text := storable(str(text)).strip()):
                    self.observations[name, text] = None
        elif source and source == target:
            self.types.setdefault(source, "")
            self.observations[source, f"{source} {wording} {target}"] = None
        elif source and target:
            for end in (source, target):
                self.types.setdefault(end, "")
            if (target, source) in self.relations:
                self.relations[target, source][f"{source} {wording} {target}"] = None
            else:
                self.relations[source, target][wording] = None
        else:
            return False
        return True


def claims(path: Path) -> bool:
    return any(_files(path))


def run(client: Client, path: Path, workspace_id: str | None, options: Options) -> Iterator[Report]:
    ignored = options.ignored_under(path)
    for file in _files(path):
        report = Report(printable(file), "MCP memory")
        if ignored(report.path):
            continue
        graph, faults = _Graph(), Counter[str]()
        with Records(file, faults) as records:
            for record in records:
                faults["unknown records"] += not graph.add(record)
        try:
            _send(client, graph, workspace_id or _default_workspace(client))
        except ApiError as error:
            if error.code not in ("BAD_INPUT", "LIMIT_EXCEEDED"):
                raise
            report.fail(report.path, str(error))
        else:
            report.counts["entities"] = len(graph.types)
            report.counts["observations"] = len(graph.observations)
            report.counts["relations"] = sum(map(len, graph.relations.values()))
        report.leave_out(report.path, +faults)
        yield report


def _is_entity(record: Record) -> bool:
    return "name" in record and ("entityType" in record or "observations" in record)


def _files(path: Path) -> Iterator[Path]:
    for file in () if path.is_dir() and in_agent_home(path) else candidates(path):
        with suppress(*READ_ERRORS), Records(file, Counter()) as records:
            sample = islice(records, _SAMPLED_RECORDS)
            if any(_is_entity(record) or "relationType" in record for record in sample):
                yield file


def _default_workspace(client: Client) -> str:
    viewer = client.execute(_HOME)["viewer"]
    only = viewer["workspaces"][0] if len(viewer["workspaces"]) == 1 else None
    return str((only or viewer["personalWorkspace"])["id"])


def _send(client: Client, graph: _Graph, workspace_id: str) -> None:
    pages = _pages(client, graph.types, workspace_id)
    observations = [(name, text) for name, text in graph.observations if name in pages]
    for offered in batched(observations, _ROWS_AT_ONCE):
        keyed = {f"mcp-memory:{digest(name, text)}": (name, text) for name, text in offered}
        for key in client.execute(_ERASED, {"w": workspace_id, "keys": [*keyed]})["erased"]:
            del keyed[key]
        inputs = [
            {
                "content": text,
                "title": name[:TITLE_CHARACTERS],
                "entryType": "observation",
                "workspaceId": workspace_id,
                "idempotencyKey": key,
            }
            for key, (name, text) in keyed.items()
        ]
        entries = client.execute(_ADD_ENTRIES, {"inputs": inputs})["addEntries"]
        links = [
            {"sourceId": entry["id"], "rel": "PART_OF", "targetId": pages[name]}
            for entry, (name, _) in zip(entries, keyed.values(), strict=True)
        ]
        client.execute(_ADD_LINKS, {"inputs": links})
    links = [
        {
            "sourceId": pages[source],
            "rel": "RELATES",
            "targetId": pages[target],
            "note": "; ".join(wordings)[:NOTE_CHARACTERS],
        }
        for (source, target), wordings in graph.relations.items()
        if source in pages and target in pages and pages[source] != pages[target]
    ]
    for some in batched(links, _ROWS_AT_ONCE):
        client.execute(_ADD_LINKS, {"inputs": some})


def _pages(client: Client, types: dict[str, str], workspace_id: str) -> dict[str, str]:
    """Each entity's page. One that is already there is used as it is; an erased one has none."""
    names: dict[str, str] = {}
    for name in types:
        # Names that differ only in case or punctuation are different entities.
        slug = slugify(name)
        names[f"{slug[:100]}-{digest(name)[:8]}" if slug in names else slug] = name

    pages = {}
    for slugs in batched(names, _PAGES_AT_ONCE):
        lookup = "page(slug: $%s, workspaceId: $w) { id status }"
        found = _each(client, "query", "$w: ID", lookup, "String!", slugs, {"w": workspace_id})
        erased = client.execute(_ERASED, {"w": workspace_id, "slugs": slugs})["erased"]
        missing = []
        for slug, page in zip(slugs, found, strict=True):
            if page and page["status"] != "STUB":
                pages[names[slug]] = page["id"]
            elif slug not in erased:
                missing.append(slug)
        inputs = [
            {
                "title": names[slug][:TITLE_CHARACTERS],
                "slug": slug,
                "content": "",
                "kind": "entity",
                "entityType": types[names[slug]][:NAME_CHARACTERS] or None,
                "workspaceId": workspace_id,
            }
            for slug in missing
        ]
        saved = _each(client, "mutation", "", "savePage(input: $%s) { id }", "PageInput!", inputs)
        pages |= {names[slug]: page["id"] for slug, page in zip(missing, saved, strict=True)}
    return pages


def _each(
    client: Client,
    operation: str,
    declared: str,
    selection: str,
    value_type: str,
    values: Sequence[object],
    shared: dict[str, str] | None = None,
) -> list[Any]:
    """Runs one field for each value, in a single request."""
    variables = {f"v{place}": value for place, value in enumerate(values)}
    if not variables:
        return []
    declarations = " ".join(f"${name}: {value_type}" for name in variables)
    fields = " ".join(f"{name}: {selection % name}" for name in variables)
    document = f"{operation} ({declared} {declarations}) {{ {fields} }}"
    return list(client.execute(document, variables | (shared or {})).values())
