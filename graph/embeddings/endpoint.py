"""A model behind an OpenAI-compatible `/embeddings` endpoint."""

from collections.abc import Sequence

import numpy as np
import openai
from numpy.typing import NDArray

from graph.embeddings.models import ModelFailed, TextRefused
from graph.errors import OceanError, Unavailable

_TIMEOUT = openai.Timeout(120, connect=5)


class EndpointModel:
    def __init__(self, name: str, url: str, api_key: str | None) -> None:
        self._name = name
        # Without a key here, the SDK would send OPENAI_API_KEY to whatever `url` is.
        self._embeddings = openai.AsyncOpenAI(
            base_url=url, api_key=api_key or "none", timeout=_TIMEOUT, max_retries=0
        ).embeddings

    async def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        try:
            response = await self._embeddings.create(model=self._name, input=list(texts))
            items = sorted(response.data, key=lambda item: item.index or 0)
            return np.array([item.embedding for item in items], np.float32)
        except openai.APIConnectionError as error:
            raise Unavailable(
                f"Cannot reach the endpoint of {self._name}. Start it, or check its URL."
            ) from error
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code) from error
        except (ValueError, TypeError, AttributeError) as error:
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
        if status in (404, 405):
            return ModelFailed(f"{answered} Check the URL and the model's name.")
        return TextRefused(f"{answered} Its log may say why.")
