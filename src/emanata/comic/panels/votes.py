"""From a box per cell to a box per panel: cells that agree form a candidate, and majorities win."""

from dataclasses import dataclass

import numpy as np

from emanata.comic.panels.boxes import area, contains, iou

_AGREE = 0.7
"""The overlap at which two cells are voting for the same panel."""
_LEAST_SHARE = 0.25
_LEAST_AREA = 0.004
_MOST_CANDIDATES = 150


@dataclass
class Votes:
    """A row per cell that lies in a panel. Lengths are shares of the page's width and height."""

    places: np.ndarray
    boxes: np.ndarray
    areas: np.ndarray
    """The part of the page that the vote speaks for."""
    qualities: np.ndarray


@dataclass
class Found:
    """A detected panel."""

    box: np.ndarray
    confidence: float
    """The share of the box's cells that voted for it."""


def elect(votes: Votes) -> list[Found]:
    """Choose the panels: a candidate is kept if, within its own box, it outvotes all those kept before it.

    So an inset and the panel under it are both kept, while two halves and their union cannot be.
    """
    elected, spoken_for = [], np.zeros(len(votes.boxes), bool)
    for found, voters in sorted(_candidates(votes), key=lambda candidate: -candidate[0].confidence):
        within = contains(found.box, votes.places)
        if votes.areas[voters].sum() > votes.areas[spoken_for & within].sum():
            elected.append(found)
            spoken_for |= voters
    return elected


def _candidates(votes: Votes) -> list[tuple[Found, np.ndarray]]:
    candidates, free = [], np.ones(len(votes.boxes), bool)
    for _ in range(_MOST_CANDIDATES):
        if votes.areas[free].sum() < _LEAST_AREA:
            break
        box, voters = _gather(votes, np.flatnonzero(free))
        free &= ~voters
        share = float(votes.areas[voters].sum() / area(box))
        if share >= _LEAST_SHARE and area(box) >= _LEAST_AREA:
            candidates.append((Found(box, min(share, 1.0)), voters))
    return candidates


def _gather(votes: Votes, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Start from the surest free vote and move to the mean of those that agree with it."""
    boxes, qualities = votes.boxes[free], votes.qualities[free]
    seed = qualities.argmax()
    box = boxes[seed]
    for _ in range(3):
        agree = iou(boxes, box) > _AGREE
        agree[seed] = True
        box = np.average(boxes[agree], axis=0, weights=qualities[agree] ** 4 + 1e-9)
    box = _outline(votes.places[free[agree]], boxes[agree], qualities[agree])
    voters = np.zeros(len(votes.boxes), bool)
    voters[free[agree]] = True
    return box, voters


def _outline(places: np.ndarray, boxes: np.ndarray, qualities: np.ndarray) -> np.ndarray:
    """The voters' mean box. Each side trusts the cells near it, as lines in the art cut far ones short."""
    distances = np.abs(np.tile(places, 2) - boxes)
    return np.average(boxes, axis=0, weights=(qualities[:, None] ** 2 + 1e-9) / (distances + 0.02) ** 2)
