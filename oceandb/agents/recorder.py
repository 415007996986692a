"""Imports the transcripts that hooks have queued, and any that they missed."""

import fcntl
import json
import logging
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from graph.errors import OceanError
from oceandb.agents.connection import Agent, connected_agents
from oceandb.importers import transcripts
from oceandb.importers.base import Options, Report
from oceandb.importers.routing import NOT_SENT, Router
from oceandb.importers.transcripts.discovery import candidates
from oceandb.settings import load_settings

# A transcript may be written this long after the hook that names it.
_LAG_SECONDS = 1.5
# File systems round the times of changes.
_SLACK_SECONDS = 2

log = logging.getLogger(__name__)

# When each of some files last changed.
Stamps = dict[Path, float]


def record_all() -> None:
    """Runs until the queues are quiet. Standard output is the lock, which the hook took."""
    settings, lock = load_settings(), sys.stdout.buffer
    while True:
        seen: Stamps = {}
        for agent in connected_agents(settings):
            queued = _stamps(agent.queue.glob("*.json"))
            named = _events_by_transcript(queued)
            seen |= dict.fromkeys(named, 0) | _stamps(named) | queued
            try:
                if _record(agent, named):
                    for entry, _ in queued.items() & _stamps(queued).items():
                        entry.unlink()
            except (OceanError, OSError) as error:
                log.error("%s: %s The next hook tries again.", agent.name, error)
        time.sleep(_LAG_SECONDS)
        # Released before the last look, so that no hook finds it taken and is then overlooked.
        fcntl.flock(lock, fcntl.LOCK_UN)
        queues = (agent.queue.glob("*.json") for agent in connected_agents(settings))
        now = _stamps([*seen, *(entry for queue in queues for entry in queue)])
        if now.items() <= seen.items():
            return
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return


def _events_by_transcript(entries: Iterable[Path]) -> dict[Path, dict[str, str]]:
    events = {}
    for entry in entries:
        # One that names no file still asks for catching up.
        with suppress(OSError, ValueError, TypeError):
            event = json.loads(entry.read_bytes())
            events[Path(event["transcript_path"]).expanduser().resolve()] = event
    return events


def _record(agent: Agent, named: dict[Path, dict[str, str]]) -> bool:
    """False if something could not be sent, and so must be tried again."""
    began = time.time() - _SLACK_SECONDS
    caught_up = agent.connection.read().get("caught_up", {})
    files = set(filter(os.path.isfile, named))
    for folder, until in caught_up.items():
        files |= {file for file, at in _stamps(candidates(Path(folder))).items() if at >= until}

    report, found = Report(agent.name, "transcripts"), []
    for file in sorted(files):
        if transcript := transcripts.recognised(file, report):
            transcript.head.folder = transcript.head.folder or named.get(file, {}).get("cwd")
            found.append(transcript)
    ended = {path for path, event in named.items() if event["hook_event_name"] == "SessionEnd"}
    if found:
        with agent.client(None) as client, Router(agent.settings.home, agent.client) as router:
            transcripts.send(client, found, None, Options(router=router, ended=ended), report)
    for remark in (*report.problems, *report.warnings):
        log.warning("%s: %s", remark.path, remark.message)
    if report.counts[NOT_SENT]:
        return False
    with agent.connection.edit() as connection:
        for folder in caught_up.keys() & connection.get("caught_up", {}).keys():
            connection["caught_up"][folder] = max(began, connection["caught_up"][folder])
    return True


def _stamps(files: Iterable[Path]) -> Stamps:
    found = {}
    for file in files:
        with suppress(OSError):
            found[file] = file.stat().st_mtime
    return found
