"""Fetches PostgreSQL and pgvector into the download cache, once."""

import asyncio
import hashlib
import os
import shutil
import stat
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path

import httpx

from oceandb.errors import StartupError
from oceandb.locks import wait_for_lock

MAJOR_VERSION = 18
ANSWER_SECONDS = 10
# Root runs PostgreSQL as another user, who may be unable to enter root's own cache.
SYSTEM_CACHE = Path("/var/cache/oceandb")


def programs(cache: Path, channel: str, major: int) -> Path:
    """The folder of PostgreSQL's programs. Only the first call for a version needs a network."""
    prefix = cache / f"postgres-{major}"
    _install_once(prefix, lambda: _download(prefix, channel, major))
    if os.geteuid() != 0 or _open_to_all(prefix):
        return prefix / "bin"
    manifests = sorted((prefix / "conda-meta").glob("*.json"))
    digest = hashlib.sha256(" ".join(path.name for path in manifests).encode()).hexdigest()
    twin = SYSTEM_CACHE / f"{prefix.name}-{digest[:12]}"
    _install_once(twin, lambda: _install_from_cache(twin, manifests, cache))
    return twin / "bin"


def _open_to_all(folder: Path) -> bool:
    folder = folder.resolve()
    return all(path.stat().st_mode & stat.S_IXOTH for path in (folder, *folder.parents))


def _install_once(prefix: Path, install: Callable[[], Coroutine[None, None, None]]) -> None:
    complete = prefix / ".complete"
    if complete.exists():
        return

    umask = os.umask(0o022)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with wait_for_lock(prefix.with_suffix(".lock")):
            if not complete.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(install())
                complete.touch()
    except OSError as error:
        raise StartupError(
            f"Cannot install PostgreSQL in {prefix}: {error.strerror}. "
            "Set OCEANDB_CACHE to a folder that you can write and every user can read."
        ) from error
    finally:
        os.umask(umask)


async def _download(prefix: Path, channel: str, major: int) -> None:
    import rattler
    from rattler.exceptions import GatewayError, InstallerError, SolverError

    print(f"Fetching PostgreSQL {major} and pgvector (first start only).", file=sys.stderr)
    try:
        await _expect_an_answer(rattler.Channel(channel).base_url)
        records = await rattler.solve(
            [channel],
            [f"postgresql {major}.*", "pgvector"],
            gateway=rattler.Gateway(cache_dir=prefix.parent / "repodata"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=prefix.parent / "packages")
    except (GatewayError, InstallerError, SolverError, TimeoutError) as error:
        cause = str(error).partition("\n")[0] or "no answer"
        raise StartupError(
            f"Cannot download PostgreSQL {major} from {channel} ({cause}). The first start needs "
            "the network, for about 42 MB. Connect and try again, or set OCEANDB_DATABASE_URL to "
            "a PostgreSQL 16 or later that has pgvector."
        ) from error


async def _expect_an_answer(url: str) -> None:
    """Rattler reports a refusal at once, but waits minutes on a network that stays silent."""
    with suppress(httpx.HTTPError):
        async with asyncio.timeout(ANSWER_SECONDS), httpx.AsyncClient(timeout=None) as http:
            await http.head(url)


async def _install_from_cache(prefix: Path, manifests: list[Path], cache: Path) -> None:
    # A plain copy would not do: installing writes the prefix into the programs.
    import rattler

    await rattler.install(
        [rattler.PrefixRecord.from_path(path) for path in manifests],
        prefix,
        cache_dir=cache / "packages",
        show_progress=False,
    )
