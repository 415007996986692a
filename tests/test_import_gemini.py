import json

import pytest

from tests.transcripts import gemini_header, imported, write
from tests.transcripts import gemini_message as message

RESPONSE = {"functionResponse": {"name": "ls", "response": {"output": "vase"}}}
CALL = {"id": "ls-1", "name": "ls", "args": {"path": "pots"}, "result": [RESPONSE]}


def replaced(*messages):
    return {"$set": {"messages": list(messages)}}


@pytest.mark.parametrize("step", [1, 100])
async def test_a_log_is_replayed_without_losing_or_doubling_turns(person, tmp_path, step):
    context = message("c", "user", [{"text": "<session_context>\nToday.\n</session_context>"}])
    records = [
        gemini_header(),
        replaced(context),
        message("1", "user", "/help"),
        message("2", "user", "List @pots, expanded", displayContent=[{"text": "List @pots"}]),
        message("3", "gemini", "Look"),
        message("3", "gemini", "Looking."),
        message("3", "gemini", "Looking.", toolCalls=[CALL]),
        message("4", "user", [RESPONSE]),
        message("5", "user", [{"text": "Smash it."}, {"text": "<hook_context>x</hook_context>"}]),
        message("6", "gemini", "Smashed."),
        replaced(
            context,
            message("n1", "user", "<state_snapshot>Pots.</state_snapshot>"),
            message("n2", "gemini", "Got it. Thanks for the additional context!"),
            message("n3", "user", "Smash it."),
            message("n4", "gemini", "Smashed."),
        ),
        {"$rewindTo": "n3"},
        message("7", "user", "/tmp/pots is full."),
    ]
    for start in range(0, len(records), step):
        result = await imported(person, write(tmp_path / "s.jsonl", *records[start : start + step]))

    assert [(e["role"], e["content"]) for e in result.events("g1")] == [
        ("SYSTEM", "/help"),
        ("USER", "List @pots"),
        ("ASSISTANT", "Looking."),
        ("TOOL", "ls\npath: pots"),
        ("TOOL", "vase"),
        ("USER", "/tmp/pots is full."),
    ]
    assert result.said("USER", abandoned=True) == ["Smash it."]


async def test_rewinding_to_an_unknown_message_drops_everything(person, tmp_path):
    records = [message("1", "user", "Old."), {"$rewindTo": "?"}, message("2", "user", "New.")]
    result = await imported(person, write(tmp_path / "s.jsonl", gemini_header(), *records))
    assert result.said("USER") == ["New."]


async def test_a_rewritten_document_adds_and_abandons_turns(person, tmp_path):
    path = tmp_path / "session.json"
    one, two, three = (message(word, "user", word) for word in ("one", "two", "three"))
    grown = json.dumps(gemini_header(messages=[one, two]), indent=2)
    rewound = json.dumps(gemini_header(messages=[one, three], summary="Counting"), sort_keys=True)

    for text, standing in (
        (grown, ["one", "two"]),
        (grown[: grown.index('"two"')], ["one", "two"]),
        (rewound, ["one", "three"]),
    ):
        path.write_text(text)
        result = await imported(person, path)
        assert result.said("USER") == standing
    assert result.runs["g1"]["title"] == "Counting"


async def test_a_resumed_document_and_its_twin_are_one_run(person, tmp_path):
    project = tmp_path / ".gemini/tmp/kiln-2"
    old, new = message("1", "user", "Old."), message("2", "user", "New.")
    write(project / "chats/session.jsonl", gemini_header(), replaced(old), new)
    (project / "chats/session.json").write_text(json.dumps(gemini_header(messages=[old])))
    write(project / "chats/g1/g2.jsonl", gemini_header("g2", kind="subagent"), new)
    registry = {"projects": {"/src/glaze": "glaze", "/src/kiln": "kiln-2"}}
    (tmp_path / ".gemini/projects.json").write_text(json.dumps(registry))

    result = await imported(person, tmp_path / ".gemini")

    assert result.said("USER") == ["Old.", "New."]
    assert result.said("SYSTEM", "g1/g2") == ["New."]
    assert [run["project"] for run in result.runs.values()] == [{"name": "kiln"}] * 2
