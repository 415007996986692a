"""Importing folders of Markdown notes, and importing them again."""

import asyncio
import json
import os
import shutil

import pytest

from graph.database import Session
from graph.errors import NotFound, Unavailable
from oceandb.importers.vault import sync
from tests.transcripts import InProcessClient
from tests.wiki import (
    MERGE,
    edit,
    linked,
    named,
    read,
    run_import,
    save,
    tag_names,
    titles,
    write,
)

PROSE = "Kelp grows in cold shallow water, where it shelters otters and slows the passing waves."


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "my vault"


async def counts(caller, *paths, **options):
    [report] = await run_import(caller, *paths, **options)
    return dict(report.counts)


async def graph(caller):
    """For each shown note, the paths of the notes it links to; a stub is `?title`."""
    pages = await caller.ask("""{ pages(first: 200) { nodes { sourcePath
      links(direction: OUT) { edges { node { title ... on Page { sourcePath } } } } } } }""")
    return {
        page["sourcePath"]: {
            edge["node"]["sourcePath"] or f"?{edge['node']['title']}"
            for edge in page["links"]["edges"]
        }
        for page in pages["nodes"]
    }


LINKED = {
    "Home.md": "[[Note]] [[b/Note]] [[C++]] [[C#]] [[Node.js]] [[Nick]] [[guide]] [[Nowhere]]",
    "a/Note.md": "[up](../Home.md) [[./Missing]] [[../../Outside]] [[c]]",
    "a/Deep.md": "[[Note]] [x](My%20Page.md#Top) [[notes/by-permalink]]",
    "a/My Page.md": "---\nalias: Nick\npermalink: notes/by-permalink\n---\n",
    "b/Note.md": "![[pic.png]] [a](doc.pdf) [b](http://a.test/x.md) [c](LICENSE) [d](Gone.md)",
    "b/Deep.md": "[[note.md]] [[CAFÉ]]",
    "guide/index.md": "",
    "cafe\u0301.md": "",
    **{f"{name}.md": "" for name in ("C", "C++", "C#", "Node.js")},
}
EXPECTED = {
    "Home.md": {
        *("a/Note.md", "b/Note.md", "C++.md", "C#.md", "Node.js.md", "a/My Page.md"),
        *("guide/index.md", "?Nowhere"),
    },
    "a/Note.md": {"Home.md", "?a/Missing", "C.md"},
    "a/Deep.md": {"a/Note.md", "a/My Page.md"},
    "b/Note.md": {"?Gone"},
    "b/Deep.md": {"b/Note.md", "café.md"},
}


async def links_made(caller):
    return {path: targets for path, targets in (await graph(caller)).items() if targets}


async def test_links_resolve_as_in_the_editors_across_batches(person, vault, monkeypatch):
    monkeypatch.setattr(sync, "_BATCH_NOTES", 3)
    write(vault, LINKED | {".trash/Old.md": "", "pic.png": ""})
    assert await counts(person, vault) == {"added": 12}
    assert await links_made(person) == EXPECTED
    assert await counts(person, vault) == {"unchanged": 12}


@pytest.mark.parametrize("step", [1, -1])
async def test_notes_that_arrive_one_by_one_end_up_linked_the_same(person, vault, step):
    for name in list(LINKED)[::step]:
        await run_import(person, write(vault, {name: LINKED[name]}))
    assert await links_made(person) == EXPECTED
    assert await titles(person, "STUB") == ["Gone", "Nowhere", "a/Missing"]


async def test_saving_an_imported_note_resolves_as_the_import_did(person, vault):
    await run_import(person, write(vault, LINKED))
    await edit(person, await named(person, "b/deep"), "Edited. " + LINKED["b/Deep.md"])
    assert await links_made(person) == EXPECTED


async def test_front_matter_is_kept_however_the_file_was_saved(person, vault):
    text = "---\ntitle: Kelp\ntype: plant\ntags: sea, Cold\naliases:\n  - Wrack\n---\n#green\n"
    await run_import(person, write(vault, {"k.MD": "\ufeff" + text.replace("\n", "\r\n")}))
    page = await named(person, "wrack")
    assert await read(person, page, "title entityType aliases content") == {
        "title": "Kelp",
        "entityType": "plant",
        "aliases": ["Wrack"],
        "content": text,
    }
    assert await tag_names(person, page) == ["Cold", "green", "sea"]


