"""Running a causal language model: one prompt, then many continuations of it a token at a time."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

log = logging.getLogger(__name__)

POSITIONS = 2048  # the most tokens that a prompt and its line may hold

Parts = Sequence[tuple[int, ...]]
"""A prompt's tokens, cut where another prompt is likely to part from it."""


class Branches(Protocol):
    """Continuations that share one prompt's state. At first there is one, which is empty."""

    logits: np.ndarray
    """Of the next token, a row for each continuation."""

    def step(self, parents: list[int], tokens: list[int]) -> None:
        """Make new continuations in place of these, each by adding a token to the one that it names."""


class CausalNetwork(Protocol):
    def branch(self, prompt: Parts) -> Branches:
        """What earlier prompts had in common with this one may be kept, and not run again."""

    def follow(self, prompt: Parts, tokens: list[int]) -> np.ndarray:
        """The logits from which each of `tokens` would be drawn, were they to follow the prompt."""

    def preload(self, opening: tuple[int, ...]) -> None:
        """Prepare for prompts that start with this part, in this process and in later ones."""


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
