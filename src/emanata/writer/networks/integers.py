"""The 8-bit graph, run on the processor.

Reading a prompt costs more than writing its lines, so the state of each part of recent prompts is kept.
"""

from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np

from emanata import cache
from emanata.pretrained.sessions import onnx_session
from emanata.progress import track
from emanata.writer.networks import Parts

Past = list[np.ndarray]
"""Each layer's keys and values."""
KEPT_BYTES = 256 * 2**20
_AT_ONCE = 96  # tokens; more are no quicker, and leave the progress bar still


class IntegerNetwork:
    def __init__(self, graph: Path) -> None:
        self.graph = graph
        self.session = onnx_session(graph, optimise=False, spin=True)  # the graph is already as we want it
        pasts = [entry for entry in self.session.get_inputs() if entry.name.startswith("past_")]
        self.names = [entry.name for entry in pasts]
        _, heads, _, size = pasts[0].shape
        self._empty = np.zeros((len(pasts), 1, heads, 0, size), np.float32)
        # By the parts up to it, least recently used first. Rounding depends on where a prompt is cut, so
        # the cuts are in the key, and a seed repeats whatever ran before.
        self._kept: dict[tuple[tuple[int, ...], ...], cache.Arrays] = {}

    def branch(self, prompt: Parts) -> "_IntegerBranches":
        keys = list(accumulate((part,) for part in prompt))
        states: list[np.ndarray] = []
        with track(None, "Reading the scene", sum(len(key[-1]) for key in keys), "token") as bar:
            for key in keys:
                read = self._kept.pop(key, None) or self._read(key[-1], states)
                self._kept[key] = read
                states.append(read["state"])
                bar.update(len(key[-1]))
        while sum(one["state"].nbytes + one["logits"].nbytes for one in self._kept.values()) > KEPT_BYTES:
            del self._kept[next(iter(self._kept))]
        visible = np.ones((1, sum(map(len, prompt))), bool)
        return _IntegerBranches(self, self._joined(states), visible, read["logits"])

    def follow(self, prompt: Parts, tokens: list[int]) -> np.ndarray:
        start = self.branch(prompt)
        if len(tokens) == 1:
            return start.logits
        return np.vstack([start.logits, self._chain(tokens[:-1], start.past, len(tokens) - 1)[0]])

    def preload(self, opening: tuple[int, ...]) -> None:
        if (opening,) not in self._kept:
            name = cache.key(self.graph, opening)
            self._kept[opening,] = cache.cached("prompts", name, lambda: self._read(opening, []))

    def run(
        self, tokens: list[int], places: np.ndarray, mask: np.ndarray, past: Past, wanted: int
    ) -> tuple[np.ndarray, Past]:
        """The logits after the last `wanted` tokens, and the keys and values with all of them added."""
        inputs = {"tokens": [tokens], "positions": [places], "wanted": range(len(tokens))[-wanted:]}
        feed = {name: np.array(value, np.int64) for name, value in inputs.items()}
        logits, *present = self.session.run(None, feed | dict(zip(self.names, past, strict=True), mask=mask))
        return logits[0], present

    def _read(self, part: tuple[int, ...], earlier: list[np.ndarray]) -> cache.Arrays:
        """The part's own keys and values, and the logits after it."""
        past = self._joined(earlier)
        for start in track(range(0, len(part), _AT_ONCE), "Reading", unit="part"):
            logits, past = self._chain(list(part[start : start + _AT_ONCE]), past, 1)
        return {"state": np.stack([one[:, :, -len(part) :] for one in past]), "logits": logits}

    def _chain(self, tokens: list[int], past: Past, wanted: int) -> tuple[np.ndarray, Past]:
        places = np.arange(past[0].shape[2] + len(tokens))
        new = places[-len(tokens) :]
        return self.run(tokens, new, new[:, None] >= places, past, wanted)

    def _joined(self, states: list[np.ndarray]) -> Past:
        return list(np.concatenate([self._empty, *states], axis=3))


@dataclass
class _IntegerBranches:
    network: IntegerNetwork
    past: Past
    visible: np.ndarray
    """For each continuation, which of the tokens so far are the prompt's or its own."""
    logits: np.ndarray

    def step(self, parents: list[int], tokens: list[int]) -> None:
        places = self.visible[parents].sum(axis=1)
        self.visible = np.hstack([self.visible[parents], np.eye(len(tokens), dtype=bool)])
        self.logits, self.past = self.network.run(tokens, places, self.visible, self.past, len(tokens))
