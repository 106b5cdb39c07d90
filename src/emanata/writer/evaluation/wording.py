"""Measures of written lines that count words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.stats import entropy

from emanata.writer.evaluation.statistics import Values
from emanata.writer.turn import Turn

SMOOTHING = 0.1
LEAST_LINES = 5
_WORD = re.compile(r"\w+(?:'\w+)*")


def overlap(turns: Sequence[Turn], written: Sequence[str]) -> dict[str, Values]:
    rows = [_overlap(_words([turn.line]), _words([text])) for turn, text in zip(turns, written, strict=True)]
    columns = zip(("precision", "recall", "f1"), np.array(rows).T, strict=True)
    return {name: Values.of(turns, values) for name, values in columns}


def divergences(
    turns: Sequence[Turn], written: Sequence[str], reference: Sequence[tuple[str | None, str]]
) -> dict[str, float]:
    """For each character with enough lines, the symmetric KL between their written and reference words."""
    spoken = Counter(turn.speaker for turn in turns)
    result = {}
    for name, count in spoken.most_common():
        known = _words(text for speaker, text in reference if speaker == name)
        if name and known and count >= LEAST_LINES:
            own = (text for turn, text in zip(turns, written, strict=True) if turn.speaker == name)
            result[name] = symmetric_kl(known, _words(own))
    return result


def symmetric_kl(one: Counter[str], other: Counter[str]) -> float:
    """The sum of both directions, in nats, over the words that either uses."""
    p, q = np.array([(one[word], other[word]) for word in one | other]).T + SMOOTHING
    return float(entropy(p, q) + entropy(q, p))


def _overlap(true: Counter[str], written: Counter[str]) -> tuple[float, float, float]:
    shared = (true & written).total()
    if not shared:
        return 0, 0, 0
    return shared / written.total(), shared / true.total(), 2 * shared / (true.total() + written.total())


def _words(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in _WORD.findall(text.casefold().replace("’", "'")))
