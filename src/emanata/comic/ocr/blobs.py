"""Tracing the detector's map: each blob is the core of a row, or of several that ran together."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from emanata.comic.ocr.strip import Strip

_CLEAR = 6  # a core this many pixels thick needs no second look
_GROW = 1.5


@dataclass(frozen=True)
class Blob:
    outline: np.ndarray
    area: int
    mean: float
    peak: float

    @functools.cached_property
    def sides(self) -> list[float]:
        """The short and the long side."""
        return sorted(side + 1 for side in cv2.minAreaRect(self.outline)[1])

    @property
    def is_clear(self) -> bool:
        """Whether this is surely one row: a thick, solid bar."""
        short, long = self.sides
        return self.mean > 0.75 and short >= _CLEAR and long > 1.5 * short and self.area > 0.84 * short * long

    @property
    def may_be_small_text(self) -> bool:
        """A broad, pale smudge is art or a drawn sound, and a closer look would only make more of it."""
        return self.peak > (0.9 if self.sides[0] > 4 * _CLEAR else 0.2)


def find_blobs(chances: np.ndarray, edge: float) -> Iterator[Blob]:
    _, labels = cv2.connectedComponents((chances > edge).view(np.uint8))
    for outline in cv2.findContours((labels > 0).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[
        0
    ]:
        left, top, width, height = cv2.boundingRect(outline)
        box = np.s_[top : top + height, left : left + width]
        inside = chances[box][labels[box] == labels[outline[0, 0, 1], outline[0, 0, 0]]]
        if inside.size >= 6:
            yield Blob(outline, inside.size, float(inside.mean()), float(inside.max()))


def strip_of(blob: Blob, scale: float, origin: tuple[int, int] = (0, 0)) -> Strip:
    """The row whose core a blob is, in the page's pixels."""
    (x, y), (width, height), angle = cv2.minAreaRect(blob.outline)
    quarters = round(angle / 90)
    width, height = (height + 2, width + 2) if quarters % 2 else (width + 2, height + 2)
    angle -= 90 * quarters
    left, top, across, down = cv2.boundingRect(blob.outline)
    if width * height > 0.85 * (across + 1) * (down + 1):  # the tilt is only the blob's rough edge
        x, y, width, height, angle = left + (across - 1) / 2, top + (down - 1) / 2, across + 1, down + 1, 0
    # The detector is trained to mark a row shrunk in step with its area over its perimeter.
    grow = _GROW * width * height / (width + height)
    x, y = (x + 0.5) / scale + origin[0], (y + 0.5) / scale + origin[1]
    return Strip(x, y, (width + grow) / scale, (height + grow) / scale, angle)
