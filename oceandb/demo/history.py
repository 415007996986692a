"""Three weeks of an invented team that runs a ferry booking site, as its agents recorded them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Session:
    title: str
    agent: str
    person: str
    days_ago: int
    # Who it came from ("person", "agent", "call" or "output"), and the text.
    turns: tuple[tuple[str, str], ...]


PROJECT = "Ferry bookings"

# A person verifies this one, which makes it a fact.
VERIFIED = "We use PostgreSQL for bookings."

SESSIONS = (
    Session(
        "Choose a database for bookings",
        "claude-code",
        "Tech lead",
        20,
        (
            ("person", "Two people got the same cabin last night. Can you find out how?"),
            ("call", "grep -n 'free_cabins' bookings/reserve.py"),
            ("output", "41: if cache.get('free_cabins') > 0:\n44:     cache.decr('free_cabins')"),
            (
                "agent",
                "`reserve.py` reads the count on line 41 and lowers it on line 44, so two requests "
                "can both pass the check. A **unique constraint** on the cabin and the sailing "
                "would refuse the second one, but the cache has no constraints.",
            ),
            ("person", f"Then the cache is the wrong place for them. {VERIFIED}"),
            ("agent", "I will move reservations into a table, with that constraint."),
        ),
    ),
    Session(
        "Prepare for the summer timetable",
        "codex",
        "Backend developer",
        14,
        (
            ("person", "Our PostgreSQL pool size is 20. Can you run the load test against it?"),
            ("call", "make load-test USERS=400"),
            ("output", "requests: 48,210\nfailed: 0\np95: 310 ms\nwaiting for a connection: 62%"),
            ("agent", "Nothing failed, but most of the time goes on waiting for a connection."),
            ("person", "Our release day is Tuesday. Can you have a proposal ready by then?"),
            ("agent", "Yes. I will try larger pools on staging and compare them."),
        ),
    ),
    Session(
        "Investigate the slow checkout",
        "claude-code",
        "On-call engineer",
        8,
        (
            ("person", "Why did checkout stall for four minutes this morning?"),
            ("call", "grep -c 'waiting for AccessExclusiveLock' logs/database.log"),
            ("output", "1184"),
            (
                "agent",
                "A migration locked the `bookings` table just as the morning sailings went on "
                "sale, and 1,184 requests queued behind it.",
            ),
            ("person", "That explains it. Never run PostgreSQL migrations during sailing hours."),
            ("agent", "Understood. See also the [[Release checklist]]."),
        ),
    ),
    Session(
        "Tune the connection pool",
        "codex",
        "Backend developer",
        3,
        (
            ("person", "Can you write up the load test for the team?"),
            ("agent", "Here is a draft: with a pool of 20, p95 latency is 310 ms."),
            ("person", "Actually, our PostgreSQL pool size is now 50. Can you measure it again?"),
            ("call", "make load-test USERS=400"),
            ("output", "requests: 91,630\nfailed: 0\np95: 120 ms\nwaiting for a connection: 4%"),
            ("agent", "With 50 connections, p95 latency falls from 310 ms to **120 ms**."),
        ),
    ),
    Session(
        "Plan the next release",
        "gemini-cli",
        "Release manager",
        1,
        (
            ("person", "Our release day is Thursday. Can you draft the release notes?"),
            ("agent", "Drafted: no more double bookings, and a faster checkout."),
        ),
    ),
)

_CHECKLIST = """\
What to do before each release of the booking site.

## Before

1. Run the load test on staging.
2. Read each migration for locks that it takes on the `bookings` table.

## After

- Book and cancel one crossing.
- Watch checkout latency for ten minutes.
"""

CHECKLIST = {"title": "Release checklist", "content": _CHECKLIST, "tags": ["releases"]}

# Nothing bears this one out, so it waits for review.
HUNCH = {"topic": "Refunds", "content": "Refunds reach the passenger within five working days."}
