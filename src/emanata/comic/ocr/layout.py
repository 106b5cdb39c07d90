"""Where a page's lettering is, in any writing system, before a word of it is read."""

import functools
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from emanata.comic.ocr.maps import KINDS, LARGEST, Maps, find_maps, maps_at
from emanata.comic.ocr.strip import Strip
from emanata.comic.ocr.tracing import (
    Core,
    block_owners,
    find_cores,
    fitted,
    link,
    link_cores,
    sample,
    without_walls,
)
from emanata.script import Box, LineKind

_AFAR = 0.4
_FAINTEST = 0.6  # a block with no surer row than this is part of the art


@dataclass(frozen=True)
class DetectedTail:
    """A balloon's tail, as the text detection network found it."""

    tip: tuple[float, float]
    direction: tuple[float, float]
    """A unit vector: the way that it points at its tip."""
    confidence: float


def find_outlines(blocks: list[list[Core]], maps: Maps) -> tuple[list[np.ndarray | None], list[int]]:
    """Each block's balloon as a polygon of the page, and a number that joined balloons share."""
    grey = cv2.cvtColor(maps.pixels, cv2.COLOR_RGB2GRAY)
    letters = cv2.dilate((maps.ink > 0.3).view(np.uint8), np.ones((3, 3), np.uint8))
    # Balloons that only touch have a line between them, which the network's coarse map does not show.
    lines = (cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 45) & (letters == 0)
    inside = (cv2.resize(maps.balloon, grey.shape[::-1]) > 0.5) & ~lines
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(inside.view(np.uint8), connectivity=4)
    points = [np.vstack([core.points for core in block]) for block in blocks]
    found = [int(np.bincount(sample(labels, one, 1)).argmax()) for one in points]
    outlines: list[np.ndarray | None] = []
    for index, label in enumerate(found):
        sharing = [other for other, its in enumerate(found) if its == label]
        left, top, width, height, _ = boxes[label]
        if not label:
            outlines.append(None)
            continue
        own = labels[top : top + height, left : left + width] == label
        if len(sharing) > 1:
            distances = [_distances(own.shape, points[other] - (left, top)) for other in sharing]
            own &= np.argmin(distances, axis=0) == sharing.index(index)
        contours = cv2.findContours(own.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        outline = max(contours, key=cv2.contourArea, default=None)
        outlines.append(None if outline is None else (outline[:, 0] + (left + 0.5, top + 0.5)) / maps.scale)
    return outlines, [found.index(label) if label else index for index, label in enumerate(found)]


def _distances(shape: tuple[int, ...], points: np.ndarray) -> np.ndarray:
    away = np.ones(shape, np.uint8)
    cv2.fillConvexPoly(away, cv2.convexHull(points.astype(np.int32)), 0)
    return cv2.distanceTransform(away, cv2.DIST_L2, 3)


def find_tails(blocks: list[list[Core]], maps: Maps) -> list[DetectedTail | None]:
    """Follow each tip back along its tail, and give it to the block at whose side the tail starts."""
    tails: list[DetectedTail | None] = [None] * len(blocks)
    if not blocks:
        return tails
    points = [np.vstack([core.points for core in block]) for block in blocks]
    hulls = [cv2.convexHull(one.astype(np.float32)) for one in points]
    towards = [sample(maps.towards, one, 4).mean(axis=0) for one in points]
    _, strokes = cv2.connectedComponents((np.maximum(maps.tail, maps.tip) > 0.25).view(np.uint8))
    peaks = (maps.tip > 0.25) & (maps.tip == cv2.dilate(maps.tip, np.ones((5, 5), np.uint8)))
    for down, across in zip(*np.nonzero(peaks), strict=True):
        tip, heading = np.array([across, down]) * 4.0 + 2, _unit(maps.heading[down, across])
        top, left = max(0, down - 40), max(0, across - 40)
        near = strokes[top : down + 40, left : across + 40] == strokes[down, across]
        stroke = (np.argwhere(near)[:, ::-1] + (left, top)) * 4.0 + 2
        root = stroke[((tip - stroke) @ heading).argmax()] - 6 * heading
        costs = [
            -cv2.pointPolygonTest(hull, root.tolist(), True) / block[0].size
            - 1.5 * _unit(tip - one.mean(axis=0)) @ (heading + way)
            for block, one, hull, way in zip(blocks, points, hulls, towards, strict=True)
        ]
        index = int(np.argmin(costs))
        confidence = min(1.0, 1.3 * float(maps.tip[down, across])) / (1 + np.exp(min(20, costs[index] - 2.5)))
        old = tails[index]
        if confidence > (old.confidence if old else 0.2):
            x, y = (tip / maps.scale).tolist()
            tails[index] = DetectedTail((x, y), (float(heading[0]), float(heading[1])), float(confidence))
    return tails


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.hypot(*vector) + 1e-6)


