import os

import pytest

from tests.transcripts import Claude, imported, write


async def test_only_what_a_person_typed_has_the_role_user(person, tmp_path):
    c = Claude()
    rejection = "The user doesn't want to proceed with this tool use. the user said:\nuse clay"
    records = [
        {"type": "summary", "summary": "Another session", "leafUuid": "elsewhere"},
        c.user("Caveat: local commands follow", isMeta=True),
        c.user("<command-name>/clear</command-name>\n<command-args></command-args>"),
        c.user("<local-command-stdout>Cleared</local-command-stdout>"),
        c.user("<ide_opened_file>a.py</ide_opened_file>", "Fire the kiln."),
        c.reply({"type": "thinking", "thinking": "Hmm."}, "Firing."),
        c.user("Fire the kiln.\n<system-reminder>Mind the briefing.</system-reminder>"),
        c.user(
            "<command-message>plan</command-message><command-name>/plan</command-name>"
            "<command-args>a glaze</command-args>"
        ),
        c.user("<bash-input>ls</bash-input>"),
        c.user("<bash-stdout>pots</bash-stdout><bash-stderr></bash-stderr>"),
        *c.call("Edit", rejection, is_error=True),
        *c.call("mcp__web__fetch", rejection.replace("clay", "mud"), is_error=True),
        c.user("[Request interrupted by user]"),
        c.user("<task-notification>Done</task-notification>"),
        c.user("Wake up.", origin={"kind": "task-notification"}),
        c.user("Carry on.", promptSource="system"),
        c.record("system", subtype="compact_boundary", parentUuid=None),
        c.user("So far: a kiln.", isCompactSummary=True),
        c.user({"type": "image", "source": {"data": "QUJD" * 99}}, "What is a <system-reminder>?"),
    ]
    result = await imported(person, write(tmp_path / "s1.jsonl", *records))

    assert result.said("USER") == [
        "Fire the kiln.",
        "Fire the kiln.",
        "/plan a glaze",
        "use clay",
        "What is a <system-reminder>?",
    ]
    assert result.said("ASSISTANT") == ["Firing."]
    assert "So far: a kiln." in result.said("SYSTEM")
    assert result.runs["s1"]["title"] == "Fire the kiln."
    assert "briefing" not in result.sent and "QUJD" not in result.sent


async def test_tool_calls_keep_their_name_and_arguments(person, tmp_path):
    c = Claude()
    cited = await person.entry("Glaze at cone six.")
    records = [
        *c.call("Write", [{"type": "image"}], content="a\nb\n" * 9000, file_path="/src/a.py"),
        *c.call("mcp__oceandb__recall", f"{cited} Glaze at cone six.", query="glaze"),
        *c.call("Bash", f"{cited} Glaze at cone six.", command="oceandb recall glaze"),
    ]
    result = await imported(person, write(tmp_path / "s1.jsonl", *records))

    assert [event["entryType"] for event in result.events()] == ["tool_call", "tool_output"] * 3
    texts = result.said("TOOL")
    assert texts[0].startswith("Write\nfile_path: /src/a.py\ncontent: a\n  b\n")
    assert texts[0].count("characters cut") == 1
    assert texts[1::2] == ["[image]", *[f"[OceanDB result: {cited}]"] * 2]


@pytest.mark.parametrize("step", [1, 100])
async def test_prompts_typed_mid_turn_count_once(person, tmp_path, step):
    c = Claude()
    records = [
        c.queue("enqueue", content="First."),
        c.queue("dequeue"),
        c.user("First."),
        c.reply("Working."),
        c.queue("enqueue", content="Only queued."),
        c.queue("enqueue", content="Attached too."),
        c.queue("remove"),
        c.queue("remove"),
        c.reply("Still working."),
        c.record("attachment", attachment={"type": "queued_command", "prompt": "Attached too."}),
        c.record("attachment", attachment={"type": "queued_command", "prompt": "Only attached."}),
        c.queue("enqueue", content="<task-notification>Done</task-notification>"),
        c.queue("remove"),
    ]
    for start in range(0, len(records), step):
        result = await imported(
            person, write(tmp_path / "s1.jsonl", *records[start : start + step])
        )
    assert result.said("USER") == ["First.", "Only queued.", "Attached too.", "Only attached."]


