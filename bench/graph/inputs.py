"""The varying variables of the workloads, drawn from one member's workspace."""

import random
from dataclasses import dataclass
from typing import Any

from bench import text
from bench.loading import Member
from graph import paths
from graph.database import Database
from graph.edges import Direction
from graph.links import Rel

COUNT = 2_000
PAIRS = 300
_SAMPLE = """
    SELECT id, (SELECT count(*) FROM adjacent($1, id, $3, 'both', 'active', most => 15)) AS links
    FROM (SELECT id FROM nodes WHERE workspace_id = $1 ORDER BY md5(id) LIMIT $2) sample
"""

Variables = list[dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Inputs:
    entries: Variables
    # Nodes with at least one link, and with at least 15.
    linked: Variables
    well_linked: Variables
    projects: Variables
    # One or two words, each as likely as it is in the text.
    searches: Variables
    common_words: Variables
    rare_words: Variables
    far_apart: Variables
    drafts: Variables
    batches: Variables


async def draw(database_url: str, member: Member) -> Inputs:
    rng, home = random.Random("inputs"), member.workspace_id
    database = await Database.connect(database_url, pool_size=1)
    async with database.session(member.token) as db:
        sample = await db.fetch(_SAMPLE, home, 8 * COUNT, [*Rel])
        linked = [node["id"] for node in sample if node["links"]]
        projects = await db.fetch("SELECT id FROM projects ORDER BY id")
        tags = [tag["name"] for tag in await db.fetch("SELECT name FROM tags ORDER BY id")]
        far_apart: Variables = []
        while len(far_apart) < PAIRS:
            a, b = rng.sample(linked, 2)
            if len((await paths.shortest(db, a, b, None, Direction.BOTH, 6))["link_ids"]) >= 4:
                far_apart.append({"a": a, "b": b})
    await database.close()

    def drafts(count: int) -> dict[str, Any]:
        return {"inputs": [_draft(rng, home, tags) for _ in range(count)]}

    return Inputs(
        entries=[{"id": node["id"]} for node in sample if node["id"][0] == "e"][:COUNT],
        linked=[{"id": node_id} for node_id in linked[:COUNT]],
        well_linked=[{"id": node["id"]} for node in sample if node["links"] >= 15][:COUNT],
        projects=[{"workspace": home, "project": project["id"]} for project in projects],
        searches=[{"words": _query(rng, 1 + n % 2)} for n in range(COUNT)],
        common_words=[{"words": word} for word in rng.sample(text.VOCABULARY[:100], 100)],
        rare_words=[{"words": word} for word in rng.sample(text.VOCABULARY[5_000:], COUNT)],
        far_apart=far_apart,
        drafts=[drafts(1) for _ in range(COUNT)],
        batches=[drafts(1_000) for _ in range(4)],
    )


def _query(rng: random.Random, count: int) -> str:
    """Distinct words. `or` would be an operator."""
    words = dict.fromkeys(word for word in text.words(rng, count + 10) if word != "or")
    return " ".join(list(words)[:count])


def _draft(rng: random.Random, workspace_id: str, tags: list[str]) -> dict[str, Any]:
    return {
        "workspaceId": workspace_id,
        "title": text.title(rng),
        "content": text.prose(rng, 25),
        "tags": rng.sample(tags, 2),
    }
