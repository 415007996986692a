from compression import zstd

import pytest

from tests.transcripts import TIME, codex_message, codex_turn, envelope, imported, write


def minted(second):
    """A version 7 UUID, which holds the time it was made."""
    milliseconds = f"{(1_700_000_000 + second) * 1000:012x}"
    return f"{milliseconds[:8]}-{milliseconds[8:]}-7000-8000-000000000000"


def meta(thread="c1", **fields):
    return envelope("session_meta", id=thread, timestamp=TIME, cwd="/src/kiln", **fields)


def paginated(first, *records):
    return [record | {"ordinal": ordinal} for ordinal, record in enumerate(records, first)]


def paginated_turn(turn, prompt):
    def completed(kind, text):
        item = {"type": kind, "content": [{"type": "text", "text": text}]}
        return envelope("event_msg", type="item_completed", item=item)

    return [
        envelope("event_msg", type="task_started", turn_id=minted(turn)),
        envelope("response_item", **codex_message("user", prompt)),
        completed("UserMessage", prompt),
        completed("AgentMessage", "Done."),
        envelope("response_item", **codex_message("assistant", "Done.")),
    ]


async def test_the_bare_layout(person, tmp_path):
    records = [
        {"id": "c1", "timestamp": TIME, "instructions": None},
        {"record_type": "state"},
        codex_message("user", "<user_instructions>Be terse.</user_instructions>"),
        codex_message("user", "<environment_context><cwd>/src/kiln</cwd></environment_context>"),
        codex_message("user", "# Context from my IDE\n\n## My request for Codex:\nList the pots."),
        {"type": "reasoning", "encrypted_content": "gAAAA"},
        {
            "type": "function_call",
            "name": "shell",
            "arguments": '{"command": ["bash", "-lc", "ls pots"]}',
            "call_id": "1",
        },
        {
            "type": "function_call_output",
            "call_id": "1",
            "output": '{"output": "vase", "metadata": {}}',
        },
        codex_message("assistant", "A vase."),
    ]
    result = await imported(person, write(tmp_path / "rollout.jsonl", *records))

    assert [(e["role"], e["content"]) for e in result.events("c1")] == [
        ("USER", "List the pots."),
        ("TOOL", "shell\ncommand: ls pots"),
        ("TOOL", "vase"),
        ("ASSISTANT", "A vase."),
    ]
    assert {event["occurredAt"] for event in result.events()} == {"2025-05-01T10:00:00+00:00"}
    assert result.runs["c1"]["project"] == {"name": "kiln"}


async def test_doubled_records_count_once_and_retyped_prompts_twice(person, tmp_path):
    records = [
        meta(),
        envelope("response_item", **codex_message("developer", "The briefing.")),
        envelope("response_item", **codex_message("user", "# AGENTS.md instructions for x")),
        *codex_turn(None, "Again.", "Done."),
        *codex_turn(None, "Again.", "Done."),
        envelope("compacted", message="Twice.", replacement_history=[codex_message("user", "Hi")]),
    ]
    result = await imported(person, write(tmp_path / "rollout.jsonl", *records))
    assert [e["content"] for e in result.events()] == [*["Again.", "Done."] * 2, "Twice."]
    assert result.said("SYSTEM") == ["Twice."]


async def test_a_rollback_in_a_later_import_abandons_the_last_turns(person, tmp_path):
    turns = [record for n in range(3) for record in codex_turn(minted(n), f"Step {n}.", "Done.")]
    path = write(tmp_path / "rollout.jsonl", meta(), *turns)
    await imported(person, path)
    rollback = envelope("event_msg", type="thread_rolled_back", num_turns=2)
    result = await imported(person, write(path, rollback, *codex_turn(minted(4), "Step 1.", "Ok.")))

    assert [e["content"] for e in result.events()] == ["Step 0.", "Done.", "Step 1.", "Ok."]
    assert result.said("USER", abandoned=True) == ["Step 1.", "Step 2."]


@pytest.mark.parametrize("order", [["parent", "fork"], ["fork", "parent"]])
async def test_a_forks_replay_counts_once(person, tmp_path, order):
    parent, shared = meta(minted(0)), codex_turn(minted(1), "Shared.", "Yes.")
    write(tmp_path / "parent.jsonl", parent, *shared, *codex_turn(minted(2), "Go on.", "Ok."))
    own = meta(minted(3), forked_from_id=minted(0))
    write(tmp_path / "fork.jsonl", own, parent, *shared, *codex_turn(minted(4), "Go on.", "Ok."))

    for name in order:
        result = await imported(person, tmp_path / f"{name}.jsonl")

    assert set(result.runs) == {minted(0), minted(3)}
    assert sorted(result.said("USER")) == ["Go on.", "Go on.", "Shared."]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
async def test_a_reverted_thread_is_one_run(person, tmp_path, order):
    base = {"thread_id": "c1", "end_ordinal_exclusive": 6}
    files = [
        write(
            tmp_path / "sessions/2025/05/01/rollout-1-c1.jsonl",
            *paginated(0, meta(), *paginated_turn(1, "Kept."), *paginated_turn(2, "Dropped.")),
        ),
        write(
            tmp_path / f"sessions/2025/05/02/rollout-2-c1_{minted(3)}.jsonl",
            *paginated(6, meta(history_base=base), *paginated_turn(4, "Instead.")),
        ),
    ]
    for place in order:
        result = await imported(person, files[place])

    assert [e["content"] for e in result.events("c1")] == ["Kept.", "Done.", "Instead.", "Done."]
    assert result.said("USER", abandoned=True) == ["Dropped."]


async def test_a_subagent_keeps_only_its_own_records(person, tmp_path):
    own = meta("c2", source={"subagent": {}}, session_id="c1", subagent_history_start_ordinal=6)
    records = paginated(0, own, *paginated_turn(1, "Inherited."), *paginated_turn(2, "Review it."))
    result = await imported(person, write(tmp_path / "rollout.jsonl", *records))
    assert [(e["role"], e["content"]) for e in result.events("c1/c2")] == [
        ("SYSTEM", "Review it."),
        ("ASSISTANT", "Done."),
    ]


async def test_compressed_rollouts_are_read_unless_a_plain_one_is_beside_them(person, tmp_path):
    for thread in ("packed", "both"):
        plain = write(tmp_path / f"{thread}.jsonl", meta(thread), *codex_turn("1", thread, "Ok."))
        plain.with_suffix(".jsonl.zst").write_bytes(zstd.compress(plain.read_bytes()))
    (tmp_path / "packed.jsonl").unlink()
    (tmp_path / "torn.jsonl.zst").write_bytes(b"no zstandard")

    result = await imported(person, tmp_path)

    assert sorted(result.said("USER")) == ["both", "packed"]
    assert result.counts["read"] == 2
    assert [remark.path for remark in result.problems] == [str(tmp_path / "torn.jsonl.zst")]
