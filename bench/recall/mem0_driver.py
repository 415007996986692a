"""Runs in mem0's own environment: one JSON request a line in, one answer a line out.

Arguments: a PostgreSQL URL, and the folder of the embedding model.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from mem0 import Memory
from tokenizers import Tokenizer


class OnnxEmbedder:
    """The model that OceanDB runs, in mem0's process, so that it pays for no HTTP call."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._session = onnxruntime.InferenceSession(str(folder / "onnx/model_quantized.onnx"))

    def embed(self, text: str, *_: object) -> Any:
        ids = np.array([self._tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return (vector / np.linalg.norm(vector)).tolist()


def main() -> None:
    url, folder = sys.argv[1:]
    # Neither is called: `infer=False` needs no language model, and the embedder is replaced.
    unused = {"provider": "openai", "config": {"api_key": "none"}}
    vectors = {"connection_string": url, "embedding_model_dims": 384}
    memory = Memory.from_config(
        {
            "llm": unused,
            "embedder": unused,
            "vector_store": {"provider": "pgvector", "config": vectors},
        }
    )
    memory.embedding_model = OnnxEmbedder(Path(folder))
    turn_ids = {}
    for line in sys.stdin:
        request = json.loads(line)
        if turns := request.get("turns"):
            messages = [{"role": "user", "name": name, "content": text} for _, name, text in turns]
            added = memory.add(messages, user_id=request["user"], infer=False)["results"]
            turn_ids.update({made["id"]: turn[0] for made, turn in zip(added, turns, strict=True)})
            found = []
        else:
            scope = {"user_id": request["user"]}
            found = memory.search(request["question"], top_k=10, filters=scope)["results"]
        print(json.dumps([turn_ids[each["id"]] for each in found]), flush=True)


main()
