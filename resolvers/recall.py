"""Recall and context."""

from dataclasses import replace
from typing import Annotated

import strawberry

from graph.database import Session
from graph.recall import context, ranking
from resolvers.arguments import AsOf, First, Narrowed, about, node_filter
from resolvers.execution import column, relation, root
from resolvers.graph_types import Node
from resolvers.search import Hit, Kinds


@strawberry.type(description="What bears on a question.")
class RecallResult:
    hits: list[Hit] = column(
        description="Best first. Whatever contradicts a hit comes right after it. Check a "
        "memory's `belief` and any node's `stale` before relying on it."
    )
    complete: bool = relation(
        key="scope",
        load=ranking.are_complete,
        description="False while something in scope still waits for its embedding, or there is "
        "no model. Such nodes are found by their words alone.",
    )


@strawberry.type(description="Text to put in a prompt.")
class Context:
    text: str = column(
        description="A line for each node, with its id, status, date and origin in brackets. "
        "Empty when there is nothing to say, or no room."
    )
    citations: list[Node] = column(description="The nodes that the text shows.")
    tokens: int = column(description="The text's length in tokens: an estimate that errs high.")


async def _recall(
    db: Session,
    query: Annotated[
        str,
        about(
            "A question in plain language. It may name who said it, and when: `in March`, "
            "`last week`, `2026-03-14`."
        ),
    ],
    kinds: Kinds = None,
    filter: Narrowed = None,
    as_of: AsOf = None,
    first: First = 10,
) -> ranking.Recalled:
    return await ranking.recall(db, query, kinds, replace(node_filter(filter), as_of=as_of), first)


async def _context(
    db: Session,
    query: Annotated[
        str | None, about("A question, as for `recall`. Left out: a briefing.")
    ] = None,
    filter: Narrowed = None,
    max_tokens: Annotated[int, about("The most that the text may take; up to 100,000.")] = 2000,
) -> context.Context:
    return await context.build(db, query, node_filter(filter), max_tokens)


@strawberry.type
class RecallQueries:
    recall: RecallResult = root(
        _recall,
        description="Find what answers a question, by words, meaning and surroundings, whichever "
        "agent wrote it. Start here when you do not know the exact words.",
    )
    context: Context = root(
        _context,
        description="Cited text for a prompt. With no query: the briefing for the start of a run, "
        "with facts, labelled inferences, open contradictions, pinned entries and the latest runs.",
    )
