"""How well found panels match the true ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emanata.comic.panels.boxes import iou

Boxes = Sequence[Sequence[float]]


@dataclass(frozen=True)
class PanelScores:
    """How well the found panels match the true ones."""

    panel_f1: float
    pages_exact: float
    """The share of pages whose found panels pair off with the true ones, place for place."""
    mean_iou: float
    """Of the paired panels."""


def score_panels(truths: Sequence[Boxes], founds: Sequence[Boxes]) -> PanelScores:
    """Score found panels against true ones. Each argument has a list of boxes per page, in reading order."""
    overlaps: list[float] = []
    exact = 0
    for truth, found in zip(truths, founds, strict=True):
        pairs = pair_boxes(truth, found)
        overlaps += pairs.values()
        exact += len(truth) == len(found) == sum(i == j for i, j in pairs)
    total = sum(map(len, [*truths, *founds]))
    return PanelScores(2 * len(overlaps) / total, exact / len(truths), sum(overlaps) / max(len(overlaps), 1))


def pair_boxes(truth: Boxes, found: Boxes) -> dict[tuple[int, int], float]:
    """One-to-one pairs of indices with an IoU of at least 0.5, best first, and that IoU."""
    table = iou(np.reshape(truth, (-1, 1, 4)), np.reshape(found, (1, -1, 4)))
    pairs = {}
    while table.size and table.max() >= 0.5:
        i, j = divmod(int(table.argmax()), len(found))
        pairs[i, j] = float(table[i, j])
        table[i], table[:, j] = 0, 0
    return pairs
