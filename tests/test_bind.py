"""`oceandb bind` keeps a folder's imports, hooks and MCP to one workspace."""

import hashlib
import json

import pytest
from mcp import MCPError

from tests.agents import NODE_ID, over_stdio
from tests.transcripts import gemini_header, gemini_message, write

PLACES = """{ search(query: "secret", kinds: [ENTRY, PAGE]) {
  hits { snippet node { workspace { slug } } }
} }"""
ADD_TO = 'mutation($w: ID) { addEntry(input: {content: "x", workspaceId: $w}) { id } }'


@pytest.fixture
async def customers(machine, served, ada):
    """The ids of the workspaces acme and bolt, each with its folder under ~/work."""
    machine.sign_in(served, ada)
    ids = {}
    for name in ("acme", "bolt"):
        made = await ada.ask("mutation($n: String!) { createWorkspace(name: $n) { id } }", n=name)
        ids[name] = made["id"]
        machine("bind", machine.folder(f"work/{name}"), "--workspace", name)
    machine("bind", machine.folder("work/acme/private"), "--exclude")
    return ids


async def places(person):
    """The workspace of each text that starts with `secret`, by the rest of it."""
    return {
        hit["snippet"].rpartition("secret ")[2]: slug if slug in ("acme", "bolt") else "own"
        for hit in (await person.ask(PLACES))["hits"]
        for slug in [hit["node"]["workspace"]["slug"]]
    }


async def test_each_transcript_goes_by_the_folder_that_it_was_made_in(machine, customers, ada):
    acme, worktree = machine.home / "work/acme", machine.folder("elsewhere/tree")
    (machine.folder("work/bolt/.git/worktrees/tree") / "commondir").write_text("../..")
    (worktree / ".git").write_text(f"gitdir: {machine.home}/work/bolt/.git/worktrees/tree")
    (machine.home / "shortcut").symlink_to(acme)
    folders = {
        "deep": acme / "src/gone",
        "linked": machine.home / "shortcut",
        "worktree": worktree,
        "lookalike": machine.home / "work/acme-two",
        "excluded": acme / "private/diary",
    }
    for name, folder in folders.items():
        machine.transcript(name, folder, f"secret {name}")

    assert "1 from excluded folders" in machine("import", machine.home / ".claude")
    expected = {"deep": "acme", "linked": "acme", "worktree": "bolt", "lookalike": "own"}
    assert await places(ada) == expected

    machine.transcript("late", acme, "secret late")
    late = machine.home / ".claude/projects/any/late.jsonl"
    assert "bound to acme" in machine("import", late, "--workspace", "bolt", fails=True)
    assert await places(ada) == expected


async def test_a_transcript_that_hides_its_folder_is_not_guessed_at(machine, customers, ada):
    for name, folder in {"known": "work/acme", "unknown": "work/acme/src"}.items():
        hashed = hashlib.sha256(bytes(machine.home / folder)).hexdigest()
        write(
            machine.home / f".gemini/tmp/{hashed}/chats/session-{name}.jsonl",
            gemini_header(name, projectHash=hashed),
            gemini_message("m1", "user", f"secret {name}"),
        )
    assert "--workspace" in machine("import", machine.home / ".gemini", fails=True)
    assert await places(ada) == {"known": "acme"}


async def test_notes_go_by_the_folder_that_they_lie_in(machine, customers, ada):
    for folder in ("work", "work/acme", "work/bolt/deep", "work/acme/private"):
        (machine.folder(folder) / "Note.md").write_text(f"secret {folder}")
    assert "excluded" in machine("import", machine.home / "work")
    assert await places(ada) == {"work": "own", "work/acme": "acme", "work/bolt/deep": "bolt"}


