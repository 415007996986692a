"""Tells which new file is a vanished note under another name."""

import heapq
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import pairwise
from pathlib import PurePosixPath

_SKETCH_SIZE = 32
_SIMILAR = 0.5
_SIMILAR_WHEN_MOVED = 0.2
# A phrase that more notes share than this comes from a template and tells them apart no more.
_COMMON = 20
# Scripts written without spaces count by the character.
_WORD = re.compile(r"[\u0e00-\u0eff\u2e80-\u9fff]|[^\W\u0e00-\u0eff\u2e80-\u9fff]+")


def identical(gone: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """The old name of each new note with the same hash. Among copies, most of the path decides."""
    pairs: dict[str, str] = {}
    for parts in (3, 2, 1, 0):
        taken = set(pairs.values())
        waiting: dict[Hashable, list[str]] = defaultdict(list)
        for name in reversed(list(gone)):
            if name not in taken:
                waiting[gone[name], *name.split("/")[::-1][:parts]].append(name)
        for name, digest in new.items():
            if name not in pairs and (old := waiting.get((digest, *name.split("/")[::-1][:parts]))):
                pairs[name] = old.pop()
    return pairs


def similar(gone: Iterable[tuple[str, str]], new: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The old name of each new note that keeps most of a vanished one's text. Both are streams."""
    sketches = {name: _sketch(text) for name, text in gone}
    holders = defaultdict(list)
    for name, sketch in sketches.items():
        for phrase in sketch:
            holders[phrase].append(name)

    matches = []
    for name, text in new:
        sketch = _sketch(text)
        votes = Counter(
            old
            for phrase in sketch
            if len(olds := holders.get(phrase, ())) <= _COMMON
            for old in olds
        )
        for old, _ in votes.most_common(5):
            moved = PurePosixPath(old).name == PurePosixPath(name).name
            likeness = _likeness(sketch, sketches[old])
            if likeness >= (_SIMILAR_WHEN_MOVED if moved else _SIMILAR):
                matches.append((likeness + moved, name, old))

    pairs: dict[str, str] = {}
    for _, name, old in sorted(matches, reverse=True):
        if name not in pairs and old in sketches:
            del sketches[old]
            pairs[name] = old
    return pairs


def _sketch(text: str) -> list[int]:
    """A fixed sample of the text's pairs of words: those with the smallest hashes."""
    words = _WORD.findall(text)
    phrases = {zlib.crc32(f"{a} {b}".encode()) for a, b in pairwise(words)}
    return heapq.nsmallest(_SKETCH_SIZE, phrases)


def _likeness(one: list[int], other: list[int]) -> float:
    """Estimates the share of two texts' phrases that both have (Dice's coefficient)."""
    sample = set(sorted({*one, *other})[:_SKETCH_SIZE])
    shared = len(sample.intersection(one, other))
    return 2 * shared / (len(sample) + shared)
