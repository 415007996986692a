"""The limits on what is written, read and imported."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import count
from uuid import uuid4

from bench.limits.site import Refused, Site, tool_call
from bench.limits.trial import Trial, require
from graph.copying.plan import MOST_NODES
from graph.limits import Limits
from graph.search.query import MOST_ALTERNATIVES, MOST_CHARACTERS
from graph.wiki.writing import MAX_TARGETS
from oceandb.importers.transcripts.records import MAX_RECORD_BYTES

ADD = "mutation ($all: [EntryInput!]!) { addEntries(inputs: $all) { id } }"
_LINK = "mutation ($all: [LinkInput!]!) { addLinks(inputs: $all) { id } }"
_SAVE = "mutation ($page: PageInput!) { savePage(input: $page) { content } }"
_RECORD = "mutation ($run: RunInput!) { recordRun(input: $run) { id } }"
_SEARCH = "query ($words: String!) { search(query: $words) { truncated } }"
_WALK = """query ($id: ID!, $limit: Int!, $depth: Int!) {
  traverse(from: $id, limit: $limit, depth: $depth) { visits { depth } }
}"""
_numbers = count()


def trials(site: Site, limits: Limits) -> Iterator[Trial]:
    text, nearly_a_body = limits.text_bytes, limits.request_bytes * 7 // 8
    yield Trial("an entry's text", text, partial(_entry, site), above=nearly_a_body)
    yield Trial("a page's text", text, lambda n: _page(site, _words(n)), above=nearly_a_body)
    yield Trial(
        "an entry's text, /mcp",
        text,
        lambda size: site.post(tool_call("add_entry", content=_words(size)), "/mcp"),
        above=nearly_a_body,
    )
    yield Trial("a batch of entries", limits.batch, partial(_entries, site))
    yield Trial("a batch of events", limits.batch, partial(_events, site), above=50 * limits.batch)
    yield Trial(
        "a page of a list",
        limits.first,
        lambda size: site.ask(f"{{ entries(first: {size}) {{ nodes {{ id }} }} }}"),
    )
    yield Trial("a walk's nodes", limits.walk_nodes, partial(_wide_walk, site, limits))
    yield Trial("a walk's depth", limits.walk_depth, partial(_deep_walk, site, limits))
    yield Trial("a search's length", MOST_CHARACTERS, lambda n: site.ask(_SEARCH, words=_words(n)))
    yield Trial(
        "a search's alternatives",
        MOST_ALTERNATIVES,
        lambda size: site.ask(_SEARCH, words=" or ".join(f"w{n}" for n in range(size))),
        above=1000,
    )
    yield Trial(
        "a page's links",
        MAX_TARGETS,
        lambda size: _page(site, " ".join(f"[[t{number}]]" for number in range(size))),
        above=10 * MAX_TARGETS,
    )
    large = _entry(site, text)
    yield Trial(
        "a response",
        limits.response_characters,
        lambda size: site.ask(copies(large, size // text)) and None,
        below=limits.response_characters - text,
        above=limits.aliases * text,
    )
    yield Trial("a note, oceandb import", text, partial(_note, site), above=2**32)
    yield Trial(
        "a transcript's record, oceandb import",
        MAX_RECORD_BYTES,
        partial(_transcript, site),
        above=2**31,
        words=f"over {MAX_RECORD_BYTES >> 20} MB",
        quick=False,
    )
    yield Trial(
        "a copy", MOST_NODES, partial(_copy, site, limits), above=MOST_NODES + 1, quick=False
    )


def copies(entry: str, number: int) -> str:
    """A query that gives an entry's text so many times."""
    fields = " ".join(f"c{each}: content" for each in range(number))
    return f'{{ node(id: "{entry}") {{ ... on Entry {{ {fields} }} }} }}'


