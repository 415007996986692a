"""Copying to another workspace, after a preview."""

from collections.abc import Mapping
from typing import Annotated

import strawberry
from strawberry import ID

from graph.copying import plan, writing
from graph.copying.plan import Plan, Selection
from graph.database import Row, Session
from graph.nodes import NodeKind
from resolvers.arguments import about, optional, required
from resolvers.execution import action, column, root


@strawberry.input(description="What to copy: a project, some nodes, or both, of one workspace.")
class CopyInput:
    to: ID = required("The workspace to copy to. You must be able to write there.")
    project_id: ID | None = optional("Copy this project with its entries, pages and memories.")
    node_ids: list[ID] | None = optional("Copy these nodes. A run that is named goes whole.")
    whole_runs: bool = strawberry.field(
        default=False,
        description="Also copy the project's runs and those that claims cite, tool output "
        "included. Otherwise a claim carries only its quoted words.",
    )


@strawberry.type(description="A node that a copy carries.")
class CopiedNode:
    id: ID = column(description="The original's id. `node` reads its text.")
    kind: NodeKind = column(description="What it is.")
    title: str = column(description="Its title.")
    statement: str | None = column(description="What it says, if it is a memory.")
    labels: list[str] = column(description="Its aliases, source, or the client or agent it is for.")
    copy_id: ID | None = column(description="Its id in the target; null in a preview.")


@strawberry.type(description="A project that a copy carries.")
class CopiedProject:
    name: str = column(description="Its name.")
    repository: str | None = column(description="Its remote, if it has one.")
    joins: ID | None = column("twin", description="The target's own project that it goes into.")


@strawberry.type(description="What a copy shows to the target. Each node goes with its whole text.")
class Copy:
    digest: str = column(description="Give this to `copy` to carry out exactly this.")
    nodes: list[CopiedNode] = column(description="The nodes that are new to the target.")
    skipped: int = column(description="How many more were copied there before, and are left alone.")
    withheld: list[CopiedNode] = column(
        description="Those that stay behind, since the target took back what they say or quote."
    )
    claims: int = column(description="How many claims go with the memories.")
    quotes: list[str] = column(description="The words that claims quote from what stays behind.")
    remarks: list[str] = column(description="The reasons of refuted claims, and notes on links.")
    links: int = column(description="How many links go, besides those of texts and claims.")
    projects: list[CopiedProject] = column(description="The chosen one, and those of memories.")
    tags: list[str] = column(description="The names of the tags that go.")


Chosen = Annotated[CopyInput, about("What to copy, and where.")]


def _node(node: Row, copies: Mapping[str, str]) -> Row:
    shown = {key: node[key] for key in ("id", "kind", "title", "statement", "labels")}
    return shown | {"copy_id": copies.get(node["id"])}


def _shown(planned: Plan, copies: Mapping[str, str]) -> Row:
    reasons = [claim["refutation"] for claim in planned.claims]
    notes = [link["note"] for link in planned.links]
    return {
        "digest": planned.digest,
        "nodes": [_node(node, copies) for node in planned.new],
        "withheld": [_node(node, {}) for node in planned.withheld],
        "skipped": len(planned.skipped),
        "claims": len(planned.claims),
        "quotes": planned.quotes,
        "remarks": list(dict.fromkeys(filter(None, reasons + notes))),
        "links": len(planned.links),
        "projects": planned.projects,
        "tags": sorted({name for names in planned.tags.values() for name in names}),
    }


async def _preview(db: Session, input: Chosen) -> Row:
    return _shown(await plan.make(db, Selection(**vars(input))), {})


async def _copy(
    db: Session, input: Chosen, digest: Annotated[str, about("From `copyPreview`.")]
) -> Row:
    return _shown(*await writing.copy(db, Selection(**vars(input)), digest))


@strawberry.type
class CopyQueries:
    copy_preview: Copy | None = root(
        _preview, description="What `copy` would carry to another workspace. For people."
    )


@strawberry.type
class CopyMutations:
    copy: Copy | None = action(
        _copy,
        description="Copy what was previewed, in your name. Claims keep their status, and what "
        "was copied before is skipped. CONFLICT if it has changed since. For people.",
    )
