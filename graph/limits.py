"""How much one request may ask for."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Limits:
    text_bytes: int = 4 * 2**20
    request_bytes: int = 32 * 2**20
    header_bytes: int = 2**16
    batch: int = 1_000
    first: int = 200
    walk_nodes: int = 5_000
    walk_links: int = 250_000
    walk_depth: int = 100
    search_candidates: int = 1_000
    depth: int = 20
    cost: int = 1_000_000
    document_characters: int = 8 * 2**20
    document_lines: int = 200_000
    document_tokens: int = 50_000
    fields: int = 10_000
    aliases: int = 1_000
    name_characters: int = 1_000
    input_values: int = 250_000
    input_depth: int = 64
    response_characters: int = 256 * 2**20
    statement_seconds: float = 30
    requests: int = 2_000
    buffered_bytes: int = 256 * 2**20
    queue_seconds: float = 5
    stall_seconds: float = 30
    sockets: int = 1_000
    sockets_per_user: int = 100
    socket_message_bytes: int = 2**20
    socket_bytes_per_user: int = 4 * 2**20
    subscriptions: int = 100
    subscription_backlog: int = 100_000
