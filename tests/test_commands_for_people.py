"""The commands that people recall, remember and manage with."""

import json
from importlib.metadata import version
from pathlib import Path

import asyncpg
import pytest
import typer
from typer.testing import CliRunner

from graph.errors import NotFound
from oceandb.cli import app

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture
def run(served, ada, tmp_path, monkeypatch):
    """Runs a command in this process, as `ada` against OCEANDB_URL, in a project's folder."""
    (tmp_path / "harbour").mkdir()
    monkeypatch.chdir(tmp_path / "harbour")
    for name, value in {"HOME": tmp_path / "home", "URL": served.url, "TOKEN": ada.token}.items():
        monkeypatch.setenv(f"OCEANDB_{name}", str(value))

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False, color=True)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return run


def commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        elif not command.hidden:
            yield " ".join((*path, name)), command


def test_every_command_has_help_and_is_named_in_the_docs():
    manual = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    found = dict(commands(typer.main.get_command(app)))
    assert len(found) > 20
    assert [name for name, command in found.items() if not command.help] == []
    assert [name for name in found if f"oceandb {name}" not in manual] == []


def test_help_describes_each_command_whole_and_the_version_is_told():
    listed = CliRunner().invoke(app, ["--help"]).stdout.partition("Commands:")[2]
    assert "recall" in listed and "..." not in listed
    assert CliRunner().invoke(app, ["--version"]).stdout == f"oceandb {version('oceandb')}\n"


def test_a_memory_is_stored_recalled_shown_and_explained(run):
    hostile = "Ships dock at \x1b]0;pwned\x07 pier \x9b31m nine."
    add = "mutation($c: String!) { addEntry(input: {content: $c}) { id } }"
    added = run("query", add, "--variables", json.dumps({"c": hostile}))
    entry = json.loads(added)["data"]["addEntry"]["id"]
    quoting = ("--source", entry, "--quote", hostile)
    memory = run("remember", "Ships use pier nine.", *quoting, "--json")
    assert memory["project"] == {"slug": "harbour"}
    assert memory["id"] in run("recall", "which", "pier")
    assert f"-DERIVED_FROM-> [{entry}" in run("why", memory["id"])
    assert run("show", entry, "--json")["text"] == hostile
    read = f'{{ node(id: "{entry}") {{ title }} }}'
    for arguments in [("show", entry), ("why", memory["id"]), ("recall", "pier"), ("query", read)]:
        output = run(*arguments)
        assert "pwned" in output and not {"\x1b", "\x07", "\x9b"} & set(output)
    assert run("recall", "pier", "--kind", "run", status=1) == ""
    run("remember", "No quote", "--source", entry, status=2)
    with pytest.raises(NotFound):
        run("show", "no such page")


def test_workspaces_members_and_tokens_are_managed(run, ada, bob):
    assert run("user", "show", "--json")["id"] == ada.user_id
    run("workspace", "create", "Deck Crew")
    run("workspace", "rename", "deck-crew", "Crew\x1b[2J")
    assert "deck-crew  owner  Crew\\u001b[2J" in run("workspace", "list")
    run("member", "add", "deck-crew", bob.user_id, "--role", "viewer")
    members = {m["role"]: m["user"] for m in run("member", "list", "deck-crew", "--json")}
    assert members["VIEWER"]["id"] == bob.user_id
    run("member", "remove", "deck-crew", members["VIEWER"]["name"])
    with pytest.raises(NotFound, match="not a member"):
        run("member", "remove", "deck-crew", bob.user_id)
    made = run("token", "create", "--agent", "cook", "--name", "galley", "--json")
    run("token", "revoke", made["id"])
    assert f"{made['id']}  agent cook  revoked  galley" in run("token", "list")


async def test_the_sql_command_prints_a_connection_string_that_works(served, ada):
    entry = await ada.entry("Mine")
    url = served.command("sql", "--url", token=ada.token).stdout.strip()
    connection = await asyncpg.connect(url)
    assert [row["id"] for row in await connection.fetch("SELECT id FROM entries")] == [entry]
    await connection.close()
