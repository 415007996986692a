"""The server's side of a vault, as GraphQL calls."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

from oceandb.client import Client

_VAULTS = "query ($workspace: ID) { vaults(workspaceId: $workspace) { id root whole } }"
_OPEN = """
mutation ($root: String!, $whole: Boolean!, $movedFrom: ID, $workspace: ID) {
  openVault(root: $root, whole: $whole, movedFrom: $movedFrom, workspaceId: $workspace) {
    id maxNoteBytes
  }
}"""
_NOTES = """
query ($vault: ID!, $prefix: String!, $after: String) {
  vaultNotes(vaultId: $vault, prefix: $prefix, after: $after) { path pageId hash missing }
}"""
_TEXTS = "query ($ids: [ID!]!) { nodes(ids: $ids) { ... on Page { content } } }"
_IMPORT = """
mutation ($vault: ID!, $notes: [NoteInput!]!, $overwrite: Boolean!) {
  results: importNotes(vaultId: $vault, notes: $notes, overwrite: $overwrite) { path outcome }
}"""
_ARCHIVE = """
mutation ($vault: ID!, $paths: [String!]!, $overwrite: Boolean!) {
  results: archiveNotes(vaultId: $vault, paths: $paths, overwrite: $overwrite) { path outcome }
}"""
_LINK = "mutation ($vault: ID!) { linkNotes(vaultId: $vault) }"


@dataclass(frozen=True, slots=True)
class Vault:
    id: str
    root: str
    whole: bool


@dataclass(frozen=True, slots=True)
class Note:
    vault_id: str
    path: str
    page_id: str
    hash: str
    missing: bool


@dataclass(frozen=True, slots=True)
class Remote:
    client: Client
    workspace_id: str | None
    overwrite: bool

    def vaults(self) -> list[Vault]:
        found = self.client.execute(_VAULTS, {"workspace": self.workspace_id})["vaults"]
        return [Vault(**vault) for vault in found]

    def open(self, root: str, whole: bool, moved_from: str | None = None) -> tuple[str, int]:
        """The vault's id, and how large a note may be."""
        variables = {"root": root, "whole": whole, "movedFrom": moved_from}
        vault = self.client.execute(_OPEN, variables | {"workspace": self.workspace_id})
        return vault["openVault"]["id"], vault["openVault"]["maxNoteBytes"]

    def notes(self, vault: Vault, prefix: str = "") -> Iterator[tuple[str, Note]]:
        """The notes imported so far, each with its absolute name."""
        variables = {"vault": vault.id, "prefix": prefix}
        while notes := self.client.execute(_NOTES, variables)["vaultNotes"]:
            for note in notes:
                known = Note(vault.id, note["path"], note["pageId"], note["hash"], note["missing"])
                yield posixpath.join(vault.root, known.path), known
            variables["after"] = notes[-1]["path"]

    def texts(self, page_ids: Sequence[str]) -> Iterator[str]:
        for some in batched(page_ids, 50):
            pages = self.client.execute(_TEXTS, {"ids": some})["nodes"]
            yield from (page["content"] if page else "" for page in pages)

    def send(self, vault_id: str, notes: Sequence[dict[str, Any]]) -> list[dict[str, str]]:
        return self._change(_IMPORT, {"vault": vault_id, "notes": notes})

    def archive(self, vault_id: str, paths: Sequence[str]) -> list[dict[str, str]]:
        return self._change(_ARCHIVE, {"vault": vault_id, "paths": paths})

    def link(self, vault_id: str) -> int:
        """Brings some notes' links up to date. Returns how much it did: 0 once all are."""
        return int(self.client.execute(_LINK, {"vault": vault_id})["linkNotes"])

    def _change(self, document: str, variables: dict[str, Any]) -> list[dict[str, str]]:
        return list(
            self.client.execute(document, variables | {"overwrite": self.overwrite})["results"]
        )
