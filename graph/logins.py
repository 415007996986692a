"""A token's own SQL login, and the indexing of what it writes."""

import hashlib
import hmac
import re
import secrets
from base64 import b64encode

from graph.database import Database, Row, Session
from graph.entries import TOOL_ENTRY_TYPES
from graph.errors import BadInput
from graph.jobs import Job, Save
from graph.nodes import NodeKind
from graph.queries import queries
from graph.search import index

_ITERATIONS = 4096


async def open_own(db: Session, password: str) -> Row:
    if not re.fullmatch(r"[!-~]{32,200}", password):
        raise BadInput("Use 32 to 200 ASCII characters, with no space.", field="password")
    [login] = await db.fetch(queries.open_login, _verifier(password))
    return login


def _verifier(password: str) -> str:
    """As PostgreSQL stores a password, so that the password itself reaches no log."""
    salt = secrets.token_bytes(16)
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, _ITERATIONS)
    stored_key = hashlib.sha256(hmac.digest(salted, b"Client Key", "sha256")).digest()
    server_key = hmac.digest(salted, b"Server Key", "sha256")
    parts = [b64encode(part).decode() for part in (salt, stored_key, server_key)]
    return "SCRAM-SHA-256${}:{}${}:{}".format(_ITERATIONS, *parts)


async def close_ended(database: Database) -> None:
    await database.run(queries.close_ended_logins)


async def index_written(db: Session, job: Job) -> Save:
    documents = [
        index.Document(
            job.workspace_id,
            row["id"],
            _shelf(row["entry_type"]),
            [row["title"]] if row["title"] else [],
            [row["text"]],
        )
        for row in await db.fetch(queries.texts_to_index, job.key.split())
    ]

    async def save() -> None:
        await db.execute(queries.hold_entries, job.key.split())
        await index.write(db, documents, replacing=True)

    return save


def _shelf(entry_type: str | None) -> str:
    if entry_type is None:
        return NodeKind.INSIGHT
    return index.TOOL_SHELF if entry_type in TOOL_ENTRY_TYPES else NodeKind.ENTRY
