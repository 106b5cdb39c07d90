"""Running a causal language model: one prompt, then many continuations of it a token at a time."""

import logging
from pathlib import Path
from typing import Protocol

import numpy as np

log = logging.getLogger(__name__)

POSITIONS = 2048  # the most tokens that a prompt and its line may hold


class Branches(Protocol):
    """Continuations that share one prompt's state."""

    def step(self, rows: list[int], tokens: list[int]) -> np.ndarray:
        """Add a token to each of the continuations numbered `rows`, and return their next logits."""


class CausalNetwork(Protocol):
    def branch(self, prompt: tuple[int, ...], count: int) -> Branches:
        """`count` empty continuations. The last prompt's state is kept, so that it is not run twice."""

    def follow(self, prompt: tuple[int, ...], tokens: list[int]) -> np.ndarray:
        """The logits after each of `tokens`, which follow the prompt."""


def load_network(source: Path, name: str, family: str) -> CausalNetwork:
    """On a GPU that holds the model, else in 8 bits if its family allows, else in floats."""
    import torch

    from emanata.writer.networks import floats, graph, integers

    if device := torch.accelerator.current_accelerator(check_available=True):
        try:
            return floats.FloatNetwork(source, device)
        except torch.OutOfMemoryError:
            log.warning("%s does not fit the GPU, so it runs on the processor", name)
    if family in graph.FAMILIES:
        return integers.IntegerNetwork(graph.built(source, name))
    return floats.FloatNetwork(source, torch.device("cpu"))
