"""A backup is a ZIP file: a manifest, and each table's rows in the text format of COPY."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, cast

from pydantic import BaseModel, ValidationError

from graph.errors import BadInput

MANIFEST = "oceandb-backup.json"
_MANIFEST_BYTES = 2**20


class Table(BaseModel):
    name: str
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: Literal[1]
    revision: str
    taken_at: datetime
    tables: list[Table]
    sequences: dict[str, int]

    def rows(self, name: str) -> int:
        return sum(table.rows for table in self.tables if table.name == name)


def member_of(table: str) -> str:
    return f"tables/{table}.tsv"


class Backup(NamedTuple):
    archive: zipfile.ZipFile
    manifest: Manifest

    def rows_of(self, table: Table) -> BinaryIO:
        return cast(BinaryIO, self.archive.open(member_of(table.name)))


@contextmanager
def opened(path: Path) -> Iterator[Backup]:
    """Damage is BadInput, whether it shows at once or while the rows are read."""
    refusal = BadInput(f"{path} is not an OceanDB backup, or it is damaged or cut short.")
    try:
        with zipfile.ZipFile(path) as archive:
            members = set(archive.namelist())
            if MANIFEST not in members:
                raise refusal
            with archive.open(MANIFEST) as text:
                manifest = Manifest.model_validate_json(text.read(_MANIFEST_BYTES))
            if not all(member_of(table.name) in members for table in manifest.tables):
                raise refusal
            yield Backup(archive, manifest)
    except zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValidationError:
        raise refusal from None
