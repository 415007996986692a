"""Times every feature at two sizes. docs/timings.md describes it."""

import argparse
import itertools
import json
import signal
import sys
import tempfile
from pathlib import Path

from bench import manual
from bench.corners import agents, api, bulk, commands
from bench.corners.rig import Cost, Rig

_MOST_GROWTH = 12
_MOST_MEMORY_GROWTH = 2
_PARTS = {
    "load": bulk.load,
    "transcript": bulk.long_transcript,
    "jobs": bulk.jobs,
    "keeping": bulk.keeping,
    "agents": agents.measure,
    "commands": commands.measure,
    "api": api.measure,
}


def _measure(root: Path, scales: list[int], parts: list[str]) -> list[dict[str, Cost]]:
    """With the costs that earlier runs in this folder measured, and this one does not."""
    rigs = [Rig(root / str(scale), scale) for scale in scales]
    for rig in rigs:
        rig.folder.mkdir(parents=True, exist_ok=True)
        if (kept := rig.folder / "costs.json").exists():
            rig.costs = {name: Cost(*cost) for name, cost in json.loads(kept.read_text()).items()}
    try:
        # Part by part, since the machine's speed drifts.
        for part, rig in itertools.product(parts, rigs):
            _PARTS[part](rig)
            (rig.folder / "costs.json").write_text(json.dumps(rig.costs))
    finally:
        for rig in rigs:
            rig.home.stop()
    return [rig.costs for rig in rigs]


def _duration(seconds: float) -> str:
    return f"{manual.figure(seconds)} s" if seconds >= 1 else f"{manual.figure(seconds * 1000)} ms"


def _row(name: str, small: Cost, large: Cost) -> list[str]:
    growth = f"{large.seconds / small.seconds:.1f}×"
    peaks = zip(small.megabytes or (), large.megabytes or (), strict=True)
    memory = ", ".join(f"{before:.0f} → {after:.0f}" for before, after in peaks)
    return [name, _duration(small.seconds), _duration(large.seconds), growth, memory]


def _is_steep(small: Cost, large: Cost) -> bool:
    peaks = zip(small.megabytes or (), large.megabytes or (), strict=True)
    swells = any(after > _MOST_MEMORY_GROWTH * before for before, after in peaks)
    return swells or large.seconds > _MOST_GROWTH * small.seconds


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.corners", description=__doc__)
    parser.add_argument("--parts", nargs="*", choices=list(_PARTS), default=list(_PARTS))
    parser.add_argument("--keep", type=Path, help="keep the stores here, to run more parts later")
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10], choices=[1, 10])
    parser.add_argument("--publish", action="store_true", help="write the figures into docs/")
    options = parser.parse_args()
    # As Ctrl-C does, so that the servers and databases are stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.keep or Path(scratch)).absolute()
        measured = _measure(root, options.scales, options.parts)
    small, large = measured[0], measured[-1]
    header = ["", "Small", "Large", "Growth", "Peak MB: command, server"]
    table = manual.table(header, [_row(name, small[name], large[name]) for name in small])
    print(table)
    if options.publish:
        manual.publish("timings.md", "corners", f"On {manual.machine()}.\n\n{table}")
    if steep := [name for name in small if _is_steep(small[name], large[name])]:
        sys.exit(f"Grew too much: {'; '.join(steep)}")


main()
