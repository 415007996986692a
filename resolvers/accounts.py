"""Users, workspaces, members and tokens."""

from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import ID

from graph import accounts, logins, tokens, workspaces
from graph.database import Row, Session
from graph.workspaces import Role, WorkspaceKind
from resolvers.arguments import about, described, optional
from resolvers.execution import Source, action, column, computed, relation, root

described(
    Role,
    "What a member may do in a workspace.",
    OWNER="Reads, writes and manages members.",
    EDITOR="Reads and writes.",
    VIEWER="Only reads.",
)
described(
    WorkspaceKind,
    "Whether a workspace can have several members.",
    PERSONAL="One user's own. Every user has exactly one.",
    SHARED="Open to whoever an owner adds.",
)

_WORKSPACE = Source("id", workspaces.by_ids)


@strawberry.type(description="A person. Their agents write in their name.")
class User:
    id: ID = column(description="Starts with `u_`. An owner needs it to add this user.")
    name: str = column(description="Unique in this store.")


@strawberry.type(description="A user's place in a workspace.")
class Member:
    user: User = computed(lambda row: row, description="Who it is.")
    role: Role = column(description="What they may do.")


@strawberry.type(description="The unit of access: members see all that is in it, others nothing.")
class Workspace:
    id: ID = column(description="Starts with `w_`.")
    kind: WorkspaceKind = column(source=_WORKSPACE, description="Personal or shared.")
    slug: str = column(source=_WORKSPACE, description="Its short name on the command line.")
    name: str = column(source=_WORKSPACE, description="Its name for people.")
    role: Role = column(source=_WORKSPACE, description="Your role in it.")
    members: list[Member] = relation(
        key="id", load=workspaces.members_of, description="Everyone who belongs to it."
    )


@strawberry.type(description="A bearer token. Its secret is shown once, when it is made.")
class Token:
    id: ID = column(description="Starts with `k_`. This is not the secret.")
    name: str | None = column(description="A reminder of what it is for.")
    agent: str | None = column(description="The agent it belongs to; null for a person's own.")
    read_only: bool = column(description="Whether it is barred from all writes.")
    workspace_ids: list[ID] | None = column(
        description="The only workspaces it reaches; null for all of the user's."
    )
    expires_at: datetime | None = column(description="When it stops working, if ever.")
    revoked_at: datetime | None = column(description="When it was revoked, if it was.")
    created_at: datetime = column(description="When it was made.")


@strawberry.type(description="A token that was just made.")
class NewToken:
    secret: str = column(
        description="Send it as `Authorization: Bearer SECRET`. It cannot be read again."
    )
    token: Token = column(description="What it may do.")


@strawberry.type(description="A PostgreSQL login with a token's rights.")
class SqlLogin:
    name: str = column(description="The role to connect as.")
    database: str = column(description="The database to connect to.")


async def _tokens(db: Session, users: list[str]) -> list[list[Row]]:
    return [await tokens.mine(db)]


async def _token(db: Session, ids: list[str]) -> list[Row]:
    return [await tokens.by_id(db, token_id) for token_id in ids]


@strawberry.type(description="Whoever this request's token stands for.")
class Viewer:
    user: User = relation(key="user_id", load=accounts.by_ids, description="The person.")
    agent: str | None = column(description="The agent acting for them; null for the person.")
    personal_workspace: Workspace = computed(
        lambda caller: {"id": caller["personal"]}, description="The user's own workspace."
    )
    workspaces: list[Workspace] = computed(
        lambda caller: [{"id": workspace_id} for workspace_id in sorted(caller["readable"])],
        description="Every workspace this token reaches, oldest first. Reads span them all.",
    )
    token: Token = relation(key="token_id", load=_token, description="This request's token.")
    tokens: list[Token] = relation(
        key="user_id",
        load=_tokens,
        description="The user's tokens. An agent's or otherwise restricted token sees only itself.",
    )


@strawberry.input(description="What a new token may do.")
class TokenInput:
    agent: str | None = optional(
        "Makes it this agent's, which cannot verify, review, erase, or manage members or tokens."
    )
    name: str | None = optional("A reminder of what it is for.")
    read_only: bool = strawberry.field(default=False, description="Bar it from all writes.")
    workspace_ids: list[ID] | None = optional("Limit it to these. Left out: all, now and later.")
    expires_at: datetime | None = optional("When it stops working. Left out: when yours does.")


WorkspaceId = Annotated[ID, about("The workspace.")]
UserId = Annotated[ID, about("The user, who finds their id with `viewer { user { id } }`.")]
Name = Annotated[str, about("Its name for people.")]


async def _viewer(db: Session) -> Row:
    return await db.caller()


async def _create_workspace(
    db: Session,
    name: Name,
    slug: Annotated[str | None, about("Its short name. Left out: made from the name.")] = None,
) -> Row:
    return await workspaces.create(db, name, slug)


async def _rename_workspace(db: Session, workspace_id: WorkspaceId, name: Name) -> Row:
    return await workspaces.rename(db, workspace_id, name)


async def _set_member(
    db: Session,
    workspace_id: WorkspaceId,
    user_id: UserId,
    role: Annotated[Role, about("What they may do from now on.")],
) -> Row:
    await workspaces.set_member(db, workspace_id, user_id, role)
    return {"id": workspace_id}


async def _remove_member(db: Session, workspace_id: WorkspaceId, user_id: UserId) -> bool:
    return await workspaces.set_member(db, workspace_id, user_id, None)


async def _create_token(db: Session, input: Annotated[TokenInput, about("Its rights.")]) -> Row:
    return await tokens.create(db, tokens.TokenDraft(**vars(input)))


async def _revoke_token(db: Session, id: Annotated[ID, about("The token's id.")]) -> Row:
    return await tokens.revoke(db, id)


async def _open_sql_login(
    db: Session, password: Annotated[str, about("32 to 200 random ASCII characters.")]
) -> Row:
    return await logins.open_own(db, password)


@strawberry.type
class AccountQueries:
    viewer: Viewer = root(_viewer, description="Who you are, and which workspaces you reach.")


@strawberry.type
class AccountMutations:
    create_workspace: Workspace | None = action(
        _create_workspace, description="Make a shared workspace, with you as its owner."
    )
    rename_workspace: Workspace | None = action(
        _rename_workspace, description="Change a workspace's name. For its owners."
    )
    set_member: Workspace | None = action(
        _set_member,
        description="Add a user to a shared workspace, or change their role. For its owners.",
    )
    remove_member: bool | None = action(
        _remove_member,
        description="Take a user out of a workspace: owners anyone, others themselves. What they "
        "wrote stays. False if they were no member. The last owner cannot go.",
    )
    create_token: NewToken | None = action(
        _create_token, description="Make a token for yourself or one of your agents. For people."
    )
    open_sql_login: SqlLogin | None = action(
        _open_sql_login,
        description="Give this token a PostgreSQL login, or set its password again. It reads "
        "content, inserts entries and insights, and ends with the token. `oceandb sql` calls this.",
    )
    revoke_token: Token | None = action(
        _revoke_token, description="End a token at once. Any token may end itself."
    )
