"""What it means for a limit to hold."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from bench.limits.site import Refused, Site

QUICK_SECONDS = 10


class Broken(Exception):
    """A limit did not hold."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Broken(complaint)


@dataclass(frozen=True)
class Trial:
    name: str
    limit: int
    attempt: Callable[[int], object]
    # Unless given, the limit itself and a hundred times as much.
    below: int = 0
    above: int = 0
    # What a refusal must say, if not the limit's figure.
    words: str = ""
    # False where refusing takes reading or building all that was offered.
    quick: bool = True

    def run(self, site: Site) -> str:
        below, above = self.below or self.limit, self.above or 100 * self.limit
        self.attempt(below)
        before, began = site.stored(), time.monotonic()
        try:
            self.attempt(above)
        except Refused as refusal:
            seconds, said = time.monotonic() - began, str(refusal)
        else:
            raise Broken(f"{above:,} was accepted.")
        require("INTERNAL" not in said and "Traceback" not in said, f"It failed: {said}")
        require((self.words or f"{self.limit:,}") in said, f"The limit is not named: {said}")
        require(seconds < QUICK_SECONDS or not self.quick, f"Refusing took {seconds:.0f} s.")
        require(site.stored() == before, "What was refused changed the store.")
        return f"{below:,} works, {above:,} is refused in {seconds:.1f} s"
