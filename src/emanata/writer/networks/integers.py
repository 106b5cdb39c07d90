"""The 8-bit graph, run on the processor."""

from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from pathlib import Path

import numpy as np

from emanata.pretrained.sessions import onnx_session
from emanata.progress import track

Past = list[np.ndarray]
_PIECE = 64  # tokens
_PROMPT = -1  # in place of a continuation's number


class IntegerNetwork:
    def __init__(self, graph: Path) -> None:
        self.session = onnx_session(graph, optimise=False, spin=True)  # the graph is already as we want it
        pasts = [entry for entry in self.session.get_inputs() if entry.name.startswith("past_")]
        self.names = [entry.name for entry in pasts]
        _, heads, _, size = pasts[0].shape
        self._last: tuple[tuple[int, ...], Past] = (
            (),
            [np.zeros((1, heads, 0, size), np.float32)] * len(pasts),
        )

    def branch(self, prompt: tuple[int, ...], count: int) -> "_IntegerBranches":
        return _IntegerBranches(self, self._state(prompt), np.full(len(prompt), _PROMPT), len(prompt))

    def follow(self, prompt: tuple[int, ...], tokens: list[int]) -> np.ndarray:
        places = np.arange(len(prompt) + len(tokens))
        new = places[len(prompt) :]
        return self.run(tokens, new, new[:, None] >= places, self._state(prompt), len(tokens))[0]

    def _state(self, prompt: tuple[int, ...]) -> Past:
        """The keys and values of a prompt. Those of a beginning that it shares with the last one are kept."""
        last, past = self._last
        if prompt != last:
            # Rounding depends on where a prompt is cut. With fixed cuts, a seed repeats whatever ran before.
            shared = sum(takewhile(bool, map(eq, last, prompt))) // _PIECE * _PIECE
            past = [part[:, :, :shared] for part in past]
            for start in track(range(shared, len(prompt), _PIECE), "Reading the scene", unit="part"):
                places = np.arange(min(start + _PIECE, len(prompt)))
                mask = places[start:, None] >= places
                _, past = self.run(list(prompt[start : start + _PIECE]), places[start:], mask, past, 1)
        self._last = prompt, past
        return past

    def run(
        self, tokens: list[int], places: np.ndarray, mask: np.ndarray, past: Past, wanted: int
    ) -> tuple[np.ndarray, Past]:
        """The logits after the first `wanted` tokens, and the keys and values with all of them added."""
        inputs = {"tokens": [tokens], "positions": [places], "wanted": range(wanted)}
        feed = {name: np.array(value, np.int64) for name, value in inputs.items()}
        logits, *present = self.session.run(None, feed | dict(zip(self.names, past, strict=True), mask=mask))
        return logits[0], present


@dataclass
class _IntegerBranches:
    network: IntegerNetwork
    past: Past
    owners: np.ndarray
    """Which continuation each token so far belongs to."""
    place: int

    def step(self, rows: list[int], tokens: list[int]) -> np.ndarray:
        self.owners = np.concatenate([self.owners, rows])
        mask = (self.owners == _PROMPT) | (self.owners == np.array(rows)[:, None])
        logits, self.past = self.network.run(
            tokens, np.full(len(rows), self.place), mask, self.past, len(rows)
        )
        self.place += 1
        return logits
