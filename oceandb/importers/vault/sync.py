"""Brings the server's copy of a vault, or of a part of it, in step with the disk."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import batched, groupby
from pathlib import Path

from graph.errors import BadInput
from graph.limits import Limits
from graph.wiki.names import text_hash
from oceandb.client import ApiError
from oceandb.importers.base import Report, printable
from oceandb.importers.vault import files, renames
from oceandb.importers.vault.remote import Note, Remote, Vault

_BATCH_NOTES = 200
_BATCH_CHARACTERS = 500_000
_CONFLICTS = {
    "CONFLICT": "Changed both here and in OceanDB, so the page was left as it is. Make the two "
    "agree, or let the file win with --overwrite; the page keeps its revisions.",
    "MERGED": "Its page was merged into another. Make the edit there, and delete this file.",
}
_SKIPPED = (
    "An export's memories, entries, insights and runs are skipped, since a page could not keep "
    "their status. `oceandb copy`, or a backup, moves them."
)


class Sync:
    def __init__(
        self,
        remote: Remote,
        target: Path,
        listing: files.Listing,
        report: Report,
        progress: Callable[[str], None],
    ) -> None:
        self.remote, self.listing, self.report, self.progress = remote, listing, report, progress
        self.target = printable(target)
        vaults = remote.vaults()
        self.root = _root(target if target.is_dir() else target.parent, vaults)
        self.vault_id, self.most_bytes = remote.open(
            self.root, whole=self.root == self.target, moved_from=self._moved_from(vaults)
        )

    def run(self) -> None:
        """Every step can be repeated, so an import that was cut short is finished by the next."""
        known = dict(self._known_notes())
        hashes = self._compare(known)
        absent = [name for name in known if name not in self.listing.notes]
        gone = {name: known[name] for name in absent if self.listing.looked_for(name)}
        if ignored := sum(self.listing.ignored(n) and not known[n].missing for n in absent):
            self.report.warn(self.target, f"{ignored} ignored notes keep their earlier pages.")

        new = {name: digest for name, digest in hashes.items() if name not in known}
        for name, old in self._renames(gone, new).items():
            known[name] = gone.pop(old)
        self._send(hashes, known)
        if self.report.counts["skipped"]:
            self.report.warn(self.target, _SKIPPED)
        self._archive([note for note in gone.values() if not note.missing])
        done = 0
        while count := self.remote.link(self.vault_id):
            done += count
            self.progress(f"Linking: {done:,} notes and names done")

    def _moved_from(self, vaults: Sequence[Vault]) -> str | None:
        """The vault that this folder was: its own is gone, and most of its notes are here."""
        if self.root != self.target or any(vault.root == self.root for vault in vaults):
            return None
        for vault in vaults:
            if Path(vault.root).exists():
                continue
            notes = [note for _, note in self.remote.notes(vault) if not note.missing]
            if 2 * sum(map(self._is_here, notes)) > len(notes):
                return vault.id
        return None

    def _is_here(self, note: Note) -> bool:
        path = self.listing.notes.get(posixpath.join(self.root, note.path))
        try:
            return bool(path and text_hash(files.read_note(path, Limits().text_bytes)) == note.hash)
        except OSError, BadInput:
            return False

    def _known_notes(self) -> Iterator[tuple[str, Note]]:
        """What was imported from the target before, even as part of another folder's vault."""
        for vault in sorted(self.remote.vaults(), key=lambda vault: vault.id == self.vault_id):
            if _is_within(vault.root, self.target):
                yield from self.remote.notes(vault)
            elif _is_within(self.target, vault.root):
                notes = self.remote.notes(vault, posixpath.relpath(self.target, vault.root))
                yield from ((name, note) for name, note in notes if _is_within(name, self.target))

    def _compare(self, known: dict[str, Note]) -> dict[str, str]:
        """The hash of each note that the server lacks, or has otherwise."""
        hashes = {}
        for name, text in self._read(self.listing.notes):
            digest, note = text_hash(text), known.get(name)
            if note and (note.hash, note.vault_id, note.missing) == (digest, self.vault_id, False):
                self.report.counts["unchanged"] += 1
            else:
                hashes[name] = digest
        return hashes

    def _renames(self, gone: dict[str, Note], new: dict[str, str]) -> dict[str, str]:
        just_gone_first = sorted(gone, key=lambda name: gone[name].missing)
        pairs = renames.identical({name: gone[name].hash for name in just_gone_first}, new)
        taken = set(pairs.values())
        old = [name for name, note in gone.items() if name not in taken and not note.missing]
        fresh = [name for name in new if name not in pairs]
        if old and fresh:
            texts = self.remote.texts([gone[name].page_id for name in old])
            pairs |= renames.similar(zip(old, texts, strict=True), self._read(fresh))
        return pairs

    def _send(self, names: dict[str, str], known: dict[str, Note]) -> None:
        send = partial(self.remote.send, self.vault_id)
        start = len(self.root.rstrip("/")) + 1
        batch: list[dict[str, str | None]] = []
        size = 0
        for done, (name, text) in enumerate(self._read(names), 1):
            if "\ufffd" in text:
                self.report.warn(
                    name, "It holds \ufffd, which stands for bytes that are not UTF-8."
                )
            page_id = known[name].page_id if name in known else None
            batch.append({"path": name[start:], "content": text, "pageId": page_id})
            size += len(text)
            if len(batch) == _BATCH_NOTES or size > _BATCH_CHARACTERS:
                self._apply(send, batch, lambda note: str(note["path"]))
                self.progress(f"Imported {done:,} of {len(names):,} notes")
                batch, size = [], 0
        self._apply(send, batch, lambda note: str(note["path"]))

    def _archive(self, notes: list[Note]) -> None:
        for vault_id, group in groupby(notes, lambda note: note.vault_id):
            paths = [note.path for note in group]
            for batch in batched(paths, _BATCH_NOTES):
                self._apply(partial(self.remote.archive, vault_id), batch, str)

    def _apply[T](
        self,
        change: Callable[[Sequence[T]], list[dict[str, str]]],
        batch: Sequence[T],
        path_of: Callable[[T], str],
    ) -> None:
        """A batch is all or nothing, so a refused one is halved until the bad note stands alone."""
        try:
            results = change(batch) if batch else []
        except ApiError as error:
            if error.code not in ("BAD_INPUT", "CONFLICT", "LIMIT_EXCEEDED"):
                raise
            if len(batch) == 1:
                self.report.fail(posixpath.join(self.root, path_of(batch[0])), str(error))
            else:
                self._apply(change, batch[: len(batch) // 2], path_of)
                self._apply(change, batch[len(batch) // 2 :], path_of)
            return
        for result in results:
            if conflict := _CONFLICTS.get(result["outcome"]):
                self.report.fail(posixpath.join(self.root, result["path"]), conflict, "in conflict")
            else:
                self.report.counts[result["outcome"].lower()] += 1

    def _read(self, names: Iterable[str]) -> Iterator[tuple[str, str]]:
        for name in names:
            try:
                yield name, files.read_note(self.listing.notes[name], self.most_bytes)
            except OSError as error:
                self.report.fail(name, f"{error.strerror}.")
            except BadInput as error:
                self.report.fail(name, str(error))


def _root(folder: Path, vaults: Sequence[Vault]) -> str:
    """Where the folder's vault begins: at an editor's settings, or where an import once began."""
    places = list(files.enclosing(folder))
    if files.is_marked(places[-1]):
        return printable(places[-1])
    imported = {vault.root for vault in vaults if vault.whole}
    names = [printable(place) for place in places]
    return next((name for name in reversed(names) if name in imported), names[0])


def _is_within(name: str, folder: str) -> bool:
    return name == folder or name.startswith(folder.rstrip("/") + "/")
