"""Recalling and remembering from within a folder, whose project is the default."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graph.errors import NotFound
from graph.event_text import storable
from oceandb.client import Client
from oceandb.rendering import EVIDENCE, NODE, Json
from oceandb.repository import repository_of

# Runs a GraphQL document with its variables. Gives the `data`, or raises an OceanError.
Ask = Callable[[str, Mapping[str, Any]], Awaitable[Json]]

EVERYWHERE = "all"
# A filter on a project that does not exist passes only the memories of no project.
_NO_PROJECT = "j_none"
_HITS_OUTSIDE = 3

_REPOSITORY_PROJECTS = """
query ($repository: String!) { repositoryProjects(repository: $repository) { id slug } }"""
_NAMED_PROJECTS = """
query ($slug: String!) {
  projects(slug: $slug, status: [ACTIVE, ARCHIVED]) { nodes { id slug } }
}"""
_OPEN_PROJECT = """
mutation ($repository: String!, $workspace: ID) {
  openProject(repository: $repository, workspaceId: $workspace) { id }
}"""
_WORKSPACE_OF = "query ($id: ID!) { node(id: $id) { workspace { id } } }"
_RECALL = f"""
query ($query: String!, $kinds: [NodeKind!], $filter: Filter, $first: Int!, $claims: Int! = 2) {{
  recall(query: $query, kinds: $kinds, filter: $filter, first: $first) {{
    complete hits {{ score snippet node {{ ...node ...evidence }} }}
  }}
}}{NODE}{EVIDENCE}"""
_CONTEXT = """
query ($query: String, $filter: Filter, $maxTokens: Int!) {
  context(query: $query, filter: $filter, maxTokens: $maxTokens) { text }
}"""
_REMEMBER = f"""
mutation ($input: MemoryInput!) {{
  remember(input: $input) {{ ...node similar(first: 3) {{ ...node }} }}
}}{NODE}"""


def asking(client: Client) -> Ask:
    async def ask(document: str, variables: Mapping[str, Any]) -> Json:
        return client.execute(document, variables)

    return ask


def repository_at(folder: Path) -> str | None:
    """Programs start in the home or the root folder when they work on nothing in particular."""
    if folder in (Path.home(), Path(folder.root)):
        return None
    repository = repository_of(str(folder))
    return repository and storable(repository)


@dataclass(frozen=True)
class Place:
    ask: Ask
    repository: str | None

    async def project(self, named: str | None = None) -> Json | None:
        """The `id` and `slug` of the project so named, or else of the folder's, if it has one."""
        if named == EVERYWHERE:
            return None
        if named and named.startswith("j_"):
            return {"id": named, "slug": named}
        own = []
        if self.repository:
            answer = await self.ask(_REPOSITORY_PROJECTS, {"repository": self.repository})
            own = [p for p in answer["repositoryProjects"] if p["slug"] == named or not named]
        if named and not own:
            own = (await self.ask(_NAMED_PROJECTS, {"slug": named}))["projects"]["nodes"]
            if not own:
                raise NotFound(
                    f"There is no project {named}. `{{ projects {{ nodes {{ slug }} }} }}` lists "
                    f"them, and `{EVERYWHERE}` stands for all.",
                    field="project",
                )
        return own[0] if own else None

    async def recall(
        self,
        query: str,
        project: str | None = None,
        kinds: list[str] | None = None,
        first: int = 10,
    ) -> Json:
        """The `hits`, whether they are `complete`, and the `project` that was searched.

        Notes that belong to no project would be lost to the folder's default, so the best of them
        are given as `outside`.
        """
        found = await self.project(project)
        variables = {"query": query, "kinds": kinds, "first": first}
        within = {"projectId": found and found["id"]}
        result = (await self.ask(_RECALL, variables | {"filter": within}))["recall"]
        outside = []
        if found and not project:
            anywhere = (await self.ask(_RECALL, variables))["recall"]["hits"]
            outside = [hit for hit in anywhere if _is_loose(hit["node"])][:_HITS_OUTSIDE]
        return {**result, "project": found, "outside": outside}

    async def context(self, query: str | None, project: str | None, max_tokens: int) -> str:
        """Without a query, the briefing. That of a new project holds no other project's matters."""
        found = await self.project(project)
        is_new = self.repository and not (query or project)
        project_id = found["id"] if found else _NO_PROJECT if is_new else None
        variables = {"query": query, "filter": {"projectId": project_id}, "maxTokens": max_tokens}
        return str((await self.ask(_CONTEXT, variables))["context"]["text"])

    async def remember(self, memory: Json) -> Json:
        """Stores a MemoryInput, by default for the folder's project. Gives it with `similar`."""
        scope, key = memory.get("scope"), memory.get("scopeKey")
        if scope == "PROJECT" or not (scope or memory.get("supersedes")):
            cited = [each["nodeId"] for each in memory.get("evidence") or () if each.get("nodeId")]
            built_on = next(iter(cited), memory.get("supersedes"))
            if project_id := await self.project_to_write(key, memory.get("workspaceId"), built_on):
                memory = {**memory, "scope": "PROJECT", "scopeKey": project_id}
        stored: Json = (await self.ask(_REMEMBER, {"input": memory}))["remember"]
        return stored

    async def project_to_write(
        self, named: str | None = None, workspace_id: str | None = None, built_on: str | None = None
    ) -> str | None:
        """The id of the project so named, or else of the folder's, which is made if need be."""
        if named or not self.repository:
            found = await self.project(named)
            return found["id"] if found else None
        if built_on and (node := (await self.ask(_WORKSPACE_OF, {"id": built_on}))["node"]):
            workspace_id = workspace_id or node["workspace"]["id"]
        variables = {"repository": self.repository, "workspace": workspace_id}
        return str((await self.ask(_OPEN_PROJECT, variables))["openProject"]["id"])


def _is_loose(node: Json) -> bool:
    return node["__typename"] != "Memory" and not (node.get("project") or node.get("projects"))