@pytest.mark.parametrize("import_between", [False, True])
async def test_a_rewound_branch_is_abandoned(person, tmp_path, import_between):
    c, path = Claude(), tmp_path / "s1.jsonl"
    write(path, c.user("Start."), c.reply("Started."), c.record("system"))
    fork = c.tip
    write(path, c.user("Use tin."), *c.call("Bash", "ok"), c.user("More tin."), c.reply("Done."))
    if import_between:
        await imported(person, path)
    c.tip = fork
    write(path, c.record("attachment"), c.user("Use zinc."), c.reply("Zinc it is."))
    await imported(person, path)
    result = await imported(person, path.rename(tmp_path / "moved.jsonl"))

    assert [e["content"] for e in result.events()] == [
        "Start.",
        "Started.",
        "Use zinc.",
        "Zinc it is.",
    ]
    assert len(result.events(abandoned=True)) == 5
    assert await person.search("tin") == []


async def test_parallel_tool_calls_are_no_rewind(person, tmp_path):
    c = Claude()
    opening = c.user("Look twice.")
    first_call, first_result = c.call("Read", "one")
    c.tip = first_call["uuid"]
    second_call, second_result = c.call("Read", "two")
    records = [opening, first_call, second_call, first_result, second_result, c.user("Thanks.")]
    result = await imported(person, write(tmp_path / "s1.jsonl", *records))
    assert len(result.events()) == 6


@pytest.mark.parametrize("order", [[""], ["a.jsonl", "b.jsonl"], ["b.jsonl", "a.jsonl"]])
async def test_turns_copied_into_a_fork_count_once(person, tmp_path, order):
    parent = Claude("a")
    shared = [parent.user("Shared."), parent.reply("Yes.")]
    fork = Claude("b", tip=parent.tip)
    os.utime(write(tmp_path / "a.jsonl", *shared), (1, 1))
    write(tmp_path / "b.jsonl", *(r | {"sessionId": "b"} for r in shared), fork.user("Own."))

    for name in order:
        result = await imported(person, tmp_path / name)

    assert sorted(result.said("USER")) == ["Own.", "Shared."]
    assert result.counts["events replayed in a fork"] == 2
    if order[0] != "b.jsonl":
        assert result.said("USER", "a") == ["Shared."]


async def test_a_subagent_has_a_run_of_its_own_with_no_human_turn(person, tmp_path):
    main = Claude()
    helper, compactor = (Claude(isSidechain=True, agentId=a) for a in ("a7", "acompact-1"))
    titles = [
        {"type": "custom-title", "customTitle": "Kiln repair", "sessionId": "s1"},
        {"type": "ai-title", "aiTitle": "Guessed", "sessionId": "s1"},
    ]
    inline = Claude(isSidechain=True).user("Count the pots.")
    write(tmp_path / "s1.jsonl", main.user("Delegate."), inline, *titles)
    write(tmp_path / "s1/subagents/agent-a7.jsonl", helper.user("Inspect it."), helper.reply("Ok."))
    write(tmp_path / "s1/subagents/agent-acompact-1.jsonl", compactor.user("Summarise."))

    result = await imported(person, tmp_path)

    assert {key: (run["title"], run["parent"]) for key, run in result.runs.items()} == {
        "s1": ("Kiln repair", None),
        "s1/a7": ("Inspect it.", {"externalId": "s1"}),
        "s1/sidechain": ("Count the pots.", {"externalId": "s1"}),
    }
    assert result.said("USER") == ["Delegate."]
