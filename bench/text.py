"""Seeded text whose word frequencies follow Zipf's law, as those of real text do."""

import itertools
import math
import random

VOCABULARY_SIZE = 50_000
# The most frequent words come first. Made-up ones stand in for the long tail of names and terms.
_ENGLISH = """
    the to and of a in is for that it on with we this not be as are was from but by have if at or
    can when will an so use now all test file should new one change run after before user error
    data code need add fix only into more first because work time build server check call value
    request update function issue case set still make team then two each same other remove name
    read write return failed version config database query release review branch deploy client
    table index cache page service token project meeting decided plan customer report note design
    migration schema log timeout retry memory limit queue worker job script package import module
    week today tomorrow slow fast broken missing old next last open close merge commit search list
    account invoice payment order budget contract draft email message event session password key
    backup restore latency metric alert incident cause reason option default setting feature bug
"""
_ONSETS = "b br c ch d dr f fl g gr h j k l m n p pl qu r s sh st t th tr v w z"
_VOWELS = "a e i o u ai ea ou"
_ENDINGS = ["", "", "", "n", "r", "l", "t", "m", "s", "ed", "ing"]


def _vocabulary() -> list[str]:
    rng = random.Random("vocabulary")
    syllables = [onset + vowel for onset in _ONSETS.split() for vowel in _VOWELS.split()]
    words = dict.fromkeys(_ENGLISH.split())
    while len(words) < VOCABULARY_SIZE:
        words["".join(rng.choices(syllables, k=rng.randint(2, 3))) + rng.choice(_ENDINGS)] = None
    return list(words)


def zipf_weights(count: int, exponent: float = 1) -> list[float]:
    """The `cum_weights` for `random.choices`."""
    return list(itertools.accumulate(rank**-exponent for rank in range(1, count + 1)))


# By falling frequency.
VOCABULARY = _vocabulary()
_WEIGHTS = zipf_weights(VOCABULARY_SIZE)


def words(rng: random.Random, count: int) -> list[str]:
    return rng.choices(VOCABULARY, cum_weights=_WEIGHTS, k=count)


def title(rng: random.Random) -> str:
    return " ".join(words(rng, rng.randint(2, 7))).capitalize()


def prose(rng: random.Random, median_words: int) -> str:
    """Sentences. Most texts are short, and a few are many times the median."""
    chosen = words(rng, 3 + int(rng.lognormvariate(math.log(median_words), 0.8)))
    length = rng.randint(8, 18)
    sentences = (chosen[start : start + length] for start in range(0, len(chosen), length))
    return " ".join(f"{' '.join(sentence).capitalize()}." for sentence in sentences)