def _words(size: int) -> str:
    return ("kelp reef tide " * (size // 15 + 1))[: size - 1] + "."


def _entry(site: Site, size: int) -> str:
    [entry] = site.ask(ADD, all=[{"content": _words(size)}])
    require(site.ask(copies(entry["id"], 1))["c0"] == _words(size), "The text came back changed.")
    return str(entry["id"])


def _page(site: Site, content: str) -> None:
    page = site.ask(_SAVE, page={"title": f"Page {next(_numbers)}", "content": content})
    require(page["content"] == content, "The text came back changed.")


def _entries(site: Site, size: int, **fields: str) -> list[str]:
    added = site.ask(ADD, all=[{"content": "kelp", **fields}] * size)
    require(len(added) == size, "Entries are missing.")
    return [entry["id"] for entry in added]


def _events(site: Site, size: int) -> None:
    events = [{"externalId": str(n), "role": "USER", "content": "kelp"} for n in range(size)]
    site.ask(_RECORD, run={"externalId": str(uuid4()), "agent": "bench", "events": events})


def _tree(site: Site, limits: Limits, size: int, branches: int) -> str:
    ids: list[str] = []
    while len(ids) < size:
        first = len(ids) or 1
        ids += _entries(site, min(limits.batch, size - len(ids)))
        links = [
            {"sourceId": ids[(n - 1) // branches], "targetId": ids[n], "rel": "MENTIONS"}
            for n in range(first, len(ids))
        ]
        site.ask(_LINK, all=links)
    return ids[0]


def _wide_walk(site: Site, limits: Limits, size: int) -> None:
    site.ask(_WALK, id=_any_entry(site), limit=size, depth=0)
    walk = site.ask(_WALK, id=_tree(site, limits, size + 1, 100), limit=size, depth=3)
    require(len(walk["visits"]) == size, "The walk stopped short.")


def _deep_walk(site: Site, limits: Limits, size: int) -> None:
    site.ask(_WALK, id=_any_entry(site), limit=1, depth=size)
    walk = site.ask(_WALK, id=_tree(site, limits, size + 2, 1), limit=1000, depth=size)
    require(walk["visits"][-1]["depth"] == size, "The walk stopped short.")


def _any_entry(site: Site) -> str:
    return str(site.ask("{ entries(first: 1) { nodes { id } } }")["nodes"][0]["id"])


def _copy(site: Site, limits: Limits, size: int) -> None:
    """Previewed only, and as a user whose entries the trial does not count."""
    owner = site.as_new_user()
    project = owner.ask('mutation { createProject(name: "Large") { id } }')["id"]
    team = owner.ask('mutation { createWorkspace(name: "Team") { id } }')["id"]
    for done in range(0, size, limits.batch):
        _entries(owner, min(limits.batch, size - done), projectId=project)
    owner.ask(f'{{ copyPreview(input: {{to: "{team}", projectId: "{project}"}}) {{ digest }} }}')


def _note(site: Site, size: int) -> None:
    vault = site.folder / f"vault-{size}"
    vault.mkdir()
    with (vault / "note.md").open("w") as note:
        note.write(_words(min(size, 2**24)))
        note.truncate(size)
    site.command("import", vault)


def _transcript(site: Site, size: int) -> None:
    """A first record, which every attempt shares, and then one of that size."""

    def record(name: str, parent: str | None) -> bytes:
        fields = {"type": "user", "sessionId": "large", "uuid": name, "parentUuid": parent}
        return json.dumps(fields | {"message": {"content": f"The {name} record."}}).encode()

    path = site.folder / f"{size}.jsonl"
    with path.open("wb") as file:
        start = file.write(record("first", None) + b"\n")
        file.write(record(str(size), "first").ljust(min(size - 1, MAX_RECORD_BYTES)))
        file.seek(start + size - 1)
        file.write(b"\n")
    report = json.loads(site.command("import", "--json", path))
    if report["warnings"]:
        raise Refused(report["warnings"])
    require(report["counts"]["new events"] == 2, "A record is missing.")
