"""Pages."""

import strawberry

from resolvers.graph_types import Node


@strawberry.type(description="A wiki page about one entity or topic.")
class Page(Node):
    pass
