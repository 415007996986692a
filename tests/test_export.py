"""An exported vault holds the workspace, and an import of it gives the same pages and links."""

import re

import pytest

from graph.errors import Conflict, Unavailable
from graph.markdown import front_matter
from oceandb.client import Client
from oceandb.export import export
from oceandb.importers import Options, import_paths
from tests import belief

PAGES = """query($w: ID) {
  pages(filter: {workspaceId: $w}, status: [DRAFT, PUBLISHED, STUB], first: 200) {
  nodes { title content sourcePath summary aliases tags { name }
    links(direction: OUT, first: 200) { edges { rel link { anchor } node { title } } } }
} }"""
NOTES = {
    "Home.md": "---\n# kept\naliases: [Start]\n---\n🌊 [[dir/Note#Part|it]], [[Missing]] #sea\n",
    "dir/Note.md": "# Part\n[back](../Home.md) [[start]] ![[picture.png]]\n- part_of [[Home]]\n",
    "other/Note.markdown": "---\ntitle: C# and C++\n---\n[[Note]] `[[code]]`",
    "other/what? 海.md": "[[C# and C++]]",
    "Empty.md": "",
}
TITLES = ["../../escape", "/etc/passwd", "..", ".obsidian", "a\\b:c", "CON", "海" * 400, "x\ny"]


async def pages(person, workspace, *fields):
    found = (await person.ask(PAGES, w=workspace))["nodes"]
    for page in found:
        page["links"] = sorted(map(str, page["links"]["edges"]))
    return sorted(str([page[field] for field in fields or page]) for page in found)


@pytest.fixture
def client(served, ada):
    with Client(served.url, ada.token) as client:
        yield client


def bring_in(client, folder, workspace):
    [report] = import_paths(client, [folder], Options(workspace=workspace))
    assert not report.problems


def texts(folder):
    return {str(f.relative_to(folder)): f.read_text() for f in folder.rglob("*") if f.is_file()}


async def test_a_vault_comes_out_as_it_went_in(served, ada, client, tmp_path):
    for path, text in NOTES.items():
        (tmp_path / "in" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / path).write_text(text)
    first, second = await ada.workspace(), await ada.workspace()
    bring_in(client, tmp_path / "in", first)

    served.command("export", tmp_path / "out", "--workspace", first, token=ada.token)
    bring_in(client, tmp_path / "out", second)

    assert texts(tmp_path / "out") == NOTES
    assert await pages(ada, second) == await pages(ada, first)


@pytest.mark.parametrize(
    ("written", "exported"),
    [
        (
            "Tags:\n  - old\n# Why.\ndate: {{date}}\nsize: 1.10\n",
            "# Why.\ndate: {{date}}\nsize: 1.10\ntags:\n- old\n- new\n",
        ),
        ('{"size": 2, "tags": ["old"]}\n', "size: 2\ntags:\n- old\n- new\n"),
    ],
)
async def test_a_tag_added_by_hand_leaves_the_other_properties_alone(
    ada, client, tmp_path, written, exported
):
    workspace, content = await ada.workspace(), f"---\n{written}---\nText."
    await belief.save_page(ada, "Note", content, tags=["new"], workspaceId=workspace)
    export(client, workspace, tmp_path)
    assert texts(tmp_path) == {"Note.md": f"---\n{exported}---\nText."}


async def test_pages_written_here_keep_their_titles_and_links_and_stay_inside(
    ada, client, tmp_path
):
    first, second = await ada.workspace(), await ada.workspace()
    here = {"workspaceId": first}
    ids = [
        await belief.save_page(ada, title, "Text.", slug=f"page-{number}", **here)
        for number, title in enumerate([*TITLES[:-1], "Twin", "twin", "Old name"])
    ]
    text = "[[page-0]] [[a\\b:c#Top]] [[page-7]] [[page-8|it]] [[Old name]]\n| [[page-1]] |"
    labels = {"tags": ["by-hand"], "aliases": ["Centre"], "summary": "Short."}
    hub = await belief.save_page(ada, "Hub", text, **labels, **here)
    await ada.ask('mutation($id: ID!) { renamePage(id: $id, title: "New") { id } }', id=ids[-1])
    await ada.link(hub, "PART_OF", ids[2])

    export(client, first, tmp_path / "deep" / "out")
    bring_in(client, tmp_path / "deep" / "out", second)

    assert all(re.fullmatch(r"deep/out/[^./][^/]*\.md", path) for path in texts(tmp_path))
    fields = "title", "summary", "aliases", "tags", "links"
    assert await pages(ada, second, *fields) == await pages(ada, first, *fields)


