"""Repairs to the detected panels: art left out or given twice, and tiers that share ruled borders."""

from itertools import combinations, pairwise

import cv2
import numpy as np

from emanata.comic.panels.boxes import area, contains, shared
from emanata.comic.panels.tiles import SURE, tiers_of
from emanata.comic.panels.votes import Found, Votes

_SURE = 0.6
_FRAGMENTS_OVERLAP = 0.3
"""The share of the smaller box beyond which two unsure boxes are taken for one panel."""
_GRID = 24

_DARK = 110
_UNBROKEN = 0.97  # the share of a border that is inked
_SLACK, _THICKEST, _NARROWEST = 0.06, 0.04, 0.2  # in heights of the tier


def mended(elected: list[Found], votes: Votes) -> list[Found]:
    return _without_fragments(elected + _unclaimed(elected, votes))


def _unclaimed(elected: list[Found], votes: Votes) -> list[Found]:
    """A box around each broad patch that lies in some panel but in no elected box."""
    stray = np.ones(len(votes.places), bool)
    for found in elected:
        stray &= ~contains(found.box, votes.places)
    x, y = votes.places[stray].T
    cover = np.histogram2d(y, x, _GRID, [(0, 1), (0, 1)], weights=votes.areas[stray])[0] * _GRID**2
    patches = cv2.morphologyEx((cover > 0.5).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)), borderValue=0)
    patch_boxes = cv2.connectedComponentsWithStats(patches)[2][1:, :4] / _GRID
    return [Found(np.array([x, y, x + width, y + height]), 0.0) for x, y, width, height in patch_boxes]


def _without_fragments(panels: list[Found]) -> list[Found]:
    for a, b in combinations(panels, 2):
        inside = area(shared(a.box, b.box)) / min(area(a.box), area(b.box))
        if max(a.confidence, b.confidence) < _SURE and inside > _FRAGMENTS_OVERLAP:
            union = np.hstack([np.minimum(a.box, b.box)[:2], np.maximum(a.box, b.box)[2:]])
            others = [panel for panel in panels if panel is not a and panel is not b]
            return _without_fragments([*others, Found(union, min(a.confidence, b.confidence))])
    return panels


def along_rules(image: np.ndarray, panels: list[Found]) -> list[Found]:
    return [panel for tier in tiers_of(panels) for panel in _cells(image, tier) or tier]


def _cells(image: np.ndarray, tier: list[Found]) -> list[Found]:
    """The cells of a tier that is one frame, parted from top to bottom by like lines. Otherwise none."""
    boxes = np.array([panel.box for panel in tier])
    (x0, y0), (x1, y1) = boxes[:, :2].min(0).astype(int), boxes[:, 2:].max(0).astype(int)
    height, confidence = y1 - y0, min(panel.confidence for panel in tier)
    if (boxes[:, 3] - boxes[:, 1]).min() < 0.85 * height or (len(tier) == 1 and confidence > SURE):
        return []
    slack = round(_SLACK * height) + 1
    for y in y0, y1:  # a gutter would break the frame
        across = image[max(0, y - slack) : y + slack, x0 + slack : x1 - slack : 2]
        if not across.size or (across.max(axis=2) < _DARK).mean(axis=1).max() < 0.995:
            return []
    down = image[y0 + slack : y1 - slack : 1 + height // 100, x0:x1]
    inked = (down.max(axis=2) < _DARK).mean(axis=0) >= _UNBROKEN
    runs = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2)
    runs = runs[(runs[:, 0] > slack) & (runs[:, 1] < x1 - x0 - slack)]
    widths, cuts = runs[:, 1] - runs[:, 0], [x0, *(x0 + runs.mean(axis=1)), x1]
    if len(runs) < max(1, len(tier) - 1) or np.diff(cuts).min() < _NARROWEST * height:
        return []
    if widths.max() > min(_THICKEST * height + 1, 1.3 * widths.min() + 1):
        return []
    return [Found(np.array([left, y0, right, y1], float), confidence) for left, right in pairwise(cuts)]
