"""Any causal model of transformers, on a GPU or on the processor."""

import copy
import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from emanata.pretrained.devices import has_bfloat16


def float_type(device: torch.device) -> torch.dtype:
    """16 bits where the hardware computes in them."""
    if has_bfloat16(device):
        return torch.bfloat16
    return torch.float32 if device.type == "cpu" else torch.float16


class FloatNetwork:
    def __init__(self, source: Path, device: torch.device) -> None:
        self.model: Any = AutoModelForCausalLM.from_pretrained(
            source, dtype=float_type(device), device_map=device
        )
        self._last: tuple[tuple[int, ...], Any] = (), None

    @torch.inference_mode()
    def branch(self, prompt: tuple[int, ...], count: int) -> "_Branches":
        last, past = self._last
        if prompt != last:
            tokens = torch.tensor([prompt], device=self.model.device)
            past = self.model(tokens, use_cache=True)[_cache_name(self.model)]
            self._last = prompt, past
        past = copy.deepcopy(past)
        past.batch_repeat_interleave(count)
        return _Branches(self.model, past, list(range(count)))


@dataclass
class _Branches:
    model: Any
    past: Any
    rows: list[int]

    @torch.inference_mode()
    def step(self, rows: list[int], tokens: list[int]) -> np.ndarray:
        device = self.model.device
        if rows != self.rows:
            self.past.batch_select_indices(
                torch.tensor([self.rows.index(row) for row in rows], device=device)
            )
            self.rows = rows
        column = torch.tensor(tokens, device=device)[:, None]
        output = self.model(column, use_cache=True, **{_cache_name(self.model): self.past})
        return output.logits[:, -1].float().cpu().numpy()


def _cache_name(model: Any) -> str:
    """transformers is renaming it, one family at a time."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