async def test_an_agent_in_a_bound_folder_reaches_that_workspace_alone(machine, customers, ada):
    acme, private = machine.home / "work/acme", machine.home / "work/acme/private"
    remember = "mutation($input: MemoryInput!) { remember(input: $input) { id } }"
    for name, workspace in {**customers, "own": None}.items():
        fact = {"topic": "Plan", "content": f"The plan of {name}.", "workspaceId": workspace}
        await ada.ask(remember, input=fact)
    foreign = await ada.entry("Bolt's prices.", workspaceId=customers["bolt"])
    machine("connect", "claude")
    machine.sign_out()
    server = json.loads((machine.home / ".claude/.claude.json").read_text())["mcpServers"][
        "oceandb"
    ]

    def plans(text):
        return [name for name in ("acme", "bolt", "own") if f"plan of {name}" in text]

    machine.transcript("run", acme, "secret run")
    machine.transcript("diary", private, "secret diary")
    assert plans(machine.briefing("claude", acme)) == ["acme"]
    assert plans(machine.briefing("claude", machine.folder("hobby"))) == ["own"]
    async with over_stdio(private, server) as tools:
        assert plans(await tools.recall(query="plan", project="all")) == ["acme"]
        assert "NOT_FOUND" in await tools.error("read", id=foreign)
        await tools.add_entry(content="secret note")
        assert "NOT_FOUND" in await tools.error(
            "graphql_write", query=ADD_TO, variables={"w": customers["bolt"]}
        )
        machine.wait_for_recorder()
        assert await places(ada) == {"run": "acme", "note": "acme"}

        tokens = (await ada.ask("{ viewer { tokens { id agent workspaceIds } } }"))["tokens"]
        [used] = [t for t in tokens if t["agent"] and t["workspaceIds"] == [customers["acme"]]]
        await ada.ask("mutation($id: ID!) { revokeToken(id: $id) { id } }", id=used["id"])
        with pytest.raises(MCPError, match="oceandb connect claude --url"):
            await tools.recall(query="plan")


async def test_an_agent_elsewhere_reaches_all_but_the_bound_workspaces(machine, customers, ada):
    team = await ada.ask('mutation { createWorkspace(name: "firm") { id } }')
    places = {**customers, "firm": team["id"], "own": None}
    notes = {await ada.entry("A plan.", workspaceId=id): name for name, id in places.items()}
    async with over_stdio(machine.folder("hobby")) as tools:

        async def recalled():
            return {notes[id] for id in NODE_ID.findall(await tools.recall(query="plan"))}

        assert await recalled() == {"firm", "own"}
        assert "NOT_FOUND" in await tools.error(
            "graphql_write", query=ADD_TO, variables={"w": customers["bolt"]}
        )
        machine("unbind", machine.home / "work/bolt")
        machine("bind", machine.folder("work/firm"), "--workspace", "firm")
        assert await recalled() == {"bolt", "own"}


async def test_a_query_in_a_bound_folder_keeps_to_it(machine, customers, ada, monkeypatch):
    await ada.entry("secret prices", workspaceId=customers["bolt"])
    monkeypatch.chdir(machine.home / "work/acme")
    machine("query", 'mutation { addEntry(input: {content: "secret note"}) { id } }')
    assert "prices" not in machine("query", PLACES)
    assert await places(ada) == {"prices": "bolt", "note": "acme"}


async def test_leaving_workspaces_out_only_narrows_a_token(served, ada):
    home = (await ada.ask("{ viewer { personalWorkspace { id } } }"))["personalWorkspace"]["id"]

    async def answer(suffix, document="{ viewer { workspaces { id } } }"):
        response = await served.api.execute(ada.token + suffix, document)
        return response["errors"][0]["extensions"]["code"] if "errors" in response else response

    assert await answer(f"~{home}") == await answer("")
    assert await answer("~w_1", "mutation { createToken(input: {}) { secret } }") == "FORBIDDEN"
    assert await answer("~w_1'") == await answer("~") == "UNAUTHENTICATED"


async def test_unbinding_revokes_the_folders_tokens(machine, customers, ada):
    machine("unbind", machine.home / "work/bolt")
    tokens = (await ada.ask("{ viewer { tokens { workspaceIds revokedAt } } }"))["tokens"]
    limited = [t["workspaceIds"] for t in tokens if t["workspaceIds"] and not t["revokedAt"]]
    assert limited == [[customers["acme"]]]
    assert "bolt" not in machine("bind")
