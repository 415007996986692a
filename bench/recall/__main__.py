"""The recall benchmarks. docs/recall.md describes them."""

import argparse
from pathlib import Path

from bench.loading import cache_folder
from bench.recall import growth, locomo, peers


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.recall", description=__doc__)
    parser.add_argument(
        "part",
        choices=["alone", "peers", "growth"],
        help="LoCoMo on OceanDB alone or beside mem0 and Hindsight; or a store ten times as large",
    )
    parser.add_argument("locomo", type=Path, help="a JSON file of LoCoMo conversations")
    parser.add_argument("--entries", type=int, default=100_000, help="the smaller size of `growth`")
    parser.add_argument(
        "--stores",
        type=Path,
        default=cache_folder() / "recall",
        help="where `growth` keeps its stores; delete them when the schema changes",
    )
    options = parser.parse_args()
    conversations = locomo.read(options.locomo)
    if options.part == "growth":
        sizes = [options.entries, options.entries * 10]
        print(growth.measure(conversations, sizes, options.stores))
    else:
        print(peers.measure(conversations, ["mem0", "Hindsight"] * (options.part == "peers")))


main()
