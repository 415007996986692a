"""Arguments and inputs that many fields share."""

from datetime import datetime
from typing import Annotated, Any

import strawberry

from graph.filters import NodeFilter
from graph.nodes import NodeKind


def about(description: str) -> Any:
    """Describes an argument: `name: Annotated[str, about("...")]`."""
    return strawberry.argument(description=description)


def optional(description: str) -> Any:
    """A field of an input that may be left out."""
    return strawberry.field(default=None, description=description)


def required(description: str) -> Any:
    return strawberry.field(description=description)


def described(enum: Any, description: str, **values: str) -> None:
    """Makes a domain enum a GraphQL one, with a description for each value."""
    strawberry.enum(enum, description=description)
    for value in enum.__strawberry_definition__.values:
        value.description = values[value.name]


described(
    NodeKind,
    "The kinds of node. An id starts with its kind's first letter.",
    ENTRY="A piece of the log: a note, or a turn of a run.",
    PAGE="A wiki page about one entity or topic.",
    INSIGHT="Something an agent wants its user to see.",
    RUN="One session of an agent.",
    MEMORY="A lasting statement, with its evidence.",
)

WORKSPACE_DEFAULT = (
    "Where to write. Left out: the workspace of what this builds on, else the token's only "
    "workspace, else your personal one."
)

First = Annotated[int, about("How many to return, at most 200 by default.")]
After = Annotated[str | None, about("Go on after this cursor, usually `pageInfo.endCursor`.")]
AsOf = Annotated[
    datetime | None,
    about("Select what was held and believed at this time. The nodes' fields show the present."),
]
WriteTo = Annotated[strawberry.ID | None, about(WORKSPACE_DEFAULT)]
InWorkspace = Annotated[strawberry.ID | None, about("Only this workspace. Left out: all of yours.")]


@strawberry.input(description="Narrows a list or a search. A node must meet every part given.")
class Filter:
    workspace_id: strawberry.ID | None = optional("Only this workspace. Left out: all of yours.")
    project_id: strawberry.ID | None = optional("Only what belongs to this project.")
    client: str | None = optional(
        "A customer's name. Memories of scope CLIENT appear only when theirs is named."
    )
    all_scopes: bool | None = optional("Include the memories of every client and every agent.")
    tags: list[str] | None = optional("Only what has all of these tags, in any letter case.")
    since: datetime | None = optional(
        "Only from this time on. It is the time a thing happened, where that is known."
    )
    until: datetime | None = optional("Only up to and including this time.")
    include_hidden: bool | None = optional(
        "Also give what is left out by default: archived, retracted, superseded, refuted and "
        "expired nodes, stubs, merged pages and abandoned turns."
    )


Narrowed = Annotated[Filter | None, about("Narrows the result.")]


def node_filter(given: Filter | None, states: list[Any] | None = None) -> NodeFilter:
    if given is None:
        return NodeFilter(states=states)
    return NodeFilter(
        workspace_id=given.workspace_id,
        project_id=given.project_id,
        tags=given.tags or (),
        since=given.since,
        until=given.until,
        states=states,
        hidden=bool(given.include_hidden),
        client=given.client,
        all_scopes=bool(given.all_scopes),
    )
