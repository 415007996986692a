"""File locks. One is held until every copy of its descriptor, a child's included, is closed."""

import fcntl
import os
from pathlib import Path
from typing import IO


def wait_for_lock(path: Path) -> IO[bytes]:
    return _lock(path, fcntl.LOCK_EX)


def try_lock(path: Path) -> IO[bytes] | None:
    try:
        return _lock(path, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return None


def _lock(path: Path, operation: int) -> IO[bytes]:
    file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "wb")
    try:
        fcntl.flock(file, operation)
    except BaseException:
        file.close()
        raise
    return file
