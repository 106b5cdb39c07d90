"""Move a box's sides onto the page's own straight edges, which the network saw only shrunken."""

import numpy as np

from emanata.script import Box

_CONTRAST = 20
_LEAST_LENGTH = 0.3
"""The share of a side along which an edge has to show."""


def snapped(image: np.ndarray, box: np.ndarray, reach: float) -> Box:
    """`box` with each side on a clear edge within `reach` pixels, where there is one."""
    x0, y0, x1, y1 = (int(side) for side in box.round())
    rows, columns = (
        image[:, x0 : x1 : (x1 - x0) // 150 + 1],
        image[y0 : y1 : (y1 - y0) // 150 + 1].swapaxes(0, 1),
    )
    left, right = _edge(columns, x0, reach), _edge(columns, x1, reach)
    top, bottom = _edge(rows, y0, reach), _edge(rows, y1, reach)
    return (left, top, right, bottom) if left < right and top < bottom else (x0, y0, x1, y1)


def _edge(lines: np.ndarray, guess: int, reach: float) -> int:
    """The best boundary between two of `lines` near `guess`. The page's rim counts as a faint one."""
    places = np.arange(max(0, int(guess - reach)), min(len(lines), int(guess + reach)) + 1)
    before, after = (lines[(places + step).clip(0, len(lines) - 1)].astype(np.int16) for step in (-1, 0))
    steps = np.abs(after - before).max(axis=2)
    if not steps.size:
        return guess
    length = (steps > _CONTRAST).mean(axis=1)
    length[(places == 0) | (places == len(lines))] = _LEAST_LENGTH
    scores = (
        (length >= _LEAST_LENGTH)
        * (length + steps.mean(axis=1) / 255)
        * np.exp(-(((places - guess) / reach) ** 2) * 2)
    )
    return int(places[scores.argmax()]) if scores.any() else guess
