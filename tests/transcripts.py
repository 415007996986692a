"""Writes transcripts as the harnesses do, and imports them through the API."""

import asyncio
import json
from collections import Counter

from oceandb.client import Client
from oceandb.importers import Options, import_paths

TIME = "2025-05-01T10:00:00.000Z"
RUNS = """{ runs(first: 200) { nodes {
  externalId agent title finished subagent parent { externalId } project { name }
  events(first: 200, includeHidden: true) { nodes { role entryType content abandoned occurredAt } }
} } }"""


class InProcessClient(Client):
    def __init__(self, caller):
        self.caller = caller
        self.loop = asyncio.get_running_loop()
        self.sent = []

    def request(self, document, variables=None, operation_name=None):
        body = json.dumps(variables or {})
        self.sent.append(document + body)
        sending = self.caller.send(document, **json.loads(body))
        return asyncio.run_coroutine_threadsafe(sending, self.loop).result()


class Imported:
    def __init__(self, reports, sent, runs):
        self.counts = sum((report.counts for report in reports), Counter())
        self.problems = [remark for report in reports for remark in report.problems]
        self.warnings = [remark for report in reports for remark in report.warnings]
        self.sent = "\n".join(sent)
        self.runs = {run["externalId"]: run for run in runs}

    def events(self, run=None, abandoned=False):
        runs = [self.runs[run]] if run else self.runs.values()
        listed = [event for each in runs for event in each["events"]["nodes"]]
        return [event for event in listed if event["abandoned"] == abandoned]

    def said(self, role, run=None, abandoned=False):
        return [e["content"] for e in self.events(run, abandoned) if e["role"] == role]


async def imported(caller, *paths, **options):
    client = InProcessClient(caller)
    reports = await asyncio.to_thread(import_paths, client, paths, Options(**options))
    return Imported(reports, client.sent, (await caller.ask(RUNS))["nodes"])


def write(path, *records):
    """Appends the records as JSON lines."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


class Claude:
    """Makes a session's records, each the child of the one before."""

    def __init__(self, session="s1", tip=None, **common):
        self.common = {"sessionId": session, "cwd": "/src/kiln", "timestamp": TIME, **common}
        self.tip = tip
        self.count = 0

    def record(self, kind, **fields):
        self.count += 1
        parent, self.tip = self.tip, f"{self.common['sessionId']}-{id(self)}-{self.count}"
        return {**self.common, "type": kind, "uuid": self.tip, "parentUuid": parent, **fields}

    def user(self, *content, **fields):
        return self.record("user", message=self._message("user", content), **fields)

    def reply(self, *content):
        return self.record("assistant", message=self._message("assistant", content))

    def call(self, name, output, is_error=False, **arguments):
        key = f"toolu_{self.count}"
        result = {"tool_use_id": key, "content": output, "is_error": is_error}
        return (
            self.reply({"type": "tool_use", "id": key, "name": name, "input": arguments}),
            self.user({"type": "tool_result", **result}),
        )

    def queue(self, operation, **fields):
        return {**self.common, "type": "queue-operation", "operation": operation, **fields}

    @staticmethod
    def _message(role, content):
        blocks = [{"type": "text", "text": c} if isinstance(c, str) else c for c in content]
        return {"role": role, "content": blocks}


def envelope(kind, **payload):
    return {"timestamp": TIME, "type": kind, "payload": payload}


def codex_message(role, *texts):
    parts = [{"type": "input_text", "text": text} for text in texts]
    return {"type": "message", "role": role, "content": parts}


def codex_turn(turn, prompt, reply):
    """With every copy that Codex writes."""
    return [
        envelope("event_msg", type="task_started", turn_id=turn),
        envelope("response_item", **codex_message("user", prompt)),
        envelope("event_msg", type="user_message", message=prompt),
        envelope("turn_context", turn_id=turn),
        envelope("event_msg", type="agent_message", message=reply),
        envelope("response_item", **codex_message("assistant", reply)),
        envelope("event_msg", type="task_complete", last_agent_message=reply),
    ]


def gemini_header(session="g1", **fields):
    return {"sessionId": session, "projectHash": "0f" * 32, "startTime": TIME, **fields}


def gemini_message(key, kind, content, **fields):
    return {"id": key, "timestamp": TIME, "type": kind, "content": content, **fields}
