"""Repairs for where the cells could not agree, so that no art is left out or given twice."""

from itertools import combinations

import cv2
import numpy as np

from emanata.comic.panels.boxes import area, contains, shared
from emanata.comic.panels.votes import Found, Votes

_SURE = 0.6
_FRAGMENTS_OVERLAP = 0.3
"""The share of the smaller box beyond which two unsure boxes are taken for one panel."""
_GRID = 24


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