@dataclass(frozen=True, eq=False)
class Block:
    """The lettering of one balloon, caption, sound or sign. Lengths are in the page's pixels."""

    strips: list[Strip]
    """Its rows, or its columns, in reading order."""
    upright: bool
    """Whether they are columns."""
    size: float
    """The height of its capitals."""
    confidence: float
    """That this is lettering at all."""
    clarity: float
    """How sure the network is of its letters' pixels: about 0.8 for lettering, and 0.5 for art."""
    kinds: dict[LineKind, float]
    """The probability of each kind, by its look alone."""
    outline: np.ndarray | None
    """Its balloon or box as (N, 2) points; None for bare text."""
    chain: int
    """Joined balloons have the same number."""
    tail: DetectedTail | None
    steps: list[tuple[float, float]]
    """From each row to the next: the distance between their middles, and how surely they belong together."""

    @functools.cached_property
    def box(self) -> Box:
        corners = np.vstack([strip.corners() for strip in self.strips]).round().clip(0).astype(int)
        (x0, y0), (x1, y1) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        return x0, y0, x1, y1


@dataclass(frozen=True, eq=False)
class PageLayout:
    """The blocks of lettering on a page, and the network's maps that they came from."""

    blocks: list[Block]
    maps: Maps
    size: tuple[int, int]
    """The page's width and height."""

    @functools.cached_property
    def ink(self) -> np.ndarray:
        """For each pixel of the page, the probability that it is a letter's own, from 0 to 255."""
        width, height = (max(1, round(side * self.maps.scale)) for side in self.size)
        ink = (self.maps.ink[:height, :width] * 255).astype(np.uint8)
        return cv2.resize(ink, self.size, interpolation=cv2.INTER_LINEAR)


_last: dict[tuple[object, ...], PageLayout] = {}


def find_layout(image: np.ndarray, closely: bool = False) -> PageLayout:
    """Find a page's blocks of lettering. `closely` enlarges it by half, for faint or tiny lettering.

    The last page's layout is kept, since reading, cleaning and naming speakers ask for it in turn.
    """
    key = (image.shape, zlib.crc32(np.ascontiguousarray(image).data), closely)
    layout = _last.get(key)
    if layout is None:
        _last.clear()
        layout = _last[key] = _layout(image, closely)
    return layout


def _layout(image: np.ndarray, closely: bool) -> PageLayout:
    """Detect at the scale that suits speech, and again at a smaller one for shouts, sounds and titles."""
    maps = find_maps(image, closely)
    blocks = _blocks(without_walls(maps), 0, _FAINTEST)
    for large in _blocks(maps_at(image, maps.scale * _AFAR), 1.15 * LARGEST * _AFAR, 0.7):
        parts = [one for one in blocks if _shared(one.box, large.box) > 0.3 * min(_area(one), _area(large))]
        if _is_better(large, parts):
            blocks = [one for one in blocks if one not in parts] + [replace(large, chain=-1 - large.chain)]
    return PageLayout(blocks, maps, (image.shape[1], image.shape[0]))


def _is_better(large: Block, parts: list[Block]) -> bool:
    """Whether a block that was found at the small scale should replace the `parts` found at the usual one.

    From afar, a paragraph or a figure with its label can look like one large letter.
    """
    for one in parts:
        long = len(one.strips) > 1 or one.strips[0].width > 3 * one.size
        if long and one.size < 0.6 * large.size and one.confidence > 0.78 and one.clarity > 0.7:
            return False
    if large.clarity < max((one.clarity for one in parts), default=0) - 0.15:
        return False
    return _weight(large) > 1.1 * sum(map(_weight, parts))


def _weight(block: Block) -> float:
    return (block.confidence - 0.5) * sum(strip.width * strip.height for strip in block.strips)


def _area(block: Block) -> float:
    return _shared(block.box, block.box)


def _shared(a: Sequence[float], b: Sequence[float]) -> float:
    return max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))


def _blocks(maps: Maps, smallest: float, faintest: float) -> list[Block]:
    """The blocks that have a row larger than `smallest` and more confident than `faintest`."""
    groups = link_cores(find_cores(maps), maps)
    groups = [
        cores for cores in groups if any(one.size > smallest and one.confidence > faintest for one in cores)
    ]
    if not groups:
        return []
    owners = block_owners(groups, maps)
    drawn = zip(groups, *find_outlines(groups, maps), find_tails(groups, maps), strict=True)
    blocks = (_block(maps, owners, *parts) for parts in drawn)
    return [block for block in blocks if block.confidence + block.clarity > 1.2]


def _block(
    maps: Maps,
    owners: np.ndarray,
    cores: list[Core],
    outline: np.ndarray | None,
    chain: int,
    tail: DetectedTail | None,
) -> Block:
    points = np.vstack([core.points for core in cores])
    aside = np.array([-0.3, 0, 0.3])[:, None, None] * cores[0].size * cores[0].side
    ink = sample(maps.ink, points + aside, 1)
    rows = zip(cores, [None, *cores], [*cores[1:], None], strict=False)
    return Block(
        strips=[fitted(core, maps, owners, before, after) for core, before, after in rows],
        upright=cores[0].upright,
        size=float(np.median(sample(maps.size, points, 4))) / maps.scale,
        confidence=float(sample(maps.row, points, 2).mean()),
        clarity=float(ink[ink > 0.3].mean()) if ink.max() > 0.3 else 0,
        kinds=dict(zip(KINDS, sample(maps.kind, points, 4).mean(axis=0).tolist(), strict=True)),
        outline=outline,
        chain=chain,
        tail=tail,
        steps=[(a.place_of(b)[2] / maps.scale, link(a, b, maps)) for a, b in pairwise(cores)],
    )
