"""The names that a page answers to, and those that a link asks for."""

import hashlib
import posixpath
import re
import unicodedata
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

from graph import slugs

_KEY_CHARACTERS = 250
_SLUG_CHARACTERS = 200
_SPELLING_CHARACTERS = 100
_NOTE_EXTENSION = re.compile(r"\.(?:md|markdown)$", re.IGNORECASE)


class Rank(IntEnum):
    """When several pages answer to a name, the lowest wins."""

    FILE = 0
    TITLE = 1
    ALIAS = 2
    FOLDER = 3
    FORMER = 4
    DELETED = 5
    STUB = 6


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A name as it is compared: without case, Unicode form, extra space or `.md`."""
    folded = unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold())
    return _bounded(without_extension(" ".join(folded.split())), _KEY_CHARACTERS)


@lru_cache(maxsize=4096)
def slugify(name: str) -> str:
    """A page's slug, which keeps the folders of a path and is never empty."""
    parts = [part for part in name.split("/") if part.strip()] or [name]
    slug = "/".join(slugs.slugify(part) or text_hash(key(part))[:8] for part in parts)
    return _bounded(slug, _SLUG_CHARACTERS)


def spelling(path: str) -> str:
    """The end of a note's path with its letter case, which tells Case.md from case.md."""
    rooted = posixpath.normpath(posixpath.join("/", without_extension(path)))
    return unicodedata.normalize("NFC", rooted)[-_SPELLING_CHARACTERS:]


def place(path: str | None) -> str:
    """Sorts the shortest path first, then by the alphabet. It ends with the path's spelling."""
    return f"{path.count('/'):03}{path[:150].lower()}{spelling(path)}" if path else "000"


def slug_key(slug: str) -> str:
    """The key of a slug as such, which no link can spell."""
    return f"|{slug}"


def leaf(name_key: str) -> str:
    """What a link's name shares with every name it could match, however long their folders."""
    return slugify(name_key.rpartition("/")[2].partition("#")[0][-_SLUG_CHARACTERS // 2 :])


def without_extension(path: str) -> str:
    return _NOTE_EXTENSION.sub("", path) or path


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def of_page(titles: Iterable[str], aliases: Iterable[str], path: str | None) -> dict[str, Rank]:
    """Each key that leads to a page. A key that starts with / is a whole path in its vault."""
    names: dict[str, Rank] = {}
    if path:
        folder, file = posixpath.split(path)
        if folder and key(file) in ("index", "readme"):
            names |= dict.fromkeys(_path_keys(folder), Rank.FOLDER)
    names |= dict.fromkeys(map(key, aliases), Rank.ALIAS)
    for title in titles:
        names |= dict.fromkeys((key(title), key(slugify(title))), Rank.TITLE)
    if path:
        names[key(slugify(without_extension(path)))] = Rank.TITLE
        names |= dict.fromkeys(_path_keys(path), Rank.FILE)
    return names


def asked_for(name: str, folder: str, *, wiki: bool) -> list[str]:
    """The keys that a link in this folder may mean, the likeliest first."""
    beside = key(posixpath.normpath(posixpath.join("/", folder, name)))
    if is_path(name):
        return [beside] if _stays_inside(name, folder) else []
    anywhere = key(name.rstrip("/"))
    from_root = key(f"/{name.rstrip('/')}")
    return [from_root, beside, anywhere] if wiki else [beside, from_root, anywhere]


def is_path(name: str) -> bool:
    return name.startswith(("/", "./", "../"))


def _stays_inside(name: str, folder: str) -> bool:
    return posixpath.normpath(posixpath.join(folder, name)).partition("/")[0] != ".."


def _path_keys(path: str) -> list[str]:
    parts = path.split("/")
    return [key(f"/{path}"), *(key("/".join(parts[start:])) for start in range(len(parts)))]


def _bounded(text: str, most: int) -> str:
    """Index entries have a size limit. The end is kept, where a path has its file name."""
    return text if len(text) <= most else f"{text_hash(text)[:12]}-{text[13 - most :]}"
