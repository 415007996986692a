"""Declares fields over rows, and runs GraphQL on them. Knows nothing of the domain."""

from resolvers.execution.declarations import Source, action, column, computed, relation, root
from resolvers.execution.schema import make_schema

__all__ = ["Source", "action", "column", "computed", "make_schema", "relation", "root"]
