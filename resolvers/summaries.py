"""Runs' summaries, and the connected agent as a source of them."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import ID
from strawberry.scalars import JSON

from graph.database import Row, Session
from graph.extraction import Kind
from graph.pipeline import candidates, submitting, summaries
from graph.pipeline.submitting import CandidateDraft, SummaryDraft
from graph.pipeline.summaries import SummarySource
from resolvers.arguments import InWorkspace, about, described, optional, required
from resolvers.execution import action, column, relation, root

described(
    SummarySource,
    "What wrote a summary.",
    BUILT_IN="The built-in rules, which select from what was said.",
    MODEL="The language model that the server was given.",
    AGENT="An agent, with `submitRunSummary`.",
)
described(
    Kind,
    "What sort of lasting statement a memory is.",
    DECISION="Something was chosen.",
    PREFERENCE="How its speaker likes things. It stays theirs alone.",
    CONSTRAINT="A rule or a requirement.",
    CORRECTION="It takes back something said earlier, and may supersede that.",
    FACT="Any other statement. This does not verify it.",
)


@strawberry.type(description="What a run was about, and what in it may last.")
class RunSummary:
    summary: str = column(description="What was asked and what came of it. Empty if nobody spoke.")
    extracted: str = column(description="Its candidate memories, one on each line.")
    keywords: list[str] = column(description="The commonest first.")
    entities: JSON | None = column(description="A list of the names in it.")
    decisions: JSON | None = column(description="A list of what the user decided.")
    artifacts: JSON | None = column(
        description="A list of `{kind, value}`: each `file`, `command` and `url` of its tool calls."
    )
    dropped: int = column(description="How many candidates were dropped for want of a true quote.")
    source: SummarySource = column(description="What wrote it.")
    generated_at: datetime = column(description="When it last changed.")


@strawberry.type(description="What `submitRunSummary` did.")
class SubmittedSummary:
    run_summary: RunSummary = relation(key="id", load=summaries.of_runs, description="As stored.")
    queued: int = column(
        description="How many memories will be consolidated. Words that already back a memory "
        "make no second one."
    )
    dropped: int = column(
        description="How many were dropped: a quote was not in its event, none was the user's own "
        "words, or the memory held a secret or had nothing to do with its quotes."
    )


@strawberry.input(description="Words of one event of the run.")
class QuoteInput:
    node_id: ID = required("The event's id.")
    quote: str = required("Copied exactly; only whitespace may differ.")


@strawberry.input(description="Something the user said that will matter in a later run.")
class CandidateInput:
    content: str = required("One sentence that reads on its own.")
    evidence: list[QuoteInput] = required(
        "The user's own words, and any proposal of the assistant's that they accept. Up to 5."
    )
    kind: Kind | None = optional("Left out: FACT.")
    about_user: bool | None = optional("True if it holds beyond the run's project.")


@strawberry.input(description="Your summary of a run whose events you have read.")
class RunSummaryInput:
    run_id: ID = required("The run.")
    summary: str = required("A few sentences on what was asked and what came of it.")
    keywords: list[str] | None = optional("Its main subjects.")
    entities: list[str] | None = optional("The tools, products, people and organisations named.")
    memories: list[CandidateInput] | None = optional("Up to 100. Most runs have none.")


async def _submit(db: Session, input: Annotated[RunSummaryInput, about("The summary.")]) -> Row:
    memories = [
        CandidateDraft(m.content, [(e.node_id, e.quote) for e in m.evidence], m.kind, m.about_user)
        for m in input.memories or ()
    ]
    lists = input.keywords or (), input.entities or (), memories
    return await submitting.submit(db, SummaryDraft(input.run_id, input.summary, *lists))


async def _dropped(db: Session, workspace_id: InWorkspace = None) -> int:
    return await candidates.count_dropped(db, workspace_id)


@strawberry.type
class SummaryQueries:
    dropped_candidates: int = root(
        _dropped,
        description="How many candidate memories, of runs and of loose entries, were ever dropped "
        "for want of a true quote.",
    )


@strawberry.type
class SummaryMutations:
    submit_run_summary: SubmittedSummary | None = action(
        _submit,
        description="Give a run from `runsToSummarize` a better summary, and offer the memories "
        "in it. It replaces any that was submitted before.",
    )
