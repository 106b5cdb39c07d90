"""Fitting the detector's loose strips to the ink in them.

Comics set rows so close that a loose strip holds the feet of the row above, which are read as accents.
The detector also leaves out a lone "I" at a row's end, and runs rows on through a panel's border.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from emanata.comic.ocr.strip import Strip

_HEIGHT = 32  # of the loose strip, in the pixels that we examine
_BESIDE, _ABOVE = 96, 12  # how far around it we look
_LOOSE = np.s_[_ABOVE:-_ABOVE, _BESIDE:-_BESIDE]


def fit_strips(image: np.ndarray, strips: list[Strip]) -> list[Strip]:
    """A strip that cannot be fitted, such as a sound drawn over art, stays as it is."""
    fitted = [part for strip in strips for part in _fit(image, strip) or [strip]]
    kept: list[Strip] = []
    for strip in sorted(fitted, key=lambda strip: (strip.paper is None, -strip.width)):
        twin = next((index for index, other in enumerate(kept) if _same_row(other, strip)), None)
        if twin is None:
            kept.append(strip)
        elif strip.paper:
            kept[twin] = _joined(kept[twin], strip)
    return kept


def unlike(pixels: np.ndarray, colour: Sequence[float] | np.ndarray) -> np.ndarray:
    """How far each pixel is from a colour, in the channel where it is farthest."""
    red, green, blue = cv2.split(cv2.absdiff(pixels, np.full_like(pixels, np.round(colour))))
    return np.maximum(np.maximum(red, green), blue)


def _fit(image: np.ndarray, strip: Strip) -> list[Strip]:
    if strip.height > 1.4 * strip.width:
        return []
    unit = strip.height / _HEIGHT
    view = strip.grown(_BESIDE * unit, _ABOVE * unit)
    pixels = view.cut(image, round(strip.width / unit) + 2 * _BESIDE, _HEIGHT + 2 * _ABOVE)
    ink = _ink(pixels)
    paper = _paper(pixels, ink)
    _, labels, shapes, _ = cv2.connectedComponentsWithStats(ink)
    band = _band(shapes[1:], ink.shape)
    if paper is None or band is None:
        return []
    (top, bottom), (rows, columns) = band, ink.shape
    runs = _runs(_marks(labels, shapes, top, bottom), bottom - top, columns - _BESIDE)
    if sum(right - left for left, right in runs) < columns - 2 * _BESIDE - 2.2 * _HEIGHT and len(runs) < 2:
        runs = [(_BESIDE, columns - _BESIDE)]  # a word that touches the outline was taken for part of it
    view = replace(view, paper=paper)
    return [view.part(left / columns, top / rows, right / columns, bottom / rows) for left, right in runs]


def _ink(pixels: np.ndarray) -> np.ndarray:
    """Dark on light or light on dark: ink is whichever there is less of."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    level, _ = cv2.threshold(grey[_LOOSE], 0, 1, cv2.THRESH_OTSU)
    dark = grey <= level
    return (dark if dark[_LOOSE].mean() < 0.5 else ~dark).view(np.uint8)


def _paper(pixels: np.ndarray, ink: np.ndarray) -> tuple[int, int, int] | None:
    """The colour between the letters, if it is one colour."""
    ground = pixels[_LOOSE][cv2.dilate(ink, np.ones((3, 3), np.uint8))[_LOOSE] == 0][::7]
    if not ground.size:
        return None
    paper = np.median(ground, axis=0)
    red, green, blue = map(int, paper)
    return (red, green, blue) if np.median(unlike(ground[None], paper)) <= 24 else None