async def test_an_arriving_note_fills_the_stub_that_a_page_made(person, vault):
    [(_, stub)] = await linked(person, await save(person, "Mine", "[[Kelp]]"))
    await run_import(person, write(vault, {"sea/Kelp.md": PROSE}))
    assert await read(person, stub, "sourcePath") == "sea/Kelp.md"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Wrack.md", PROSE),
        ("Wrack.md", PROSE.replace("cold", "cool") + " It is brown."),
        ("sea/Kelp.md", PROSE[:40] + "\nThe rest was written anew, and says other things."),
    ],
)
async def test_a_renamed_note_keeps_its_id_and_its_old_name(person, vault, path, text):
    await run_import(person, write(vault, {"Kelp.md": PROSE, "Home.md": "[[Kelp]] [[Wrack]]"}))
    page = await named(person, "kelp")
    (vault / "Kelp.md").unlink()

    assert await counts(person, write(vault, {path: text})) == {"unchanged": 1, "renamed": 1}
    assert await read(person, page, "sourcePath content") == {"sourcePath": path, "content": text}
    assert await named(person, "kelp") == page
    assert (await graph(person))["Home.md"] == {path} | ({"?Wrack"} if "sea" in path else set())


async def test_a_deleted_note_is_archived_and_comes_back_as_itself(person, vault):
    await run_import(person, write(vault, {"Kelp.md": PROSE, "x/Kelp.md": "", "A.md": "[[Kelp]]"}))
    page = await named(person, "kelp")
    (vault / "Kelp.md").unlink()
    write(vault, {"Other.md": "Nothing like the note that was deleted."})

    assert await counts(person, vault) == {"unchanged": 2, "added": 1, "archived": 1}
    assert await read(person, page, "status") == "ARCHIVED"
    assert (await graph(person))["A.md"] == {"x/Kelp.md"}
    assert await counts(person, write(vault, {"Kelp.md": PROSE})) == {"unchanged": 3, "restored": 1}
    assert await linked(person, page, "IN") == {("MENTIONS", await named(person, "a"))}


async def test_a_missing_or_emptied_folder_archives_nothing(person, vault):
    await run_import(person, write(vault, {"Kelp.md": PROSE}))
    (vault / "Kelp.md").unlink()
    [emptied] = await run_import(person, vault)
    vault.rmdir()
    [missing] = await run_import(person, vault)
    assert emptied.problems and missing.problems
    assert await titles(person) == ["Kelp"]


async def test_a_page_edited_on_both_sides_is_reported_and_kept(person, vault):
    await run_import(person, write(vault, {"Kelp.md": "one", "Gone.md": "two"}))
    page = await named(person, "kelp")
    await edit(person, page, "edited here")
    await edit(person, await named(person, "gone"), "edited here too")
    assert await counts(person, vault) == {"unchanged": 2}

    (vault / "Gone.md").unlink()
    [report] = await run_import(person, write(vault, {"Kelp.md": "edited there"}))
    assert [problem.path for problem in report.problems] == [f"{vault}/Kelp.md", f"{vault}/Gone.md"]
    assert await read(person, page, "content") == "edited here"

    assert await counts(person, vault, overwrite=True) == {"updated": 1, "archived": 1}
    assert await read(person, page, "content") == "edited there"


async def test_importing_again_undoes_neither_a_merge_nor_an_archive(person, vault):
    await run_import(person, write(vault, {"A.md": "a", "B.md": "b", "C.md": "c"}))
    a, b, c = [await named(person, name) for name in "abc"]
    await person.ask(MERGE, **{"from": a, "into": b})
    await person.ask("mutation($id: ID!) { archivePage(id: $id) { id } }", id=c)

    write(vault, {"A.md": "a, edited", "C.md": "c, edited"})
    assert await counts(person, vault) == {"unchanged": 1, "in conflict": 1, "updated": 1}
    assert await titles(person) == ["B"]


