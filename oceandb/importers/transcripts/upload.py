"""Sends what is new in one transcript, a batch at a time."""

import json
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from graph.checks import NAME_CHARACTERS, TITLE_CHARACTERS
from graph.event_text import TOOL_CHARACTERS, storable, stored_text
from oceandb.client import Client
from oceandb.importers.transcripts.reader import Event, Item, Reader, Rewind, digest
from oceandb.importers.transcripts.records import Records
from oceandb.importers.transcripts.transcript import Transcript

MESSAGE_CHARACTERS = 1_000_000
_BATCH_ITEMS = 400
_BATCH_CHARACTERS = 1_000_000
# A run that has been silent for this long is taken to be over.
_QUIET_SECONDS = 600
_RECORD = """
mutation ($inputs: [RunInput!]!, $bookmark: BookmarkInput) {
  recordRuns(inputs: $inputs, bookmark: $bookmark) { created added replayed abandoned }
}"""


class Upload:
    def __init__(
        self,
        client: Client,
        transcript: Transcript,
        destination: dict[str, str | None],
        counts: Counter[str],
        on_batch: Callable[[], None],
    ) -> None:
        """`destination` holds the `workspaceId` and `repository` of the file's runs."""
        self.skipped: Counter[str] = Counter()
        self.faults: Counter[str] = Counter()
        self._client = client
        self._transcript = transcript
        self._destination = destination
        self._counts = counts
        self._on_batch = on_batch
        self._inputs: dict[str, dict[str, Any]] = {}
        self._items = self._characters = 0
        self._has_events = False
        self._time = transcript.head.started or datetime.fromtimestamp(transcript.modified, UTC)

    def run(self, state: str | None, ended: bool) -> None:
        """`state` is what the last import of the file left in its bookmark."""
        transcript = self._transcript
        saved = json.loads(state) if state else None
        with Records(transcript.path, self.faults) as records:
            memo = saved["memo"] if saved and records.resume(saved["offset"], saved["seal"]) else {}
            self._has_events = bool(memo)
            reader = transcript.reader(transcript.path, transcript.head, self.skipped, memo)
            for record in records:
                for item in reader.read(record):
                    if self._items >= _BATCH_ITEMS or self._characters >= _BATCH_CHARACTERS:
                        self._send()
                    self._add(item)
            if records.complete:
                for item in reader.finish():
                    self._add(item)
                state = _state(records, reader) or state
        if not self._has_events:
            # A title alone makes no run. It is read again when the file has more.
            self._inputs, state = {}, None
        elif ended:
            self._input(transcript.head.run)["finished"] = True
        bookmark = {"source": transcript.source, "version": transcript.version, "state": state}
        self._send(bookmark | {"workspaceId": self._destination["workspaceId"]})

    def _input(self, run: str) -> dict[str, Any]:
        head = self._transcript.head
        if run not in self._inputs:
            self._inputs[run] = self._destination | {
                "externalId": _key(run),
                "agent": self._transcript.reader.agent,
                "parentExternalId": _parent(run, head.run, head.parent),
                "occurredAt": head.started and head.started.isoformat(),
                "sharedEventIds": self._transcript.reader.forks,
                "events": [],
                "rewinds": [],
            }
        return self._inputs[run]

    def _add(self, item: Item) -> None:
        run = self._input(item.run)
        if isinstance(item, Event):
            run["events"].append(self._event(item))
            self._has_events = True
            self._items += 1
        elif isinstance(item, Rewind):
            run["rewinds"].append({"first": _key(item.first), "last": _key(item.last)})
            self._items += 1
        else:
            run["title"] = storable(item.text.strip()[:TITLE_CHARACTERS])

    def _event(self, event: Event) -> dict[str, str | None]:
        role, entry_type = event.kind.value
        most = TOOL_CHARACTERS if role == "TOOL" else MESSAGE_CHARACTERS
        text = event.text
        if len(text) > most:
            # The server would cut tool text too, but only after it had all been sent.
            text = stored_text(text, entry_type, event.tool, most)
            self.skipped[f"middles of texts over {most:,} characters"] += 1
        self._characters += len(text)
        self._time = event.time or self._time
        return {
            "externalId": _key(event.id),
            "role": role,
            "entryType": entry_type,
            "content": storable(text),
            "tool": event.tool and _key(event.tool),
            "actor": event.actor and _key(event.actor),
            "occurredAt": self._time.isoformat(),
        }

    def _send(self, bookmark: dict[str, str | None] | None = None) -> None:
        inputs = list(self._inputs.values())
        self._inputs, self._items, self._characters = {}, 0, 0
        if bookmark and time.time() - self._time.timestamp() > _QUIET_SECONDS:
            inputs = [run | {"finished": True} for run in inputs]
        answer = self._client.execute(_RECORD, {"inputs": inputs, "bookmark": bookmark})
        for recording in answer["recordRuns"]:
            self._counts["new runs"] += recording["created"]
            self._counts["new events"] += recording["added"]
            self._counts["events replayed in a fork"] += recording["replayed"]
            self._counts["events rewound"] += recording["abandoned"]
        self._on_batch()


def _state(records: Records, reader: Reader) -> str | None:
    if not reader.resumable:
        return None
    return json.dumps(
        {"offset": records.offset, "seal": records.seal(), "memo": asdict(reader.memo)}
    )


def _parent(run: str, own: str, own_parent: str | None) -> str | None:
    parent = own_parent if run == own else run.rpartition("/")[0] or None
    return parent and _key(parent)


def _key(text: str) -> str:
    """An id or a name, made to fit."""
    if len(text) > NAME_CHARACTERS or text != text.strip():
        text = f"{text.strip()[: NAME_CHARACTERS // 2]}…{digest(text)}"
    return storable(text)
