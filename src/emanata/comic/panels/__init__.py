"""Finding a page's panels and putting them in reading order.

`detector` runs the network, `votes` turns its output into boxes, and `mending` and `snap` repair them.
`tiles` handles long and crowded pages, and `spreads` two facing pages. The order goes by tiers from the top,
then across each tier. Only `tuning` and what it imports need torch.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from emanata.comic.panels.detector import detect
from emanata.comic.panels.grid import CELL, input_size
from emanata.comic.panels.mending import along_rules
from emanata.comic.panels.snap import snapped
from emanata.comic.panels.spreads import facing_pages
from emanata.comic.panels.tiles import by_tiers, in_windows, windows
from emanata.comic.panels.votes import Found
from emanata.script import Box, Panel

__all__ = ["find_panels", "reading_order"]

_LEAST_SIDE = 32
# A webtoon's panels are as wide as the page, so its art reaches the usual size only when seen smaller.
_WEBTOON_SCALE, _FIRST_WINDOW_SCALE, _CLOSEST = 0.72, 1.3, 2.5
# A panel's shorter side in the network's pixels. Between small panels, or very many, thin borders are lost.
_SMALL_PANEL, _USUAL_PANEL = 80, 105
_SEVERAL, _CROWD = 5, 14

_ACROSS, _DOWN = 0, 1
# The cuts to try, each with how much of a panel's side is ignored while looking for a clear line. Readers
# follow tiers even when they are a little staggered, so those come before the cleanest column. Slanted and
# overlapping panels only come apart once their boxes have shrunk further.
_CUTS = (
    (_DOWN, 0.04),
    (_DOWN, 0.15),
    (_ACROSS, 0.04),
    (_ACROSS, 0.15),
    *((axis, shrink) for shrink in (0.25, 0.33, 0.42) for axis in (_DOWN, _ACROSS)),
)


def find_panels(image: np.ndarray, *, rtl: bool = False, model: Path | None = None) -> list[Panel]:
    """The panels of an RGB page in reading order, by the shipped detector or a tuned `model`.

    A page where none is found, such as a blank one, is one panel without a confidence.
    """
    height, width = image.shape[:2]
    found, scale = _detected(image, model) if min(width, height) >= _LEAST_SIDE else ([], 1)
    if not found:
        return [Panel(box=(0, 0, width, height))]
    found = found if model else along_rules(image, found)  # a tuned detector knows its comic better
    _, _, across, down = windows(width, height)[0]
    cell = CELL * across / input_size(across, down, max(1, scale))[0]
    boxes = [snapped(image, panel.box, reach=cell) for panel in found]
    return [
        Panel(box=boxes[index], confidence=round(found[index].confidence, 3))
        for index in _ordered(boxes, width, height, rtl)
    ]


def _detected(image: np.ndarray, model: Path | None) -> tuple[list[Found], float]:
    """The panels, and the scale at which they were found. A first look says if a closer one is needed."""
    parts = windows(*image.shape[1::-1])
    x0, y0, x1, y1 = parts[len(parts) // 2]
    first = detect(image[y0:y1, x0:x1], model, _FIRST_WINDOW_SCALE if len(parts) > 1 else 1)
    sides = [min(panel.box[2:] - panel.box[:2]) for panel in first]
    shrink = input_size(x1 - x0, y1 - y0)[0] / (x1 - x0)
    side = np.median(sides) * shrink if len(sides) >= _SEVERAL else np.inf
    if side < _SMALL_PANEL or len(sides) >= _CROWD:
        scale = float(np.clip(_USUAL_PANEL / side, 1, _CLOSEST))
        found = in_windows(image, partial(detect, model=model, scale=scale))
        return by_tiers(image, found, partial(detect, model=model)), scale
    if len(parts) == 1:
        return first, 1
    scale = float(np.clip(_USUAL_PANEL / side, _WEBTOON_SCALE, 1))
    return in_windows(image, partial(detect, model=model, scale=scale)), scale


def _ordered(boxes: list[Box], width: int, height: int, rtl: bool) -> list[int]:
    pages = facing_pages(boxes, width, height) or (list(range(len(boxes))),)
    return [
        page[place]
        for page in (pages[::-1] if rtl else pages)
        for place in reading_order([boxes[index] for index in page], rtl=rtl)
    ]


def reading_order(boxes: Sequence[Box], *, rtl: bool = False) -> list[int]:
    """Indices into `boxes`, in the order that a reader meets them."""
    if rtl:
        boxes = [(-x1, y0, -x0, y1) for x0, y0, x1, y1 in boxes]
    return _order(boxes, list(range(len(boxes))))


def _order(boxes: Sequence[Box], group: list[int]) -> list[int]:
    if len(group) < 2:
        return group
    for axis, shrink in _CUTS:
        first, rest = _first_cut(boxes, group, axis, shrink)
        if rest:
            return _order(boxes, first) + _order(boxes, rest)
    first = [min(group, key=lambda index: boxes[index][0] + boxes[index][1])]
    return first + _order(boxes, [index for index in group if index not in first])


def _first_cut(
    boxes: Sequence[Box], group: list[int], axis: int, shrink: float
) -> tuple[list[int], list[int]]:
    spans: list[tuple[float, float, int]] = []
    for index in group:
        low, high = boxes[index][axis], boxes[index][axis + 2]
        spans.append((low + shrink * (high - low), high - shrink * (high - low), index))
    spans.sort()
    ranked, reach = [index for _, _, index in spans], spans[0][1]
    for count, (start, end, _) in enumerate(spans):
        if count and start >= reach:
            return ranked[:count], ranked[count:]
        reach = max(reach, end)
    return ranked, []
