"""Bearer tokens: a person's own, or a named agent's acting for that person."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from graph import checks
from graph.database import Row, Session, hash_secret
from graph.errors import BadInput, Forbidden, NotFound
from graph.queries import queries


@dataclass(frozen=True, slots=True)
class TokenDraft:
    agent: str | None = None
    name: str | None = None
    read_only: bool = False
    workspace_ids: Sequence[str] | None = None
    expires_at: datetime | None = None


async def issue(db: Session, user_id: str, draft: TokenDraft) -> Row:
    """The new `token`, and its `secret`, which is not stored."""
    if draft.expires_at and draft.expires_at <= datetime.now(UTC):
        raise BadInput("This time has already passed.", field="expiresAt")
    workspace_ids = None if draft.workspace_ids is None else sorted(set(draft.workspace_ids))
    if workspace_ids == []:
        raise BadInput("Name at least one, or leave this out for all.", field="workspaceIds")
    if workspace_ids and (
        foreign := await db.fetchval(queries.first_foreign_workspace, user_id, workspace_ids)
    ):
        raise NotFound(f"No workspace {foreign} has this user as a member.", field="workspaceIds")

    secret = f"odb_{secrets.token_urlsafe(32)}"
    [token] = await db.fetch(
        queries.add_token,
        user_id,
        hash_secret(secret),
        checks.optional(draft.name, "name"),
        # A blank name must not quietly give an agent a person's rights.
        None if draft.agent is None else checks.name(draft.agent, "agent"),
        draft.read_only,
        workspace_ids,
        draft.expires_at,
    )
    return {"token": token, "secret": secret}


async def create(db: Session, draft: TokenDraft) -> Row:
    """A token for the caller, which does not outlive the one that asks for it."""
    if not await db.fetchval(queries.caller_manages_tokens):
        raise Forbidden(
            "Only a person's token that is neither read-only nor limited to workspaces "
            "creates tokens. Ask your user."
        )
    caller = await db.caller()
    own = await by_id(db, caller["token_id"])
    if latest := own["expires_at"]:
        draft = replace(draft, expires_at=min(draft.expires_at or latest, latest))
    return await issue(db, caller["user_id"], draft)


async def by_id(db: Session, token_id: str) -> Row:
    token = await db.fetchrow(queries.token_by_id, token_id)
    if token is None:
        raise NotFound("No such token. `viewer { tokens }` lists yours.", field="id")
    return token


async def mine(db: Session) -> list[Row]:
    return await db.fetch(queries.tokens_of_caller)


async def revoke(db: Session, token_id: str) -> Row:
    await db.execute(queries.revoke_token, token_id)
    return await by_id(db, token_id)
