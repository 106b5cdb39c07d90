"""Which of several usable lines to offer first."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from emanata.script import Feeling
from emanata.script.text import fold
from emanata.writer.meaning import meaning, meanings
from emanata.writer.turn import Turn

# Each is in units of the decoder's mean log-probability.
SCENE = 1.5
PERSONA = 1.0
ECHO = 1.5
SUBSTANCE = 0.8
FEELING = 2.0
SAMENESS = 2.0
ON_TOPIC = 0.35  # a line closer than this to the scene is no better for it
ENOUGH_WORDS = 7


@dataclass(frozen=True)
class Offer:
    """A usable line, with the mean log-probability of its tokens."""

    text: str
    log_probability: float
    feeling: Feeling | None = None

    def meets(self, wanted: str | None) -> bool:
        return wanted is None or (self.feeling is not None and self.feeling.top == wanted)


def ranked(offers: Sequence[Offer], turn: Turn) -> list[Offer]:
    """Best first. Lines with the wanted feeling lead, and one that is like a better one drops back."""
    vectors = meanings([one.text for one in offers])
    fits = np.array([fit(one, turn) - 100 * (not one.meets(turn.feeling)) for one in offers])
    sameness, order = np.zeros(len(offers)), []
    for _ in offers:
        best = int(np.argmax(fits - SAMENESS * sameness))
        order.append(offers[best])
        fits[best] = -np.inf
        sameness = np.maximum(sameness, vectors @ vectors[best] - 0.5)
    return order


def fit(offer: Offer, turn: Turn) -> float:
    """Likelihood alone would choose the stock reply, or the one that says the last line again."""
    words, vector = fold(offer.text).split(), meaning(offer.text)
    history = [text for _, text in turn.history]
    scene = [*history[-2:], *(text for _, text in turn.pictures), *filter(None, [turn.about])]
    voice = [*turn.facts, *(example[-1][1] for example in turn.examples)]
    return (
        offer.log_probability
        + SCENE * _nearness(vector, scene)
        + PERSONA * _nearness(vector, voice)
        + SUBSTANCE * min(len(words) / ENOUGH_WORDS, 1)
        - ECHO * _echo(words, turn.said())
        + FEELING * _strength(offer.feeling, turn.feeling)
    )


def _nearness(vector: np.ndarray, texts: list[str]) -> float:
    return min(float((meanings(texts) @ vector).max(initial=0)), ON_TOPIC)


def _echo(words: list[str], said: list[str]) -> float:
    """The share of the line's word pairs that have been said already."""
    pairs, heard = list(pairwise(words)), {pair for text in said for pair in pairwise(fold(text).split())}
    return sum(pair in heard for pair in pairs) / max(len(pairs), 1)


def _strength(feeling: Feeling | None, wanted: str | None) -> float:
    """How far the wanted emotion stands above the others."""
    probabilities: dict[str | None, float] = dict(feeling.emotions.items()) if feeling else {}
    return probabilities.pop(wanted, 0.0) - max(probabilities.values(), default=0.0)
