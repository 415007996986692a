"""Commands that recall, remember and read. In a bound folder they reach its workspace alone."""

from collections.abc import Awaitable, Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oceandb.cli.output import AsJson, report
from oceandb.rendering import Json, hit_lines, line

if TYPE_CHECKING:
    from oceandb.place import Place

TOPIC_WORDS = 8


class Kind(StrEnum):
    MEMORY = "memory"
    ENTRY = "entry"
    PAGE = "page"
    INSIGHT = "insight"
    RUN = "run"


Name = Annotated[str, typer.Argument(help="A node's id, or a page's name.")]
Project = Annotated[
    str | None, typer.Option(metavar="SLUG", help="A project, or `all`. Default: this folder's.")
]


def _here(work: Callable[[Place], Awaitable[Json]]) -> Json:
    import asyncio

    from oceandb.access import connect_in
    from oceandb.place import Place, asking, repository_at
    from oceandb.settings import load_settings

    async def run() -> Json:
        with connect_in(load_settings(), Path.cwd()) as client:
            return await work(Place(asking(client), repository_at(Path.cwd())))

    return asyncio.run(run())


def recall(
    question: Annotated[list[str], typer.Argument(help="A question, or a few words.")],
    project: Project = None,
    kind: Annotated[list[Kind] | None, typer.Option(help="Only this kind. Repeatable.")] = None,
    first: Annotated[int, typer.Option(min=1, help="How many to show.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Find what is known about something, with its sources. Exits with 1 if nothing is."""
    kinds = [each.name for each in kind or ()] or None
    found = _here(lambda place: place.recall(" ".join(question), project, kinds, first))
    hits = found["hits"] + found["outside"]
    report(found, hit_lines(hits), as_json)
    if not found["complete"]:
        typer.echo("Not everything can be found by its meaning yet.", err=True)
    if not hits:
        wider = " Try --project all." if found["project"] else ""
        typer.echo(f"Nothing was found.{wider}", err=True)
        raise typer.Exit(1)


def remember(
    statement: Annotated[list[str], typer.Argument(help="What holds, in a sentence or two.")],
    topic: Annotated[
        str | None, typer.Option(help="What it is about. Default: its first words.")
    ] = None,
    project: Project = None,
    source: Annotated[
        str | None, typer.Option(metavar="ID", help="The node that --quote is from.")
    ] = None,
    quote: Annotated[str | None, typer.Option(help="Exact words that bear it out.")] = None,
    supersedes: Annotated[
        str | None, typer.Option(metavar="ID", help="The memory that this replaces.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Store a lasting statement. By default it is for this folder's project."""
    if source and not quote:
        raise typer.BadParameter("Give the words with --quote.", param_hint="--source")
    content = " ".join(statement)
    memory = {
        "topic": topic or " ".join(content.split()[:TOPIC_WORDS])[:200],
        "content": content,
        "evidence": [{"nodeId": source, "quote": quote}] if quote else None,
        "supersedes": supersedes,
    }
    if project:
        memory |= (
            {"scope": "GLOBAL"} if project == "all" else {"scope": "PROJECT", "scopeKey": project}
        )
    stored = _here(lambda place: place.remember(memory))
    similar = [f"  similar to {line(other)}" for other in stored["similar"]]
    report(stored, [line(stored), *similar], as_json)


def show(name: Name, as_json: AsJson = False) -> None:
    """Print a node with its evidence and links, and then its text."""
    from oceandb import reading

    node = _here(lambda place: reading.show(place.ask, name))
    text = (node.get("text") or "").replace("\r\n", "\n")
    lines = [*reading.show_lines({**node, "text": None}), *(["", text] if text else [])]
    report(node, lines, as_json)


def why(name: Name, as_json: AsJson = False) -> None:
    """Print what a node rests on, as a tree with its quotes."""
    from oceandb import reading

    node = _here(lambda place: reading.why(place.ask, name))
    report(node, reading.why_lines(node), as_json)
