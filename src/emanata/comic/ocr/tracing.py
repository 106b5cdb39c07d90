"""Tracing rows in the network's maps, and linking them into blocks.

All lengths here are in the pixels that the network saw.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from emanata.comic.ocr.maps import Maps
from emanata.comic.ocr.strip import Strip, colour_distance

_EDGE = 0.4  # the probability at which a core ends


@dataclass(eq=False)
class Core:
    """The middle third of a row or column of lettering."""

    points: np.ndarray
    """(N, 2) centres of its cells."""
    size: float
    """The height of its capitals."""
    upright: bool
    confidence: float

    @cached_property
    def way(self) -> np.ndarray:
        """The direction in which it is read. A short row's own slope is too rough to trust."""
        points = self.points[:, ::-1] if self.upright else self.points
        along, across = (points - points.mean(axis=0)).T
        slope = along @ across / (along @ along + len(along) * (0.35 * self.size) ** 2)
        if abs(slope) * np.ptp(along) < 0.2 * self.size:
            slope = 0
        way = np.array([slope, 1] if self.upright else [1, slope])
        return way / np.hypot(*way)

    @cached_property
    def side(self) -> np.ndarray:
        """The direction of the next row: down, or to the left of a column."""
        return np.array([-self.way[1], self.way[0]])

    @cached_property
    def centre(self) -> np.ndarray:
        along = self.points @ self.way
        return self.way * (along.min() + along.max()) / 2 + self.side * (self.points @ self.side).mean()

    @cached_property
    def length(self) -> float:
        return float(np.ptp(self.points @ self.way)) + 2

    def place_of(self, other: "Core") -> tuple[float, float, float]:
        """Where the other starts and ends along this one, from its centre, and how far to its side it is."""
        offset = other.centre - self.centre
        along = offset @ self.way
        start, end = along - other.length / 2, along + other.length / 2
        nearest = (max(start, -self.length / 2) + min(end, self.length / 2)) / 2
        return start, end, (offset + (nearest - along) * other.way) @ self.side


def without_walls(maps: Maps) -> Maps:
    """The maps with no row running through a gutter, or a thin upright line that is several rows tall."""
    grey = cv2.cvtColor(maps.pixels, cv2.COLOR_RGB2GRAY)
    thin = (cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((1, 7), np.uint8)) > 90).view(np.uint8)
    walls = cv2.morphologyEx(thin, cv2.MORPH_OPEN, np.ones((45, 1), np.uint8))
    level = ((maps.size < 17) & (maps.upright < 0.5)).view(np.uint8)
    walls = cv2.dilate(walls, np.ones((1, 4), np.uint8)) * level.repeat(4, axis=0).repeat(4, axis=1)
    clear = (walls[::2, ::2] == 0) & ~_gutters(maps)
    return replace(maps, ink=maps.ink * (walls == 0), row=maps.row * clear, block=maps.block * clear)


def _gutters(maps: Maps) -> np.ndarray:
    """The cells between two columns of text: a gap wider than a space, in line through five rows or more."""
    rows = (maps.row > 0.7) & (maps.upright < 0.5).repeat(2, axis=0).repeat(2, axis=1)
    if not rows.any():
        return rows
    size = float(np.median(maps.size.repeat(2, axis=0).repeat(2, axis=1)[rows])) / 2

    def box(width: float, height: float) -> np.ndarray:
        return np.ones((int(height * size) | 1, int(width * size) | 1), np.uint8)

    ink = cv2.dilate((maps.ink > 0.5).view(np.uint8), np.ones((2, 2), np.uint8))[1::2, 1::2]
    bare = cv2.erode(1 - ink, box(1.1, 0))
    flanked = cv2.morphologyEx(
        cv2.morphologyEx(ink * rows, cv2.MORPH_CLOSE, box(3.5, 0)), cv2.MORPH_CLOSE, box(0, 2)
    )
    seeds = cv2.erode(flanked * bare, box(0, 6.5)) > 0
    if not seeds.any():
        return seeds
    # A gutter runs on, up and down, for as long as no letter stands in it.
    runs = np.cumsum(bare == 0, axis=0) + np.arange(bare.shape[1]) * (len(bare) + 1)
    return cv2.dilate((np.isin(runs, runs[seeds]) & (bare > 0)).view(np.uint8), box(0.4, 0)) > 0


