"""Hiding a page's lettering: with noise for a model, and cleanly for people."""

from collections.abc import Sequence

import cv2
import numpy as np

from emanata.comic.ocr import Row, colour_distance
from emanata.comic.ocr.layout import PageLayout, find_layout
from emanata.comic.strokes import MARGIN, Strokes, covered, find_strokes, grown, median_colour
from emanata.script import Polygon, Scene

_PAPER_TOLERANCE = 20
_GRAINY = 2.0  # the mean deviation of paper from which a smooth fill would show


def region_of(row: Row, width: int, height: int) -> Polygon:
    """The area to mask for a row, within a page of the given size."""
    corners = row.ink.corners(MARGIN * row.size + 1).round().clip(0, (width, height))
    return [(int(x), int(y)) for x, y in corners]


def lettered_regions(scene: Scene) -> list[Polygon]:
    """All that is masked: the scene's regions, and the box of any unread lettering that has none."""
    centres = [np.mean(region, axis=0) for region in scene.regions]
    boxes = [unread.box for unread in scene.unread if unread.box]
    return scene.regions + [
        [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
        for x0, y0, x1, y1 in boxes
        if not any(x0 <= x <= x1 and y0 <= y <= y1 for x, y in centres)
    ]


def regions_by_line(scene: Scene) -> dict[str, list[Polygon]]:
    """Each region goes to the smallest box that holds its centre, as one line's box can enclose another's."""
    boxes = {line.id: line.box for line in scene.lines if line.box}
    smallest_first = sorted(boxes, key=lambda id: np.subtract(boxes[id][2:], boxes[id][:2]).prod())
    regions: dict[str, list[Polygon]] = {line.id: [] for line in scene.lines}
    for region in scene.regions:
        x, y = np.mean(region, axis=0)
        for id in smallest_first:
            x0, y0, x1, y1 = boxes[id]
            if x0 <= x <= x1 and y0 <= y <= y1:
                regions[id].append(region)
                break
    return regions


def noise_fill(image: np.ndarray, regions: Sequence[Polygon], rng: np.random.Generator) -> np.ndarray:
    """A copy with every region full of random colours, so that a model learns nothing from the fill."""
    inside = covered(image.shape, regions)
    masked = image.copy()
    masked[inside] = rng.integers(0, 256, masked[inside].shape, dtype=np.uint8)
    return masked


def clean_fill(
    image: np.ndarray,
    regions: Sequence[Polygon],
    spared: Sequence[Polygon] = (),
    layout: PageLayout | None = None,
) -> np.ndarray:
    """A copy without the letters in the regions. Outlines, borders and the art between the letters stay.

    Punctuation just past the end of a region goes too, unless it lies in one of the `spared`. The page's
    `layout` is found if it is not given.
    """
    found = list(find_strokes(image, layout or find_layout(image), regions, spared)) if regions else []
    holes = np.zeros(image.shape[:2], bool)
    for strokes in found:
        holes[strokes.window] |= strokes.letters
    clean = image.copy()
    for strokes in found:
        _fill(clean[strokes.window], image[strokes.window], strokes, holes[strokes.window])
    return clean


def _fill(clean: np.ndarray, image: np.ndarray, strokes: Strokes, holes: np.ndarray) -> None:
    """Paint one row's letters in `clean`, from pixels that are neither a letter's nor an outline's."""
    ground = strokes.ground & ~holes
    rim = ground & grown(strokes.letters, 2)
    paper = median_colour(image, rim) if rim.any() else strokes.paper
    from_paper = colour_distance(image, paper)
    bare = ground & (from_paper <= _PAPER_TOLERANCE)
    flat = strokes.letters | strokes.ringing & ~holes & (abs(paper - strokes.paper).max() < _PAPER_TOLERANCE)
    if np.count_nonzero(from_paper[bare] > 3) < 0.2 * np.count_nonzero(bare):
        cv2.copyTo(np.tile(paper.round().astype(np.uint8), (*flat.shape, 1)), flat.view(np.uint8), clean)
    else:
        clean[flat] = _paper(image, bare, flat, paper, strokes.size)
    art = cv2.morphologyEx((ground & ~bare).view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    if not (art := art.view(bool) & rim).any():
        return
    if (on_art := strokes.letters & (_distance(art) - 0.3 * strokes.size < _distance(bare))).any():
        unknown = holes | strokes.outlines
        part = _around(on_art, 5)
        filled = _inpainted(image[part], unknown[part], strokes.size)
        clean[on_art] = filled[on_art[part]]


def _distance(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)


def _around(mask: np.ndarray, margin: int) -> tuple[slice, slice]:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.s_[max(0, y - margin) : y + height + margin, max(0, x - margin) : x + width + margin]


def _paper(
    image: np.ndarray, bare: np.ndarray, hole: np.ndarray, colour: np.ndarray, size: float
) -> np.ndarray:
    """The paper's colour at each pixel, as a local mean. One flat colour would leave a patch on shading."""
    window = (round(2 * size) | 1,) * 2
    weight = cv2.boxFilter(bare.view(np.uint8), cv2.CV_32F, window)[..., None]
    total = cv2.boxFilter(cv2.copyTo(image, bare.view(np.uint8)), cv2.CV_32F, window)
    fill = (total[hole] + 0.01 * colour) / (weight[hole] + 0.01)
    grain = image[bare][::5] - total[bare][::5] / weight[bare][::5]
    if len(grain) and np.median(abs(grain)) > _GRAINY:
        fill += np.random.default_rng(0).choice(grain, len(fill)) * 0.5
    return fill.round().clip(0, 255)


def _inpainted(image: np.ndarray, unknown: np.ndarray, size: float) -> np.ndarray:
    """Navier-Stokes inpainting (Bertalmio et al., 2001). Large letters are filled at a smaller size."""
    full = image.shape[1::-1]
    small = [max(1, round(side * min(1, 40 / size))) for side in full]
    holes = cv2.resize(unknown.astype(np.float32), small, interpolation=cv2.INTER_AREA) > 0
    pixels = cv2.resize(image, small, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.inpaint(pixels, holes.view(np.uint8), 3, cv2.INPAINT_NS), full)
