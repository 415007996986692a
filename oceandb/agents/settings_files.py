"""Puts OceanDB into the text of an agent's settings, and takes it out again.

Adding gives the new text and a note of what was there before, which removing needs. Both raise
ValueError for a text that they cannot edit safely.
"""

import json
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from oceandb.agents.harnesses import is_own_hook, is_own_server
from oceandb.agents.json_text import JsonText

SERVER = "oceandb"
Before = dict[str, Any]

_EMPTY_JSON = "{}\n"
_TOML_HEADER = re.compile(r"""[ \t]*\[\[?[\w\s."'/\\:@~+-].*\][ \t]*(?:#.*)?\s*""")
_OWN_TOML_HEADER = re.compile(
    rf"""[ \t]*\[\s*(["']?)mcp_servers\1\s*\.\s*(["']?){SERVER}\2\s*[.\]]"""
)


def add_to_json(
    text: str, server: Mapping[str, Any] | None, hooks: Mapping[str, Any]
) -> tuple[str, Before]:
    document = JsonText(text if text.strip() else _EMPTY_JSON)
    old = document.get("mcpServers", SERVER)
    before = {
        "server": old if server and not is_own_server(old) else None,
        "bare": [path for path in _containers(document) if document.is_bare(*path)],
    }
    # Options that the user has since given the server stay.
    if server and (wanted := {**old, **server} if is_own_server(old) else server) != old:
        document.set(["mcpServers", SERVER], wanted)
    for event, wanted in hooks.items():
        places = _own_hooks(document, event)
        if not places:
            groups = document.get("hooks", event)
            end = len(groups) if isinstance(groups, list) else 0
            document.set(["hooks", event, end], {"hooks": [wanted]})
        elif document.get(*places[0]) != wanted:
            document.set(places[0], wanted)
    return document.text, before


def remove_from_json(text: str, before: Before) -> str:
    document = JsonText(text if text.strip() else _EMPTY_JSON)
    original, emptied = document.text, []
    if is_own_server(document.get("mcpServers", SERVER)):
        if before.get("server") is not None:
            document.set(["mcpServers", SERVER], before["server"])
        else:
            document.remove("mcpServers", SERVER)
            emptied.append(["mcpServers"])
    for event in _events(document):
        for place in reversed(_own_hooks(document, event)):
            is_alone = len(document.get(*place[:-1])) == 1
            document.remove(*place[:-2] if is_alone else place)
            emptied += [["hooks", event], ["hooks"]]
    for path in emptied:
        if document.is_bare(*path) and path not in before.get("bare", ()):
            document.remove(*path)
    return text if document.text == original else document.text


def _events(document: JsonText) -> list[str]:
    hooks = document.get("hooks")
    return list(hooks) if isinstance(hooks, dict) else []


def _containers(document: JsonText) -> list[list[str]]:
    return [["mcpServers"], ["hooks"], *(["hooks", event] for event in _events(document))]


def _own_hooks(document: JsonText, event: str) -> list[list[str | int]]:
    groups = document.get("hooks", event)
    return [
        ["hooks", event, group_number, "hooks", number]
        for group_number, group in enumerate(groups if isinstance(groups, list) else ())
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for number, candidate in enumerate(group["hooks"])
        if is_own_hook(candidate)
    ]


def toml_table(server: Mapping[str, Any]) -> str:
    def literal(value: object) -> str:
        if isinstance(value, dict):
            return f"{{ {', '.join(f'{key} = {literal(each)}' for key, each in value.items())} }}"
        return json.dumps(value, ensure_ascii=False)

    lines = [f"{key} = {literal(value)}\n" for key, value in server.items()]
    return f"[mcp_servers.{SERVER}]\n{''.join(lines)}"


def add_to_toml(text: str, server: Mapping[str, Any]) -> tuple[str, Before]:
    old = _toml_parts(text)[1]
    if is_own_server(old) and isinstance(old, dict) and old.items() >= server.items():
        return text, {}
    edited, old_tables = _with_toml_table(text, toml_table(server))
    return edited, {"server": None if is_own_server(old) else old_tables}


def remove_from_toml(text: str, before: Before) -> str:
    if not is_own_server(_toml_parts(text)[1]):
        return text
    return _with_toml_table(text, before.get("server") or "")[0]


def _with_toml_table(text: str, table: str) -> tuple[str, str]:
    """The text with `table` in the place of the server's tables, and those."""
    newline = "\r\n" if "\r\n" in text else "\n"
    kept: list[str] = []
    old, place, is_own = "", None, False
    for line in re.findall(r".*\n|.+", text):
        if _TOML_HEADER.fullmatch(line):
            is_own = bool(_OWN_TOML_HEADER.match(line))
        if is_own and line.strip()[:1] not in ("", "#"):
            old, place = old + line, len(kept) if place is None else place
        else:
            kept.append(line)
    table = re.sub(r"\r?\n", newline, table)
    if place is None:
        # A line break of its own goes in with the table, and out with it.
        edited = text + (newline if text and table else "") + table
    else:
        above, below = "".join(kept[:place]), "".join(kept[place:])
        if not table and (not below or above.endswith(2 * newline)):
            above = above.removesuffix(newline)
        if table and below and not table.endswith("\n"):
            table += newline
        edited = above + table + below

    others, own = _toml_parts(text)
    try:
        is_exact = _toml_parts(edited) == (others, _toml_parts(table)[1])
        is_exact &= _toml_parts(old)[1] == own
    except tomllib.TOMLDecodeError:
        is_exact = False
    if not is_exact:
        raise ValueError("Write its mcp_servers as tables, such as [mcp_servers.NAME]")
    return edited, old


def _toml_parts(text: str) -> tuple[object, object]:
    """All other settings, and the server's."""
    settings = tomllib.loads(text.removeprefix("\ufeff"))
    servers = settings.pop("mcp_servers", {})
    if not isinstance(servers, dict):
        raise ValueError("mcp_servers is not a table")
    own = servers.pop(SERVER, None)
    return (settings, servers), own
