"""Invitations. Someone who has no token yet uses theirs at POST /join instead."""

from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import ID

from graph import accounts, invitations
from graph.database import Row, Session
from graph.invitations import InvitationStatus
from graph.paging import Slice
from graph.workspaces import Role
from resolvers.accounts import User, Workspace, WorkspaceId
from resolvers.arguments import After, First, InWorkspace, about, described
from resolvers.connections import Connection
from resolvers.execution import action, column, computed, relation, root

described(
    InvitationStatus,
    "Whether an invitation can be used.",
    OPEN="It waits for one person.",
    ACCEPTED="Someone has joined with it.",
    REVOKED="An owner took it back, or its author is an owner no more.",
    EXPIRED="Its time ran out.",
)


@strawberry.type(description="Lets one person into a shared workspace, once.")
class Invitation:
    id: ID = column(description="Starts with `n_`. This is not the secret.")
    workspace: Workspace = computed(
        lambda row: {"id": row["workspace_id"]}, description="Where it leads."
    )
    role: Role = column(description="What its holder may do there.")
    note: str | None = column(description="A reminder of whom it is for.")
    status: InvitationStatus = column(description="Whether it can be used.")
    author: User = relation(key="author_id", load=accounts.by_ids, description="Who issued it.")
    accepted_by: User | None = relation(
        key="accepted_by", load=accounts.by_ids, description="Who joined with it."
    )
    expires_at: datetime = column(description="When it stops working.")
    created_at: datetime = column(description="When it was issued.")


@strawberry.type(description="An invitation that was just issued.")
class NewInvitation:
    secret: str = column(
        description="For `oceandb join`, `acceptInvitation` or POST /join. It cannot be read again."
    )
    invitation: Invitation = column(description="What it grants.")


async def _invitations(
    db: Session, workspace_id: InWorkspace = None, first: First = 20, after: After = None
) -> Slice:
    return await invitations.listed(db, workspace_id, first, after)


async def _invite(
    db: Session,
    workspace_id: WorkspaceId,
    role: Annotated[Role, about("What its holder may do there.")] = Role.EDITOR,
    note: Annotated[str | None, about("A reminder of whom it is for.")] = None,
    expires_at: Annotated[
        datetime | None, about("Left out: in seven days. Never later than your token expires.")
    ] = None,
) -> Row:
    return await invitations.issue(db, workspace_id, role, note, expires_at)


async def _revoke(db: Session, id: Annotated[ID, about("The invitation's id.")]) -> Row:
    return await invitations.revoke(db, id)


async def _accept(db: Session, invitation: Annotated[str, about("Its secret.")]) -> Row:
    return await invitations.accept(db, invitation)


@strawberry.type
class InvitationQueries:
    invitations: Connection[Invitation] = root(
        _invitations, description="Those of the workspaces you own, newest first. For people."
    )


@strawberry.type
class InvitationMutations:
    invite: NewInvitation | None = action(
        _invite, description="Issue a one-time invitation to a shared workspace. For its owners."
    )
    revoke_invitation: Invitation | None = action(
        _revoke, description="Take back an invitation that nobody has used. For owners."
    )
    accept_invitation: Workspace | None = action(
        _accept, description="Join a workspace as the user you already are. For people."
    )
