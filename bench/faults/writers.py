"""Clients that send each write, with its key, until it is acknowledged."""

import itertools
import random
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

_ADD_ENTRIES = "mutation($input: [EntryInput!]!) { addEntries(inputs: $input) { id } }"
_RECORD_RUN = "mutation($input: RunInput!) { recordRun(input: $input) { id } }"
_DECISION = "We decided to use Store{key} for the {key} service."
_REMARK = "How did build {key} go?"
# Each decision becomes a memory, which takes far longer than its write.
_SHARE_OF_DECISIONS = 0.05
_SHARE_OF_RUNS = 0.1
_SHARE_SENT_TWICE = 0.1
_ANSWER_SECONDS = 90
_LAST_WRITE_SECONDS = 120


class Writers:
    def __init__(self, client: httpx.Client, count: int) -> None:
        self.count = count
        # The texts of each write, with the ids that came back: the entries', or the run's.
        self.acknowledged: list[tuple[list[str], list[str]]] = []
        self.retries: Counter[str] = Counter()
        self.problems: set[str] = set()
        self.stopping, self.giving_up = threading.Event(), threading.Event()
        self._client = client

    def write(self, name: str, rng: random.Random) -> None:
        for number in itertools.count():
            keys = [f"{name}n{number}p{part}" for part in range(rng.choice([1, 1, 1, 4]))]
            text = _DECISION if rng.random() < _SHARE_OF_DECISIONS else _REMARK
            texts = [text.format(key=key) for key in keys]
            request = _request(keys, texts, as_run=rng.random() < _SHARE_OF_RUNS)
            if not (ids := self._insist(request)):
                self.problems.add(f"{keys[0]} was never acknowledged.")
                return
            self.acknowledged.append((texts, ids))
            if rng.random() < _SHARE_SENT_TWICE and self._insist(request) != ids:
                self.problems.add(f"{keys[0]} got other ids when it was sent again.")
            if self.stopping.wait(rng.uniform(0, 0.2)):
                return

    def _insist(self, request: dict[str, Any]) -> list[str] | None:
        while not self.giving_up.is_set():
            try:
                response = self._client.post("/graphql", json=request)
            except httpx.TransportError as error:
                self.retries[type(error).__name__] += 1
                if isinstance(error, httpx.ReadTimeout):
                    self.problems.add("A request hung.")
            else:
                answer = response.json()
                if "errors" not in answer:
                    [made] = answer["data"].values()
                    return [node["id"] for node in (made if isinstance(made, list) else [made])]
                code = answer["errors"][0]["extensions"]["code"]
                self.retries[code] += 1
                if code != "UNAVAILABLE":
                    self.problems.add(f"A write got {code}: {answer['errors'][0]['message']}")
            time.sleep(0.25)
        return None


def _request(keys: list[str], texts: list[str], *, as_run: bool) -> dict[str, Any]:
    parts = zip(keys, texts, strict=True)
    if as_run:
        events = [{"externalId": key, "role": "USER", "content": text} for key, text in parts]
        run = {"externalId": keys[0], "agent": "faults", "events": events, "finished": True}
        return {"query": _RECORD_RUN, "variables": {"input": run}}
    entries = [{"idempotencyKey": key, "content": text} for key, text in parts]
    return {"query": _ADD_ENTRIES, "variables": {"input": entries}}


@contextmanager
def writing(url: str, token: str, count: int, seed: int) -> Iterator[Writers]:
    with httpx.Client(
        base_url=url,
        headers={"Authorization": f"Bearer {token}"},
        timeout=_ANSWER_SECONDS,
        limits=httpx.Limits(max_keepalive_connections=0),
        trust_env=False,
    ) as client:
        writers = Writers(client, count)
        threads = [
            threading.Thread(target=writers.write, args=(f"c{n}", random.Random(f"{seed} {n}")))
            for n in range(count)
        ]
        for thread in threads:
            thread.start()
        try:
            yield writers
            writers.stopping.set()
            deadline = time.monotonic() + _LAST_WRITE_SECONDS
            for thread in threads:
                thread.join(deadline - time.monotonic())
        finally:
            writers.giving_up.set()
            for thread in threads:
                thread.join()
