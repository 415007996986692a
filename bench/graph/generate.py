"""The rows of one seeded workspace: a power-law graph of entries, pages and insights."""

import random
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from bench import text
from graph.links import ACYCLIC, Rel, identity
from graph.search.index import Document

LINKS_PER_NODE = 5
BATCH = 1_000
_KINDS = {"entry": 80, "page": 12, "insight": 8}
_RELS = {
    Rel.MENTIONS: 50,
    Rel.RELATES: 22,
    Rel.DERIVED_FROM: 17,
    Rel.PART_OF: 9,
    Rel.CONTRADICTS: 2,
}
_STATUSES = {"active": 96, "proposed": 2, "retired": 2}
# Link weights by rank. They give degrees a tail of exponent 3 going out and 2.25 coming in.
_OUT_EXPONENT, _IN_EXPONENT = 0.5, 0.8
_BEGINNING = datetime(2024, 1, 1, tzinfo=UTC)
_SPAN = timedelta(days=730)

# For each table, rows by column name. Columns that are left out take their defaults.
Rows = dict[str, list[dict[str, Any]]]


class Workspace:
    def __init__(self, seed: str, workspace_id: str, author_id: str, nodes: int) -> None:
        self._rng = rng = random.Random(seed)
        self._workspace_id = workspace_id
        self._owned = {"workspace_id": workspace_id, "author_id": author_id}
        self._kinds = self._drawn(_KINDS, nodes)
        self._times = [_BEGINNING + _SPAN * (place / nodes) for place in range(nodes)]
        self._ids = [
            self._id(kind[0], at) for kind, at in zip(self._kinds, self._times, strict=True)
        ]
        self._tag_names = rng.sample(text.VOCABULARY[100:5000], round(nodes**0.5))
        self._tags = [self._id("t", _BEGINNING) for _ in self._tag_names]
        self._projects = [self._id("j", _BEGINNING) for _ in range(round(nodes**0.5 / 6))]
        self._tag_weights = text.zipf_weights(len(self._tags))
        self._project_weights = text.zipf_weights(len(self._projects))

    def labels(self) -> Rows:
        return {
            "tags": [
                {**self._owned, "id": tag_id, "name": name, "folded": name}
                for tag_id, name in zip(self._tags, self._tag_names, strict=True)
            ],
            "projects": [
                {**self._owned, "id": project_id, "slug": f"p{n}", "name": text.title(self._rng)}
                for n, project_id in enumerate(self._projects)
            ],
        }

    def nodes(self) -> Iterator[tuple[Rows, list[Document]]]:
        """Batches, oldest first, each with what the search index should hold of it."""
        for start in range(0, len(self._ids), BATCH):
            rows: Rows = defaultdict(list)
            places = range(start, min(start + BATCH, len(self._ids)))
            yield rows, [self._add_node(place, rows) for place in places]

    def links(self) -> Iterator[Rows]:
        """Each end is drawn in proportion to a weight of its node (the Chung-Lu model)."""
        count = len(self._ids)
        sources, targets = (self._rng.sample(range(count), count) for _ in range(2))
        out_weights = text.zipf_weights(count, _OUT_EXPONENT)
        in_weights = text.zipf_weights(count, _IN_EXPONENT)
        seen: set[object] = set()
        wanted = count * LINKS_PER_NODE
        while size := min(10 * BATCH, wanted - len(seen)):
            rows = []
            for source, target, rel, status in zip(
                self._rng.choices(sources, cum_weights=out_weights, k=size),
                self._rng.choices(targets, cum_weights=in_weights, k=size),
                self._drawn(_RELS, size),
                self._drawn(_STATUSES, size),
                strict=True,
            ):
                # From newer to older, these cannot form a cycle.
                if rel in ACYCLIC and source < target:
                    source, target = target, source
                src_id, dst_id = self._ids[source], self._ids[target]
                if source != target and (key := identity(src_id, dst_id, rel)) not in seen:
                    seen.add(key)
                    link_id = self._id("l", _BEGINNING + _SPAN * (len(seen) / wanted))
                    link = {"src_id": src_id, "dst_id": dst_id, "rel": rel, "status": status}
                    rows.append({**self._owned, "id": link_id, **link})
            yield {"links": rows}

    def _add_node(self, place: int, rows: Rows) -> Document:
        rng, kind, node_id, at = self._rng, self._kinds[place], self._ids[place], self._times[place]
        title = text.title(rng) if kind != "entry" or rng.random() < 0.4 else None
        body = text.prose(rng, 100 if kind == "page" else 25)
        [project] = rng.choices(self._projects, cum_weights=self._project_weights)
        row = {**self._owned, "id": node_id, "title": title, "created_at": at, "updated_at": at}
        labelled = {"workspace_id": self._workspace_id, f"{kind}_id": node_id, "occurred_at": at}
        if kind == "insight":
            rows["insights"].append(row | {"body": body})
        elif kind == "page":
            rows["pages"].append(
                row | {"content": body, "slug": f"s{place}", "status": "published"}
            )
            rows["page_projects"].append(labelled | {"project_id": project})
        else:
            row["project_id"] = project if rng.random() < 0.8 else None
            row["archived"] = rng.random() < 0.03
            rows["entries"].append(row | {"content": body, "occurred_at": at})
        if kind != "insight":
            tags = rng.choices(self._tags, cum_weights=self._tag_weights, k=rng.randint(0, 4))
            rows[f"{kind}_tags"] += [labelled | {"tag_id": tag} for tag in dict.fromkeys(tags)]
        return Document(self._workspace_id, node_id, kind, [title] if title else [], [body])

    def _drawn(self, shares: dict[Any, int], count: int) -> list[Any]:
        return self._rng.choices(list(shares), list(shares.values()), k=count)

    def _id(self, prefix: str, at: datetime) -> str:
        """As the SQL function `new_id` would have made it at that time."""
        return f"{prefix}_{int(at.timestamp() * 1e6):x}{self._rng.getrandbits(28):07x}"
