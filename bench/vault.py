"""Times `oceandb import` on generated vaults: docs/importing.md."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.text import prose
from oceandb.home import Home
from oceandb.settings import Settings


def _write_vault(root: Path, notes: int) -> None:
    """Folders of ten notes, one of them an index. A note has eight links, some to no note."""
    rng = random.Random(1)

    def name(number: int) -> str:
        return f"Note {number}" if number % 10 else "index"

    for number in range(notes):
        targets = (name(rng.randrange(notes + notes // 50)) for _ in range(8))
        body = "\n\n".join(f"{prose(rng, 20)} [[{target}]]" for target in targets)
        path = root / f"Folder {number // 10}" / f"{name(number)}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\ntags: [t{number % 50}]\naliases: [N{number}]\n---\n{body}\n")


def _import(home: Path, vault: Path) -> str:
    command = [str(Path(sys.executable).with_name("oceandb")), "import", str(vault)]
    environment = {name: value for name, value in os.environ.items() if "OCEANDB" not in name}
    environment["OCEANDB_HOME"] = str(home)
    started = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The import failed.")
    return f"{time.perf_counter() - started:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.vault", description=__doc__)
    parser.add_argument("notes", type=int, nargs="*", default=[2_000, 20_000])
    for notes in parser.parse_args().notes:
        with tempfile.TemporaryDirectory() as scratch:
            vault, home = Path(scratch, "vault"), Home(Settings(home=Path(scratch, "home")))
            _write_vault(vault, notes)
            try:
                home.server()
                cells = [_import(Path(scratch, "home"), vault) for _ in range(2)]
                (vault / "Folder 1").rename(vault / "Renamed")
                cells.append(_import(Path(scratch, "home"), vault))
            finally:
                home.stop()
            print(f"| {notes:,} | {' | '.join(cells)} |", flush=True)


main()
