"""Sentences as unit vectors, whose dot product says how close their meanings are."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from emanata.pretrained import hub_model
from emanata.pretrained.threads import thread_count

ENCODER = "Xenova/all-MiniLM-L6-v2"
_GRAPH = "onnx/model_quantized.onnx"
_MAX_TOKENS = 128


def meanings(texts: Sequence[str]) -> np.ndarray:
    """A row for each text."""
    return np.array([meaning(text) for text in texts]).reshape(len(texts), len(meaning("")))


@functools.lru_cache(maxsize=4096)
def meaning(text: str) -> np.ndarray:
    tokenizer, session = _encoder()
    tokens = np.array([tokenizer.encode(text).ids], np.int64)
    feed = {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
    }
    vector = session.run(None, feed)[0][0].mean(axis=0)
    return vector / np.linalg.norm(vector)


@functools.cache
def _encoder() -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    folder = hub_model(ENCODER, ("tokenizer.json", _GRAPH))
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    return tokenizer, onnxruntime.InferenceSession(
        folder / _GRAPH, options, providers=["CPUExecutionProvider"]
    )