@pytest.mark.parametrize("ending", ["```sh\nls", "~~~~\n```", "%% aside", "<!-- aside"])
async def test_a_link_made_by_hand_survives_an_open_block_and_an_odd_file_name(
    ada, client, tmp_path, ending
):
    first, second = await ada.workspace(), await ada.workspace()
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a|b [c].md").write_text("Text.")
    bring_in(client, tmp_path / "in", first)
    odd = await ada.ask('query($w: ID) { page(slug: "a-b-c", workspaceId: $w) { id } }', w=first)
    page = await belief.save_page(ada, "Open", f"Text.\n\n{ending}", workspaceId=first)
    await ada.link(page, "PART_OF", odd["id"])

    export(client, first, tmp_path / "out")
    bring_in(client, tmp_path / "out", second)
    assert await pages(ada, second, "title", "links") == await pages(ada, first, "title", "links")


async def test_an_export_that_fails_leaves_nothing_and_can_be_run_again(served, ada, tmp_path):
    workspace = await ada.workspace()
    await belief.save_page(ada, "Berths", "Text.", workspaceId=workspace)

    class CutOff(Client):
        def post(self, *request):
            if any(tmp_path.rglob("*.md")):
                raise Unavailable("The line is down.")
            return super().post(*request)

    with CutOff(served.url, ada.token) as failing, pytest.raises(Unavailable):
        export(failing, workspace, tmp_path)
    assert list(tmp_path.iterdir()) == []
    with Client(served.url, ada.token) as client:
        assert export(client, workspace, tmp_path) == {"pages": 1}


async def test_memories_show_their_status_and_lead_to_their_evidence(ada, client, tmp_path):
    team = await ada.workspace()
    said = [f"Turn {number}: we ship on Tuesdays." for number in range(120)]
    _, turns = await belief.record(ada, belief.run_input(*said, workspaceId=team))
    quoted = [(turn, "ship on Tuesdays") for turn in turns]
    fact = await belief.fact(ada, "Releases ship on Tuesdays.", *quoted)
    note = await ada.entry("It was Mondays.", workspaceId=team, title=TITLES[0])
    old = await belief.remember(ada, "Mondays.", (note, "Mondays"), topic=TITLES[-1])
    await belief.remember(ada, "Fridays.", supersedes=old)

    assert export(client, team, tmp_path) == {"memories": 3, "entries": 1, "runs": 1}

    files = texts(tmp_path)
    by_id = {front_matter.read(text)[0]["id"]: text for text in files.values()}
    assert front_matter.read(by_id[fact])[0]["status"] == "fact"
    assert front_matter.read(by_id[old])[0]["status"] == "superseded"
    assert by_id[fact].count("> ship on Tuesdays") == 120
    links = re.findall(r"\[\[([^#|]+)#?([^|]*)\|", "".join(files.values()))
    assert len(links) == 122
    assert all(block in files[f"{path}.md"] for path, block in links)

    [report] = import_paths(client, [tmp_path], Options(workspace=team))
    assert (+report.counts, await pages(ada, team)) == ({"skipped": 5}, [])


async def test_a_folder_with_files_in_it_is_left_alone(ada, client, tmp_path):
    (tmp_path / "Mine.md").write_text("Mine.")
    for target in (tmp_path, tmp_path / "Mine.md"):
        with pytest.raises(Conflict, match="not an empty folder"):
            export(client, await ada.workspace(), target)
    assert texts(tmp_path) == {"Mine.md": "Mine."}
