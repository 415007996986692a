"""The models that one process has loaded. Nothing heavy is imported before the first text."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, Protocol

from pgvector import HalfVector

from graph.embeddings.models import Model, TextRefused
from graph.errors import OceanError, Unavailable

log = logging.getLogger(__name__)

# A text that any working model accepts.
PROBE = "hello"
_QUESTION_SECONDS = 5
_QUESTION_CHARACTERS = 2_000
_RECOVERY_SECONDS = 5
_MOST_DIMENSIONS = 16_000


class _Backend(Protocol):
    async def embed(self, texts: Sequence[str]) -> Any: ...


class Embedder:
    def __init__(
        self, url: str | None = None, api_key: str | None = None, threads: int = 1
    ) -> None:
        """`api_key` is sent to `url` alone, or with no `url` to the chosen model's endpoint."""
        self._url, self._api_key, self._threads = url, api_key, threads
        self._loaded: dict[tuple[str, str | None], LoadedModel] = {}

    def load(self, models: Sequence[Model]) -> list[LoadedModel]:
        """Given all the models in use, in order. It lets go of any other."""
        keyed_url = self._url or next((model.url for model in models), None)
        self._loaded = {
            (model.name, model.url): self._loaded.get((model.name, model.url))
            or LoadedModel(model, self._api_key if model.url == keyed_url else None, self._threads)
            for model in models
        }
        return list(self._loaded.values())


class LoadedModel:
    def __init__(self, model: Model, api_key: str | None, threads: int) -> None:
        self._name, self._url, self._api_key, self._threads = (
            model.name,
            model.url,
            api_key,
            threads,
        )
        self._backend: asyncio.Future[_Backend | str] | None = None
        self._failed_at: float | None = None
        self._recovery: asyncio.Task[None] | None = None

    async def embed(self, texts: Sequence[str]) -> list[HalfVector]:
        """Vectors of unit length, in order. Waits for the model, however long it takes."""
        if self._backend is None:
            self._backend = _in_background(self._open)
        backend = await asyncio.shield(self._backend)
        if isinstance(backend, str):
            self._backend = None
            raise Unavailable(backend)
        return self._checked(await backend.embed(texts), len(texts))

    async def embed_question(self, question: str) -> HalfVector | None:
        """After a failure it gives None at once, until a try in the background has succeeded."""
        if self._failed_at is None:
            try:
                async with asyncio.timeout(_QUESTION_SECONDS):
                    [vector] = await self.embed([question[:_QUESTION_CHARACTERS]])
                return vector
            except (OceanError, TimeoutError) as error:
                log.warning("Recall goes by keywords alone. %s", str(error) or "The model is slow.")
                self._failed_at = 0
        if self._recovery is None and time.monotonic() > self._failed_at + _RECOVERY_SECONDS:
            self._recovery = asyncio.create_task(self._recover())
        return None

    async def _recover(self) -> None:
        try:
            await self.embed([PROBE])
            self._failed_at = None
        except OceanError:
            self._failed_at = time.monotonic()
        finally:
            self._recovery = None

    def _open(self) -> _Backend | str:
        """The backend, or why there is none."""
        try:
            if self._url:
                from graph.embeddings.endpoint import EndpointModel

                return EndpointModel(self._name, self._url, self._api_key)
            from graph.embeddings.local import LocalModel

            return LocalModel(self._name, self._threads)
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            return f"Cannot load the embedding model {self._name}. {cause}"

    def _checked(self, vectors: Any, count: int) -> list[HalfVector]:
        import numpy as np

        if not (
            vectors.ndim == 2
            and len(vectors) == count
            and 0 < vectors.shape[1] <= _MOST_DIMENSIONS
            and np.isfinite(vectors).all()
        ):
            raise TextRefused(f"{self._name} did not give one finite vector for each text.")
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return [HalfVector(vector) for vector in vectors / np.maximum(lengths, 1e-30)]


def _in_background(work: Callable[[], _Backend | str]) -> asyncio.Future[_Backend | str]:
    """A process would wait at its exit for a pool's thread, and a download can take minutes."""
    future: Future[_Backend | str] = Future()
    threading.Thread(target=lambda: future.set_result(work()), daemon=True).start()
    return asyncio.wrap_future(future)
