"""Finding faces in a frame. The detector misses those under a tenth of its view, so we also show it tiles."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from emanata.recording.faces.models import FaceModels

MARGIN = 1.5  # the mesh model expects a crop this many times the face's size
SMALLEST_TILE = 160

_SIDE = 128


@dataclass(frozen=True)
class Region:
    """A turned square around a face, in pixels and radians."""

    x: float
    y: float
    side: float
    angle: float

    def to_image(self, pixels: int) -> np.ndarray:
        """The affine map from a crop of `pixels` a side to the image."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        turn = np.array([[cos, -sin], [sin, cos]]) * self.side / pixels
        return np.column_stack([turn, [self.x, self.y] - turn.sum(axis=1) * pixels / 2])

    def crop(self, image: np.ndarray, pixels: int) -> np.ndarray:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            image, self.to_image(pixels), (pixels, pixels), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )

    def distance(self, other: "Region") -> float:
        """Between the centres, as a share of the larger side."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(self.side, other.side)

    def same_place(self, other: "Region") -> bool:
        return self.distance(other) < 0.25


def detect_faces(models: FaceModels, image: np.ndarray, *, tiled: bool) -> list[Region]:
    """The likely faces, surest first."""
    found = [hit for view in _views(image, tiled) for hit in _detect(models, image, *view)]
    kept: list[Region] = []
    for _, region in sorted(found, key=lambda hit: -hit[0]):
        if not any(region.same_place(other) for other in kept):
            kept.append(region)
    return kept


def _views(image: np.ndarray, tiled: bool) -> Iterator[tuple[int, int, int]]:
    """Left, top and side of each square to search."""
    height, width = image.shape[:2]
    yield 0, 0, max(width, height)
    for side in (max(width, height) // 2, max(width, height) // 4) if tiled else ():
        if side >= SMALLEST_TILE:
            yield from ((left, top, side) for top in _starts(height, side) for left in _starts(width, side))


def _starts(length: int, side: int) -> list[int]:
    spare = max(0, length - side)
    return np.linspace(0, spare, math.ceil(spare / (0.75 * side)) + 1).astype(int).tolist()


def _detect(
    models: FaceModels, image: np.ndarray, left: int, top: int, side: int
) -> Iterator[tuple[float, Region]]:
    view, scale = image[top : top + side, left : left + side], side / _SIDE
    height, width = (max(1, round(length / scale)) for length in view.shape[:2])
    square = np.zeros((_SIDE, _SIDE, 3), np.float32)
    square[:height, :width] = cv2.resize(view, (width, height), interpolation=cv2.INTER_AREA)
    shapes, logits = models.detector(square / 127.5 - 1)
    for index in np.flatnonzero(logits > 0):
        x, y = (shapes[index, :2] + _anchors()[index]) * scale
        across, down = shapes[index, 6:8] - shapes[index, 4:6]  # from one eye to the other
        size = float(shapes[index, 2:4].max()) * scale
        yield float(logits[index]), Region(left + x, top + y, size * MARGIN, math.atan2(down, across))


@functools.cache
def _anchors() -> np.ndarray:
    """The point that each of the detector's outputs is measured from."""
    return np.array(
        [
            ((column + 0.5) * stride, (row + 0.5) * stride)
            for stride, per_cell in ((8, 2), (16, 6))
            for row in range(_SIDE // stride)
            for column in range(_SIDE // stride)
            for _ in range(per_cell)
        ]
    )
