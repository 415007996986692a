"""What holds for every format: finding files, growing files, bad input and projects."""

import json
import os
from pathlib import Path

import pytest

from oceandb.repository import repository_of
from tests.transcripts import Claude, codex_turn, envelope, gemini_header, imported, write
from tests.transcripts import gemini_message as message

CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Weather?"}, {"type": "image_url"}]},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "1", "function": {"name": "forecast", "arguments": '{"city": "Ur'}}],
    },
    {"role": "tool", "tool_call_id": "1", "content": "Dry."},
    {"role": "assistant", "content": "Dry all week."},
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("chat.json", json.dumps(CHAT)),
        ("chat.json", "\ufeff\r\n" + json.dumps(CHAT, indent=1).replace("\n", "\r\n")),
        ("chat.json", json.dumps({"model": "m", "messages": CHAT}, indent=2)),
        ("chat.json", "\n".join(map(json.dumps, CHAT))),
        ("CHAT.JSONL", "\ufeff" + "\r\n\r\n".join(map(json.dumps, CHAT))),
        ("chat.jsonl", json.dumps({"messages": CHAT})),
    ],
    ids=range(6),
)
async def test_message_lists_in_every_shape(person, tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    result = await imported(person, tmp_path / name)
    assert len(result.runs) == 1
    assert [(e["role"], e["content"]) for e in result.events()] == [
        ("SYSTEM", "Be brief."),
        ("USER", "Weather?"),
        ("TOOL", 'forecast\n{"city": "Ur'),
        ("TOOL", "Dry."),
        ("ASSISTANT", "Dry all week."),
    ]


async def test_each_conversation_of_a_file_is_a_run(person, tmp_path):
    path = write(tmp_path / "all.jsonl", {"messages": CHAT}, {"messages": CHAT[:2]})
    await imported(person, path)
    result = await imported(person, write(path, {"messages": CHAT}))
    assert sorted(len(result.events(run)) for run in result.runs) == [2, 5, 5]


async def test_only_what_is_new_is_sent_and_only_to_a_store_that_lacks_it(person, other, tmp_path):
    c = Claude()
    path = write(tmp_path / "s1.jsonl", c.user("Ancient."), c.reply("Yes."))
    await imported(person, path)

    unchanged = await imported(person, path)
    assert unchanged.counts == {"unchanged": 1} and "mutation" not in unchanged.sent
    grown = await imported(person, write(path, c.user("Fresh.")))
    assert grown.counts["new events"] == 1 and "Ancient" not in grown.sent
    assert (await imported(other, path)).said("USER") == ["Ancient.", "Fresh."]


async def test_a_rewritten_file_is_read_from_its_start(person, tmp_path):
    path = write(tmp_path / "s.jsonl", Claude("a").user("One."))
    await imported(person, path)
    path.unlink()
    c = Claude("b")
    result = await imported(person, write(path, c.user("Two."), c.user("Three.")))
    assert result.said("USER", "b") == ["Two.", "Three."]


async def test_a_transcript_longer_than_a_batch_keeps_its_order(person, tmp_path):
    c = Claude()
    await imported(person, write(tmp_path / "s.jsonl", *(c.user(f"n{n}") for n in range(1001))))
    page = await person.ask(
        "{ runs { nodes { finished events(first: 2) { totalCount nodes { content } } } } }"
    )
    events = {"totalCount": 1001, "nodes": [{"content": "n0"}, {"content": "n1"}]}
    assert page["nodes"] == [{"finished": True, "events": events}]


async def test_faults_are_counted_and_the_rest_goes_in(person, tmp_path):
    c, path = Claude(), tmp_path / "s1.jsonl"
    path.write_text("{torn\n")
    write(path, c.user("a\0b \ud83d c\u2028d"), {"type": "hologram"}, 7)
    write(path, c.record("user", message=None), c.record("assistant", message={"content": [1]}))
    last = json.dumps(c.user("Late."))
    path.write_bytes(path.read_bytes() + last[:50].encode())
    (tmp_path / "noise.jsonl").write_bytes(b"\x00\xff\n")
    (tmp_path / "empty.jsonl").touch()

    result = await imported(person, tmp_path)

    assert result.said("USER") == ["a\ufffdb \ufffd c\u2028d"]
    assert result.counts == {
        "read": 1,
        "new runs": 1,
        "new events": 1,
        "failed": 1,
        "files with no transcript": 1,
        "unreadable records left out": 2,
        "half-written last lines left out": 1,
        "records of the unknown type 'hologram' left out": 1,
    }
    assert [remark.path for remark in result.problems] == [str(tmp_path / "noise.jsonl")]
    assert {remark.path for remark in result.warnings} == {str(path)}
    path.write_bytes(path.read_bytes() + last[50:].encode())
    assert (await imported(person, path)).said("USER")[1:] == ["Late."]


async def test_a_file_with_no_turn_makes_no_run_until_it_has_one(person, tmp_path):
    path = write(tmp_path / "s1.jsonl")
    assert not (await imported(person, path)).problems
    write(path, {"type": "custom-title", "customTitle": "Named early", "sessionId": "s1"})
    assert (await imported(person, path)).runs == {}
    result = await imported(person, write(path, Claude().user("Hello.")))
    assert result.runs["s1"]["title"] == "Named early"


async def test_agents_homes_give_their_transcripts_and_nothing_else(person, tmp_path, monkeypatch):
    transcripts = [
        write(tmp_path / ".claude/projects/-src/s1.jsonl", Claude().user("Claude.")),
        write(
            tmp_path / "elsewhere/archived_sessions/rollout.jsonl",
            envelope("session_meta", id="c1"),
            *codex_turn("1", "Codex.", "Ok."),
        ),
        write(
            tmp_path / ".gemini/tmp/x/chats/session.jsonl",
            gemini_header(),
            message("1", "user", "Gemini."),
        ),
    ]
    for age, path in enumerate(transcripts):
        os.utime(path, (9 - age, 9 - age))
    for name in (
        ".claude/.credentials.json",
        ".claude/settings.json",
        ".claude/CLAUDE.md",
        ".claude/projects/-src/memory/note.md",
        ".claude/projects/-src/s1/tool-results/big.jsonl",
        "elsewhere/auth.json",
        "elsewhere/history.jsonl",
        ".gemini/oauth_creds.json",
        ".gemini/tmp/x/logs.json",
    ):
        write(tmp_path / name, CHAT)
    opened, real_open = set(), Path.open
    monkeypatch.setattr(Path, "open", lambda p, *a, **k: opened.add(p) or real_open(p, *a, **k))

    homes = [tmp_path / name for name in (".claude", "elsewhere", ".gemini")]
    assert (await imported(person, *homes, tmp_path / "elsewhere/auth.json")).counts["read"] == 3
    workspace = await person.workspace()
    sent = (await imported(person, tmp_path, workspace=workspace)).sent

    assert opened == set(transcripts)
    assert await person.ask("{ pages { totalCount } }") == {"totalCount": 0}
    assert sent.index("Claude.") < sent.index("Codex.") < sent.index("Gemini.")


async def test_a_folder_with_notes_and_transcripts_gives_both(person, tmp_path):
    (tmp_path / "Kiln.md").write_text("Fire on Fridays.")
    write(tmp_path / "chat.jsonl", *CHAT)
    write(tmp_path / "private/chat.jsonl", *CHAT)
    result = await imported(person, tmp_path, ignore=["private/"])
    assert len(result.runs) == 1 and not result.problems
    assert await person.ask("{ pages { totalCount } }") == {"totalCount": 1}


async def test_runs_in_one_repository_share_a_project(person, tmp_path):
    def repository(path, config=""):
        (path / ".git/worktrees/w").mkdir(parents=True)
        (path / ".git/config").write_text(config)
        (path / ".git/worktrees/w/commondir").write_text("../..\n")
        return path

    clone = repository(tmp_path / "clone", '[remote "origin"]\n\turl = git@host.org:Us/Kiln.git\n')
    local = repository(tmp_path / "a/app")
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/.git").write_text(f"gitdir: {local}/.git/worktrees/w\n")
    folders = {
        "clone": clone / "src",
        "main": local,
        "worktree": tmp_path / "tree",
        "removed": local / ".claude/worktrees/gone",
        "namesake": tmp_path / "b/app",
    }
    for name, folder in folders.items():
        write(tmp_path / f"logs/{name}.jsonl", Claude(name, cwd=str(folder)).user("Hello."))
    git = {"repository_url": "https://ada:swordfish@host.org/us/kiln"}
    meta = envelope("session_meta", id="codex", cwd="/other/machine", git=git)
    write(tmp_path / "logs/codex.jsonl", meta, *codex_turn("1", "Hello.", "Hi."))

    result = await imported(person, tmp_path / "logs")

    projects = {key: run["project"]["name"] for key, run in result.runs.items()}
    assert projects["clone"] == projects["codex"] == "kiln"
    assert projects["main"] == projects["worktree"] == projects["removed"] != projects["namesake"]
    assert "swordfish" not in result.sent


@pytest.mark.parametrize(
    "remote",
    ["ssh://git@host.org:22/us/kiln.git", "host.org:us/kiln", "https://host.org/Us/Kiln.git/"],
)
def test_every_spelling_of_a_remote_names_the_same_repository(remote):
    assert repository_of("/src/x", remote) == "host.org/us/kiln"
