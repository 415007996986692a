"""Print the figures of docs/extraction.md: `python -m bench.extraction [TRANSCRIPTS]`."""

import argparse
import time
from collections import Counter, defaultdict
from pathlib import Path

from bench.extraction import labelled, transcripts
from graph.extraction import Relation, compare, extract


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.extraction")
    parser.add_argument("transcripts", nargs="?", type=Path, help="a folder of agents' transcripts")
    parser.add_argument("--errors", action="store_true", help="list what was unwanted or missed")
    arguments = parser.parse_args()
    if arguments.transcripts and not arguments.transcripts.exists():
        parser.error(f"{arguments.transcripts} does not exist")
    for name in ("development", "held_out"):
        _print_selection(name, errors=arguments.errors)
    _print_comparison()
    _print_speed()
    if arguments.transcripts:
        _print_transcripts(arguments.transcripts)


def _share(part: list[str], rest: list[str]) -> str:
    total = len(part) + len(rest)
    return f"{len(part)} of {total} ({len(part) / max(total, 1):.0%})"


def _print_selection(name: str, *, errors: bool) -> None:
    score = labelled.score(name)
    print(f"{name}, {score.turns} turns, model-labelled")
    print(f"  candidates worth keeping: {_share(score.kept, score.unwanted)}")
    print(f"  lasting statements covered: {_share(score.covered, score.missed)}")
    if errors:
        for label, texts in (("unwanted", score.unwanted), ("missed", score.missed)):
            for text in texts:
                print(f"    {label}: {text}")


def _print_comparison() -> None:
    outcomes: dict[str, Counter[Relation]] = defaultdict(Counter)
    for label, earlier, later in labelled.pairs():
        outcomes[label][compare(earlier, later)] += 1
    print("pairs, model-labelled")
    for label, counts in outcomes.items():
        found = ", ".join(f"{counts[relation]} {relation}" for relation in Relation)
        print(f"  {counts.total()} {label}: {found}")


def _print_speed() -> None:
    turns = [turn for exchange, _ in labelled.exchanges("development") for turn in exchange]
    print("one run of short turns")
    for size in (1_000, 10_000):
        run = (turns * (size // len(turns) + 1))[:size]
        start = time.perf_counter()
        extract(run)
        print(f"  {size:,} turns: {time.perf_counter() - start:.2f} s")


def _print_transcripts(folder: Path) -> None:
    runs = transcripts.runs(folder)
    start = time.perf_counter()
    found = [extract(run) for run in runs]
    seconds = time.perf_counter() - start
    turns = [turn for run in runs for turn in run]
    kinds = Counter(artifact.kind for each in found for artifact in each.artifacts)
    print(f"{len(runs)} real runs, {len(turns)} turns, read in {seconds:.2f} s")
    print(f"  turns by a user: {sum(turn.by_user for turn in turns)}")
    print(f"  artifacts: {', '.join(f'{count} {kind}s' for kind, count in kinds.items())}")
    print(f"  runs with no candidate: {sum(not each.candidates for each in found)}")
    for candidate in (candidate for each in found for candidate in each.candidates):
        print(f"  {candidate.kind}: {candidate.content}")
        for evidence in candidate.evidence:
            print(f"    “{evidence.quote}”")


if __name__ == "__main__":
    main()
