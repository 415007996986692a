"""Checks on what callers send. Each error names the field at fault."""

from collections.abc import Iterator, Sized
from contextlib import contextmanager

from graph.errors import BadInput, LimitExceeded, OceanError
from graph.limits import Limits

# These end up in indexes or in every list, so they do not follow the configurable limits.
NAME_CHARACTERS = 200
TITLE_CHARACTERS = 500
NOTE_CHARACTERS = 20_000


def name(value: str, field: str, most: int = NAME_CHARACTERS) -> str:
    """A short text that must not be blank, without the space around it."""
    trimmed = optional(value, field, most)
    if trimmed is None:
        raise BadInput("This must not be blank.", field=field)
    return trimmed


def optional(value: str | None, field: str, most: int = NAME_CHARACTERS) -> str | None:
    """A short text without the space around it, or None if it is blank."""
    trimmed = (value or "").strip()
    if len(trimmed) > most:
        raise LimitExceeded(
            f"This has {len(trimmed):,} characters; shorten it to {most:,}.", field=field
        )
    return trimmed or None


def text(value: str, field: str, limits: Limits, *, may_be_blank: bool = False) -> None:
    """A node's text, which is stored exactly as it was sent."""
    if not may_be_blank and (not value or value.isspace()):
        raise BadInput("This must not be blank.", field=field)
    if len(value) * 4 > limits.text_bytes and len(value.encode()) > limits.text_bytes:
        raise LimitExceeded(
            f"This is over {limits.text_bytes:,} bytes. Split it into several nodes.", field=field
        )


def batch(items: Sized, field: str, limits: Limits) -> None:
    if len(items) > limits.batch:
        raise LimitExceeded(
            f"This has {len(items):,} items; send at most {limits.batch:,} at once.", field=field
        )


def count(value: int, field: str, most: int, least: int = 0) -> None:
    if value < least:
        raise BadInput(f"This must be at least {least}.", field=field)
    if value > most:
        raise LimitExceeded(f"This may be at most {most:,}.", field=field)


@contextmanager
def item(position: int, among: Sized) -> Iterator[None]:
    """Says which item of a batch an error is about."""
    try:
        yield
    except OceanError as error:
        if len(among) > 1:
            error.args = (f"{error.args[0]} (Item {position} of the list, counting from 0.)",)
        raise
