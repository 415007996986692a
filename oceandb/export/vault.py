"""The folder that is written: where each node's file goes, and what a link to it says."""

import itertools
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from graph.errors import Conflict, Unavailable
from graph.markdown import front_matter
from graph.wiki import names
from graph.wiki.names import Rank
from graph.wiki.resolution import Question
from oceandb.rendering import Json

# A name is at most 255 bytes, and may get a suffix.
_NAME_BYTES = 220
_TITLE_BYTES = 120
_NOT_IN_FILE_NAMES = re.compile(r"[\x00-\x1f\x7f\\/]")
# What breaks a wikilink, or what Windows and Android refuse.
_NOT_IN_TITLES = re.compile(r'[\[\]#^|:*?"<>%`$]')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")
_FOLDERS = {"Memory": "Memories", "Entry": "Entries", "Insight": "Insights", "Run": "Runs"}


@contextmanager
def new_vault(folder: Path) -> Iterator[Vault]:
    """Written in a hidden folder and moved up at the end, so that no part passes for the whole."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Conflict(f"{folder} is not an empty folder. Export to a new one.")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".exporting-", dir=folder) as draft:
            vault = Vault(Path(draft))
            yield vault
            vault.close()
            for each in list(Path(draft).iterdir()):
                each.rename(folder / each.name)
    except OSError as error:
        raise Unavailable(f"Cannot export to {folder}: {error.strerror}.") from error


class Vault:
    """Every file is created anew, so that nothing is ever overwritten."""

    def __init__(self, folder: Path) -> None:
        (folder / ".obsidian").mkdir()
        self._folder = folder
        self._own_folder = "OceanDB"
        self._paths: dict[str, str] = {}
        self._unfilled: set[str] = set()
        # What each name would lead to if this vault were imported, as (rank, depth, path).
        self._names: dict[str, tuple[Rank, int, str]] = {}

    def place(self, page: Json) -> None:
        """Reserves a page's file. The file system says which names it cannot tell apart."""
        if page["sourcePath"]:
            *folders, file = page["sourcePath"].split("/")
            stem = names.without_extension(file)
            extension = file[len(stem) :] or ".md"
            folders, stem = list(map(_file_name, folders)), _file_name(stem)
        else:
            folders, stem, extension = [], _title_as_name(page["title"]), ".md"
        for suffix in ("", f" {page['id']}", f" {page['id']}"):
            path = posixpath.join(*folders, f"{stem}{suffix}{extension}")
            is_free = page["sourcePath"] or names.key(f"/{path}") not in self._names
            if is_free and self._reserve(path):
                break
            if suffix:
                folders = []  # A file has the name of one of them.
        else:
            raise Conflict(f"Cannot create {path}. Rename the page {page['id']}.")

        self._paths[page["id"]] = path
        self._unfilled.add(page["id"])
        titles = [page["title"], *front_matter.texts(page["properties"], "permalink")[:1]]
        for name, rank in names.of_page(titles, page["aliases"], path).items():
            standing = rank, path.count("/"), path.lower()
            self._names[name] = min(standing, self._names.get(name, standing))

    def _reserve(self, path: str) -> bool:
        file = self._folder / path
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch(exist_ok=False)
        except FileExistsError, NotADirectoryError:
            return False
        return True

    def choose_own_folder(self) -> None:
        """For everything but pages. An earlier export may have been imported as pages."""
        for number in itertools.count(2):
            if not (self._folder / self._own_folder).exists():
                return
            self._own_folder = f"OceanDB {number}"

    def page_ids(self) -> list[str]:
        return list(self._paths)

    def path_of(self, node: Json) -> str | None:
        """None for a page that is not exported."""
        if node["id"].startswith("p_"):
            return self._paths.get(node["id"])
        folder = f"{self._own_folder}/{_FOLDERS[node['__typename']]}/{node['createdAt'][:7]}"
        return f"{folder}/{_title_as_name(node['title'])} {node['id']}.md"

    def link(self, node: Json) -> str:
        """An event is a block of its run's file."""
        run = node.get("run")
        path = self.path_of(run or node)
        label = _title_as_name(node["title"])
        if path is None:
            return label
        block = f"#{block_id(node)}" if run else ""
        return f"[[{link_name(path)}{block}|{label}]]"

    def leads_to(self, question: Question, path: str, *, by_file_name: bool) -> bool:
        """Whether a link would find that file. Obsidian goes by file names alone."""
        found = [
            (looseness, standing[0], turn, standing[2])
            for turn, (key, looseness) in enumerate(question.keys())
            if (standing := self._names.get(key))
        ]
        if not found:
            return False
        _, rank, _, best = min(found)
        return best == path.lower() and (rank == Rank.FILE or not by_file_name)

    def fill(self, page: Json, text: str) -> None:
        (self._folder / self._paths[page["id"]]).write_bytes(text.encode())
        self._unfilled.remove(page["id"])

    def add(self, node: Json, paragraphs: Iterable[str]) -> None:
        path = self._folder / str(self.path_of(node))
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="") as file:
            file.writelines(f"{paragraph.rstrip()}\n\n" for paragraph in paragraphs)

    def close(self) -> None:
        """Removes the files of pages that were erased meanwhile."""
        for page_id in self._unfilled:
            (self._folder / self._paths[page_id]).unlink()


def link_name(path: str) -> str:
    """A note from outside Obsidian may have a name that would end a wikilink."""
    name = names.without_extension(path)
    return names.slugify(name) if re.search(r"[\[\]|]", name) else name


def block_id(event: Json) -> str:
    return f"^{event['id'].replace('_', '-')}"


def _file_name(name: str, most: int = _NAME_BYTES) -> str:
    """One step of a path, which neither climbs nor hides."""
    plain = _NOT_IN_FILE_NAMES.sub(" ", name).encode()[:most].decode(errors="ignore")
    return plain.lstrip(".") or "Untitled"


def _title_as_name(title: str) -> str:
    words = _file_name(_NOT_IN_TITLES.sub(" ", title), _TITLE_BYTES).split()
    name = names.without_extension(" ".join(words).strip(". ")) or "Untitled"
    return f"_{name}" if _DEVICE.fullmatch(name) else name
