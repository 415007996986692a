"""A sentence-embedding model in ONNX format, from the Hugging Face hub or from a folder."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

# Both libraries read these as they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
import orjson
from numpy.typing import NDArray
from tokenizers import Tokenizer

from graph.embeddings.models import TextRefused

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_WINDOW_TOKENS = 512
# A batch this small stays in the processor's cache. Larger ones are slower for each text.
_BATCH_TOKENS = 512


class LocalModel:
    def __init__(self, name: str, threads: int) -> None:
        """Blocks while it downloads and loads. With 0 `threads` it uses every core."""
        folder = Path(name) if Path(name).is_absolute() else from_hub(name)
        weights = _weights_in(folder)
        if weights is None:
            raise FileNotFoundError(f"It has no {_TOKENIZER} beside one of {', '.join(_WEIGHTS)}.")
        tokenizer = Tokenizer.from_file(folder / _TOKENIZER)
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        pooling = folder / _POOLING
        self._pools_first_token = pooling.exists() and bool(
            orjson.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
        )

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Idle threads would spin on cores that requests need.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            str(weights), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [made.name for made in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    async def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        try:
            return await asyncio.to_thread(self._embed, texts)
        except Exception as error:  # The runtime's errors share no narrower base.
            raise TextRefused(f"The embedding model failed: {error!r}") from error

    def _embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        windows = [
            (position, window)
            for position, text in enumerate(texts)
            for window in _windows(self._tokenizer.encode(text).ids)
        ]
        # Texts of like length go together, so that little of a batch is padding.
        windows.sort(key=lambda placed: -len(placed[1]))
        pooled: list[NDArray[np.float32]] = []
        while (start := len(pooled)) < len(windows):
            batch = windows[start : start + max(_BATCH_TOKENS // len(windows[start][1]), 1)]
            pooled.extend(self._pool([window for _, window in batch]))
        vectors = np.zeros((len(texts), len(pooled[0])), np.float32)
        for (position, _), vector in zip(windows, pooled, strict=True):
            vectors[position] += vector
        return vectors

    def _pool(self, batch: Sequence[list[int]]) -> NDArray[np.float32]:
        ids = np.zeros((len(batch), len(batch[0])), np.int64)
        mask = np.zeros_like(ids)
        for row, window in enumerate(batch):
            ids[row, : len(window)] = window
            mask[row, : len(window)] = 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        output: NDArray[np.float32]
        [output] = self._session.run([self._output], {name: inputs[name] for name in self._inputs})
        if output.ndim == 2:
            return output
        if self._pools_first_token:
            return output[:, 0]
        sums: NDArray[np.float32] = mask[:, None].astype(np.float32) @ output
        return sums[:, 0]


def _windows(ids: list[int]) -> list[list[int]]:
    """A text too long for the model is read in parts, each between its start and end markers."""
    if len(ids) <= _WINDOW_TOKENS:
        return [ids or [0]]
    first, *body, last = ids
    step = _WINDOW_TOKENS - 2
    return [[first, *body[start : start + step], last] for start in range(0, len(body), step)]


def _weights_in(folder: Path) -> Path | None:
    found = (folder / name for name in _WEIGHTS if (folder / name).is_file())
    return next(found, None) if (folder / _TOKENIZER).is_file() else None


def from_hub(name: str) -> Path:
    """The model's folder in the hub's cache. Once it is there, the hub is not asked again."""
    import huggingface_hub as hub
    from huggingface_hub import constants

    cached = hub.try_to_load_from_cache(name, _TOKENIZER)
    if isinstance(cached, str) and _weights_in(Path(cached).parent):
        return Path(cached).parent
    # A mirror may ask for a timeout of years, and the hub's HTTP client overflows at 25 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
    folder = Path(hub.hf_hub_download(name, _TOKENIZER)).parent
    offered = hub.list_repo_files(name)
    # The weights come last, since they mark the download as whole.
    for choices in ([_POOLING], _WEIGHTS):
        if file := next((choice for choice in choices if choice in offered), None):
            hub.hf_hub_download(name, file)
    return folder
