"""The calls that `oceandb import` makes for a folder of Markdown notes."""

from typing import Annotated

import strawberry
from strawberry import ID

from graph.database import Row, Session
from graph.wiki import vaults
from graph.wiki.vaults import NoteOutcome
from resolvers.arguments import WriteTo, about, described, optional, required
from resolvers.execution import action, column, root

described(
    NoteOutcome,
    "What an import did with a note.",
    ADDED="It has a new page, or filled a stub.",
    UPDATED="Its page has the new text.",
    RENAMED="Its page has the new path, and any new text.",
    RESTORED="Its file had been deleted and is back, and so is its page.",
    ARCHIVED="Its file is gone, so its page was archived.",
    UNCHANGED="There was nothing to do.",
    CONFLICT="Its page was edited too, and keeps its text.",
    MERGED="Its page was merged into another, so the new text was not taken.",
    ERASED="Its page was erased, so it was left out.",
    SKIPPED="It is an export's note on a memory, entry, insight or run, and no page.",
)

VaultId = Annotated[ID, about("The vault's id, from openVault.")]
Overwrite = Annotated[bool, about("Let the file win even if its page was edited too.")]


@strawberry.type(
    description="A folder of notes. Its links stay within it, apart from other vaults."
)
class Vault:
    id: ID = column(description="Starts with `v_`.")
    root: str = column(description="The folder's absolute path on the importer's machine.")
    whole: bool = column(description="Whether all of it was imported, not just a part.")
    max_note_bytes: int = column(description="The largest note that the server takes.")


@strawberry.type(description="A note as it was last imported.")
class VaultNote:
    path: str = column(description="Its path inside the vault.")
    page_id: ID = column(description="Its page.")
    hash: str = column(description="SHA-256 of the text that was sent, in hexadecimal.")
    missing: bool = column(description="Whether its file was found deleted.")


@strawberry.type(description="The result for one note.")
class NoteResult:
    path: str = column(description="Its path inside the vault.")
    outcome: NoteOutcome = column(description="What was done.")


@strawberry.input(description="A Markdown file of a vault.")
class NoteInput:
    path: str = required("Its path inside the vault, like `dir/Note.md`.")
    content: str = required("Its whole text.")
    page_id: ID | None = optional("Its page, if it was imported before under another path.")


async def _vaults(db: Session, workspace_id: WriteTo = None) -> list[Row]:
    return await vaults.listed(db, workspace_id)


async def _vault_notes(
    db: Session,
    vault_id: VaultId,
    prefix: Annotated[str, about("Only paths that start with this.")] = "",
    after: Annotated[str | None, about("Go on after this path.")] = None,
) -> list[Row]:
    return await vaults.notes(db, vault_id, prefix, after)


async def _open_vault(
    db: Session,
    root: Annotated[str, about("The folder's absolute path, which identifies it.")],
    whole: Annotated[bool, about("False if only a part of it will be sent.")] = True,
    moved_from: Annotated[ID | None, about("The vault that this folder was before a move.")] = None,
    workspace_id: WriteTo = None,
) -> Row:
    return await vaults.open_vault(db, root, whole, moved_from, workspace_id)


async def _import_notes(
    db: Session,
    vault_id: VaultId,
    notes: Annotated[list[NoteInput], about("Up to 1,000 notes.")],
    overwrite: Overwrite = False,
) -> list[Row]:
    given = [vaults.Note(**vars(note)) for note in notes]
    return await vaults.import_notes(db, vault_id, given, overwrite)


async def _archive_notes(
    db: Session,
    vault_id: VaultId,
    paths: Annotated[list[str], about("Up to 1,000 paths of deleted files.")],
    overwrite: Overwrite = False,
) -> list[Row]:
    return await vaults.archive_notes(db, vault_id, paths, overwrite)


async def _link_notes(db: Session, vault_id: VaultId) -> int:
    return await vaults.link_notes(db, vault_id)


@strawberry.type
class VaultQueries:
    vaults: list[Vault] = root(_vaults, description="The folders you imported into a workspace.")
    vault_notes: list[VaultNote] = root(
        _vault_notes, description="A vault's notes by path, 1,000 at a time; empty at the end."
    )


@strawberry.type
class VaultMutations:
    open_vault: Vault | None = action(
        _open_vault, description="Start an import: your vault for this folder, made if need be."
    )
    import_notes: list[NoteResult] | None = action(
        _import_notes, description="Store notes as pages. When all are sent, call linkNotes."
    )
    archive_notes: list[NoteResult] | None = action(
        _archive_notes, description="Archive the pages of deleted notes. Then call linkNotes."
    )
    link_notes: int | None = action(
        _link_notes,
        description="Finish an import: bring some of the links that it affects up to date, and "
        "return how many names or pages that dealt with. Repeat until it is 0.",
    )
