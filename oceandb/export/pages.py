"""A page as a note. Its text stays as it is, unless a new import of it would lose something."""

import posixpath
import re
from typing import Any

from graph import markdown, tags
from graph.markdown import front_matter
from graph.markdown.references import redirected
from graph.wiki import state, vaults
from graph.wiki.resolution import Question
from oceandb.export.notes import link_list, properties_block
from oceandb.export.reading import Reader
from oceandb.export.vault import Vault, link_name
from oceandb.rendering import Json


def text(page: Json, vault: Vault, reader: Reader) -> str:
    path = str(vault.path_of(page))
    content = _with_working_links(page, path, vault)
    if missing := _missing_properties(page, path):
        content = _with_properties(content, missing)
    if links := link_list(reader.links(page), vault):
        content = f"{_closed(content.rstrip())}\n\n{links}\n"
    return content


def _closed(content: str) -> str:
    """With the end of any code block or comment that would swallow what follows."""
    fences = sorted(re.findall("`{3,}|~{3,}", content), key=len)
    longest = {fence[0]: fence for fence in fences}.values()
    for end in ("", *longest, "%%", "-->"):
        closed = f"{content}\n{end}".rstrip()
        if any(link.start > len(closed) for link in markdown.scan(f"{closed}\n\n[[x]]").references):
            return closed
    return content


def _with_properties(content: str, given: dict[str, Any]) -> str:
    """The other lines stay as they are, unless they are JSON, to which no line can be added."""
    properties, body_start = front_matter.read(content)
    wanted = {key: value for key, value in properties.items() if key.lower() not in given} | given
    lines = front_matter.without(content, given)
    block = f"---\n{lines}{properties_block(given).removeprefix('---').lstrip()}"
    if front_matter.read(block)[0] != wanted:
        block = properties_block(wanted)
    return block + content[body_start:]


def _with_working_links(page: Json, path: str, vault: Vault) -> str:
    """A link by a former name, or to a page whose file has another name, gets that file's path."""
    content: str = page["content"]
    astray = []
    for link in page["wikilinks"]:
        target = link["page"] and vault.path_of(link["page"])
        if not target or link["target"].startswith("#"):
            continue
        wiki = content.startswith(("[[", "![["), link["start"])
        question = Question("", posixpath.dirname(path), link["target"], wiki)
        if not vault.leads_to(question, target, by_file_name=not page["sourcePath"]):
            astray.append((link, link_name(target)))
    return redirected(content, astray)


def _missing_properties(page: Json, path: str) -> dict[str, Any]:
    """What the page has in OceanDB, and its text does not say."""
    document = markdown.scan(page["content"])
    said = vaults.described(path, page["content"])
    missing: dict[str, Any] = {
        key: page[field]
        for key, field, column in (
            ("title", "title", "title"),
            ("summary", "summary", "summary"),
            ("type", "entityType", "entity_type"),
        )
        if page[field] and page[field] != said[column]
    }
    if not set(page["aliases"]) <= set(document.aliases):
        missing["aliases"] = list(dict.fromkeys([*document.aliases, *page["aliases"]]))
    written = set(map(tags.folded, state.labels(document.tags)))
    if added := [tag["name"] for tag in page["tags"] if tags.folded(tag["name"]) not in written]:
        missing["tags"] = [*front_matter.tags(document.properties), *added]
    if page["projects"]:
        missing["projects"] = [project["name"] for project in page["projects"]]
    if page["stale"]:
        missing["stale"] = True
    return missing
