"""A disk of our own that can run out of space."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

_ROOMY = "size=2g"
_LAST_BYTES = 256 * 1024


@dataclass(frozen=True, slots=True)
class SmallDisk:
    folder: Path

    @contextmanager
    def nearly_full(self) -> Iterator[None]:
        """Shrinks to little more than it holds, so that the service's own writes fill it."""
        # A file may grow between measuring and shrinking.
        tries = (
            _mount(f"remount,size={self._used() + _LAST_BYTES}", self.folder) for _ in range(20)
        )
        if all(tried.returncode for tried in tries):
            raise RuntimeError(f"{self.folder} cannot be shrunk.")
        try:
            yield
        finally:
            _mount(f"remount,{_ROOMY}", self.folder).check_returncode()

    def _used(self) -> int:
        return shutil.disk_usage(self.folder).used


@contextmanager
def small_disk(folder: Path, say: Callable[[str], None]) -> Iterator[SmallDisk | None]:
    folder.mkdir()
    if _mount(_ROOMY, "-t", "tmpfs", "tmpfs", folder).returncode:
        say("The disk will not be filled: mounting a tmpfs needs root, on Linux.")
        yield None
        return
    try:
        yield SmallDisk(folder)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def _mount(options: str, *arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["mount", "-o", options, *arguments], capture_output=True)
