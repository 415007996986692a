"""Making one page of two."""

from dataclasses import replace

from graph import links, nodes, quotes
from graph.database import Row, Session
from graph.errors import BadInput, Conflict
from graph.links import LinkDraft, Rel
from graph.markdown import front_matter
from graph.nodes import NodeKind
from graph.queries import queries
from graph.wiki import moving, state, writing
from graph.wiki.state import Page, PageStatus


async def merge(db: Session, from_id: str, into_id: str) -> Row:
    ends = {
        "from": await nodes.for_change(db, from_id, "from", NodeKind.PAGE),
        "into": await nodes.for_change(db, into_id, "into", NodeKind.PAGE),
    }
    workspace_id = ends["into"]["workspace_id"]
    if from_id == into_id:
        raise BadInput("A page cannot be merged into itself.", field="into")
    if ends["from"]["workspace_id"] != workspace_id:
        raise BadInput("Both pages must be in one workspace.", field="into")
    for field, node in ends.items():
        if node["retracted"]:
            raise Conflict("This page is retracted. Restore it first.", field=field)

    await state.lock(db, workspace_id)
    into = await state.unmerged(db, workspace_id, into_id, "into")
    if any(
        p.merged_into == into_id for p in (await state.load(db, workspace_id, [from_id])).values()
    ):
        return ends["into"]
    old = await state.unmerged(db, workspace_id, from_id, "from")
    if into.status == PageStatus.ARCHIVED and old.status != PageStatus.ARCHIVED:
        raise Conflict(
            "This page is archived, and would hide the other. Bring it back.", field="into"
        )

    await db.execute(queries.mark_merged, workspace_id, [from_id], [into_id])
    properties, body_start = front_matter.read(old.content)
    body = old.content[body_start:]
    survivor = _joined(into, old, body.strip("\r\n"), front_matter.aliases(properties))
    if survivor != into:
        [survivor] = await writing.write(db, workspace_id, [(into, survivor)])
    shift = survivor.content.rfind(body.strip()) - old.content.find(body.strip(), body_start)

    def relocate(link: Row) -> moving.Span:
        start = (link["quote_start"] or 0) + shift
        if start >= 0 and survivor.content.startswith(link["quote"], start):
            return start, start + len(link["quote"]), survivor.version
        span = quotes.locate(link["quote"], survivor.content)
        return (*span, survivor.version) if span else (None, None, None)

    await moving.hand_over(db, workspace_id, {from_id: into_id}, relocate)
    await links.add(db, [LinkDraft(from_id, into_id, Rel.MERGED_INTO)], field="into")
    return ends["into"]


def _joined(into: Page, old: Page, body: str, written_aliases: list[str]) -> Page:
    """The survivor with the other's text below its own, so that every quote still stands in it."""
    if old.status == PageStatus.STUB:
        return into
    content = into.content
    if body.strip() not in content:
        content = f"{content.rstrip()}\n\n{body}\n" if content.strip() else old.content
    aliases = [*into.aliases, old.title, *old.aliases, *written_aliases]
    was_stub = into.status == PageStatus.STUB
    return replace(
        into,
        content=content,
        summary=into.summary or old.summary,
        entity_type=into.entity_type or old.entity_type,
        aliases=state.labels(alias for alias in aliases if alias != into.title),
        status=old.status if was_stub else into.status,
        vault_id=None if was_stub else into.vault_id,
    )
