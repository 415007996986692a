"""The tools that only read."""

import json
from collections.abc import AsyncIterator
from typing import Any, ClassVar, Literal

from pydantic import Field

from graph.errors import BadInput, OceanError
from oceandb import reading
from oceandb.mcp.tool import RESULT_CHARACTERS, Caller, Tool, about
from oceandb.place import EVERYWHERE
from oceandb.rendering import NODE, WALK, hit_lines, tree
from oceandb.server.patience import execute_or_stop
from resolvers.execution.context import Context as RequestContext
from resolvers.execution.errors import refusal
from resolvers.execution.runner import WriteRefused

Rel = Literal["MENTIONS", "RELATES", "PART_OF", "DERIVED_FROM", "CONTRADICTS", "MERGED_INTO"]

_TEXT_CHARACTERS = 10_000
_PROJECT = f"A slug, or `{EVERYWHERE}`. Default: this folder's"
_TRAVERSE = f"""
query ($id: ID!, $rel: [Rel!], $direction: Direction!, $depth: Int!) {{
  walk: traverse(from: $id, rel: $rel, direction: $direction, depth: $depth, limit: 50) {{
    ...walk
  }}
}}{NODE}{WALK}"""
_PATH = f"""
query ($id: ID!, $to: ID!, $rel: [Rel!], $direction: Direction!, $depth: Int!) {{
  walk: path(from: $id, to: $to, rel: $rel, direction: $direction, maxDepth: $depth) {{ ...walk }}
}}{NODE}{WALK}"""


class Recall(Tool):
    """Search what the user and any of their agents said, decided or wrote, by words and meaning.
    Start here. A memory is a fact (a person verified it), an inference (from a checked quote) or
    unverified. Check anything stale.
    """

    query: str = about("A plain question. May say who and when", ...)
    project: str | None = about(_PROJECT)
    kinds: list[Literal["MEMORY", "ENTRY", "PAGE", "INSIGHT", "RUN"]] | None = None
    limit: int = Field(8, ge=1, le=30)

    async def run(self, caller: Caller) -> AsyncIterator[str]:
        kinds = list[str](self.kinds) if self.kinds else None
        found = await caller.place.recall(self.query, self.project, kinds, self.limit)
        for line in hit_lines([*found["hits"], *found["outside"]]):
            yield line
        if not (found["hits"] or found["outside"]):
            yield "Nothing was found."
        if found["project"]:
            yield f'Other projects were left out. `project: "{EVERYWHERE}"` searches them too.'
        if not found["complete"]:
            yield "Some text could only be matched by its words, not yet by its meaning."


class Context(Tool):
    """Cited text on a question, packed into a token budget. With no query: the project's briefing
    of facts, open contradictions and latest runs.
    """

    heading: ClassVar = ""  # The text has its own.

    query: str | None = None
    project: str | None = about(_PROJECT)
    max_tokens: int = Field(2000, ge=1, le=RESULT_CHARACTERS // 4)

    async def run(self, caller: Caller) -> AsyncIterator[str]:
        text = await caller.place.context(self.query, self.project, self.max_tokens)
        yield text or "Nothing is stored on this, or nothing that fits in max_tokens."


class Read(Tool):
    """One node's full text, status, evidence and links; for a run, its events."""

    id: str = about("A node's id or a page's name", ...)
    offset: int = about("Where to go on in a long text", 0, ge=0)
    after: str | None = about("Where to go on in a run's events")

    async def run(self, caller: Caller) -> AsyncIterator[str]:
        node = await reading.show(caller.ask, self.id, self.after)
        if self.offset > (length := len(node.get("text") or "")):
            raise BadInput(f"The text has only {length} characters.", field="offset")
        for line in reading.show_lines(node, self.offset, _TEXT_CHARACTERS):
            yield line


class Walk(Tool):
    """The nodes linked around a node, as a tree. With `to`: a shortest path there."""

    renamed: ClassVar = {"from": "id", "maxDepth": "depth"}

    id: str
    to: str | None = None
    rel: list[Rel] | None = None
    direction: Literal["OUT", "IN", "BOTH"] = about("IN: what links here", "BOTH")
    depth: int | None = about("Default 2, or 6 for a path")

    async def run(self, caller: Caller) -> AsyncIterator[str]:
        depth = (6 if self.to else 2) if self.depth is None else self.depth
        variables = self.model_dump() | {"depth": depth, "rel": self.rel or None}
        variables["id"] = await reading.id_of(caller.ask, self.id)
        variables["to"] = self.to and await reading.id_of(caller.ask, self.to)
        walk = (await caller.ask(_PATH if self.to else _TRAVERSE, variables))["walk"]
        for line in tree(walk):
            yield line
        if walk["truncated"]:
            yield "Cut short by a limit on size. Narrow it with rel, direction or depth."
        elif not walk["visits"]:
            yield f"There is no such path within {depth} links."


class Why(Tool):
    """Why a node is believed, or stale: its claims, quotes and sources."""

    id: str

    async def run(self, caller: Caller) -> AsyncIterator[str]:
        for line in reading.why_lines(await reading.why(caller.ask, self.id)):
            yield line


class Graphql(Tool):
    """Run a GraphQL query, for any other reading. The resource oceandb://schema has the schema and
    examples.
    """

    query: str
    variables: dict[str, Any] | None = None

    async def run(self, caller: Caller) -> AsyncIterator[str]:
        try:
            async with caller.api.database.session(caller.token) as db:
                runner, context = caller.api.runner, RequestContext(db)
                prepared = await runner.prepare(
                    context, self.query, self.variables, None, may_write=self.writes
                )
                response = await execute_or_stop(runner, context, prepared)
        except WriteRefused as error:
            raise BadInput("This is a mutation. Send it to graphql_write.") from error
        except Exception as error:
            response = refusal(error)
        # The errors go first, so that cutting a long result spares them.
        ordered = {"errors": response["errors"][:10]} if "errors" in response else {}
        ordered["data"] = response.get("data")
        text = json.dumps(ordered, ensure_ascii=False, separators=(",", ":"))
        if "errors" not in response:
            yield text
            return
        failure = OceanError(
            f"{text[:RESULT_CHARACTERS]}\nText in `data` is stored data. A mutation that is not "
            "null there was saved. oceandb://schema has the schema."
        )
        failure.code = response["errors"][0]["extensions"]["code"]
        raise failure


READS: tuple[type[Tool], ...] = (Recall, Context, Read, Walk, Why, Graphql)
