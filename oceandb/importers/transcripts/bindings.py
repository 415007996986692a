"""Sorts transcripts by the rules of the folders that their runs began in."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from oceandb.folders import Binding, Folders
from oceandb.importers.base import Report, printable
from oceandb.importers.transcripts.discovery import in_agent_home
from oceandb.importers.transcripts.transcript import Transcript
from oceandb.repository import repository_of


def by_binding(
    transcripts: Iterable[Transcript], folders: Folders, has_workspace: bool, report: Report
) -> tuple[list[Transcript], dict[Binding, list[Transcript]]]:
    """Those of no bound folder, and those of each. The excluded ones are only counted."""
    if not folders.rules:
        return list(transcripts), {}
    rule_for, is_at_home = cache(folders.rule_for), cache(in_agent_home)
    unbound: list[Transcript] = []
    bound: dict[Binding, list[Transcript]] = {}
    for transcript in transcripts:
        head, place, rule = transcript.head, transcript.path.parent, None
        if head.folder and Path(head.folder).is_absolute() and "\0" not in head.folder:
            rule = rule_for(head.folder, repository_of(None, head.remote))
        elif head.folder_alias:
            rule = folders.rule_for_hash(head.folder_alias.rpartition("-")[2])
        # A copy that is kept among a customer's files is theirs, wherever it was made.
        if not rule and not is_at_home(place):
            rule = rule_for(place)

        if rule and rule.excluded:
            report.counts["from excluded folders"] += 1
        elif rule and rule.binding:
            bound.setdefault(rule.binding, []).append(transcript)
        elif rule or head.folder or has_workspace or not head.folder_alias:
            unbound.append(transcript)
        else:
            report.fail(
                printable(transcript.path),
                "This does not say which folder it was made in, and some are bound or excluded. "
                "Import it with --workspace.",
                "from unknown folders",
            )
    return unbound, bound
