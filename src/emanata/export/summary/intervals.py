"""95% intervals for a mean or a share of lines, which come in scenes and so are not independent.

The variance is the jackknife's, leaving out a scene at a time, and never less than that of independent
lines. The degrees of freedom come from the scenes, not the lines. A share gets the exact binomial interval
for as many independent lines as would be worth the same, so "none of six" is not taken for "never".
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

LEAST_LINES = 5
_TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None
    """The 95% interval. There is none for under five lines, or for a mean of values that are all alike."""
    high: float | None
    lines: int
    scenes: int
    """With one, the interval speaks of that scene alone."""


class ClusteredSample:
    """Some lines in their order, each given as its scene."""

    def __init__(self, scenes: Sequence[Hashable]) -> None:
        from scipy.special import stdtrit

        numbers: dict[Hashable, int] = {}
        self._clusters = np.array([numbers.setdefault(scene, len(numbers)) for scene in scenes])
        self.lines, self.scenes = len(scenes), len(numbers)
        if self.scenes == 1:  # neighbours are alike too, so stretches of lines stand in for scenes
            self._clusters = np.arange(self.lines) * max(3, math.isqrt(self.lines)) // self.lines
        self._sizes = np.bincount(self._clusters)
        even_clusters = self.lines**2 / (self._sizes**2).sum()  # a long scene and a short one are not two
        self._reach = float(stdtrit(max(1, even_clusters - 1), 1 - _TAIL))
        self._independent_reach = float(stdtrit(max(1, self.lines - 1), 1 - _TAIL))

    def mean(self, values: Sequence[float], least: float = -math.inf, most: float = math.inf) -> Estimate:
        array = np.array(values, float)
        mean = float(array.mean())
        if self.lines < LEAST_LINES or not np.ptp(array):
            return self._estimate(mean)
        margin = self._reach * math.sqrt(self._variance(array))
        return self._estimate(mean, max(least, mean - margin), min(most, mean + margin))

    def share(self, flags: Sequence[bool]) -> Estimate:
        from scipy.special import betaincinv

        array = np.array(flags, float)
        share = float(array.mean())
        if self.lines < LEAST_LINES:
            return self._estimate(share)
        worth = array.var(ddof=1) / self._variance(array) if 0 < share < 1 else self.lines
        worth *= min(1, self._independent_reach / self._reach) ** 2
        yes, no = share * worth, (1 - share) * worth
        low = float(betaincinv(yes, no + 1, _TAIL)) if yes else 0.0
        return self._estimate(share, low, float(betaincinv(yes + 1, no, 1 - _TAIL)) if no else 1.0)

    def _variance(self, values: np.ndarray) -> float:
        """Of the mean."""
        shifts = np.bincount(self._clusters, values - values.mean()) / (self.lines - self._sizes)
        return float(max((shifts**2).sum() * (1 - 1 / len(shifts)), values.var(ddof=1) / self.lines))

    def _estimate(self, value: float, low: float | None = None, high: float | None = None) -> Estimate:
        return Estimate(value, low, high, self.lines, self.scenes)
