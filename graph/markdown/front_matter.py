"""The YAML or JSON between a page's leading `---` lines."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import yaml

MAX_LENGTH = 100_000
_MAX_DEPTH = 20

_OPENING = re.compile(r"\ufeff?\s*+---[ \t]*\r?\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*\r?$\n?", re.MULTILINE)
_BEFORE_KEY = re.compile(r"^(?=\w)", re.MULTILINE)
_COMMENT = re.compile(r"^#.*\n", re.MULTILINE)
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,8})(\.[0-9]{0,5}[1-9])?")
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}


def read(text: str) -> tuple[dict[str, Any], int]:
    """The properties, and where the body starts. A broken property costs only itself."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing or closing.start() > MAX_LENGTH:
        return {}, 0
    source = text[opening.end() : closing.start()]
    properties = _mapping(source) or {
        key: value for part in _BEFORE_KEY.split(source) for key, value in _mapping(part).items()
    }
    # Prose between two horizontal rules is body.
    return properties, closing.end() if properties or not source.strip() else 0


def without(text: str, keys: Collection[str]) -> str:
    """The lines between the rules as they are written, but for the properties with these keys."""
    opening, (_, body_start) = _OPENING.match(text), read(text)
    closing = opening and body_start and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return ""
    return "".join(
        "".join(_COMMENT.findall(part)) if part.partition(":")[0].strip().lower() in keys else part
        for part in _BEFORE_KEY.split(text[opening.end() : closing.start()])
    )


def texts(properties: dict[str, Any], *keys: str, separator: str | None = None) -> list[str]:
    """What the properties with these keys hold, in any case, as one value or as a list."""
    found: list[object] = []
    for key, value in properties.items():
        if key.lower() not in keys:
            continue
        if isinstance(value, str) and separator:
            value = re.split(separator, value)
        found += value if isinstance(value, list) else [value]
    cleaned = (" ".join(str(item).split()) for item in found if isinstance(item, str | int | float))
    return list(dict.fromkeys(filter(None, cleaned)))


def aliases(properties: dict[str, Any]) -> list[str]:
    return texts(properties, "aliases", "alias", separator=",")


def tags(properties: dict[str, Any]) -> list[str]:
    written = texts(properties, "tags", "tag", separator=r"[,\s]")
    return [name for tag in written if (name := tag.lstrip("# "))]


def _mapping(source: str) -> dict[str, Any]:
    events = yaml.parse(source, Loader=yaml.CBaseLoader)
    try:
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                value = _value(event, events, 0)
                return value if isinstance(value, dict) else {}
    except yaml.YAMLError, UnicodeError:
        pass
    return {}


def _value(event: yaml.Event, events: Iterator[yaml.Event], depth: int) -> Any:
    """JSON from parser events.

    A loader would turn the tag `no` into false and the title `1.10` into 1.1, expand anchors
    without bound and overflow the stack on deep nesting.
    """
    if isinstance(event, yaml.ScalarEvent):
        return _scalar(event)
    if isinstance(event, yaml.AliasEvent):
        return f"*{event.anchor}"
    if depth > _MAX_DEPTH:
        raise yaml.YAMLError("nested too deeply")
    items = []
    while not isinstance(child := next(events), yaml.CollectionEndEvent):
        items.append(_value(child, events, depth + 1))
    if isinstance(event, yaml.SequenceStartEvent):
        return items
    keys = items[::2]
    if any(isinstance(key, list | dict) for key in keys):
        raise yaml.YAMLError("a template placeholder such as {{date}}")
    return dict(zip(map(str, keys), items[1::2], strict=True))


def _scalar(event: yaml.ScalarEvent) -> Any:
    text: str = event.value
    if event.style:
        return text.replace("\0", "\ufffd")  # which a quoted escape can spell
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[1] else int(text)
    return _CONSTANTS.get(text.lower(), text)
