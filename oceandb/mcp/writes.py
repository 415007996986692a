"""The tools that write."""

from collections.abc import AsyncIterator
from typing import ClassVar, Literal

from pydantic import BaseModel

from graph.errors import BadInput
from oceandb.mcp.reads import Graphql
from oceandb.mcp.tool import Caller, Tool, about
from oceandb.rendering import NODE, Json, line

_SUBMIT = """
mutation ($input: RunSummaryInput!) { submitRunSummary(input: $input) { queued dropped } }"""
_RETRACT = f"""
mutation ($id: ID!, $reason: String!, $dry_run: Boolean!) {{
  retract(id: $id, reason: $reason, dryRun: $dry_run) {{
    node {{ ...node }} affectedCount affected(first: 20) {{ ...node }}
  }}
}}{NODE}"""


class Write(Tool):
    writes: ClassVar = True


async def _store(caller: Caller, mutation: str, input_type: str, fields: Json) -> str:
    document = f"mutation ($input: {input_type}!) {{ {mutation}(input: $input) {{ ...node }} }}"
    given = {name: value for name, value in fields.items() if value is not None}
    return line((await caller.ask(document + NODE, {"input": given}))[mutation])


class Remember(Write):
    """Keep one lasting decision, preference or fact for all of the user's agents. Give the words
    it rests on, or it stays unverified. What OceanDB told you is no evidence.
    """

    renamed: ClassVar = {"nodeId": "evidence_id", "evidence": "evidence_id"}

    topic: str = about("A few words", ...)
    content: str = about("One statement that reads on its own", ...)
    quote: str | None = about("Exact words of the user in this run, or of evidence_id")
    evidence_id: str | None = about("The entry or page quoted")
    scope: Literal["PROJECT", "GLOBAL"] | None = about(
        "Default: this folder's project. GLOBAL for what holds everywhere"
    )
    supersedes: str | None = about("The id of the memory that this corrects")

    async def run(self, caller: Caller) -> AsyncIterator[str]:
        if self.evidence_id and not self.quote:
            raise BadInput("Copy the words of evidence_id that bear this out.", field="quote")
        if self.scope == "PROJECT" and not caller.place.repository:
            raise BadInput(
                "This client works in no project's folder. Leave it out, or name a project as "
                "`scopeKey` of the mutation `remember` in graphql_write.",
                field="scope",
            )
        evidence = [{"quote": self.quote, "nodeId": self.evidence_id or None}] if self.quote else []
        fields = self.model_dump(include={"topic", "content", "scope"})
        memory = await caller.place.remember(
            fields | {"evidence": evidence, "supersedes": self.supersedes or None}
        )
        yield line(memory)
        if memory["retracted"] or memory["belief"] == "REFUTED":
            yield "This was taken back before, and stays so. Ask your user."
        elif self.supersedes in [other["id"] for other in memory["contradicts"]]:
            yield "That is a fact, so this correction waits for a person to accept it."
        elif self.quote and memory["belief"] == "UNVERIFIED":
            yield "Saved. The quote counts once the user's turn is recorded: do not send it again."
        if memory["similar"]:
            yield "On the same subject. If this replaces one, call again with `supersedes`:"
        for other in memory["similar"]:
            yield line(other)


class AddEntry(Write):
    """Add a note to the append-only log, in this folder's project."""

    content: str
    title: str | None = None
    source: str | None = about("A URL or file")
    tags: list[str] | None = None

    async def run(self, caller: Caller) -> AsyncIterator[str]:
        fields = self.model_dump() | {"projectId": await caller.place.project_to_write()}
        yield await _store(caller, "addEntry", "EntryInput", fields)


class SavePage(Write):
    """Create a wiki page, or replace its whole text. Earlier versions are kept."""

    title: str
    content: str = about("Markdown. [[Title]] makes a link", ...)
    id: str | None = about("The page to edit")
    slug: str | None = None
    expected_version: int | None = about("To edit: the version that you read")

    async def run(self, caller: Caller) -> AsyncIterator[str]:
        fields = self.model_dump(exclude={"expected_version"})
        fields["expectedVersion"] = self.expected_version
        yield await _store(caller, "savePage", "PageInput", fields)


class AddInsight(Write):
    """Leave the user something that you noticed and they should read, such as a risk."""

    title: str
    body: str

    async def run(self, caller: Caller) -> AsyncIterator[str]:
        yield await _store(caller, "addInsight", "InsightInput", self.model_dump())


class Retract(Write):
    """Take back a node as wrong. What rests on it goes stale. Nothing is deleted. If you know what
    is right instead, use remember with `supersedes`.
    """

    destroys: ClassVar = True

    id: str
    reason: str
    dry_run: bool = about("Only show what it would affect", False)

    async def run(self, caller: Caller) -> AsyncIterator[str]:
        result = (await caller.ask(_RETRACT, self.model_dump()))["retract"]
        yield f"{'Would retract' if self.dry_run else 'Retracted'} {line(result['node'])}"
        yield f"Nodes affected: {result['affectedCount']}"
        for node in result["affected"]:
            yield f"  {line(node)}"


class Candidate(BaseModel, extra="forbid"):
    content: str
    event_id: str
    quote: str = about("The user's exact words in that event", ...)
    kind: Literal["DECISION", "PREFERENCE", "CONSTRAINT", "CORRECTION", "FACT"] | None = None
    about_user: bool = about("It holds beyond this project", False)


class SubmitRunSummary(Write):
    """Summarise a recorded run after reading its events, and offer any lasting statements in it.
    The graphql query `{ runsToSummarize { nodes { id title } } }` finds such runs.
    """

    run_id: str
    summary: str = about("What was asked and what came of it", ...)
    keywords: list[str] | None = None
    memories: list[Candidate] | None = None

    async def run(self, caller: Caller) -> AsyncIterator[str]:
        memories = [
            {
                "content": each.content,
                "evidence": [{"nodeId": each.event_id, "quote": each.quote}],
                "kind": each.kind,
                "aboutUser": each.about_user,
            }
            for each in self.memories or ()
        ]
        fields = {"runId": self.run_id, "summary": self.summary, "keywords": self.keywords}
        answer = await caller.ask(_SUBMIT, {"input": fields | {"memories": memories}})
        counts = answer["submitRunSummary"]
        yield f"[{self.run_id}] has its summary. Memories queued: {counts['queued']}."
        if counts["dropped"]:
            yield (
                f"Dropped: {counts['dropped']}. Each needs the user's exact words from its event, "
                "must follow from them, and may hold no secret. Mend them and submit all again."
            )


class GraphqlWrite(Graphql):
    """Run a GraphQL mutation, for any other writing: links, tags, other workspaces or scopes."""

    writes: ClassVar = True
    destroys: ClassVar = True


WRITES: tuple[type[Tool], ...] = (
    Remember,
    AddEntry,
    SavePage,
    AddInsight,
    Retract,
    SubmitRunSummary,
    GraphqlWrite,
)
