"""Finds the workspace that a command's --workspace names."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from graph.errors import BadInput, NotFound
from oceandb.client import Client

if TYPE_CHECKING:
    from graph.database import Row


def workspace_id(client: Client, wanted: str) -> str:
    viewer = client.execute("{ viewer { workspaces { id slug } } }")["viewer"]
    return pick_workspace(viewer["workspaces"], wanted)


def pick_workspace(workspaces: Sequence[Row], wanted: str) -> str:
    """The id of the workspace whose slug or id is `wanted`."""
    matches: list[str] = [each["id"] for each in workspaces if wanted in (each["slug"], each["id"])]
    if len(matches) > 1:
        raise BadInput(f"Several workspaces are called {wanted}. Name one of {', '.join(matches)}.")
    if not matches:
        slugs = ", ".join(each["slug"] for each in workspaces)
        raise NotFound(f"There is no workspace {wanted}. Choose from: {slugs}.")
    return matches[0]
