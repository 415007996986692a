"""Our own parsers take any text. FUZZ_SEED and FUZZ_ROUNDS choose another or a longer run."""

import json
import tomllib
from contextlib import suppress
from datetime import UTC, datetime
from random import Random

import pytest

from graph import quotes
from graph.errors import LimitExceeded
from graph.extraction import built_in, comparison
from graph.extraction.records import Turn
from graph.recall import periods, question
from graph.redaction import redact
from graph.search import query, terms
from oceandb.agents import settings_files
from oceandb.agents.json_text import JsonText
from tests.fuzzing import ROUNDS, SEED, awkward_text

SERVER = {"command": "python", "args": ["-P", "-m", "oceandb", "mcp", "--agent", "x"]}
HOOKS = {"Stop": {"command": "python oceandb/agents/hook.py"}}


@pytest.fixture
def random():
    return Random(SEED)


def cases(each_round):
    return range(ROUNDS * each_round)


def test_no_term_needs_quoting_or_outgrows_the_index(random):
    for _ in cases(20):
        text = awkward_text(random)
        with suppress(LimitExceeded):
            for term in {*terms.joints(text), *query.parse(text).terms, *question.read(text).terms}:
                assert 0 < len(term.encode()) < 2000, ascii(text)
                assert not any(c in "'\\:" or c.isspace() for c in term), ascii(text)


def test_any_period_can_be_compared_with_any_moment(random):
    words = "in since last this past on the of may feb sept monday day weeks years ago a ten today"
    numbers = "0 00 1 29 31 39 999 1900 2099 2024-02-30 2099/12 1900-0 ٣"
    words = words.split() + numbers.split()
    moments = [datetime.min, datetime(2024, 2, 29), datetime.max]  # noqa: DTZ001, DTZ901
    moments = [moment.replace(tzinfo=UTC) for moment in moments]
    found = 0
    for _ in cases(200):
        text = " ".join(random.choices(words, k=random.randint(1, 6)))
        if period := periods.named_in(text, moments[1]):
            found += 1
            assert all(0 <= period.closeness(moment) <= 1 for moment in moments), text
            assert period.reach
    assert found


def test_a_quote_is_found_however_its_spaces_are_written(random):
    for _ in cases(30):
        text = awkward_text(random) + awkward_text(random)
        start = random.randint(0, len(text))
        words = text[start : start + random.randint(1, 60)].split()
        place = quotes.locate(random.choice([" ", "\n\t", "\xa0"]).join(words), text)
        assert (text[slice(*place)].split() if place else []) == words, ascii(text)


def test_redacting_again_changes_nothing(random):
    secrets = ["password=hunter2x9Q", "ghp_" + "aB3" * 12, "https://u:p4ssW0rd@h", 'token: "', ""]
    for _ in cases(20):
        once = redact(awkward_text(random) + random.choice(secrets) + awkward_text(random))
        assert redact(once) == once, ascii(once)


def test_extraction_quotes_any_text_verbatim(random):
    for _ in cases(8):
        texts = [random.choice(["", "Always use "]) + awkward_text(random) for _ in range(3)]
        roles = random.choices(["user", "assistant", "tool", None], k=3)
        turns = [Turn(str(n), *turn) for n, turn in enumerate(zip(roles, texts, strict=True))]
        comparison.compare(*texts[:2])
        for candidate in built_in.extract(turns).candidates:
            for evidence in candidate.evidence:
                assert evidence.quote in texts[int(evidence.turn_id)], ascii(texts)


def any_json(random, depth=4):
    shape = random.choice("{{{[." if depth else ".")
    if shape == ".":
        return random.choice([None, True, 0, 1.5, "", "// }", '\\"', "😀", "oceandb"])
    values = [any_json(random, depth - 1) for _ in range(random.randint(0, 3))]
    keys = ["hooks", "hooks", "mcpServers", "oceandb", "Stop", "command", "args", ""]
    return values if shape == "[" else {random.choice(keys): value for value in values}


def test_json_settings_get_their_values_back_or_are_refused(random):
    edited = 0
    for _ in cases(60):
        text = json.dumps(any_json(random), indent=random.choice([None, 0, 2, "\t"]))
        if random.random() < 0.3:
            cut = random.randint(0, len(text))
            text = text[:cut] + random.choice([*',"/{}[]\\\r', "/*", "//", "/**/"]) + text[cut:]
        try:
            added, before = settings_files.add_to_json(text, SERVER, HOOKS)
        except ValueError:
            continue
        edited += 1
        assert JsonText(added).get("mcpServers", "oceandb") == SERVER, text
        removed = settings_files.remove_from_json(added, before)
        # A server that was null is not put back.
        assert JsonText(removed).get() == JsonText(text).get() or '"oceandb": null' in text, text
    assert edited


def test_toml_settings_get_their_values_back_or_are_refused(random):
    lines = [
        *("[mcp_servers]", "[mcp_servers.oceandb]", "[mcp_servers.oceandb.env]", "[other]"),
        *("[[mcp_servers]]", "[[mcp_servers.oceandb]]", "[ mcp_servers . 'oceandb' ] # x", ""),
        *("a = 1", "args = 1", "args = [[1]]", "b = [", "[1]", "]", 'c = """', '"""', "# [x]"),
        *("mcp_servers = {}", "oceandb = 1", "oceandb.command = 'x'", "[mcp_servers.oceandb2]"),
    ]
    edited = 0
    for _ in cases(60):
        text = random.choice(["\n", "\r\n"]).join(random.choices(lines, k=random.randint(0, 5)))
        try:
            added, before = settings_files.add_to_toml(text, SERVER)
        except ValueError:
            continue
        edited += 1
        assert tomllib.loads(added)["mcp_servers"]["oceandb"] == SERVER, text
        removed = settings_files.remove_from_toml(added, before)
        assert tomllib.loads(removed) == tomllib.loads(text), text
    assert edited
