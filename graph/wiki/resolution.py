"""Which page a link leads to. Saving, importing and reading all ask here."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from graph.database import Session
from graph.markdown.references import Reference, split_target
from graph.queries import queries
from graph.wiki import names
from graph.wiki.names import Rank
from graph.wiki.state import Page

_WHOLE, _EXACT, _AS_SLUG = range(3)
# Only known kinds of file, since a note may well be called Node.js.
_ATTACHMENT = re.compile(
    r"\.(?:png|jpe?g|gif|bmp|svg|webp|avif|heic|tiff?|ico|mp3|wav|m4a|ogg|opus|flac|3gp|mp4|webm"
    r"|ogv|mov|mkv|avi|pdf|epub|docx?|xlsx?|pptx?|od[tsp]|rtf|txt|csv|tsv|json|ya?ml|xml|html?"
    r"|zip|gz|tar|7z|canvas|base|excalidraw|drawio|ipynb)$",
    re.IGNORECASE,
)


class Question(NamedTuple):
    """All that decides where a link leads."""

    scope: str
    folder: str
    target: str
    wiki: bool

    @classmethod
    def of(cls, page: Page, reference: Reference) -> Question:
        return cls(page.scope, page.folder, reference.target, reference.wiki)

    def keys(self) -> list[tuple[str, int]]:
        """The names to try, in order, each with how loosely it fits."""
        name, fragment = split_target(self.target)
        # A note may have a # in its name.
        whole = [self.target] if fragment and "/" not in fragment else []
        found = [
            (key, looseness)
            for looseness, texts in ((_WHOLE, whole), (_EXACT, [name]))
            for text in texts
            for key in names.asked_for(text, self.folder, wiki=self.wiki)
        ]
        if not names.is_path(name):
            found.append((names.key(names.slugify(names.without_extension(name))), _AS_SLUG))
        return found

    def spelled_keys(self) -> list[tuple[str, str, int]]:
        """As `keys`, each with the link's own spelling of it."""
        name = names.spelling(split_target(self.target)[0])
        return [
            (key, names.spelling(self.target) if fit == _WHOLE else name, fit)
            for key, fit in dict.fromkeys(self.keys())
        ]

    def leaf(self) -> str | None:
        keys = names.asked_for(split_target(self.target)[0], self.folder, wiki=self.wiki)
        return names.leaf(keys[0]) if keys else None

    def stub(self) -> tuple[str, list[str]] | None:
        """The title and names of a page that is missing. None for a link to some other file."""
        name = split_target(self.target)[0]
        title = names.without_extension(name)
        is_note = not _ATTACHMENT.search(name) if self.wiki else self.scope and title != name
        keys = [key for key, looseness in self.keys() if looseness != _WHOLE]
        if not is_note or not keys:
            return None
        if names.is_path(name):
            return posixpath.normpath(posixpath.join(self.folder, title)).strip("/") or title, keys
        return title, keys[-2:]


class Answer(NamedTuple):
    page_id: str
    # The link's `#` turned out to be part of the page's name.
    whole: bool = False


async def resolve(
    db: Session, workspace_id: str, questions: Iterable[Question]
) -> dict[Question, Answer]:
    """An answer for each question that has one."""
    keys = {question: question.spelled_keys() for question in set(questions)}
    asked = {
        (key, question.scope, spelling)
        for question, tried in keys.items()
        for key, spelling, _ in tried
    }
    if not asked:
        return {}
    matches = defaultdict(list)
    columns = zip(*asked, strict=True)
    for row in await db.fetch(queries.resolve_names, workspace_id, *columns, Rank.STUB):
        matches[row["name"], row["scope"], row["spelling"]].append(row)

    answers = {}
    for question, tried in keys.items():
        candidates = [
            (rank == Rank.STUB, row["outside"], looseness, rank, row["miscased"], turn, row["id"])
            for turn, (key, spelling, looseness) in enumerate(tried)
            for row in matches.get((key, question.scope, spelling), ())
            for rank in [row["rank"]]
        ]
        if candidates:
            _, _, looseness, *_, page_id = min(candidates)
            answers[question] = Answer(page_id, looseness == _WHOLE)
    return answers


async def misled_pages(db: Session, workspace_id: str, leaves: Collection[str]) -> set[str]:
    """The pages with a link that leads elsewhere now that names with these leaves have changed."""
    rows = await db.fetch(queries.references_to_names, workspace_id, list(leaves)) if leaves else []
    questions = [
        Question(
            row["vault_id"] or "",
            posixpath.dirname(row["source_path"] or ""),
            row["target"],
            row["wiki"],
        )
        for row in rows
    ]
    answers = await resolve(db, workspace_id, questions)
    now = {question: answer.page_id for question, answer in answers.items()}
    return {
        row["page_id"]
        for row, q in zip(rows, questions, strict=True)
        if now.get(q) != row["led_to"]
    }
