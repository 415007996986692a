"""How much one request may ask for."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Limits:
    text_bytes: int = 4 * 2**20
    request_bytes: int = 32 * 2**20
    batch: int = 1_000
    first: int = 200
    walk_nodes: int = 5_000
    walk_links: int = 250_000
    walk_depth: int = 100
    search_candidates: int = 1_000
    depth: int = 20
    cost: int = 1_000_000
    statement_seconds: float = 30
