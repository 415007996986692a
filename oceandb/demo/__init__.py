"""Loads an invented team history through the public API, and lets the real pipeline read it."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any

from graph.errors import Unavailable
from oceandb.client import Client
from oceandb.demo import history

SLUG = "oceandb-demo"
WAIT_SECONDS = 120
POLL_SECONDS = 0.2

_EVENTS = {
    "person": {"role": "USER"},
    "agent": {"role": "ASSISTANT"},
    "call": {"role": "TOOL", "entryType": "tool_call", "tool": "shell"},
    "output": {"role": "TOOL", "entryType": "tool_output", "tool": "shell"},
}

_CREATE_WORKSPACE = 'mutation ($slug: String) { createWorkspace(name: "Demo", slug: $slug) { id } }'
_CREATE_PROJECT = """mutation ($workspace: ID, $name: String!) {
  createProject(workspaceId: $workspace, name: $name) { id }
}"""
_RECORD = "mutation ($runs: [RunInput!]!) { recordRuns(inputs: $runs) { added } }"
_SAVE_PAGE = "mutation ($page: PageInput!) { savePage(input: $page) { id } }"
_REMEMBER = "mutation ($memory: MemoryInput!) { remember(input: $memory) { id } }"
_VERIFY = "mutation ($claim: ID!) { verifyClaim(id: $claim) { id } }"
_UNFINISHED = """query ($workspace: ID) {
  jobs(workspaceId: $workspace, kinds: [EXTRACT, CONSOLIDATE]) { nodes { status error } }
}"""
_CONTENTS = """query ($workspace: ID) {
  projects(workspaceId: $workspace, status: [ACTIVE, ARCHIVED]) { nodes { id } }
  pages(filter: {workspaceId: $workspace, includeHidden: true}, first: 200) {
    nodes { id title links(rel: [DERIVED_FROM], direction: OUT) { totalCount } }
  }
  memories(filter: {workspaceId: $workspace, includeHidden: true}, first: 200) {
    nodes { content strongestClaim { id status } }
  }
}"""


def load(client: Client) -> str:
    """Adds whatever is missing. Gives the id of the page with the most behind it."""
    workspace = _find(client)
    if not workspace:
        workspace = client.execute(_CREATE_WORKSPACE, {"slug": SLUG})["createWorkspace"]["id"]

    def existing(kind: str) -> list[dict[str, Any]]:
        return list(client.execute(_CONTENTS, {"workspace": workspace})[kind]["nodes"])

    if not existing("projects"):
        client.execute(_CREATE_PROJECT, {"workspace": workspace, "name": history.PROJECT})
    project = existing("projects")[-1]["id"]
    if not existing("pages"):
        page = {**history.CHECKLIST, "workspaceId": workspace, "projectIds": [project]}
        client.execute(_SAVE_PAGE, {"page": page})
    if not existing("memories"):
        hunch = {**history.HUNCH, "workspaceId": workspace, "scope": "PROJECT", "scopeKey": project}
        client.execute(_REMEMBER, {"memory": hunch})

    client.execute(_RECORD, {"runs": [_run(session, project) for session in history.SESSIONS]})
    _await_pipeline(client, workspace)
    for memory in existing("memories"):
        claim = memory["strongestClaim"]
        if memory["content"] == history.VERIFIED and claim and claim["status"] == "INFERENCE":
            client.execute(_VERIFY, {"claim": claim["id"]})
    _await_pipeline(client, workspace)
    return str(max(existing("pages"), key=lambda page: page["links"]["totalCount"])["id"])


def remove(client: Client) -> bool:
    """Says whether there was a demo."""
    if workspace := _find(client):
        client.execute("mutation ($id: ID!) { erase(id: $id) }", {"id": workspace})
    return bool(workspace)


def _find(client: Client) -> str | None:
    workspaces = client.execute("{ viewer { workspaces { id slug } } }")["viewer"]["workspaces"]
    return next((each["id"] for each in workspaces if each["slug"] == SLUG), None)


def _run(session: history.Session, project: str) -> dict[str, Any]:
    start = datetime.now(UTC) - timedelta(days=session.days_ago, hours=1)
    events = [
        {
            **_EVENTS[origin],
            "externalId": str(number),
            "content": text,
            "actor": session.person if origin == "person" else None,
            "occurredAt": (start + timedelta(minutes=number)).isoformat(),
        }
        for number, (origin, text) in enumerate(session.turns)
    ]
    return {
        "externalId": session.title,
        "title": session.title,
        "agent": session.agent,
        "projectId": project,
        "events": events,
        "finished": True,
    }


def _await_pipeline(client: Client, workspace: str) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    while jobs := client.execute(_UNFINISHED, {"workspace": workspace})["jobs"]["nodes"]:
        if time.monotonic() > deadline or any(job["status"] == "FAILED" for job in jobs):
            raise Unavailable(
                "The demo's runs are stored, but no worker has finished reading them. "
                "See `oceandb status`, then run `oceandb demo` again."
            )
        time.sleep(POLL_SECONDS)
