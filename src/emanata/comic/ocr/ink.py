"""Fitting the detector's loose strips to the ink in them.

Comics set rows so close that a loose strip holds the feet of the row above, which are read as accents.
The detector also leaves out a lone "I" at a row's end, and runs rows on through a panel's border.
"""

from dataclasses import replace

import cv2
import numpy as np

from emanata.comic.ocr.strip import Strip

_HEIGHT = 32  # of the loose strip, in the pixels that we examine
_BESIDE, _ABOVE = 96, 12  # how far around it we look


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


def _fit(image: np.ndarray, strip: Strip) -> list[Strip]:
    if strip.height > 1.4 * strip.width:
        return []
    unit = strip.height / _HEIGHT
    length = round(strip.width / unit)
    view = strip.grown(_BESIDE * unit, _ABOVE * unit)
    pixels = view.cut(image, length + 2 * _BESIDE, _HEIGHT + 2 * _ABOVE)
    inside = np.s_[_ABOVE:-_ABOVE, _BESIDE:-_BESIDE]
    ink = _ink(pixels, inside)
    ground = pixels[inside][cv2.dilate(ink.view(np.uint8), np.ones((3, 3), np.uint8))[inside] == 0]
    if not ground.size:
        return []
    paper = np.median(ground, axis=0)
    if np.median(np.abs(ground - paper).max(axis=1)) > 24:
        return []
    band = _band(ink, length)
    if band is None:
        return []
    top, bottom = band
    rows, columns = ink.shape
    red, green, blue = (int(level) for level in paper)
    view = replace(view, paper=(red, green, blue))
    return [
        view.part(left / columns, top / rows, right / columns, bottom / rows)
        for left, right in _runs(ink, top, bottom)
    ]


def _ink(pixels: np.ndarray, inside: tuple[slice, slice]) -> np.ndarray:
    """Dark on light or light on dark: ink is whichever there is less of."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    level, _ = cv2.threshold(grey[inside], 0, 1, cv2.THRESH_OTSU)
    dark = grey <= level
    return dark if dark[inside].mean() < 0.5 else ~dark


def _band(ink: np.ndarray, length: int) -> tuple[int, int] | None:
    """The top and bottom of the letters that stand free, if there are enough of them to trust."""
    left, top, width, height, _ = cv2.connectedComponentsWithStats(ink.view(np.uint8))[2][1:].T
    across, along = top + height / 2 - ink.shape[0] / 2, left + width / 2 - ink.shape[1] / 2
    free = (abs(across) < 0.25 * _HEIGHT) & (abs(along) < length / 2) & (height < 1.1 * _HEIGHT)
    free &= height > 0.25 * _HEIGHT
    if width[free].sum() < 0.35 * max(length - _HEIGHT / 2, _HEIGHT / 4):
        return None
    return int(top[free].min()), int((top + height)[free].max())


def _runs(ink: np.ndarray, top: int, bottom: int) -> list[tuple[int, int]]:
    """Stretches of letters in the band that reach into the loose strip. Walls and wide gaps part them."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink.view(np.uint8))
    size, start, end = bottom - top, _BESIDE, ink.shape[1] - _BESIDE
    marks = []
    for label in np.unique(labels[top:bottom][ink[top:bottom]]):
        within = labels[top:bottom] == label
        columns = np.flatnonzero(within.any(axis=0))
        left, right = int(columns[0]), int(columns[-1]) + 1
        _, first, _, height, area = stats[label]
        if within.sum() > 0.8 * area and left > 0 and right < ink.shape[1]:
            marks.append((left, right, True))
        elif within.any(axis=1).mean() > 0.5:
            is_wall = first == 0 and height == ink.shape[0] and right - left < 0.5 * size
            is_letter = not is_wall and start - 2 < left and right < end + 2
            if not is_letter and left < start + size / 2 < end - size / 2 < right:  # an outline around it all
                marks += [(left, start, False), (end, right, False)]
            elif is_letter or is_wall or right < start + size / 2 or left > end - size / 2:
                marks.append((left, right, is_letter))
            else:  # a letter that touches the art
                marks.append((max(left, start), min(right, end), True))
    runs: list[list[int]] = []
    walled = True
    for left, right, is_letter in sorted(marks):
        if is_letter:
            reach = (
                1.6
                if start < left and runs and runs[-1][1] < end and runs[-1][1] > start and left < end
                else 0.7
            )
            if walled or left - runs[-1][1] > reach * size:
                runs.append([left, right])
            runs[-1][1] = max(runs[-1][1], right)
        walled = not is_letter
    return [
        (left, right)
        for left, right in runs
        if min(right, end) - max(left, start) > min(size, (right - left) / 2)
    ]


def _same_row(kept: Strip, strip: Strip) -> bool:
    along, across = kept.from_page(strip.corners()).mean(axis=0)
    if not kept.paper:
        return False
    if not strip.paper:
        small = strip.width < kept.width + 2 * kept.height and strip.height < 3 * kept.height
        return small and abs(along) < kept.width / 2 and abs(across) < 0.3 * kept.height
    level = abs(across) < 0.4 * min(kept.height, strip.height)
    return level and abs(along) < (kept.width + strip.width) / 2


def _joined(kept: Strip, strip: Strip) -> Strip:
    along = kept.from_page(strip.corners())[:, 0] / kept.width + 0.5
    return kept.part(min(0, along.min()), 0, max(1, along.max()), 1)
