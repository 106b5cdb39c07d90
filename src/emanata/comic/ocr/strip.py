"""The rectangle around a row of text, and the pixels inside it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np


@dataclass(frozen=True)
class Strip:
    """A rectangle, perhaps tilted, given by its centre and size."""

    x: float
    y: float
    width: float
    height: float
    angle: float = 0.0
    """Clockwise, in degrees from -45 to 45."""
    paper: tuple[int, int, int] | None = None
    """The colour behind the letters, where the strip has been fitted to ink on a plain ground."""

    @property
    def thickness(self) -> float:
        return min(self.width, self.height)

    def corners(self, margin: float = 0) -> np.ndarray:
        """Clockwise from the top left."""
        half = np.array([self.width / 2 + margin, self.height / 2 + margin])
        return self.to_page(np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * half)

    def to_page(self, offsets: np.ndarray) -> np.ndarray:
        """Offsets from the centre, along and across the strip, as points of the page."""
        return offsets @ self._axes() + (self.x, self.y)

    def from_page(self, points: np.ndarray) -> np.ndarray:
        return (points - (self.x, self.y)) @ self._axes().T

    def _axes(self) -> np.ndarray:
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        return np.array([[cos, sin], [-sin, cos]])

    def grown(self, sideways: float, upwards: float) -> Self:
        return replace(self, width=self.width + 2 * sideways, height=self.height + 2 * upwards)

    def part(self, left: float, top: float, right: float, bottom: float) -> Self:
        """The rectangle between these shares of the width and height."""
        middle = np.array([(left + right - 1) * self.width, (top + bottom - 1) * self.height]) / 2
        x, y = self.to_page(middle).tolist()
        return replace(self, x=x, y=y, width=(right - left) * self.width, height=(bottom - top) * self.height)

    def cut(self, image: np.ndarray, width: int, height: int, turns: int = 0) -> np.ndarray:
        """The pixels inside, turned anticlockwise by quarters, at the given size."""
        # Warping samples points, so large letters are cut at a multiple of the size and then averaged.
        factor = max(1, round((self.width if turns % 2 else self.height) / height))
        size = (width * factor, height * factor)
        corners = np.roll(self.corners(), -turns, axis=0)[:3] - 0.5
        target = np.array([[0, 0], [size[0], 0], size]) - 0.5
        matrix = cv2.getAffineTransform(corners.astype(np.float32), target.astype(np.float32))
        large = cv2.warpAffine(image, matrix, size, flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA)


def colour_distance(pixels: np.ndarray, colour: Sequence[float] | np.ndarray) -> np.ndarray:
    """How far each pixel is from a colour, in the channel where it is farthest."""
    red, green, blue = cv2.split(cv2.absdiff(pixels, np.full_like(pixels, np.round(colour))))
    return np.maximum(np.maximum(red, green), blue)
