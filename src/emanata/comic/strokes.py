"""Which pixels in and around a row of lettering are the letters' own, and which are outlines or art.

In a balloon, the lettering network says roughly where the letters are, and so which colours are ink and
paper. The page's own pixels then give their exact shapes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes, gaussian_filter

from emanata.comic.ocr import colour_distance
from emanata.comic.ocr.layout import PageLayout
from emanata.script import Polygon

MARGIN = 0.25
"""Around a row's letters in its region, in their heights: room for accents, commas and blur."""
_REACH = 2.5  # letter heights past a row's end, in which its punctuation is looked for
_FAINTEST = 24  # a difference of colour that is a mark and not noise


@dataclass(frozen=True)
class Strokes:
    """Masks of one window on the page."""

    window: tuple[slice, slice]
    letters: np.ndarray
    """With their blurred edges."""
    ringing: np.ndarray
    """The paper around them, where JPEG leaves a faint ghost."""
    outlines: np.ndarray
    """Lines that pass by the letters. They are kept, and their colour must not run into the fill."""
    ground: np.ndarray
    """What the letters stand on, as far as the outlines."""
    paper: np.ndarray
    size: float
    """The letters' height."""


@dataclass(frozen=True)
class _RowPlace:
    """Where one row lies in its window."""

    window: tuple[slice, slice]
    region: np.ndarray
    core: np.ndarray
    """The region without its margin."""
    beyond: np.ndarray
    """The region drawn out past both ends."""
    all_regions: np.ndarray
    all_cores: np.ndarray
    ink: np.ndarray
    """The lettering network's probability for each pixel, from 0 to 255. On art it errs, so there it is 0."""
    in_balloon: bool
    size: float


def find_strokes(
    image: np.ndarray, layout: PageLayout, regions: Sequence[Polygon], spared: Sequence[Polygon]
) -> Iterator[Strokes]:
    """The strokes of each region that has any."""
    cores = [padded(region, -0.7 * MARGIN, -0.7 * MARGIN) for region in regions]
    outlines = [block.outline for block in layout.blocks if block.outline is not None]
    all_regions, all_cores, others, balloons = (
        covered(image.shape, polygons) for polygons in (regions, cores, spared, outlines)
    )
    for region, core in zip(regions, cores, strict=True):
        x, y, width, height = cv2.boundingRect(padded(region, _REACH + 0.3, 0.5))
        window = np.s_[max(0, y) : max(0, y + height), max(0, x) : max(0, x + width)]
        pixels, corner = image[window], (max(0, x), max(0, y))
        inside, middle, beyond = (
            covered(pixels.shape, [one], corner) for one in (region, core, padded(region, _REACH, 0))
        )
        if (middle := middle & inside).any():
            in_balloon = bool(balloons[window][middle].mean() > 0.5)
            place = _RowPlace(
                window=window,
                region=inside,
                core=middle,
                beyond=beyond & ~others[window],
                all_regions=all_regions[window],
                all_cores=all_cores[window],
                ink=layout.ink[window] * in_balloon,
                in_balloon=in_balloon,
                size=letter_size(region),
            )
            if strokes := _strokes(pixels, place):
                yield strokes


def letter_size(region: Polygon) -> float:
    """The height of the letters in a region, or their width if they run down."""
    return max(4.0, (min(cv2.minAreaRect(np.array(region, np.int32))[1]) - 2) / (1 + 2 * MARGIN))


def covered(
    shape: tuple[int, ...], regions: Sequence[Polygon | np.ndarray], corner: tuple[int, int] = (0, 0)
) -> np.ndarray:
    """Which pixels lie in the regions, of a picture whose first pixel is at `corner` on the page."""
    mask = np.zeros(shape[:2], np.uint8)
    for region in regions if mask.size else ():
        cv2.fillPoly(mask, [np.array(region, np.int32)], 1, offset=(-corner[0], -corner[1]))
    return mask > 0


def grown(mask: np.ndarray, pixels: float) -> np.ndarray:
    side = 2 * round(pixels) + 1
    shape = cv2.MORPH_ELLIPSE if 3 < side < 13 else cv2.MORPH_RECT  # large discs are slow
    return cv2.dilate(mask.view(np.uint8), cv2.getStructuringElement(shape, (side, side))).view(bool)


def padded(region: Polygon, along: float, across: float) -> np.ndarray:
    """A region's rectangle with each side moved out by some letter heights."""
    centre, (width, height), angle = cv2.minAreaRect(np.array(region, np.float32))
    more = 2 * letter_size(region) * np.array((along, across) if width >= height else (across, along))
    sides = np.maximum(np.add((width, height), more), 1)
    return cv2.boxPoints((centre, tuple(sides), angle)).round().astype(np.int32)


