"""One-time invitations to a shared workspace."""

import secrets
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from graph import accounts, checks, paging, tokens, workspaces
from graph.database import Database, Row, Session, hash_secret
from graph.errors import BadInput, Conflict, Forbidden, NotFound
from graph.queries import queries
from graph.workspaces import Role, WorkspaceKind

LIFETIME = timedelta(days=7)


class InvitationStatus(StrEnum):
    OPEN = "open"
    ACCEPTED = "accepted"
    REVOKED = "revoked"
    EXPIRED = "expired"


async def issue(
    db: Session, workspace_id: str, role: Role, note: str | None, expires_at: datetime | None
) -> Row:
    """The new `invitation`, and its `secret`, which is not stored."""
    [workspace] = await db.fetch(queries.may_invite, await workspaces.for_write(db, workspace_id))
    if not workspace["owns"]:
        raise Forbidden("Only an owner, using a person's token, invites. Ask one.")
    if workspace["kind"] == WorkspaceKind.PERSONAL:
        raise BadInput(
            "A personal workspace has one member. Create a shared one.", field="workspaceId"
        )
    now = datetime.now(UTC)
    if expires_at and expires_at <= now:
        raise BadInput("This time has already passed.", field="expiresAt")
    expires_at = expires_at or now + LIFETIME
    own = await tokens.by_id(db, (await db.caller())["token_id"])
    secret = f"odb_invite_{secrets.token_urlsafe(32)}"
    [invitation] = await db.fetch(
        queries.add_invitation,
        workspace_id,
        hash_secret(secret),
        role,
        checks.optional(note, "note"),
        min(expires_at, own["expires_at"] or expires_at),
    )
    return {"invitation": invitation, "secret": secret}


async def listed(
    db: Session, workspace_id: str | None, first: int, after: str | None
) -> paging.Slice:
    position = paging.start(db, first, after, ("~",))
    rows = await db.fetch(queries.list_invitations, workspace_id, *position, first + 1)
    count = paging.Statement(queries.count_invitations, workspace_id)
    return paging.slice_of(rows, first, after, ("id",), (paging.count_rows, count))


async def revoke(db: Session, invitation_id: str) -> Row:
    await db.execute(queries.revoke_invitation, invitation_id)
    invitation = await db.fetchrow(queries.invitation_by_id, invitation_id)
    if invitation is None:
        raise NotFound("No such invitation. `invitations` lists them for owners.", field="id")
    if invitation["accepted_by"]:
        raise Conflict("This was accepted already. Remove the member instead.", field="id")
    return invitation


async def accept(db: Session, secret: str) -> Row:
    """Makes the caller a member, and gives the workspace."""
    return {"id": await db.fetchval(queries.accept_invitation, hash_secret(secret.strip()))}


async def join(database: Database, secret: str, name: str) -> Row:
    """Makes a new user a member, and gives the `user`, the `workspace` and their `token`."""
    hashed = hash_secret(secret.strip())
    async with database.admin() as db:
        # First, so that only an invited person learns whether a name is taken.
        await db.execute(queries.open_invitation, hashed)
        user = await accounts.add_user(db, name)
        workspace = await db.fetchrow(queries.admit, hashed, user["id"])
        issued = await tokens.issue(db, user["id"], tokens.TokenDraft(name="invitation"))
    return {"user": user, "workspace": workspace, "token": issued["secret"]}