def find_cores(maps: Maps) -> list[Core]:
    _, labels, boxes, _ = cv2.connectedComponentsWithStats((maps.row > _EDGE).view(np.uint8), connectivity=4)
    cores = []
    for label, (left, top, width, height, area) in enumerate(boxes.tolist()):
        if label and area >= 3:
            down, across = np.nonzero(labels[top : top + height, left : left + width] == label)
            cores += _parted(_core(maps, 2.0 * np.stack([across + left, down + top], axis=1) + 1), maps)
    return [core for core in cores if core.confidence > 0.52]


def _core(maps: Maps, points: np.ndarray) -> Core:
    size = float(np.median(sample(maps.size, points, 4)))
    width, height = np.ptp(points, axis=0) + 2
    upright = float(sample(maps.upright, points, 4).mean()) + 0.3 * math.log(height / width) > 0.5
    return Core(points, size, upright, float(sample(maps.row, points, 2).mean()))


def sample(cells: np.ndarray, points: np.ndarray, cell: int) -> np.ndarray:
    """A map's values at (x, y) points, where each of its cells is `cell` pixels wide."""
    x, y = (points[..., 0] // cell).astype(int), (points[..., 1] // cell).astype(int)
    return cells[y.clip(0, cells.shape[0] - 1), x.clip(0, cells.shape[1] - 1)]


def _parted(core: Core, maps: Maps) -> list[Core]:
    """Split a core that is really two close rows, where it is thinnest."""
    across = core.points @ core.side
    if np.ptp(across) < 1.1 * core.size:
        return [core]
    levels = ((across - across.min()) / 2).round().astype(int)
    profile = np.bincount(levels, sample(maps.row, core.points, 2) ** 2)
    peaks = np.minimum(np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1])
    valley = int((peaks - 1.6 * profile).argmax())
    if peaks[valley] - 1.6 * profile[valley] < 0.1 * core.size:
        return [core]
    halves = (core.points[levels < valley], core.points[levels > valley])
    return [part for half in halves for part in _parted(_core(maps, half), maps)]


def link_cores(cores: list[Core], maps: Maps) -> list[list[Core]]:
    """Blocks, each a list of whole rows in reading order."""
    groups = {core: [core] for core in cores}
    for first, second in _neighbours(cores):
        if groups[first] is not groups[second] and link(first, second, maps) > 0.5:
            merged = groups[first] + groups[second]
            groups |= dict.fromkeys(merged, merged)
    return [_whole_rows(group, maps) for group in {id(group): group for group in groups.values()}.values()]


def _neighbours(cores: list[Core]) -> Iterator[tuple[Core, Core]]:
    if not cores:
        return
    low = np.array([core.points.min(axis=0) - 1.5 * core.size for core in cores])
    high = np.array([core.points.max(axis=0) + 1.5 * core.size for core in cores])
    for index, core in enumerate(cores):
        for other in np.flatnonzero(((low[:index] < high[index]) & (high[:index] > low[index])).all(axis=1)):
            yield (core, cores[other]) if core.length > cores[other].length else (cores[other], core)


def link(first: Core, second: Core, maps: Maps) -> float:
    """How surely two cores are of one block: the block map's low point on the way between them."""
    start, end, aside = first.place_of(second)
    start, end = max(start, -first.length / 2), min(end, first.length / 2)
    if abs(aside) < 0.6 * first.size:  # two pieces of one row
        along, across = np.meshgrid(np.linspace(start, end, 12), [aside / 2], indexing="ij")
    elif end > start:
        along, across = np.meshgrid(np.linspace(start, end, 18)[1:-1], np.linspace(0, aside, 12))
    else:
        return 0
    points = first.centre + along[..., None] * first.way + across[..., None] * first.side
    return float(sample(maps.block, points, 2).mean(axis=1).min())


def _whole_rows(cores: list[Core], maps: Maps) -> list[Core]:
    """Join the cores that lie at one level into a row, however wide the gaps between its words."""
    longest = max(cores, key=lambda core: core.length)
    rows: list[list[Core]] = []
    for core in sorted(cores, key=lambda core: core.centre @ longest.side):
        if rows and (core.centre - rows[-1][-1].centre) @ longest.side < 0.55 * core.size:
            rows[-1].append(core)
        else:
            rows.append([core])
    whole = [_core(maps, np.vstack([core.points for core in row])) for row in rows]
    for core in whole:
        core.upright = longest.upright
        if core.length < 3 * core.size and core.length < longest.length:
            core.way = longest.way
    return whole


