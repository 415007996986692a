"""Making, accepting and retiring links."""

from typing import Annotated

import strawberry
from strawberry import ID

from graph import links
from graph.database import Row, Session
from graph.links import LinkDraft, LinkStatus, Rel
from resolvers.arguments import about, optional, required
from resolvers.execution import action, root
from resolvers.graph_types import Link


@strawberry.input(description="A link between two different nodes of one workspace.")
class LinkInput:
    source_id: ID = required("Where it starts.")
    target_id: ID = required("Where it ends.")
    rel: Rel = required("What it says.")
    anchor: str | None = optional("The heading or block of the target that it points at.")
    quote: str | None = optional(
        "Words that bear it out, copied from the target for DERIVED_FROM and otherwise from the "
        "source. They are checked; only whitespace may differ."
    )
    note: str | None = optional("A remark, such as the relation in your own words.")
    proposed: bool = strawberry.field(
        default=False, description="Only suggest it: it counts once `acceptLink` is called."
    )


LinkId = Annotated[ID, about("The link's id.")]


async def _link(db: Session, id: LinkId) -> Row | None:
    [link] = await links.by_ids(db, [id])
    return link


async def _add_link(db: Session, input: Annotated[LinkInput, about("The link.")]) -> Row:
    [link] = await _add_links(db, [input])
    return link


async def _add_links(
    db: Session, inputs: Annotated[list[LinkInput], about("Up to 1,000 links.")]
) -> list[Row]:
    return await links.add(db, [LinkDraft(**vars(given)) for given in inputs])


async def _accept_link(db: Session, id: LinkId) -> Row:
    return await links.set_status(db, id, LinkStatus.ACTIVE)


async def _retire_link(db: Session, id: LinkId) -> Row:
    return await links.set_status(db, id, LinkStatus.RETIRED)


@strawberry.type
class LinkQueries:
    link: Link | None = root(_link, description="A link by id, whatever its status. Null if none.")


@strawberry.type
class LinkMutations:
    add_link: Link | None = action(
        _add_link,
        description="Link two nodes. Adding a link again returns it with its first anchor and "
        "quote, and revives it if retired. CONFLICT if it would close a forbidden cycle.",
    )
    add_links: list[Link] | None = action(
        _add_links, description="As `addLink`, for many: all or none, returned in order."
    )
    accept_link: Link | None = action(
        _accept_link, description="Make a proposed or retired link active."
    )
    retire_link: Link | None = action(
        _retire_link, description="Take a link out of force. It stays readable by id and status."
    )
