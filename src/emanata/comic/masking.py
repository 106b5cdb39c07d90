"""Hiding a page's lettering: with noise for a model, and cleanly for people."""

from collections.abc import Sequence

import cv2
import numpy as np

from emanata.comic.ocr import Row, unlike
from emanata.script import Polygon

_MARGIN = 0.25  # of the letters' height: room for accents, commas and the blur around strokes


def region_of(row: Row, width: int, height: int) -> Polygon:
    """The area to mask for a row, within a page of the given size."""
    corners = row.ink.corners(_MARGIN * row.size + 1).round().clip(0, (width, height))
    return [(int(x), int(y)) for x, y in corners]


def noise_fill(image: np.ndarray, regions: Sequence[Polygon], rng: np.random.Generator) -> np.ndarray:
    """A copy with every region full of random colours, so that a model learns nothing from the fill."""
    covered = _covered(image.shape, regions) > 0
    masked = image.copy()
    masked[covered] = rng.integers(0, 256, masked[covered].shape, dtype=np.uint8)
    return masked


def clean_fill(image: np.ndarray, regions: Sequence[Polygon]) -> np.ndarray:
    """A copy with the lettering painted out. Outlines and tails that pass through a region are kept."""
    clean = image.copy()
    lettered = _covered(image.shape, regions)
    for region in regions:
        points = np.array(region, np.int32)
        thickness = max(4, round(min(cv2.minAreaRect(points)[1])))
        x, y, width, height = cv2.boundingRect(points)
        left, top = max(0, x - thickness // 2), max(0, y - thickness // 2)
        view = np.s_[top : y + height + thickness // 2, left : x + width + thickness // 2]
        inside = _covered(lettered[view].shape, [(points - (left, top)).tolist()])
        if inside[::2, ::3].any():
            _erase(clean[view], image[view], inside, lettered[view], thickness)
    return clean


def _covered(shape: tuple[int, ...], regions: Sequence[Polygon]) -> np.ndarray:
    covered = np.zeros(shape[:2], np.uint8)
    for region in regions:
        cv2.fillPoly(covered, [np.array(region, np.int32)], 1)
    return covered


def _erase(
    clean: np.ndarray, image: np.ndarray, inside: np.ndarray, lettered: np.ndarray, thickness: int
) -> None:
    paper = np.median(image[::2, ::3][inside[::2, ::3] > 0], axis=0)
    distance = unlike(image, paper)
    if np.quantile(distance[inside > 0], 0.4) > 14:
        _inpaint(clean, inside, lettered, thickness)
        return
    ink = distance > 48
    erased = (inside > 0) & ~_outlines(ink, inside, lettered, thickness)
    # A local mean of the bare paper follows its shading, where one flat colour would leave a patch.
    bare = (distance < 24) & (_spread(ink, 1) == 0)
    window = (thickness | 1, thickness | 1)
    weight = cv2.boxFilter(bare.view(np.uint8), cv2.CV_32F, window)[erased][:, None]
    total = cv2.boxFilter(cv2.copyTo(image, bare.view(np.uint8)), cv2.CV_32F, window)[erased]
    clean[erased] = ((total + 1e-3 * paper) / (weight + 1e-3)).round().clip(0, 255)


def _outlines(ink: np.ndarray, inside: np.ndarray, lettered: np.ndarray, thickness: int) -> np.ndarray:
    """Strokes that go on outside the lettering. A letter that touches one is not kept with it."""
    count, labels = cv2.connectedComponents(ink.view(np.uint8))
    area = np.bincount(labels[ink], minlength=count)
    outside = np.bincount(labels[ink & (lettered == 0)], minlength=count)
    passing = outside > np.minimum(0.25 * area, thickness)
    depth = cv2.distanceTransform(np.pad(inside, 1), cv2.DIST_C, 3)[1:-1, 1:-1]
    return (_spread(passing[labels], 1) > 0) & (depth <= thickness * _MARGIN / (1 + 2 * _MARGIN) + 1)


def _inpaint(clean: np.ndarray, inside: np.ndarray, lettered: np.ndarray, thickness: int) -> None:
    """Lettering drawn over art. The fill is smooth anyway, so it is worked out small."""
    size = [max(1, round(side * min(1, 16 / thickness))) for side in inside.shape[::-1]]
    small = cv2.resize(clean, size, interpolation=cv2.INTER_AREA)
    holes = cv2.resize(lettered.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0
    filled = cv2.resize(cv2.inpaint(small, holes.view(np.uint8), 3, cv2.INPAINT_TELEA), inside.shape[::-1])
    clean[inside > 0] = filled[inside > 0]


def _spread(mask: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1, 2 * pixels + 1), np.uint8))
