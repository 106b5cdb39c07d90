"""The bare paper on which a line may be lettered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from emanata.comic.lettering.balloon import around
from emanata.comic.ocr import colour_distance
from emanata.export.lettering.blocks import (
    Block,
    area,
    bounds,
    centre,
    cores,
    corners,
    covered,
    view,
    widened,
)
from emanata.export.lettering.style import Style
from emanata.script import Box, Polygon

_PAPER_TOLERANCE = 28
_NEXT_ROW = 1.5  # letter heights within which a mark belongs to the same speech
_REACH = 6  # letter heights beyond the old lettering: enough for any balloon, and a limit in open space


@dataclass(frozen=True)
class Room:
    """The blank area in which words may be lettered."""

    window: tuple[slice, slice]
    clearance: np.ndarray
    """For each pixel of the window, how far it is from anything that letters may not touch."""
    home: Box
    """Where the old lettering was. The new keeps to its place and proportions where it can."""
    margin: float = 0.6
    """What to leave free around the words, in heights of a capital."""


def find_room(
    clean: np.ndarray,
    block: Block,
    style: Style,
    others: list[Polygon],
    panel: Box | None,
    neighbours: Sequence[Polygon] = (),
    fresh: Sequence[Polygon] = (),
) -> Room:
    """The paper that the erased block lay on, as far as an outline, the art, the panel or other lettering.

    Paper that it shares with the old rows of `neighbours` is divided halfway. The old rows of `others` may
    overlap its own, but `fresh` lettering is never touched.
    """
    home = bounds(block)
    if style.on_art and style.in_columns:  # nothing bounds it, and rows need more width than columns had
        (x, y), side = centre(home), 0.75 * area(home) ** 0.5
        home = around([home, (round(x - side), round(y), round(x + side), round(y))])
    window = view(home, (0.7 if style.on_art else _REACH) * style.height, clean)
    own = covered(block, window)
    free = np.ones_like(own)
    if own.any() and not style.on_art:
        bare = _bare(clean[window], own).view(np.uint8)
        bare |= _specks(1 - bare, own, style.height)
        count, labels = cv2.connectedComponents(bare, connectivity=4)
        shares = np.bincount(labels[own & (bare > 0)], minlength=count)
        free = (shares > 0.1 * shares.sum())[labels]
    if panel:  # a balloon may break the frame, but hardly further than it did
        free &= covered([corners(around([panel, widened(bounds(block), 0.3 * style.height)]))], window)
    sharing = [
        mask for row in neighbours if (mask := covered([row], window)).any() and free[mask].mean() > 0.4
    ]
    if sharing and own.any():
        free &= _distance(~own) < _distance(~np.any(sharing, axis=0)) + 0.5 * style.height
    free &= (own | ~covered(others, window)) & ~covered([*fresh], window)
    room = room_in(free, window, home)
    if style.on_art or not (own & free).any():
        return room
    # As much air as the old lettering had. Its regions have a margin of their own.
    margin = np.clip(np.quantile(room.clearance[own], 0.01) / style.height + 0.3, 0.41, 1.0)
    return replace(room, margin=float(margin), home=_centred(room) if style.in_columns else home)


def restore_beyond(erased: np.ndarray, before: np.ndarray, block: Block, style: Style) -> None:
    """Put back what erasing took from outside the block's paper, such as a border or dots of screentone."""
    window = view(bounds(block), _REACH * style.height, before)
    own = covered(cores(block), window)
    if own.any():
        inside = binary_fill_holes(_paper_under(before[window], own, style) | own)
        np.copyto(erased[window], before[window], where=~inside[..., None])


def has_stray_letters(erased: np.ndarray, block: Block, style: Style, others: list[Polygon]) -> bool:
    """Whether marks as tall as letters are left on the block's paper, close to it and in none of `others`."""
    window = view(bounds(block), _REACH * style.height, erased)
    own = covered(cores(block), window)
    paper = _paper_under(erased[window], own, style)
    marks = binary_fill_holes(paper) & ~paper
    count, labels, shapes, _ = cv2.connectedComponentsWithStats(marks.view(np.uint8))

    def share_in(mask: np.ndarray) -> np.ndarray:
        return np.bincount(labels[mask & marks], minlength=count) / shapes[:, cv2.CC_STAT_AREA].clip(1)

    heights = shapes[:, cv2.CC_STAT_HEIGHT] / style.height
    is_near = share_in(_distance(~own) < _NEXT_ROW * style.height) > 0
    is_inked = (
        share_in(colour_distance(erased[window], style.ink) < colour_distance(erased[window], style.paper))
        > 0.2
    )
    is_loose = share_in(own | covered(others, window)) < 0.6
    return bool((is_near & is_inked & is_loose & (heights > 0.5) & (heights < 1.8)).any())


def _paper_under(pixels: np.ndarray, own: np.ndarray, style: Style) -> np.ndarray:
    bare = (colour_distance(pixels, style.paper) < _PAPER_TOLERANCE).view(np.uint8)
    count, labels = cv2.connectedComponents(bare, connectivity=4)
    shares = np.bincount(labels[own & (bare > 0)], minlength=count)
    return (shares > 0.05 * shares.sum())[labels]


def room_in(free: np.ndarray, window: tuple[slice, slice], home: Box) -> Room:
    free[[0, -1]] = free[:, [0, -1]] = False
    return Room(window, _distance(free), home)


def room_within(outline: Polygon, page: np.ndarray, margin: float) -> Room:
    """The whole inside of an outline as a room, whatever is drawn there."""
    window = view(bounds([outline]), 2, page)
    return replace(room_in(covered([outline], window), window, bounds([outline])), margin=margin)


def is_bare(image: np.ndarray, rows: list[Polygon], share: float) -> bool:
    """Whether this share of the rows' area is plain paper of one colour."""
    window = view(bounds(rows), 0, image)
    own = covered(rows, window)
    return bool(own.any() and _bare(image[window], own)[own].mean() >= share)


def _bare(pixels: np.ndarray, own: np.ndarray) -> np.ndarray:
    return colour_distance(pixels, np.median(pixels[own], axis=0)) < _PAPER_TOLERANCE


def _distance(free: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(free.view(np.uint8), cv2.DIST_L2, 3)


def _centred(room: Room) -> Box:
    """The room's `home`, moved towards its middle, for rows that replace columns hung from the top."""
    moments = cv2.moments(room.clearance**3)
    middle = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    corner = [side.start for side in room.window[::-1]]
    x, y = (0.7 * (middle + corner - centre(room.home))).round().astype(int).tolist()
    x0, y0, x1, y1 = room.home
    return x0 + x, y0 + y, x1 + x, y1 + y


def _specks(marks: np.ndarray, own: np.ndarray, height: float) -> np.ndarray:
    """A scan's dust, and what erasing left behind. The dots of an ellipsis are larger."""
    _, labels, shapes, _ = cv2.connectedComponentsWithStats(marks)
    areas = shapes[:, cv2.CC_STAT_AREA]
    erased = np.bincount(labels[own], minlength=len(areas)) == areas
    return ((areas < (0.14 * height) ** 2) | erased)[labels].view(np.uint8)
