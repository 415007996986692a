"""What a page's Markdown says besides its prose: properties, tags and links.

Everything here takes time linear in the text and keeps offsets into it, which a quote needs and
which Markdown renderers do not give for anything smaller than a block.
"""

from dataclasses import dataclass
from typing import Any

from graph.markdown import front_matter
from graph.markdown.inline import Scanner
from graph.markdown.references import Reference


@dataclass(frozen=True, slots=True)
class Document:
    properties: dict[str, Any]
    aliases: list[str]
    tags: list[str]
    references: list[Reference]


def scan(text: str) -> Document:
    properties, body_start = front_matter.read(text)
    scanner = Scanner(text)
    scanner.read_front_matter(body_start)
    scanner.read_body(body_start)
    return Document(
        properties=properties,
        aliases=front_matter.aliases(properties),
        tags=list(dict.fromkeys(front_matter.tags(properties) + scanner.tags)),
        references=scanner.references,
    )
