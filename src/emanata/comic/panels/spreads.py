"""Tell two facing pages, read one after the other, from one wide page whose tiers run right across."""

from collections.abc import Sequence
from statistics import median

from emanata.script import Box

_SHAPES = (1.15, 1.75)
"""Width over height of two upright pages side by side."""


def facing_pages(boxes: Sequence[Box], width: int, height: int) -> tuple[list[int], list[int]] | None:
    """The indices of the left page's panels and of the right's, if the picture is two pages."""
    slack = 0.025 * width
    left = [index for index, box in enumerate(boxes) if box[0] + box[2] < width]
    right = [index for index in range(len(boxes)) if index not in left]
    if not (_SHAPES[0] <= width / height <= _SHAPES[1] and left and right):
        return None
    start, end = max(boxes[index][2] for index in left), min(boxes[index][0] for index in right)
    if start > width / 2 + slack or end < width / 2 - slack:
        return None
    gutters = [_gutters([boxes[index] for index in side]) for side in (left, right)]
    usual = median([high - low for side in gutters for low, high in side] or [0])
    margins_meet = end - start > max(1.8 * usual, 0.02 * width)
    a_tier_runs_across = any(abs(sum(a) - sum(b)) < 0.02 * height for a in gutters[0] for b in gutters[1])
    return (left, right) if margins_meet or not a_tier_runs_across else None


def _gutters(boxes: list[Box]) -> list[tuple[int, int]]:
    """The top and bottom of each clear band between tiers."""
    boxes = sorted(boxes, key=lambda box: box[1])
    bands, reach = [], boxes[0][3]
    for _, top, _, bottom in boxes[1:]:
        if top >= reach - 0.05 * (bottom - top):
            bands.append((min(reach, top), top))
        reach = max(reach, bottom)
    return bands