async def test_two_vaults_in_one_workspace_stay_apart(person, tmp_path):
    one = write(tmp_path / "one", {"Home.md": "[[Note]] [[Extra]]", "Note.md": "", ".foam/x": ""})
    two = write(tmp_path / "two", {"Start.md": "[[Note]]", "x/Note.md": "", "Extra.md": ""})
    await run_import(person, one, write(two, {"Home.md": "", ".obsidian/x": ""}))
    assert len(await titles(person)) == 6

    assert [report.counts for report in await run_import(person, tmp_path)] == [
        {"unchanged": 2},
        {"unchanged": 4},
    ]
    (two / "Home.md").unlink()
    await run_import(person, two)
    assert await links_made(person) == {"Home.md": {"Note.md", "?Extra"}, "Start.md": {"x/Note.md"}}


async def test_a_note_takes_its_slug_from_another_vaults_stub(person, tmp_path):
    await run_import(person, write(tmp_path / "one", {"Home.md": "[[Kelp]]"}))
    await run_import(person, write(tmp_path / "two", {"Kelp.md": PROSE}))
    assert await read(person, await named(person, "kelp"), "content") == PROSE
    assert await links_made(person) == {"Home.md": {"?Kelp"}}


async def test_a_file_or_subfolder_is_a_part_of_its_vault(person, vault):
    await run_import(person, write(vault, {"Top.md": "", "a/One.md": "", "ab/Two.md": ""}))
    (vault / "Top.md").unlink()
    write(vault, {"a/One.md": "[[Two]]", "ab/Two.md": "[[One]]"})

    assert await counts(person, vault / "a") == {"updated": 1}
    assert await counts(person, vault / "ab/Two.md") == {"updated": 1}
    assert await graph(person) == {
        "Top.md": set(),
        "a/One.md": {"ab/Two.md"},
        "ab/Two.md": {"a/One.md"},
    }


async def test_a_vault_takes_in_a_part_that_was_imported_first(person, vault):
    await run_import(person, write(vault, {"Top.md": "[[One]]", "a/One.md": "[[Top]]"}) / "a")
    page = await named(person, "one")
    await run_import(person, vault)
    assert await graph(person) == {"Top.md": {"a/One.md"}, "a/One.md": {"Top.md"}}
    assert await named(person, "a/one") == page


async def test_a_moved_vault_is_recognised_and_a_copy_is_not(person, vault, tmp_path):
    await run_import(person, write(vault, {"A.md": "a", "B.md": "b"}))
    moved = vault.rename(tmp_path / "moved")
    assert await counts(person, moved) == {"unchanged": 2}
    assert await counts(person, shutil.copytree(moved, tmp_path / "copy")) == {"added": 2}


async def test_ignored_notes_are_neither_imported_nor_archived(person, vault):
    write(vault, {"A.md": "a", "drafts/B.md": "b", "x/C.tmp.md": "c"})
    assert await counts(person, vault, ignore=["*.tmp.md"]) == {"added": 2}
    [report] = await run_import(person, vault, ignore=["drafts/", "*.tmp.md"])
    assert (report.counts, len(report.warnings)) == ({"unchanged": 1}, 1)
    assert await titles(person) == ["A", "B"]


async def test_an_interrupted_import_is_finished_by_the_next(person, vault):
    class HangsUp(InProcessClient):
        def request(self, document, variables=None):
            if "linkNotes" in document:
                raise Unavailable("The server went away.")
            return super().request(document, variables)

    with pytest.raises(Unavailable):
        await run_import(person, write(vault, LINKED), client=HangsUp(person))
    await run_import(person, vault)
    assert await links_made(person) == EXPECTED


async def test_two_imports_at_once_add_each_note_once(person, vault):
    write(vault, LINKED)
    reports = await asyncio.gather(counts(person, vault), counts(person, vault))
    assert sum(report.get("added", 0) for report in reports) == len(await titles(person)) == 12
    assert await links_made(person) == EXPECTED


