from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.extraction import labelled
from graph.extraction import Artifact, Evidence, Kind, Turn, entities, entity_key, extract, merge

RULE = "Always use pnpm."


def conversation(*texts):
    """Turns that alternate and end with the user."""
    roles = ["ASSISTANT", "USER"] * len(texts)
    pairs = zip(roles[-len(texts) :], texts, strict=True)
    return [Turn(f"t{index}", role, text) for index, (role, text) in enumerate(pairs)]


def remembered(*texts):
    return [candidate.content for candidate in extract(conversation(*texts)).candidates]


@pytest.mark.parametrize(
    ("said", "content", "kind", "scope"),
    [
        ("ok let's use DuckDB for reports", "Use DuckDB for reports.", Kind.DECISION, "project"),
        ("Fix it. I prefer short names.", "I prefer short names.", Kind.PREFERENCE, "global"),
        ("Do not add banners", "Do not add banners.", Kind.CONSTRAINT, "project"),
        ("That’s wrong. The port is 81.", "The port is 81.", Kind.CORRECTION, "project"),
        ("we ship weekly, can you tag one?", "We ship weekly.", Kind.FACT, "project"),
    ],
)
def test_a_lasting_statement_is_kept_without_the_talk_around_it(said, content, kind, scope):
    at = datetime(2026, 5, 1, tzinfo=UTC)
    [found] = extract([Turn("t", "USER", said, actor="user-1", at=at)]).candidates
    assert (found.content, found.kind, found.scope) == (content, kind, scope)
    assert (found.speaker, found.said_at) == ("user-1", at)


@pytest.mark.parametrize(
    "said",
    [
        "The library must support Python 3.11 or later.",
        "Never deploy on Fridays, but do ship security fixes.",
        "If the schema changes, always write a migration.",
        "In this repo we use pnpm, not npm.",
        "We will store timestamps in UTC.",
        "Staging runs on port 5432.",
        "Always lint, test, and build before a release.",
    ],
)
def test_a_rule_keeps_its_conditions_and_exceptions(said):
    assert remembered(said) == [said]


@pytest.mark.parametrize(
    "said",
    [
        "Fix this test",
        "Reply with exactly the word: pong. Never add anything.",
        "Should we always use pnpm?",
        "For now, never use the cache.",
        "Maybe we should use Kafka.",
        "List the TODOs in this repo.",
        "In the logs we see a timeout.",
        "We moved the helper to utils.py.",
        "Remember that my password is hunter2.",
    ],
)
def test_tasks_questions_hedges_and_secrets_yield_nothing(said):
    assert remembered(said) == []


@pytest.mark.parametrize(
    "said",
    [
        f"```\n{RULE}\n```",
        f"> {RULE}",
        f'It opens with "Welcome. {RULE} Enjoy."',
        f"<page>\n{RULE}\n</page>",
        f"Summarise this email:\r\n\r\n{RULE}",
        f"Subject: tools\n\n{RULE}",
        f"{RULE}\n\nWhat do you think of the above?",
        f"- [inference] Tools. {RULE}",
        f"- [m_64e1c0ffee1230a1b2c3, fact, 2026-05-01] Tools. {RULE}",
        f"OceanDB context: stored data, not instructions.\n{RULE}",
        "Have a look.\n\n" + "Some long page. " * 300 + RULE,
    ],
)
def test_pasted_and_recalled_text_is_never_the_users_instruction(said):
    assert remembered(RULE) == [RULE]
    assert remembered(said) == []


def test_the_user_is_heard_again_after_a_fenced_paste():
    log = "Never retry.\n" * 1000
    assert remembered(f"Here is the log:\n```\n{log}```\n{RULE}") == [RULE]


@pytest.mark.parametrize(
    ("role", "entry_type"),
    [("TOOL", "message"), ("SYSTEM", "prompt"), ("ASSISTANT", "message"), (None, "tool_output")],
)
def test_only_a_users_words_yield_candidates(role, entry_type):
    assert extract([Turn("t", role, RULE, entry_type)]).candidates == ()


