"""A model behind an OpenAI-compatible `/embeddings` endpoint."""

from collections.abc import Sequence

import httpx
import numpy as np
import orjson
from numpy.typing import NDArray

from graph.embeddings.models import ModelFailed, TextRefused
from graph.errors import OceanError, Unavailable

_TIMEOUT = httpx.Timeout(120, connect=5)


class EndpointModel:
    def __init__(self, name: str, url: str, api_key: str | None) -> None:
        self._name, self._url = name, f"{url}/embeddings"
        self._http = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {api_key}"} if api_key else None,
            timeout=_TIMEOUT,
            # A proxy must not be shown text that is meant for this machine.
            trust_env=httpx.URL(url).host not in ("localhost", "127.0.0.1", "::1"),
        )

    async def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        try:
            response = await self._http.post(self._url, json={"model": self._name, "input": texts})
        except httpx.RequestError as error:
            raise Unavailable(
                f"Cannot reach the endpoint of {self._name}. Start it, or check its URL."
            ) from error
        if not response.is_success:
            raise self._refusal(response.status_code)
        try:
            items = sorted(orjson.loads(response.content)["data"], key=lambda i: i.get("index", 0))
            return np.array([item["embedding"] for item in items], np.float32)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise ModelFailed(
                f"The endpoint of {self._name} did not answer with embeddings. Check its URL."
            ) from error

    def _refusal(self, status: int) -> OceanError:
        # The answer's own text may quote the key.
        answered = f"The endpoint of {self._name} answered HTTP {status}."
        if status in (408, 429, 502, 503, 504):
            return Unavailable(f"{answered} It is busy or over its quota.")
        if status in (401, 403):
            return ModelFailed(f"{answered} Check OCEANDB_EMBEDDING_API_KEY.")
        if status < 400 or status in (404, 405):
            return ModelFailed(f"{answered} Check the URL and the model's name.")
        return TextRefused(f"{answered} Its log may say why.")
