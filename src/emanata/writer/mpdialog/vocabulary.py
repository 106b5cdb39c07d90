"""Each character's favourite words, counted in the training lines and added to the decoder's logits.

A short training teaches a comic's style, but hardly who says what. Counting does, and costs nothing.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from emanata.script.text import fold
from emanata.writer.context import is_name
from emanata.writer.mpdialog.settings import KnownLine

PRIOR = 20  # uses of a token that are imagined to be shared fairly; chosen on meld's valid split


class Vocabulary:
    def __init__(self, lines: Sequence[KnownLine], encode: Callable[[str], Sequence[int]], size: int) -> None:
        self.lines, self.encode, self.size = lines, encode, size
        self.bias = functools.lru_cache(maxsize=64)(self._bias)
        self._counts = functools.lru_cache(maxsize=64)(self._count)

    def _bias(self, comic: str, speaker: str) -> Tensor:
        """For each token, the log of how much more often `speaker` uses it than their comic does."""
        homes = [line.comic for line in self.lines if fold(line.speaker or "") == fold(speaker)]
        if not (homes and is_name(speaker)):
            return torch.zeros(self.size)
        home = comic if comic in homes else homes[0]
        own, everyone = self._counts(home, fold(speaker)), self._counts(home, None)
        expected = everyone * own.sum() / everyone.sum()
        return torch.from_numpy(np.log((own + PRIOR) / (expected + PRIOR))).float()

    def _count(self, comic: str, speaker: str | None) -> np.ndarray:
        lines = (line for line in self.lines if line.comic == comic)
        texts = (line.text for line in lines if speaker in (None, fold(line.speaker or "")))
        return np.bincount([token for text in texts for token in self.encode(text)], minlength=self.size)
