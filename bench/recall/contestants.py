"""OceanDB and its peers behind one interface. The peers are installed in the download cache."""

import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import httpx

from bench import servers, timing
from bench.loading import cache_folder
from bench.recall.locomo import Turn
from graph.embeddings import local, models

_REQUIREMENTS = {
    "mem0": ["mem0ai==2.2.1", "psycopg[binary,pool]", "onnxruntime", "tokenizers<1"],
    "hindsight": ["hindsight-api-slim[local-onnx]==1.2.0"],
}
_NO_TELEMETRY = {
    "MEM0_TELEMETRY": "False",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "OTEL_SDK_DISABLED": "true",
    "DO_NOT_TRACK": "1",
}


class Contestant(Protocol):
    def add(self, conversation: str, sitting: Sequence[Turn]) -> None: ...

    def wait_until_searchable(self) -> None: ...

    def ask(self, conversation: str, question: str) -> Sequence[str | None]:
        """The ids of the ten best turns. Anything else that takes a place is None."""


class OceanDB:
    def __init__(self, connection: timing.Connection, token: str) -> None:
        self._connection, self._token = connection, token
        self._workspaces: dict[str, str] = {}

    def add(self, conversation: str, sitting: Sequence[Turn]) -> None:
        if conversation not in self._workspaces:
            made = self._execute('mutation { createWorkspace(name: "Talk") { id } }')
            self._workspaces[conversation] = made["createWorkspace"]["id"]
        events = [
            {"externalId": turn.id, "role": "USER", "content": turn.text, "actor": turn.speaker}
            | {"occurredAt": turn.at.isoformat()}
            for turn in sitting
        ]
        run = {"externalId": sitting[0].id, "agent": "chat", "events": events, "finished": True}
        self._execute(
            "mutation($run: RunInput!) { recordRun(input: $run) { id } }",
            {"run": run | {"workspaceId": self._workspaces[conversation]}},
        )

    def wait_until_searchable(self) -> None:
        while not self._execute('{ recall(query: "") { complete } }')["recall"]["complete"]:
            time.sleep(0.05)

    def wait_until_idle(self) -> None:
        """Extraction too, so that the memories it makes compete with the turns."""
        counts = "{ jobCounts { pending running } }"
        while any(self._execute(counts)["jobCounts"].values()):
            time.sleep(0.2)

    def ask(self, conversation: str, question: str) -> list[str | None]:
        found = self._execute(
            """query($question: String!, $workspace: ID) {
                recall(query: $question, filter: {workspaceId: $workspace}) {
                    hits { node { ... on Entry { externalId content } } } } }""",
            {"question": question, "workspace": self._workspaces[conversation]},
        )
        return [hit["node"].get("externalId") for hit in found["recall"]["hits"]]

    def _execute(self, document: str, variables: dict[str, object] | None = None) -> Any:
        return self._connection.ask(timing.request(self._token, document, variables or {}))


class Mem0:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def add(self, conversation: str, sitting: Sequence[Turn]) -> None:
        turns = [(turn.id, turn.speaker, f"{turn.speaker}: {turn.text}") for turn in sitting]
        self._call(user=conversation, turns=turns)

    def wait_until_searchable(self) -> None:
        """Adding returns when it is done."""

    def ask(self, conversation: str, question: str) -> Any:
        return self._call(user=conversation, question=question)

    def _call(self, **request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


class Hindsight:
    def __init__(self, http: httpx.Client) -> None:
        self._http = http
        # By text, since some of its results come without their metadata.
        self._turn_ids: dict[tuple[str, str], str] = {}

    def add(self, conversation: str, sitting: Sequence[Turn]) -> None:
        items = []
        for turn in sitting:
            text = f"{turn.speaker}: {turn.text}"
            self._turn_ids[conversation, text] = turn.id
            items.append({"content": text, "timestamp": turn.at.isoformat()})
        self._post(f"{conversation}/memories", items=items)

    def wait_until_searchable(self) -> None:
        """Adding returns when it is done."""

    def ask(self, conversation: str, question: str) -> list[str | None]:
        found = self._post(f"{conversation}/memories/recall", query=question, max_tokens=1024)
        return [self._turn_ids.get((conversation, each["text"])) for each in found["results"][:10]]

    def _post(self, path: str, **body: object) -> Any:
        return self._http.post(f"/v1/default/banks/{path}", json=body).raise_for_status().json()


@contextmanager
def oceandb(database_url: str, token: str) -> Iterator[OceanDB]:
    with servers.oceandb(database_url) as server, timing.Connection(server.url) as connection:
        yield OceanDB(connection, token)


@contextmanager
def mem0(database_url: str) -> Iterator[Mem0]:
    driver = Path(__file__).with_name("mem0_driver.py")
    command = [installed("mem0") / "python", "-P", driver, database_url, _model_folder()]
    with tempfile.TemporaryDirectory() as home:
        variables = {"MEM0_DIR": home, "OPENAI_BASE_URL": "http://127.0.0.1:9"}
        with subprocess.Popen(
            [str(part) for part in command],
            env=os.environ | _NO_TELEMETRY | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            yield Mem0(process)


@contextmanager
def hindsight(database_url: str) -> Iterator[Hindsight]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "DATABASE_URL": database_url,
        "HOST": "127.0.0.1",
        "PORT": str(port),
        "LOG_LEVEL": "warning",
        "MCP_ENABLED": "false",
        "LLM_PROVIDER": "none",
        "RERANKER_PROVIDER": "rrf",
        "ENABLE_RERANKING": "false",
        "EMBEDDINGS_PROVIDER": "onnx",
        "EMBEDDINGS_ONNX_MODEL_PATH": str(_model_folder() / "onnx/model_quantized.onnx"),
        "EMBEDDINGS_ONNX_TOKENIZER_NAME_OR_PATH": str(_model_folder()),
        "EMBEDDINGS_ONNX_QUERY_PREFIX": "",
        "EMBEDDINGS_ONNX_PASSAGE_PREFIX": "",
    }
    variables = {f"HINDSIGHT_API_{name}": value for name, value in settings.items()}
    with (
        servers.started([installed("hindsight") / "hindsight-api"], _NO_TELEMETRY | variables),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False) as http,
    ):
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        yield Hindsight(http)


def installed(peer: str) -> Path:
    """The `bin` folder of the peer's own environment."""
    folder = cache_folder() / peer
    subprocess.run(["uv", "venv", "--quiet", "--allow-existing", folder], check=True)
    install = ["uv", "pip", "install", "--quiet", "--python", str(folder)]
    subprocess.run([*install, *_REQUIREMENTS[peer]], check=True)
    return folder / "bin"


def _model_folder() -> Path:
    return local.from_hub(models.DEFAULT_MODEL)
