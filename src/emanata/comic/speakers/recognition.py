"""Putting names to figures, from examples that name lines and may point at the wrong figure."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from emanata.comic.speakers.book import Book, Turn

_NOISE = 0.3
_SHARPNESS = 7.0
_SELF_TAUGHT = 0.3  # the weight of our own guess about a figure, against a person's word
_TAILLESS = 0.4  # the weight of an example that is merely near its figure


def votes(book: Book, teachers: Sequence[Turn], names: list[str]) -> np.ndarray:
    """For each look and name, how surely the examples put them together."""
    voted = np.zeros((len(book.looks), len(names)), np.float32)
    for turn in teachers:
        trust = 1 if turn.seen.has_tail else _TAILLESS
        for figure, chance in turn.links.items():
            column = names.index(turn.name or "")
            voted[figure, column] = max(voted[figure, column], trust * chance**2)
    for look, name in book.portraits.items():
        voted[look, names.index(name)] = 1
    return voted


def recognise(looks: np.ndarray, voted: np.ndarray) -> np.ndarray:
    """The chance of each name for each look. A second round also learns from the first's surest guesses."""
    chances = _chances(looks, voted)
    guesses = _SELF_TAUGHT * chances**3 * (voted.sum(1, keepdims=True) == 0)
    return _chances(looks, voted + guesses.astype(np.float32))


def familiarity(looks: np.ndarray, voted: np.ndarray) -> np.ndarray:
    """How like each look is to the nearest example of each name."""
    return np.stack([(looks @ looks[column > 0.2].T).max(1, initial=0) for column in voted.T], axis=1)


def _chances(looks: np.ndarray, voted: np.ndarray) -> np.ndarray:
    """Ridge regression, each look weighted by its votes."""
    weights = voted.sum(1)
    usual = (voted.sum(0) + 1e-3) / (weights.sum() + 1e-3 * voted.shape[1])
    rows = weights > 0.01
    roots = np.sqrt(weights[rows, None])
    inputs, targets = looks[rows] * roots, (voted[rows] / roots**2 - usual) * roots
    if len(inputs) < looks.shape[1]:
        slopes = inputs.T @ np.linalg.solve(inputs @ inputs.T + _NOISE * np.eye(len(inputs)), targets)
    else:
        slopes = np.linalg.solve(inputs.T @ inputs + _NOISE * np.eye(looks.shape[1]), inputs.T @ targets)
    return softmax(_SHARPNESS * (usual + looks @ slopes), axis=1)
