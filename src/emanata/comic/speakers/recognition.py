"""Putting names to figures, from examples that name lines and may point at the wrong figure."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from emanata.comic.speakers.book import SpokenLine, SurveyedBook

_NOISE = 0.3
_SHARPNESS = 7.0
_SELF_TAUGHT = 0.3  # the weight of our own guess about a figure, against a person's word
_ROUNDS = 5
_APART = 0.9  # how seldom two figures of a panel are one character
_TAILLESS = 0.4  # the weight of an example that is merely near its figure


def votes(book: SurveyedBook, teachers: Sequence[SpokenLine], names: list[str]) -> np.ndarray:
    """For each look and name, how surely the examples put them together."""
    voted = np.zeros((len(book.looks), len(names)), np.float32)
    for turn in teachers:
        trust = 1 if turn.seen.has_tail else _TAILLESS
        for figure, probability in turn.links.items():
            column = names.index(turn.name or "")
            voted[figure, column] = max(voted[figure, column], trust * probability**2)
    for look, name in book.portraits.items():
        voted[look, names.index(name)] = 1
    return voted


def recognise_in_company(book: SurveyedBook, voted: np.ndarray) -> np.ndarray:
    """As `recognise`, in rounds that also learn from the surest guesses, and from who is drawn with whom.

    Examples show people as they speak, often in one mood. The listeners beside them fill that gap. This
    suits a small cast, and misleads where many figures are extras or pets.
    """
    named = voted.sum(1, keepdims=True)
    probabilities = recognise(book.looks, voted)
    for _ in range(_ROUNDS):
        beliefs = _kept_apart(book, voted + (1 - named).clip(0) * probabilities)
        guesses = _SELF_TAUGHT * beliefs**3 * (named == 0) * _presence(book)
        probabilities = recognise(book.looks, voted + guesses.astype(np.float32))
    return _kept_apart(book, probabilities)


def _kept_apart(book: SurveyedBook, probabilities: np.ndarray) -> np.ndarray:
    """Lower a name's probability where another figure of the same panel is likely to have it."""
    free = np.log1p(-_APART * _presence(book) * probabilities.clip(max=1))
    logs = np.log(probabilities + 1e-9)
    for figures in book.panels:
        logs[figures] += free[figures].sum(0) - free[figures]
    return softmax(logs, axis=1)


def _presence(book: SurveyedBook) -> np.ndarray:
    return np.array([figure.presence for figure in book.figures] + [1.0] * len(book.portraits))[:, None]


def familiarity(looks: np.ndarray, voted: np.ndarray) -> np.ndarray:
    """Each look's similarity to the nearest example of each name."""
    return np.stack([(looks @ looks[column > 0.2].T).max(1, initial=0) for column in voted.T], axis=1)


def recognise(looks: np.ndarray, voted: np.ndarray) -> np.ndarray:
    """Each name's probability for each look, by ridge regression with each look weighted by its votes."""
    weights = voted.sum(1)
    usual = (voted.sum(0) + 1e-3) / (weights.sum() + 1e-3 * voted.shape[1])
    rows = weights > 0.01
    roots = np.sqrt(weights[rows, None])
    inputs, targets = looks[rows] * roots, (voted[rows] / roots**2 - usual) * roots
    if len(inputs) < looks.shape[1]:
        slopes = inputs.T @ np.linalg.solve(inputs @ inputs.T + _NOISE * np.eye(len(inputs)), targets)
    else:
        slopes = np.linalg.solve(inputs.T @ inputs + _NOISE * np.eye(looks.shape[1]), inputs.T @ targets)
    # The regression shrinks a rare name's scores the most, and the hero would win every doubt.
    scores = looks @ slopes
    spreads = scores.std(axis=0) + 1e-6
    return softmax(_SHARPNESS * (usual + scores * np.sqrt(spreads.max() / spreads)), axis=1)
