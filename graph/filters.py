"""What a list, a search or a recall is narrowed to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from graph import tags


def client_audience(name: str) -> str:
    """The `nodes.audience` of a customer's memories, however the name is capitalised."""
    return f"client:{name.strip().casefold()}"


@dataclass(frozen=True, slots=True)
class NodeFilter:
    workspace_id: str | None = None
    project_id: str | None = None
    tags: Sequence[str] = ()
    since: datetime | None = None
    until: datetime | None = None
    # Values of `nodes.state`. None: those shown by default, or with `hidden` all of them.
    states: Sequence[str] | None = None
    hidden: bool = False
    client: str | None = None
    all_scopes: bool = False
    # Select by what was held and believed at this time.
    as_of: datetime | None = None

    def as_sql(self) -> tuple[object, ...]:
        """A value of the SQL type `node_filter`."""
        return (
            self.workspace_id,
            self.project_id,
            list({tags.folded(name) for name in self.tags}),
            self.since,
            self.until,
            None if self.states is None else list(set(self.states)),
            self.hidden,
            self.client and client_audience(self.client),
            self.all_scopes,
            self.as_of,
        )
