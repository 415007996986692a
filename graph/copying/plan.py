"""What a copy would carry. A preview shows this, and a copy writes nothing else."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from graph import checks, nodes, projects, tags, workspaces
from graph.database import Row, Session
from graph.errors import BadInput, Conflict, LimitExceeded
from graph.nodes import NodeKind
from graph.queries import queries

MOST_NODES = 50_000


@dataclass(frozen=True, slots=True)
class Selection:
    to: str
    project_id: str | None = None
    node_ids: Sequence[str] | None = None
    whole_runs: bool = False


@dataclass(frozen=True, slots=True)
class Plan:
    source: str
    target: str
    project_id: str | None
    # Rows of `nodes_to_copy`: those to copy, those that were copied before, and those that would
    # bring back what the target has taken back.
    new: list[Row]
    skipped: list[Row]
    withheld: list[Row]
    claims: list[Row]
    links: list[Row]
    projects: list[Row]
    tags: dict[str, list[str]]

    def of_kind(self, kind: NodeKind) -> list[Row]:
        return [node for node in self.new if node["kind"] == kind]

    @property
    def quotes(self) -> list[str]:
        """The quoted words that may travel without what they were quoted from."""
        whole = {node["id"] for node in self.new}
        apart = (
            claim
            for claim in self.claims
            if not claim["quote_in_source"]
            or whole.isdisjoint((claim["source_ref"], claim["run_id"]))
        )
        return list(dict.fromkeys(claim["quote"] for claim in apart if claim["quote"]))

    @property
    def digest(self) -> str:
        parts = (
            self.target,
            [(node["id"], node["version"]) for node in self.new],
            [(claim["id"], claim["status"], claim["refutation"]) for claim in self.claims],
            [(link["id"], link["note"]) for link in self.links],
            [(p["name"], p["description"], p["repository"], p["twin"]) for p in self.projects],
            self.tags,
        )
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def changed() -> Conflict:
    """The source is not locked, so this can also come to light half way through."""
    return Conflict(
        "This is not what was previewed, or it has changed since. Preview it again.", field="digest"
    )


async def target_of(db: Session, selection: Selection) -> str:
    await workspaces.require_person(db, "copy between workspaces")
    return await workspaces.for_write(db, selection.to)


async def make(db: Session, selection: Selection) -> Plan:
    target = await target_of(db, selection)
    source = await _source(db, selection)
    if source == target:
        raise BadInput("This is where the nodes are. Name another workspace.", field="to")

    async def described(ids: Collection[str]) -> list[Row]:
        _check_size(len(ids))
        return await db.fetch(queries.nodes_to_copy, source, target, list(ids))

    ids = set(selection.node_ids or ())
    if project_id := selection.project_id:
        which = source, project_id, selection.whole_runs
        ids.update(await db.fetchval(queries.project_nodes_to_copy, *which))
    chosen = await described(ids)
    _require_fit(chosen)
    memories = [node for node in chosen if node["kind"] == NodeKind.MEMORY and not node["twin"]]
    # A memory without its project would hold everywhere.
    project_ids = list({project_id, *(memory["project_id"] for memory in memories)} - {None})
    homes = await db.fetch(queries.projects_to_copy, source, target, project_ids)
    claims = await db.fetch(queries.claims_to_copy, source, target, [m["id"] for m in memories])
    unwanted = await _taken_back(db, source, target, chosen, homes, claims)
    withheld = [node for node in chosen if node["id"] in unwanted]
    chosen = [node for node in chosen if node["id"] not in unwanted]
    claims = [c for c in claims if not c["taken_back_there"] and c["memory_id"] not in unwanted]
    needed = {project_id, *(m["project_id"] for m in memories if m["id"] not in unwanted)}
    if selection.whole_runs:
        runs = {row["run_id"] for row in (*chosen, *claims) if row["run_id"]} - ids
        chosen += [run for run in await described(runs) if run["fit"]]

    new_runs = {n["id"]: n["version"] for n in chosen if n["kind"] == "run" and not n["twin"]}
    _check_size(len(chosen) + sum(new_runs.values()))
    new = [node for node in chosen if not node["twin"] and node["run_id"] not in new_runs]
    new_ids = {node["id"] for node in new}
    links = await db.fetch(queries.links_to_copy, source, [node["id"] for node in chosen])
    tagged = await tags.of_nodes(db, [(source, node["id"]) for node in new])
    return Plan(
        source,
        target,
        project_id,
        new,
        skipped=[node for node in chosen if node["twin"]],
        withheld=withheld,
        claims=claims,
        links=[link for link in links if not new_ids.isdisjoint((link["src_id"], link["dst_id"]))],
        projects=[project for project in homes if project["id"] in needed],
        tags={n["id"]: [tag["name"] for tag in had] for n, had in zip(new, tagged, strict=True)},
    )


async def _taken_back(
    db: Session,
    source: str,
    target: str,
    chosen: Sequence[Row],
    homes: Sequence[Row],
    claims: Sequence[Row],
) -> set[str]:
    """The runs and memories that the target took back, or whose every quote it took back."""
    # A project that is new to the target keeps an id that nothing there has.
    there = {project["id"]: project["twin"] or project["id"] for project in homes}
    asked = {node["id"]: there.get(node["project_id"]) for node in chosen if not node["twin"]}
    found = await db.fetchval(queries.taken_back_there, source, target, [*asked], [*asked.values()])
    backed = {claim["memory_id"] for claim in claims if not claim["taken_back_there"]}
    return {*found, *({claim["memory_id"] for claim in claims} - backed)}


async def _source(db: Session, selection: Selection) -> str:
    node_ids = selection.node_ids or ()
    checks.batch(node_ids, "nodeIds", db.limits)
    found = await nodes.by_ids(db, node_ids)
    if not all(found):
        raise nodes.missing("nodeIds")
    homes = {node["workspace_id"] for node in found if node}
    homes.update((await projects.workspaces_of(db, [selection.project_id], "projectId")).values())
    if len(homes) != 1:
        raise BadInput("Name a project or some nodes, all in one workspace.", field="nodeIds")
    return str(homes.pop())


def _require_fit(chosen: Sequence[Row]) -> None:
    for node in chosen:
        if node["generated"]:
            problem = "is generated from memories. Copy those, and the page follows"
        elif not node["fit"]:
            problem = "is hidden or taken back, and its copy would look current. Leave it out"
        else:
            continue
        raise BadInput(f"{node['id']} {problem}.", field="nodeIds")


def _check_size(count: int) -> None:
    if count > MOST_NODES:
        raise LimitExceeded(
            f"This would copy {count:,} nodes, and {MOST_NODES:,} is the most at once. "
            "Name fewer nodes, or leave whole runs out."
        )
