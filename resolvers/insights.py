"""Insights."""

from typing import Annotated

import strawberry
from strawberry import ID

from graph import insights, nodes, paging
from graph.database import Row, Session
from graph.nodes import NodeKind
from resolvers.arguments import (
    WORKSPACE_DEFAULT,
    After,
    First,
    Narrowed,
    about,
    node_filter,
    optional,
    required,
)
from resolvers.connections import Connection
from resolvers.execution import Source, action, column, root
from resolvers.graph_types import Node

_INSIGHT = Source("id", insights.by_ids)


@strawberry.type(description="Something an agent noticed and wants its user to see.")
class Insight(Node):
    body: str = column(source=Source("id", insights.bodies_by_ids), description="Its Markdown.")
    kind: str = column(source=_INSIGHT, description="What sort it is; `observation` usually.")
    source: str | None = column(source=_INSIGHT, description="What prompted it.")
    archived: bool = column(source=_INSIGHT, description="Whether it has been dealt with.")


@strawberry.input(description="A new insight.")
class InsightInput:
    title: str = required("One line that says the point.")
    body: str = required("The detail, in Markdown.")
    kind: str | None = optional("A word of your choice, such as `risk`. Default `observation`.")
    source: str | None = optional("What prompted it.")
    workspace_id: ID | None = optional(WORKSPACE_DEFAULT)


async def _insights(
    db: Session, filter: Narrowed = None, first: First = 20, after: After = None
) -> paging.Slice:
    return await nodes.listed(db, NodeKind.INSIGHT, node_filter(filter), first, after)


async def _add_insight(db: Session, input: Annotated[InsightInput, about("The insight.")]) -> Row:
    return await insights.add(db, insights.InsightDraft(**vars(input)))


async def _archive_insight(
    db: Session,
    id: Annotated[ID, about("The insight's id.")],
    archived: Annotated[bool, about("False brings it back.")] = True,
) -> Row:
    return await insights.archive(db, id, archived)


@strawberry.type
class InsightQueries:
    insights: Connection[Insight] = root(_insights, description="Insights, newest first.")


@strawberry.type
class InsightMutations:
    add_insight: Insight | None = action(
        _add_insight, description="Leave your user something to read."
    )
    archive_insight: Insight | None = action(
        _archive_insight, description="Mark an insight as dealt with: lists and search drop it."
    )
