"""Files that hold secrets."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graph.errors import BadInput
from oceandb.locks import wait_for_lock


def write_private(path: Path, text: str) -> None:
    """Replace `path` whole and durably, readable by its owner alone."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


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
