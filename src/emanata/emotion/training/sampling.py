"""What the fusion network is shown. Labelled sets are tidier than life, so each pass untidies them anew.

- Actors show every emotion equally often. Their clips are regrouped into short and lopsided sittings.
- Actors repeat fixed sentences, and written sets have no voice. Words and neutral deliveries are swapped.
- Lone lines are given company and some videos lose theirs, so that having a context tells nothing.
- Modalities are hidden at random, so that each can stand alone.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from emanata.emotion.features import Features, Groups
from emanata.emotion.settings import NEUTRAL, SENTIMENT
from emanata.emotion.training.losses import lone_label

SITTINGS = {"whole": 0.35, "short": 0.15, "lopsided": 0.15, "one emotion": 0.15, "alone": 0.2}
BORROW_DELIVERY, BORROW_WORDS = 0.15, 0.25
HIDE_MODALITY, LOSE_CONTEXT, GAIN_CONTEXT = 0.25, 0.15, 0.4
MOST_REPEATS = 4


@dataclass(frozen=True)
class Labelled:
    features: Features
    labels: Tensor
    table: Tensor
    """The number of each row's table."""
    ordinary: Tensor
    """Whether each row is an unlabelled sample of ordinary talking."""

    def subset(self, rows: Tensor) -> "Labelled":
        return Labelled(self.features.subset(rows), self.labels[rows], self.table[rows], self.ordinary[rows])


@dataclass(frozen=True)
class Draw:
    """One pass. But for `groups`, each field has an entry per example."""

    groups: Groups
    labelled: Tensor
    """The row whose labels apply."""
    words: Tensor
    delivery: Tensor
    hidden: Tensor
    trust: Tensor
    """In the speaker's mean: never where the sitting makes that misleading, else at random."""


def draw(data: Labelled, rng: np.random.Generator) -> Draw:
    features = data.features
    present = np.stack([features.has(name).numpy() for name in ("text", "voice", "face")], axis=1)
    rows = _balanced_rows(data.table.numpy(), rng)
    speakers, fair = _sittings(data, present[:, 1] | present[:, 2], rng)
    words, delivery = _swapped(data, present, rows, rng)
    hidden = rng.random((len(rows), 3)) < HIDE_MODALITY
    # What the label rests on stays: borrowed inputs say nothing of it, and nor may a recorded row's words.
    carries = present[rows]
    carries[:, 0] &= ~carries[:, 1:].any(axis=1)
    hidden[~(carries & ~hidden).any(axis=1)] = False
    trust = rng.choice([0, 0.5, 1], len(rows), p=[0.2, 0.2, 0.6]) * fair[delivery]
    groups = Groups(torch.from_numpy(speakers), torch.from_numpy(_contexts(data, rng)))
    return Draw(groups, *map(torch.from_numpy, (rows, words, delivery, hidden, trust.astype(np.float32))))


def plain_draw(data: Labelled, rng: np.random.Generator) -> Draw:
    """Every row once, just as it is."""
    rows = torch.from_numpy(rng.permutation(len(data.labels)))
    return Draw(data.features.groups, rows, rows, rows, torch.zeros(len(rows), 3) > 0, torch.zeros(len(rows)))


def _balanced_rows(table: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Every row, and those of small tables several times."""
    sizes = np.bincount(table)
    repeats = np.sqrt(sizes.max() / sizes[table]).round().clip(max=MOST_REPEATS).astype(int)
    return rng.permutation(np.repeat(np.arange(len(table)), repeats))


def _sittings(
    data: Labelled, recorded: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, and whether that group is a fair sample of its speaker."""
    speakers, label = data.features.groups.speaker.numpy(), lone_label(data.labels).numpy()
    sitting, fair = np.arange(len(speakers)), np.zeros(len(speakers), bool)
    for speaker in np.unique(speakers[recorded]):
        rows = rng.permutation(np.flatnonzero(speakers == speaker))
        kind = rng.choice(list(SITTINGS), p=list(SITTINGS.values()))
        part = np.arange(len(rows))
        if kind == "whole":
            part[:] = 0
        elif kind == "short":
            part //= rng.integers(2, 16)
        elif kind != "alone":
            strays = rng.random(len(rows)) < (0.4 if kind == "lopsided" else 0)
            part = np.where(strays, rng.permutation(label[rows]), label[rows])
        _, first, member, sizes = np.unique(part, return_index=True, return_inverse=True, return_counts=True)
        sitting[rows] = rows[first][member]
        fair[rows] = (kind in ("whole", "short")) & (sizes[member] >= 6)
    return sitting, fair


def _swapped(
    data: Labelled, present: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each example, the rows that give its words and its delivery."""
    recorded = present[:, 1:].any(axis=1)
    written = present[:, 0] & ~recorded
    neutral = ((data.labels[:, NEUTRAL] > 0) & (data.labels[:, SENTIMENT].nan_to_num() == 0)).numpy()
    ordinary = data.ordinary.numpy()
    acted = recorded & data.labels[:, SENTIMENT].isnan().numpy() & ~ordinary

    def borrow(takers: np.ndarray, givers: np.ndarray, share: float) -> np.ndarray:
        if not givers.any():
            return rows
        chosen = takers[rows] & (rng.random(len(rows)) < share)
        return np.where(chosen, rng.choice(np.flatnonzero(givers), len(rows)), rows)

    words = borrow(acted, written & neutral, BORROW_WORDS)
    return words, borrow(written, recorded & (neutral | ordinary), BORROW_DELIVERY)


def _contexts(data: Labelled, rng: np.random.Generator) -> np.ndarray:
    _, video, sizes = np.unique(data.features.groups.context.numpy(), return_inverse=True, return_counts=True)
    count, lone = len(video), sizes[video] == 1
    contexts = np.where((rng.random(len(sizes)) < LOSE_CONTEXT)[video], count + np.arange(count), video)
    company = rng.integers(count // 40 + 1, size=count) + count * (2 + data.table.numpy())
    return np.where(lone & (rng.random(count) < GAIN_CONTEXT), company, contexts)
