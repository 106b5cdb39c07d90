"""From a value per line to a figure with its interval. A scene's lines are alike, so scenes are resampled."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from emanata.writer.turn import Turn

RESAMPLES = 2000


@dataclass(frozen=True)
class Values:
    """A weighted mean, before it is taken."""

    values: np.ndarray
    weights: np.ndarray
    scenes: np.ndarray
    logarithmic: bool = False
    """The figure is the mean's exponential, as perplexity is."""

    @classmethod
    def of(
        cls, turns: Sequence[Turn], values: ArrayLike, weights: ArrayLike = 1, logarithmic: bool = False
    ) -> "Values":
        scenes = np.array([turn.scene for turn in turns])
        return cls(np.asarray(values, float), np.broadcast_to(weights, len(turns)), scenes, logarithmic)

    @classmethod
    def joined(cls, parts: Sequence["Values"]) -> "Values":
        return cls(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.scenes for part in parts]),
            parts[0].logarithmic,
        )


@dataclass(frozen=True)
class Statistic:
    value: float
    low: float
    high: float
    """The ends of the 95% interval."""
    lines: int


@dataclass(frozen=True)
class Difference:
    value: float
    """One system less another. For perplexity it is relative: -0.3 is 30% lower."""
    low: float
    high: float
    welch_p: float | None


def figure(values: Values) -> Statistic:
    estimate = _estimate(values, values.values)
    value, low, high = (np.exp(estimate) if values.logarithmic else estimate).tolist()
    return Statistic(value, low, high, len(values.values))


def difference(ours: Values, theirs: Values) -> Difference:
    """The interval is paired by line. Welch's test, which the paper uses, is not, and so is the weaker."""
    estimate = _estimate(ours, ours.values - theirs.values)
    value, low, high = (np.expm1(estimate) if ours.logarithmic else estimate).tolist()
    with warnings.catch_warnings(action="ignore"):  # constant samples have no p
        p_value = stats.ttest_ind(_as_unweighted(ours), _as_unweighted(theirs), equal_var=False).pvalue
    return Difference(value, low, high, float(p_value) if np.isfinite(p_value) else None)


def _estimate(of: Values, values: np.ndarray) -> np.ndarray:
    scene = np.unique(of.scenes, return_inverse=True)[1]
    if not scene.any():  # one recording, say: its lines are all that can be resampled
        scene = np.arange(len(scene))
    totals, weights = np.bincount(scene, values * of.weights), np.bincount(scene, of.weights)
    picks = np.random.default_rng(0).integers(len(totals), size=(RESAMPLES, len(totals)), dtype=np.int32)
    means = totals[picks].sum(1) / weights[picks].sum(1)
    return np.array([totals.sum() / weights.sum(), *np.quantile(means, [0.025, 0.975])])


def _as_unweighted(of: Values) -> np.ndarray:
    """A sample whose plain mean and its variance are those of the weighted mean."""
    mean = np.average(of.values, weights=of.weights)
    return mean + (of.values - mean) * of.weights / of.weights.mean()


Figure = Statistic  # its released name
