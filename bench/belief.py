"""Times retracting, restoring and erasing against building what they act on: docs/provenance.md."""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from oceandb.client import Client, connect
from oceandb.home import Home
from oceandb.settings import Settings

_BATCH = 1_000
_SAID = "Releases ship on Tuesdays."
_ADD_ENTRIES = "mutation ($inputs: [EntryInput!]!) { addEntries(inputs: $inputs) { id } }"
_ADD_LINKS = "mutation ($inputs: [LinkInput!]!) { addLinks(inputs: $inputs) { id } }"
_REMEMBER = "mutation ($input: MemoryInput!) { remember(input: $input) { id } }"
_RETRACT = 'mutation ($id: ID!) { retract(id: $id, reason: "Wrong.") { affectedCount } }'
_RESTORE = "mutation ($id: ID!) { restore(id: $id) { id } }"
_ERASE = "mutation ($id: ID!) { erase(id: $id) }"
_READ = "query ($id: ID!) { node(id: $id) { ... on Memory { belief claims { quote } } } }"
# Which earlier node each new one is derived from.
_SHAPES: dict[str, Callable[[int], int]] = {
    "star": lambda _: 0,
    "tree": lambda n: (n - 1) // 10,
    "chain": lambda n: n - 1,
}


def _batches(items: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))


def _timed(client: Client, document: str, **variables: object) -> tuple[float, Any]:
    started = time.perf_counter()
    [value] = client.execute(document, variables).values()
    return time.perf_counter() - started, value


def _entries(client: Client, count: int) -> list[str]:
    return [
        entry["id"]
        for batch in _batches([{"content": _SAID}] * count)
        for entry in client.execute(_ADD_ENTRIES, {"inputs": batch})["addEntries"]
    ]


def _dependents(client: Client, shape: str, count: int) -> None:
    started = time.perf_counter()
    ids = _entries(client, count + 1)
    links = [
        {"sourceId": ids[n], "rel": "DERIVED_FROM", "targetId": ids[_SHAPES[shape](n)]}
        for n in range(1, count + 1)
    ]
    for batch in _batches(links):
        client.execute(_ADD_LINKS, {"inputs": batch})
    creating = time.perf_counter() - started
    retracting, retraction = _timed(client, _RETRACT, id=ids[0])
    if retraction["affectedCount"] != count:
        raise RuntimeError(f"{retraction['affectedCount']} of {count} became stale.")
    restoring, _ = _timed(client, _RESTORE, id=ids[0])
    erasing, _ = _timed(client, _ERASE, id=ids[0])
    seconds = " | ".join(f"{each:.2f} s" for each in (creating, retracting, restoring, erasing))
    print(f"| {count:,} in a {shape} | {seconds} |")


def _claims(client: Client, count: int) -> None:
    def cite(entries: Sequence[str]) -> tuple[float, Any]:
        evidence = [{"nodeId": entry, "quote": _SAID} for entry in entries]
        draft = {"topic": "Releases", "content": f"Release {count} ships.", "evidence": evidence}
        return _timed(client, _REMEMBER, input=draft)

    *_, memory = (cite(batch)[1] for batch in _batches(_entries(client, count)))
    later = _entries(client, 50)
    steps = (
        [cite([entry])[0] for entry in later],
        [_timed(client, _READ, id=memory["id"])[0] for _ in later],
        [_timed(client, _RETRACT, id=entry)[0] for entry in later],
    )
    print(f"| {count:,} | {' | '.join(f'{statistics.median(s) * 1000:.1f} ms' for s in steps)} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.belief", description=__doc__)
    parser.add_argument("--dependents", type=int, nargs="*", default=[1_000, 10_000])
    parser.add_argument("--claims", type=int, nargs="*", default=[50, 5_000])
    options = parser.parse_args()
    os.environ["OCEANDB_WORKER"] = "false"  # Embedding the entries would share the processor.
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(home=Path(scratch))
        try:
            with connect(settings) as client:
                print("| Dependents | Create | Retract | Restore | Erase |")
                for count in options.dependents:
                    for shape in _SHAPES:
                        _dependents(client, shape, count)
                print("\n| Claims | Add one | Read 20 | Retract one's source |")
                for count in options.claims:
                    _claims(client, count)
        finally:
            Home(settings).stop()


main()
