"""Grouping our own voiceprints into speakers, for programs that call it. `read` uses `recording.voices`.

A fixed threshold on likeness does not carry from one recording to the next, as a shared room or
microphone makes every voice alike. So two groups count as two people only if they are clearly less like
each other than each is like itself. That test does not drift with the length of the recording either.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy

from emanata.recording.speech.voiceprint import PIECE
from emanata.recording.voices.attribution import best_path

MOST_SPEAKERS = 20  # unless more are asked for
MOST_CLUSTERED = 2000  # prints; past this, an even sample finds the groups
DISTINCT = 0.85  # the most likeness between two people, as a share of their own
DOUBT = 0.16  # the more that is asked of groups with little speech
USUAL_LIKENESS = 0.5  # of one person's prints; it stands in where a group is too small to tell
REPLAY = 0.93  # prints more alike than this are of the same sound
HEAVIEST = 2.0  # the most prints that the copies of one count for
SHARPNESS = 12.0  # turns likeness into log-odds
KEEPS_TALKING = 0.5  # log-odds that the next phrase has the same speaker
MID_SENTENCE = 2.0  # the same, where no sentence has ended and the pause is short


@dataclass(frozen=True)
class Voice:
    """A phrase as it sounds."""

    prints: np.ndarray
    start: float
    end: float
    ends_sentence: bool


def group_voices(voices: Sequence[Voice], count: int | None = None) -> list[int]:
    """A group number for each of some voices in time order. The number of groups is found unless given."""
    if len(voices) < 2:
        return [0] * len(voices)
    prints = np.concatenate([voice.prints for voice in voices]).astype(float)
    owners = np.repeat(np.arange(len(voices)), [len(voice.prints) for voice in voices])
    weights = np.array([max(voice.end - voice.start, 0.1) / len(voice.prints) / PIECE for voice in voices])[
        owners
    ]
    sample, sample_weights = _sample(prints, weights)
    groups = _find_groups(prints[sample], sample_weights, count)
    members = np.zeros((len(prints), groups.max() + 1))
    members[sample] = _membership(groups, sample_weights)
    scores = np.zeros((len(voices), members.shape[1]))
    np.add.at(scores, owners, SHARPNESS * weights[:, None] * _similarity_to_groups(prints, members))
    return best_path(scores, [_bond(*pair) for pair in pairwise(voices)])


def _sample(prints: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The prints to cluster, and their weights.

    Copies of a replayed clip would make a group of their own, so the first stands for them all.
    """
    spread = np.unique(np.linspace(0, len(prints) - 1, MOST_CLUSTERED).round().astype(int))
    alike = prints[spread] @ prints[spread].T
    firsts = ~np.tril(alike > REPLAY, -1).any(axis=1)
    pooled = np.bincount(alike[:, firsts].argmax(axis=1), weights[spread])
    return spread[firsts], np.minimum(pooled, HEAVIEST)


def _find_groups(prints: np.ndarray, weights: np.ndarray, count: int | None) -> np.ndarray:
    if len(prints) < 2:
        return np.zeros(1, int)
    tree = scipy.cluster.hierarchy.linkage(prints, "ward")

    def cut(size: int) -> np.ndarray:
        return _settle(prints, weights, scipy.cluster.hierarchy.fcluster(tree, size, "maxclust") - 1)

    if count:
        return cut(count)
    # Start from too many, so that someone who says little still gets a group, and join what is alike.
    groups = cut(min(MOST_SPEAKERS, max(4, len(prints) // 4)))
    while (margins := _margins(prints, _membership(groups, weights))).min() < 0:
        kept, dropped = np.unravel_index(margins.argmin(), margins.shape)
        joined = np.unique(np.where(groups == dropped, kept, groups), return_inverse=True)[1]
        groups = _settle(prints, weights, joined)
    return groups


def _membership(groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A row per print, holding its weight in its group's column."""
    return np.eye(groups.max() + 1)[groups] * weights[:, None]


def _settle(prints: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Move prints to the group that they are most like, so long as no group empties."""
    for _ in range(8):
        moved = _similarity_to_groups(prints, _membership(groups, weights)).argmax(axis=1)
        if len(set(moved)) <= groups.max() or np.array_equal(moved, groups):
            break
        groups = moved
    return groups


def _similarity_to_groups(prints: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The cosine of each print with each group's mean, itself left out unless it is alone there."""
    sums = members.T @ prints
    products = prints @ sums.T
    squares = (sums**2).sum(axis=1) - 2 * members * products + members**2
    return np.where(squares > 1e-4, (products - members) / np.sqrt(squares.clip(1e-4)), 1)


def _margins(prints: np.ndarray, members: np.ndarray) -> np.ndarray:
    """For each pair of groups, by how much they pass as two people."""
    sums, amounts, own = members.T @ prints, members.sum(axis=0), (members**2).sum(axis=0)
    products = sums @ sums.T
    within = (products.diagonal() - own + USUAL_LIKENESS) / (amounts**2 - own + 1)
    allowed = DISTINCT * within / 2 - DOUBT / amounts
    margins = np.add.outer(allowed, allowed) - products / np.outer(amounts, amounts)
    np.fill_diagonal(margins, np.inf)
    return margins


def _bond(before: Voice, after: Voice) -> float:
    return MID_SENTENCE if not before.ends_sentence and after.start - before.end < 0.5 else KEEPS_TALKING