async def test_odd_files_are_reported_by_name_and_stop_nothing(person, vault, tmp_path):
    long = "/".join(["d" * 200] * 3) + "/Long.md"
    odd = {"Huge.md": "x" * 5_000_000, "Wide.md": "wide".encode("utf-16"), long: ""}
    write(vault, odd | {"Nul.md": b"a\0b \xed\xa0\x80 otter", os.fsdecode(b"caf\xe9.md"): "tea"})
    write(tmp_path, {"secret": "password"})
    os.mkfifo(vault / "Pipe.md")
    for name, target in {"loop": ".", "Self.md": "Self.md", "Leak.md": "../secret"}.items():
        (vault / name).symlink_to(target)

    [report] = await run_import(person, vault)

    def names(remarks):
        return sorted(remark.path.rpartition("/")[2] for remark in remarks)

    assert names(report.problems) == ["Huge.md", "Long.md", "Pipe.md", "Self.md", "Wide.md"]
    assert names(report.warnings) == ["Leak.md", "Nul.md"]
    assert await titles(person) == ["Nul", "caf\\xe9"]
    assert await person.search("otter") == [await named(person, "nul")]


async def test_a_note_that_cannot_be_read_is_not_archived(person, vault):
    await run_import(person, write(vault, {"A.md": "a", "B.md": "b"}))
    assert await counts(person, write(vault, {"B.md": "b".encode("utf-16")})) == {
        "unchanged": 1,
        "failed": 1,
    }


async def test_an_import_goes_to_the_named_workspace(person, vault):
    team = await person.workspace()
    await run_import(person, write(vault, {"A.md": ""}), workspace="team")
    assert await read(person, await named(person, "a"), "workspace { id }") == {"id": team}
    with pytest.raises(NotFound, match="team"):
        await run_import(person, vault, workspace="tame")


async def test_more_notes_take_no_more_statements(person, other, tmp_path, monkeypatch):
    statements, fetch = [], Session.fetch
    monkeypatch.setattr(Session, "fetch", lambda *args: statements.append(1) or fetch(*args))

    async def cost(caller, size):
        notes = {f"{n}.md": f"#t{n} [[{n + 1}]] [[no {n}]]\n- up [[0]]" for n in range(size)}
        statements.clear()
        await run_import(caller, write(tmp_path / str(size), notes))
        return len(statements)

    assert await cost(person, 3) == await cost(other, 90)


def test_the_command_reports_what_it_did_and_watches(command, vault):
    write(vault, {"A.md": "[[B]]", "Wide.md": "wide".encode("utf-16")})
    result = command("import", vault, status=1)
    assert "1 added" in result.stdout and "Wide.md" in result.stderr

    with command.start("import", vault, "--watch", "--json", "--ignore", "Wide.md") as watcher:
        try:
            assert json.loads(watcher.stdout.readline())["counts"] == {"unchanged": 1}
            write(vault, {"B.md": "new"})
            assert json.loads(watcher.stdout.readline())["counts"] == {"unchanged": 1, "added": 1}
        finally:
            watcher.terminate()


async def test_of_notes_that_differ_only_in_case_a_link_means_the_one_it_spells(person, tmp_path):
    meant = {
        "[[case]]": "case.md",
        "[[Case#Part]]": "Case.md",
        "[text](./case.md)": "case.md",
        "[[dir/Note]]": "dir/Note.md",
        "[[Dir/Note]]": "Dir/Note.md",
        "[[deep]]": "far/deep.md",
        "[[DEEP]]": "Deep.md",
    }
    notes = {path: path for path in meant.values()}
    write(tmp_path, {"Links.md": " ".join(meant), "Case.md": "Case.md"})
    if (tmp_path / "case.md").exists():
        pytest.skip("This file system ignores case.")
    await run_import(person, tmp_path)
    await run_import(person, write(tmp_path, notes))

    source = await named(person, "Links")
    links = await read(person, source, "wikilinks { page { id content } }")
    assert [link["page"]["content"] for link in links] == list(meant.values())
    assert await linked(person, source) == {("MENTIONS", link["page"]["id"]) for link in links}
    for path in ("case.md", "Case.md"):
        assert await read(person, await named(person, path), "content") == path
