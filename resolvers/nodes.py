"""Reading nodes by id, walking from them, and what can be done to any of them."""

from collections.abc import Sequence
from typing import Annotated

import strawberry
from strawberry import ID

from graph import checks, nodes, paths, staleness, walks
from graph.database import Row, Session
from graph.edges import Direction
from resolvers.arguments import about
from resolvers.execution import action, root
from resolvers.graph_types import Depth, Heading, Limit, Node, Rels, Subgraph

NodeId = Annotated[ID, about("The node's id.")]
Start = Annotated[ID, strawberry.argument(name="from", description="The node to start at.")]


async def _node(db: Session, id: NodeId) -> Row | None:
    [node] = await nodes.by_ids(db, [id])
    return node


async def _nodes(
    db: Session, ids: Annotated[list[ID], about("Up to 1,000 ids, of any kinds.")]
) -> Sequence[Row | None]:
    checks.batch(ids, "ids", db.limits)
    return await nodes.by_ids(db, ids)


async def _traverse(
    db: Session,
    from_: Start,
    rel: Rels = None,
    direction: Heading = Direction.BOTH,
    depth: Depth = 2,
    limit: Limit = 200,
) -> walks.Subgraph:
    return await walks.traverse(db, from_, rel, direction, depth, limit)


async def _path(
    db: Session,
    from_: Start,
    to: Annotated[ID, about("The node to reach.")],
    rel: Rels = None,
    direction: Heading = Direction.BOTH,
    max_depth: Annotated[int, about("The most links that the path may have.")] = 6,
) -> walks.Subgraph:
    return await paths.shortest(db, from_, to, rel, direction, max_depth)


async def _tag(
    db: Session,
    id: Annotated[ID, about("An entry or a page.")],
    add: Annotated[list[str] | None, about("Names to put on it. New ones become tags.")] = None,
    remove: Annotated[list[str] | None, about("Names to take off it, before adding.")] = None,
) -> Row:
    return await nodes.retag(db, id, add or (), remove or ())


async def _review(db: Session, id: NodeId) -> Row:
    return await staleness.review(db, id)


@strawberry.type
class NodeQueries:
    node: Node | None = root(
        _node, description="Any node by id, even an archived or retracted one. Null if none."
    )
    nodes: list[Node | None] = root(
        _nodes, description="Several nodes by id, in the order asked, with null for a missing one."
    )
    traverse: Subgraph = root(
        _traverse,
        description="The neighbourhood of a node, breadth first. With `direction: IN`: what links "
        "to it, and what links to that.",
    )
    path: Subgraph = root(
        _path,
        description="A shortest path, as its visits in order. No visits and not truncated: there "
        "is none within maxDepth.",
    )


@strawberry.type
class NodeMutations:
    tag: Node | None = action(_tag, description="Add tags to an entry or a page, or remove some.")
    review: Node | None = action(
        _review,
        description="Confirm that a node still holds: it stops being stale, and a page gets a new "
        "`reviewedAt`. For people.",
    )
