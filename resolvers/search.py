"""Keyword search."""

from typing import Annotated

import strawberry

from graph.database import Session
from graph.nodes import NodeKind
from graph.search import keywords, snippets
from resolvers.arguments import After, First, Narrowed, about, node_filter
from resolvers.connections import PageInfo
from resolvers.execution import column, computed, relation, root
from resolvers.graph_types import Node, same_row

Kinds = Annotated[list[NodeKind] | None, about("Only these kinds of node. Left out: all.")]


@strawberry.type(description="A node that matched.")
class Hit:
    node: Node = computed(same_row, description="The node.")
    score: float = column(description="Higher is better. Compare it only within one query.")
    snippet: str = relation(
        key=("id", "query", "passage"),
        load=snippets.of_hits,
        description="A line of its text around the match. Plain text, with no markup added.",
    )


@strawberry.type(description="One page of a search.")
class SearchResult:
    hits: list[Hit] = computed(lambda found: found["hits"]["rows"], description="Best first.")
    page_info: PageInfo = column("hits", description="How to get the next page.")
    truncated: bool = column(
        description="Whether more matched than the 1,000 candidates that are ranked, which are "
        "recent nodes and matches in titles. Add words or a filter."
    )


async def _search(
    db: Session,
    query: Annotated[
        str,
        about(
            'All words must occur. Also "a phrase", `this or that`, and -word to exclude. Letter '
            "case, accents and English endings do not matter. Nothing is a syntax error."
        ),
    ],
    kinds: Kinds = None,
    filter: Narrowed = None,
    first: First = 20,
    after: After = None,
) -> keywords.Found:
    return await keywords.search(db, query, kinds, node_filter(filter), first, after)


@strawberry.type
class SearchQueries:
    search: SearchResult = root(
        _search,
        description="Find nodes by keywords in their title or text, including identifiers, paths "
        "and words in any script.",
    )