def _band(shapes: np.ndarray, view: tuple[int, ...]) -> tuple[int, int] | None:
    """The top and bottom of the letters that stand free, if there are enough of them to trust."""
    left, top, width, height, _ = shapes[shapes[:, 0].argsort()].T
    length = view[1] - 2 * _BESIDE
    central = (abs(2 * top + height - view[0]) < _HEIGHT / 2) & (abs(2 * left + width - view[1]) < length)
    free = np.flatnonzero(central & (height > 0.25 * _HEIGHT) & (height < 1.1 * _HEIGHT))
    if width[free].sum() < 0.35 * max(length - _HEIGHT / 2, _HEIGHT / 4):
        return None
    bottom = top + height
    if len(free) > 5:
        # A thin stroke that stands apart at either end and hangs below the rest is a balloon's tail.
        gaps = left[free[1:]] - (left + width)[free[:-1]]
        ends = [end for end, gap in ((free[0], gaps[0]), (free[-1], gaps[-1])) if gap > 0.2 * height[end]]
        hanging = [end for end in ends if bottom[end] > bottom[free[1:-1]].max() + 0.15 * height[end]]
        free = np.setdiff1d(free, [end for end in hanging if width[end] < 0.5 * height[end]])
    return int(top[free].min()), int(bottom[free].max())


class _Mark(NamedTuple):
    left: int
    right: int
    is_letter: bool
    """If not, it is an outline, a border or art, and a row cannot run through it."""


def _marks(labels: np.ndarray, shapes: np.ndarray, top: int, bottom: int) -> Iterator[_Mark]:
    """The ink in the band between `top` and `bottom`, shape by shape."""
    rows, columns = labels.shape
    size, start, end = bottom - top, _BESIDE, columns - _BESIDE
    band = labels[top:bottom]
    for label in np.flatnonzero(np.bincount(band.ravel())[1:]) + 1:
        x, _, width, height, area = shapes[label].tolist()
        within = band[:, x : x + width] == label
        inked = x + np.flatnonzero(within.any(axis=0))
        left, right = int(inked[0]), int(inked[-1]) + 1
        early, late = left < start + size / 2, right > end - size / 2
        thin = right - left < 0.5 * size
        if within.sum() > 0.8 * area and not (thin and height > 1.15 * size):
            yield _Mark(left, right, left > 0 and right < columns)
        elif within.any(axis=1).mean() <= 0.5:
            continue  # the foot of a letter in the row above, or the head of one below
        elif thin and height == rows:
            yield _Mark(left, right, False)
        elif start - 2 < left and right < end + 2:  # a letter that touches another row, or a tail
            yield _Mark(left, right, not (thin and (early or late) and _stands_apart(band, left, right)))
        elif early and late:  # an outline around it all
            yield from (_Mark(left, start, False), _Mark(end, right, False))
        elif right < start + size / 2 or left > end - size / 2:
            yield _Mark(left, right, False)
        else:  # a letter that touches the art
            yield _Mark(max(left, start), min(right, end), True)


def _stands_apart(band: np.ndarray, left: int, right: int) -> bool:
    room = round(0.25 * len(band))
    return not band[:, left - room : left].any() and not band[:, right : right + room].any()


def _runs(marks: Iterable[_Mark], size: int, end: int) -> list[tuple[int, int]]:
    """Stretches of letters that reach into the loose strip, which ends at `end`."""
    runs: list[tuple[int, int]] = []
    walled = True
    for left, right, is_letter in sorted(marks):
        if is_letter:
            # The detector vouches for a gap within its strip; beyond it we only step over a space.
            if walled or left - runs[-1][1] > (1.6 if runs[-1][1] > _BESIDE and left < end else 0.85) * size:
                runs.append((left, right))
            runs[-1] = (runs[-1][0], max(runs[-1][1], right))
        walled = not is_letter
    return [(a, b) for a, b in runs if min(b, end) - max(a, _BESIDE) > min(size, (b - a) / 2)]


def _same_row(kept: Strip, strip: Strip) -> bool:
    along, across = kept.from_page(strip.corners()).mean(axis=0)
    if not kept.paper:
        return False
    if not strip.paper:
        small = strip.width < kept.width + 2 * kept.height and strip.height < 3 * kept.height
        return small and abs(along) < kept.width / 2 and abs(across) < 0.3 * kept.height
    level = abs(across) < 0.4 * min(kept.height, strip.height)
    alike = 0.6 < kept.height / strip.height < 1.6 and abs(kept.angle - strip.angle) < 5
    return level and alike and abs(along) < (kept.width + strip.width) / 2


def _joined(kept: Strip, strip: Strip) -> Strip:
    along = kept.from_page(strip.corners())[:, 0] / kept.width + 0.5
    return kept.part(min(0, along.min()), 0, max(1, along.max()), 1)