def block_owners(blocks: list[list[Core]], maps: Maps) -> np.ndarray:
    """For each cell of the row map, the number from 1 of the block whose letters stand there."""
    owners = np.zeros(maps.row.shape, np.int32)
    for margin in (0.45, 0):
        for number, block in enumerate(blocks, 1):
            for core in block:
                hull = cv2.convexHull((core.points // 2).astype(np.int32))
                cv2.fillConvexPoly(owners, hull, number)
                cv2.polylines(owners, [hull], True, number, max(1, round(margin * core.size)))
    return owners


def fitted(core: Core, maps: Maps, owners: np.ndarray, before: Core | None, after: Core | None) -> Strip:
    """The rectangle around a row's ink, which reaches no further than the rows before and after it."""
    size = core.size
    half = np.array([core.length / 2 + 2.5 * size, 1.1 * size])
    along, across = np.meshgrid(*(np.arange(-side, side + 0.1) for side in np.ceil(half)))
    points = core.centre + along[..., None] * core.way + across[..., None] * core.side
    ink = sample(maps.ink, points, 1) > 0.5
    for other in (before, after):
        if other:
            start, end, aside = core.place_of(other)
            clear = max(0.5 * size, abs(aside) - 0.62 * other.size)
            ink &= ~((across * np.sign(aside) > clear) & (along > start - size) & (along < end + size))
    owner = sample(owners, points, 2)
    free = (owner == 0) | (owner == sample(owners, core.points[:1], 2)[0])
    ink &= free
    pixels = sample(maps.pixels, points, 1)
    ground = pixels[~ink & (np.abs(across) < 0.7 * size) & (np.abs(along) < core.length / 2 + 0.3 * size)][
        ::3
    ]
    red, green, blue = map(int, np.median(ground, axis=0)) if len(ground) else (255, 255, 255)
    strokes, accents, walls = _loose_marks(colour_distance(pixels, (red, green, blue)), ink, size)
    marks = (ink & ~walls) | (free & strokes)
    start, end = _ends(along[0][(marks & (np.abs(across) < 0.6 * size)).any(axis=0)], core)
    top, bottom = _band((ink & (along > start) & (along < end)).sum(axis=1), size)
    if core.upright:
        top = max(top, -0.62 * size)  # furigana stand beyond
    else:
        top = across[accents & ink & (along > start) & (along < end)].min(initial=top + 0.5) - 0.5
    x, y = core.centre + core.way * (start + end) / 2 + core.side * (top + bottom) / 2
    width, height = (bottom - top, end - start) if core.upright else (end - start, bottom - top)
    angle = math.degrees(math.atan2(core.way[1], core.way[0])) - 90 * core.upright
    x, y, width, height = (float(length / maps.scale) for length in (x, y, width, height))
    return Strip(x, y, width, height, angle, (red, green, blue))


def _loose_marks(contrast: np.ndarray, ink: np.ndarray, size: float) -> tuple[np.ndarray, ...]:
    """What the network may mistake: lone strokes as tall as the capitals, accents, and lines that pass by."""
    dark = contrast > 0.5 * np.quantile(contrast[ink], 0.8) if ink.any() else ink
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(dark.view(np.uint8))
    _, top, width, height, _ = boxes.T
    level = np.abs(2 * top + height - len(ink)) < 0.45 * size
    strokes = level & (height > 0.7 * size) & (height < 1.25 * size) & (width < 0.5 * size)
    above = len(ink) / 2 - top - height
    accents = (top > 0) & (above > 0.4 * size) & (above < 0.8 * size) & (width < 0.9 * size)
    return dark & strokes[labels], dark & accents[labels], dark & (height == len(ink))[labels]


def _ends(inked: np.ndarray, core: Core) -> tuple[float, float]:
    """Where a row's ink starts and ends, measured from its core's centre.

    A core often stops short of a lone I or a row of dots, so its ink is followed over a space.
    """
    ends = []
    for outward in (-inked[::-1], inked):
        end = core.length / 2
        for place in outward[outward > end]:
            if place - end > 0.9 * core.size:
                break
            end = place
        ends.append(end + 0.5)
    return -ends[0], ends[1]


def _band(profile: np.ndarray, size: float) -> tuple[float, float]:
    """From the middle of `profile`, how far the ink runs each way without a break."""
    middle, least = len(profile) // 2, int(0.35 * size)
    reaches = []
    for outward in (profile[middle - least :: -1], profile[middle + least :]):
        reaches.append(least + max(1, int(np.append(outward, 0).argmin())) - 0.5)
    return -reaches[0], reaches[1]
