"""Any causal model of transformers, on a GPU or on the processor."""

import copy
import inspect
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoModelForCausalLM

from emanata.errors import ModelError
from emanata.pretrained.devices import has_bfloat16
from emanata.pretrained.loading import pretrained
from emanata.writer.networks import Parts

_CAUSAL = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
_OWN_STATE = ("minimax", "recurrent_gemma", "reformer", "rwkv", "xlnet", "xlstm")  # not in a `Cache`


def check_config(config: Any, name: str) -> None:
    """Refuse a model that could not be run, by its settings alone."""
    if not any(kind.endswith(_CAUSAL) for kind in config.architectures or _CAUSAL):
        raise ValueError(f"it is a {config.architectures[0]}")
    if type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING or config.is_encoder_decoder:
        raise ValueError(f"it is a {config.model_type} model")
    model = MODEL_FOR_CAUSAL_LM_MAPPING[type(config)]
    if config.model_type in _OWN_STATE or not _cache_name(model):
        raise ModelError(
            f"{name}: a {config.model_type} model cannot share its state among drafts; "
            "choose another, or serve it and give --endpoint"
        )


def float_type(device: torch.device) -> torch.dtype:
    """16 bits where the hardware computes in them."""
    if has_bfloat16(device):
        return torch.bfloat16
    return torch.float32 if device.type == "cpu" else torch.float16


class FloatNetwork:
    def __init__(self, source: Path, device: torch.device) -> None:
        self.model = pretrained(
            AutoModelForCausalLM, source, "a causal language model", dtype=float_type(device)
        )
        self.model.to(device)
        self._last: tuple[list[int], Any, np.ndarray] = [], None, np.empty(0)

    @torch.inference_mode()
    def branch(self, prompt: Parts) -> "_FloatBranches":
        tokens = list(chain(*prompt))
        if tokens != self._last[0]:
            output = self.model(torch.tensor([tokens], device=self.model.device), use_cache=True)
            self._last = tokens, output[_cache_name(self.model)], _array(output.logits[:, -1])
        _, past, logits = self._last
        return _FloatBranches(self.model, copy.deepcopy(past), logits)

    @torch.inference_mode()
    def follow(self, prompt: Parts, tokens: list[int]) -> np.ndarray:
        """All is read afresh, since recurrent layers take only one token at a time after a cache."""
        whole = torch.tensor([[*chain(*prompt), *tokens[:-1]]], device=self.model.device)
        return _array(self.model(whole, use_cache=False).logits[0, -len(tokens) :])

    def preload(self, opening: tuple[int, ...]) -> None:
        """Nothing is kept of a prompt's parts, for the same reason."""


@dataclass
class _FloatBranches:
    model: Any
    past: Any
    logits: np.ndarray

    @torch.inference_mode()
    def step(self, parents: list[int], tokens: list[int]) -> None:
        device = self.model.device
        if parents != list(range(len(self.logits))):
            # Of a cache's ways to pick rows, only this one covers a hybrid model's recurrent layers too.
            self.past.reorder_cache(torch.tensor(parents, device=device))
        column = torch.tensor(tokens, device=device)[:, None]
        output = self.model(column, use_cache=True, **{_cache_name(self.model): self.past})
        self.logits = _array(output.logits[:, -1])


def _array(logits: torch.Tensor) -> np.ndarray:
    return logits.to("cpu", torch.float32, copy=True).numpy()


def _cache_name(model: Any) -> str:
    """transformers is renaming it, one family at a time. Empty if the model keeps none."""
    parameters = inspect.signature(model.forward).parameters
    return next((name for name in ("cache", "past_key_values") if name in parameters), "")