def _strokes(pixels: np.ndarray, place: _RowPlace) -> Strokes | None:
    size, likely = place.size, place.ink > 128
    is_seen = likely[place.core].mean() > 0.05
    near = place.core & grown(likely, 0.2 * size + 1) if is_seen else place.core
    inks = place.ink[near]
    paper = median_colour(pixels, near & (place.ink <= np.partition(inks, len(inks) // 3)[len(inks) // 3]))
    from_paper = colour_distance(pixels, paper)
    tones = np.sort(from_paper[near], kind="stable")
    contrast = int(tones[int(0.97 * len(tones))])
    if (contrast := contrast if contrast >= _FAINTEST else int(tones[-1])) < _FAINTEST:
        return None
    ink = median_colour(pixels, near & (from_paper >= contrast))
    from_ink = colour_distance(pixels, ink)
    pen = np.ones((round(0.55 * size + 2) | 1,) * 2, np.uint8)
    thin = cv2.morphologyEx(from_ink, cv2.MORPH_BLACKHAT, pen) > max(_FAINTEST, 0.3 * contrast)
    marks = thin & (from_paper > _FAINTEST) | (from_ink < 0.35 * contrast)

    if not place.in_balloon and _is_art(
        pixels[near & ~grown(marks & (from_ink < 0.6 * contrast), 1)], paper, ink
    ):
        inked = thin & (from_ink < 0.4 * contrast)
        letters = (_parts_within(inked, place.all_regions) | likely & marks) & place.region
        letters = grown(letters | _by_colour(pixels, place, inked) & near, 1.6 + 0.015 * size)
        nothing = np.zeros_like(letters)
        return Strokes(place.window, letters, nothing, nothing, ~letters, paper, size)

    marks |= likely & place.region & (from_paper > 0.5 * contrast)  # words in another colour
    ground = _ground(~marks, place)
    letters = _parts_within(marks, place.all_regions | place.beyond)
    touching = marks & ~letters & (place.all_cores & thin | place.all_regions & (place.ink > 200))
    if touching.any():  # letters that touch an outline, or the art
        touching &= place.ink > 64 if is_seen else ~grown(~grown(ground, 0.3 * size + 1), 0.3 * size + 1)
        letters |= touching | _parts_within(marks & ~touching, place.all_regions)
    letters = _along_row(_on_paper(letters, from_paper <= _FAINTEST, place), place)
    outlines = grown(marks & ~letters & ~likely, 1) & ~letters
    ringing = grown(letters, 3 + 0.15 * size) & (cv2.medianBlur(from_paper, 3) < _FAINTEST / 2)
    letters = grown(letters, 1 + 0.02 * size) & ~outlines
    ground &= ~outlines
    return Strokes(place.window, letters, ringing & ground, outlines, ground, paper, size)


def median_colour(pixels: np.ndarray, area: np.ndarray) -> np.ndarray:
    """The median colour of a sample of an area's pixels."""
    down, across = np.divmod((places := np.flatnonzero(area))[:: 1 + len(places) // 300], area.shape[1])
    return np.median(pixels[down, across], axis=0)


def _is_art(between: np.ndarray, paper: np.ndarray, ink: np.ndarray) -> bool:
    """Whether the colours between the letters are more than blends of paper and ink, as in blurred print."""
    way, offsets = ink - paper, between[::3] - paper
    blends = (offsets @ way / (way @ way + 1)).clip(-0.15, 0.4)[:, None] * way
    return bool(len(between) and np.mean(abs(offsets - blends).max(axis=1) > _FAINTEST) > 0.2)


def _ground(unmarked: np.ndarray, place: _RowPlace, enclosed: bool = True) -> np.ndarray:
    """What lies between and inside the letters. The corner of a tight balloon's region lies outside it."""
    count, labels = cv2.connectedComponents(unmarked.view(np.uint8), connectivity=4)
    shares = np.bincount(labels[place.core & unmarked], minlength=count)
    outside = np.bincount(labels[~place.all_regions], minlength=count)
    return _chosen(unmarked, labels, (shares > 0.15 * shares.sum()) | (outside == 0) & enclosed)


def _parts_within(mask: np.ndarray, area: np.ndarray) -> np.ndarray:
    """The connected parts of a mask that lie almost wholly in an area."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    sizes, outside = (np.bincount(labels[one], minlength=count) for one in (mask, mask & ~area))
    return _chosen(mask, labels, outside < 0.08 * sizes)


def _chosen(mask: np.ndarray, labels: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    chosen = np.zeros_like(mask)
    chosen[mask] = wanted[labels[mask]]
    return chosen


def _on_paper(letters: np.ndarray, bare: np.ndarray, place: _RowPlace) -> np.ndarray:
    """Marks beside a row are its own only on its paper. Past a balloon's edge they are art or screentone."""
    paper = binary_fill_holes(_ground(bare, place, enclosed=False) | place.core)
    count, labels = cv2.connectedComponents(letters.view(np.uint8))
    sizes, own = (
        np.bincount(labels[one], minlength=count) for one in (letters, letters & (paper | place.all_cores))
    )
    return _chosen(letters, labels, own > 0.3 * sizes)


def _along_row(letters: np.ndarray, place: _RowPlace) -> np.ndarray:
    """The letters in the row's region, and the marks that follow on from them without a wide gap."""
    letters = letters & (place.region | grown(place.beyond, 0.3 * place.size))
    count, labels = cv2.connectedComponents(grown(letters, 0.4 * place.size).view(np.uint8))
    return _chosen(letters, labels, np.bincount(labels[letters & place.region], minlength=count) > 0)


def _by_colour(pixels: np.ndarray, place: _RowPlace, inked: np.ndarray) -> np.ndarray:
    """On art, the colours that are much commoner in the row than around it: letters' fills and rims."""
    bins = (pixels // 22).astype(np.intp) @ (144, 12, 1)
    around = grown(place.core, 0.6 * place.size) & ~place.all_cores
    within, without = (
        gaussian_filter(np.bincount(bins[area], minlength=12**3).reshape(12, 12, 12) / (area.sum() + 1), 0.6)
        for area in (place.core, around)
    )
    ratio = (within / (without + 1e-4)).ravel()[bins]
    return place.core & (ratio > np.where(inked, 1.5, 5))
