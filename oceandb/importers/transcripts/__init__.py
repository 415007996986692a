"""Agents' transcripts, which become runs."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import batched
from pathlib import Path

from graph.checks import TITLE_CHARACTERS
from graph.errors import BadInput, OceanError
from graph.event_text import storable
from oceandb.client import ApiError, Client
from oceandb.importers.base import Options, Report, printable
from oceandb.importers.routing import NOT_SENT
from oceandb.importers.transcripts.bindings import by_binding
from oceandb.importers.transcripts.discovery import candidates, in_agent_home
from oceandb.importers.transcripts.gemini import GeminiReader
from oceandb.importers.transcripts.records import READ_ERRORS
from oceandb.importers.transcripts.transcript import Transcript, recognise
from oceandb.importers.transcripts.upload import Upload
from oceandb.repository import repository_of

_BOOKMARKS = """
query ($sources: [String!]!, $workspace: ID) {
  bookmarks(sources: $sources, workspaceId: $workspace) { version }
}"""
_BOOKMARK_STATE = _BOOKMARKS.replace("{ version }", "{ state }")
_BOOKMARKS_AT_ONCE = 500


def claims(path: Path) -> bool:
    # A broken or empty file deserves a report if it was named, or lies where transcripts do.
    expected = not path.is_dir() or in_agent_home(path)
    for file in candidates(path):
        try:
            if recognise(file) or (expected and not file.stat().st_size):
                return True
        except (BadInput, *READ_ERRORS):
            if expected:
                return True
    return False


def run(client: Client, path: Path, workspace_id: str | None, options: Options) -> Iterator[Report]:
    report = Report(printable(path), "transcripts")
    send(client, list(_find(path, options, report)), workspace_id, options, report)
    report.counts = +report.counts
    yield report


def send(
    client: Client,
    transcripts: list[Transcript],
    workspace_id: str | None,
    options: Options,
    report: Report,
) -> None:
    """Each goes where the folder that it was made in is bound, and otherwise to `client`."""
    ordered, router = _in_import_order(_without_twins(transcripts, report)), options.router
    if not router:
        _upload_all(client, ordered, workspace_id, options, report)
        return
    unbound, bound = by_binding(ordered, router.folders(), workspace_id is not None, report)
    for binding, group in bound.items():
        try:
            confined = router.client(binding, workspace_id)
            _upload_all(confined, group, binding.workspace_id, options, report)
        except OceanError as error:
            for each in group:
                report.fail(printable(each.path), str(error), NOT_SENT)
    _upload_all(client, unbound, workspace_id, options, report)


def recognised(file: Path, report: Report) -> Transcript | None:
    try:
        transcript = recognise(file)
    except (BadInput, *READ_ERRORS) as error:
        report.fail(printable(file), _reason(error))
        return None
    report.counts["files with no transcript"] += not transcript
    return transcript


def _upload_all(
    client: Client,
    transcripts: Sequence[Transcript],
    workspace_id: str | None,
    options: Options,
    report: Report,
) -> None:
    repository = cache(repository_of)
    for done, (transcript, version) in enumerate(_with_versions(client, transcripts, workspace_id)):
        ended = transcript.path in options.ended
        if version == transcript.version and not ended:
            report.counts["unchanged"] += 1
            continue
        state = None
        if version:
            variables = {"sources": [transcript.source], "workspace": workspace_id}
            state = (client.execute(_BOOKMARK_STATE, variables)["bookmarks"][0] or {}).get("state")
        head, name = transcript.head, printable(transcript.path)
        project = repository(head.folder, head.remote) or head.folder_alias or ""
        project = storable(project[-TITLE_CHARACTERS:]).strip()
        destination = {"workspaceId": workspace_id, "repository": project or None}
        progress = partial(_show_progress, options, report, done, len(transcripts))
        upload = Upload(client, transcript, destination, report.counts, progress)
        try:
            upload.run(state, ended)
            report.counts["read"] += 1
        except READ_ERRORS as error:
            report.fail(name, _reason(error))
        except ApiError as error:
            if error.code not in ("BAD_INPUT", "LIMIT_EXCEEDED", "CONFLICT", "INTERNAL"):
                raise
            report.fail(name, str(error))
        for what, count in upload.skipped.items():
            report.counts[f"{what} left out"] += count
        report.leave_out(name, upload.faults)


def _find(path: Path, options: Options, report: Report) -> Iterator[Transcript]:
    def unreadable(error: OSError) -> None:
        report.fail(printable(error.filename), _reason(error))

    ignored = options.ignored_under(path)
    for file in candidates(path, unreadable):
        if ignored(printable(file)):
            report.counts["ignored"] += 1
        elif transcript := recognised(file, report):
            yield transcript


def _without_twins(transcripts: list[Transcript], report: Report) -> list[Transcript]:
    """Resuming a Gemini CLI document carries it on as a log, beside it."""
    logs = {(t.path.parent, t.head.run) for t in transcripts if t.path.suffix == ".jsonl"}
    kept = [
        each
        for each in transcripts
        if each.reader is not GeminiReader
        or each.path.suffix == ".jsonl"
        or (each.path.parent, each.head.run) not in logs
    ]
    report.counts["files with a newer twin"] += len(transcripts) - len(kept)
    return kept


def _in_import_order(transcripts: Iterable[Transcript]) -> list[Transcript]:
    """Newest first, but an original before its forks, so that it keeps the turns they share."""
    families: dict[str, list[Transcript]] = {}
    for each in sorted(transcripts, key=lambda each: (each.modified, each.path), reverse=True):
        families.setdefault(each.head.lineage or each.head.run, []).append(each)

    def seniority(each: Transcript) -> tuple[bool, float, float]:
        started = each.head.started.timestamp() if each.head.started else 0
        return each.head.parent is not None, started, each.modified

    return [each for family in families.values() for each in sorted(family, key=seniority)]


def _with_versions(
    client: Client, transcripts: Sequence[Transcript], workspace_id: str | None
) -> Iterator[tuple[Transcript, str | None]]:
    """Each transcript, with the version of it that the store last took in."""
    for some in batched(transcripts, _BOOKMARKS_AT_ONCE):
        variables = {"sources": [each.source for each in some], "workspace": workspace_id}
        bookmarks = client.execute(_BOOKMARKS, variables)["bookmarks"]
        yield from zip(some, (mark and mark["version"] for mark in bookmarks), strict=True)


def _show_progress(options: Options, report: Report, done: int, total: int) -> None:
    options.progress(
        f"Transcript {done + 1:,} of {total:,}: {report.counts['new events']:,} events"
    )


def _reason(error: Exception) -> str:
    return f"{error.strerror}." if isinstance(error, OSError) and error.strerror else str(error)
