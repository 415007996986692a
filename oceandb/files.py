"""Files that hold secrets."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from graph.errors import BadInput
from oceandb.locks import wait_for_lock


@contextmanager
def replacing_privately(path: Path) -> Iterator[IO[bytes]]:
    """A file that replaces `path` whole and durably, or not at all. Only its owner reads it."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".oceandb-", suffix=".partial")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def write_private(path: Path, text: str) -> None:
    with replacing_privately(path) as file:
        file.write(text.encode())


class PrivateJson:
    """A JSON object that several processes share. A missing file holds an empty one."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.path.read_bytes()))
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError) as error:
            raise BadInput(f"{self.path} is damaged: {error}. Mend or delete it.") from error

    @contextmanager
    def edit(self) -> Iterator[dict[str, Any]]:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with wait_for_lock(self.path.with_suffix(".lock")):
            content = self.read()
            before = json.dumps(content, indent=2)
            yield content
            if (after := json.dumps(content, indent=2)) != before:
                write_private(self.path, after)