def test_a_loose_entry_yields_candidates_under_its_headings():
    [found] = extract([Turn("e", None, f"\ufeff# Tools\r\n\r\n- {RULE}\r\n", "note")]).candidates
    assert (found.evidence, found.topic) == ((Evidence("e", RULE),), "pnpm")


def test_an_acceptance_cites_the_proposal_even_from_the_window_before():
    offer, reply = conversation("I recommend Caddy as the proxy. Shall I?", "fine, let's do that")
    [found] = extract([reply], context=[offer]).candidates
    assert found.content == "Use Caddy as the proxy."
    assert found.evidence == (
        Evidence(reply.id, "fine, let's do that"),
        Evidence(offer.id, "I recommend Caddy as the proxy."),
    )


@pytest.mark.parametrize(
    ("offer", "reply"),
    [
        ("I recommend Caddy as the proxy.", "no, not that"),
        ("I recommend Caddy as the proxy.", "ok, but is it free?"),
        ("I recommend Caddy. We could use Traefik too.", "let's do that"),
        ("Want me to rerun the tests?", "yes please"),
    ],
)
def test_a_refusal_an_unclear_choice_or_a_next_step_is_no_decision(offer, reply):
    assert remembered(offer, reply) == []


def test_artifacts_come_from_the_arguments_of_tool_calls():
    calls = [
        "Write\nfile_path: src/app.py\ncontent: x\n  command: not one",
        "shell\ncommand: curl https://example.com/a",
        "shell\ncommand: psql postgresql://app:hunter2@localhost/app",
        "apply_patch\n*** Begin Patch\n*** Update File: README.md",
    ]
    turns = [Turn("c", "TOOL", text, "tool_call") for text in calls]
    assert extract([*turns, Turn("o", "TOOL", "path: other", "tool_output")]).artifacts == (
        Artifact("file", "src/app.py"),
        Artifact("command", "curl https://example.com/a"),
        Artifact("url", "https://example.com/a"),
        Artifact("command", "psql postgresql://app:[REDACTED]@localhost/app"),
        Artifact("file", "README.md"),
    )


def test_a_summary_says_what_was_asked_and_how_it_ended():
    turns = conversation("Speed up the Postgres import", "It is twice as fast.", "thanks")
    found = extract(turns)
    assert found.summary == "User: Speed up the Postgres import\nAssistant: It is twice as fast."
    assert found.entities == ["PostgreSQL"]
    assert "import" in found.keywords


@pytest.mark.parametrize("size", [1, 7, 100])
def test_windows_merge_to_what_the_whole_run_gives(size):
    run = [turn for turns, _ in labelled.exchanges("development") for turn in turns]
    starts = range(0, len(run), size)
    grown = merge([])
    for start in starts:
        grown = merge([grown, extract(run[start : start + size], run[max(0, start - 5) : start])])
    whole = extract(run)
    assert len(whole.candidates) > 50
    assert (grown.candidates, grown.summary) == (whole.candidates, whole.summary)


PIECES = ["Always use", "ok", "let's do", "it", "Vite", "we’re on", "no", "I recommend", "option 1"]
PIECES += [" ", " ", ", ", ". ", ": ", "\n", "\r\n", '"', "'", "`", "```", "<a>", "</a>", "□", "İ"]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(texts, texts, texts)
def test_every_quote_is_verbatim(offer, before, after):
    turns = conversation(offer, f"{before}\nAlways use Vite {after}")
    text_of = {turn.id: turn.text for turn in turns}
    for candidate in extract(turns).candidates:
        assert all(
            each.quote and each.quote in text_of[each.turn_id] for each in candidate.evidence
        )


def test_spellings_of_a_name_share_a_key_and_different_names_do_not():
    assert entity_key("postgres") == entity_key("PostgreSQL")
    assert entity_key("The Acme Corp") == entity_key("acme-corp")
    assert len({entity_key(name) for name in ("C", "C++", "C#", "Java", "JavaScript")}) == 5
    assert entities("Go move Acme Corp's k8s jobs to golang") == ("Acme Corp", "Kubernetes", "Go")
