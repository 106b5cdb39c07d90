"""The lettering that a line has on the page now: rows, in a block per balloon."""

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from emanata.comic import strokes
from emanata.comic.lettering.balloon import around, overlap, share_inside
from emanata.comic.masking import region_of, regions_by_line
from emanata.comic.ocr import colour_distance, read_rows
from emanata.script import Box, Line, Polygon, Scene

Block = list[Polygon]

_SLACK = 0.1  # of a box's longer side: a box drawn by hand may cut through letters
_MARKED = 48  # a difference of colour that is more than paper's grain
_MOSTLY_READ = 0.6  # the share of a box that its rows cover, if they are all its lettering
_CLEAR_EDGE = 0.95  # the share of a box's edge that is bare paper, if the box goes round its marks


def unread_boxes(scene: Scene) -> dict[str, Box]:
    """By line, the boxes that may hold lettering which the reader missed: a person drew or moved them."""
    rows = regions_by_line(scene)
    lines = (line for line in scene.lines if not rows[line.id] or "box" in line.corrected)
    return {line.id: line.box for line in lines if line.box}


def rows_left_behind(scene: Scene) -> dict[str, list[Polygon]]:
    """By line, its old rows that a person has moved its box off. Rows that a box was cut to exclude stay."""
    held = regions_by_line(scene)
    claimed = [row for rows in held.values() for row in rows]
    left = {}
    for line in scene.lines:
        was = line.read_as and line.read_as.box
        if was and line.box != was and not (line.box and held[line.id] and area(line.box) < 0.8 * area(was)):
            rows = (row for row in scene.regions if row not in claimed)
            left[line.id] = [row for row in rows if share_inside(bounds([row]), widened(was, 2)) > 0.4]
    return {id: rows for id, rows in left.items() if rows}


def reading_aids(rows: list[Polygon], loose: list[Polygon]) -> list[Polygon]:
    """Those of the rows in no line's box that are the small kana beside these."""
    return [
        aid
        for aid in loose
        if any(
            strokes.letter_size(aid) < 0.7 * (size := strokes.letter_size(row))
            and min(overlap(bounds([aid]), bounds([row]))) > -0.3 * size
            for row in rows
        )
    ]


def missed_rows(image: np.ndarray, line: Line, recorded: list[Polygon]) -> list[Polygon]:
    """The lettering in a line's box that is not among the `recorded`. What cannot be read is one row."""
    box = line.box
    if box is None or min(image[view(box, 0, image)].shape[:2]) < 4:
        return []
    known = [bounds([region]) for region in recorded]
    rows = [row for row, _ in read_box(image, box)]
    rows = [row for row in rows if all(share_inside(bounds([row]), other) < 0.5 for other in known)]
    if line.kind in ("sound", "sign") and not line.generated:  # drawn into the art, and seldom legible
        if covered(rows + recorded, view(box, 0, image)).mean() < _MOSTLY_READ:
            return [[(x, y) for x, y in strokes.padded(corners(box), 0.25, 0.25).tolist()]]
    elif not rows and all(min(overlap(box, other)) <= 0 for other in known) and _rings_marks(image, box):
        return [corners(box)]
    return rows


def what_is_left(image: np.ndarray, clean: np.ndarray, box: Box) -> str | None:
    """Why a box that a person drew round some lettering needs a look after cleaning, if it does."""
    before, after = (picture[view(box, 0, picture)] for picture in (image, clean))
    if not before.size:
        return "its box lies outside the page, so nothing was erased"
    if (before == after).all() and np.ptp(before, axis=(0, 1)).max() >= _MARKED:
        return "nothing in its box could be told from the drawing, so nothing was erased"
    if any(len(text) > 1 for _, text in read_box(clean, box)):
        return "some of the lettering in its box could not be erased"
    return None


def _rings_marks(image: np.ndarray, box: Box) -> bool:
    """Whether a box encloses some marks and crosses little else.

    A box that cuts through the drawing was put there for a new balloon, and not round a "?!".
    """
    inside = image[view(box, 0, image)]
    marks = colour_distance(inside, np.median(inside, axis=(0, 1))) > _MARKED
    edge = np.concatenate([marks[0], marks[-1], marks[:, 0], marks[:, -1]])
    _, labels = cv2.connectedComponents(marks.view(np.uint8))
    crossing = np.isin(labels, np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]]))
    return bool(1 - edge.mean() >= _CLEAR_EDGE and (marks & ~crossing).sum() > (marks & crossing).sum())


def read_box(image: np.ndarray, box: Box) -> list[tuple[Polygon, str]]:
    """The region and text of each row in a box, for when the script has no record of them."""
    inside = image[view(box, 0, image)]
    if min(inside.shape[:2]) < 4 or np.ptp(inside, axis=(0, 1)).max() < _MARKED:
        return []
    down, across = view(box, 16 + _SLACK * max(inside.shape), image)
    found = (
        ([(x + across.start, y + down.start) for x, y in region_of(row, *image.shape[1::-1])], row.text)
        for row in read_rows(np.ascontiguousarray(image[down, across]))
        if row.confidence > 0.7
    )
    return [(region, text) for region, text in found if share_inside(bounds([region]), box) > 0.4]


def blocks_of(rows: list[Polygon]) -> list[Block]:
    """Rows that lie together, in the order in which they were read."""
    if not rows:
        return []
    boxes, gap = [bounds([row]) for row in rows], 0.4 * np.median([strokes.letter_size(row) for row in rows])
    count, labels = connected_components(
        np.array([[min(overlap(a, b)) > -gap for a in boxes] for b in boxes])
    )
    return [[row for row, own in zip(rows, labels, strict=True) if own == label] for label in range(count)]


def cores(rows: list[Polygon]) -> list[Polygon]:
    """The rows shrunk to their letters, without most of the margin."""
    inset = -0.8 * strokes.MARGIN
    return [[(x, y) for x, y in strokes.padded(row, inset, inset).tolist()] for row in rows]


def bounds(rows: list[Polygon]) -> Box:
    return around((x, y, x, y) for row in rows for x, y in row)


def corners(box: Box) -> Polygon:
    x0, y0, x1, y1 = box
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


def area(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


def widened(box: Box, margin: float) -> Box:
    by = round(margin)
    return box[0] - by, box[1] - by, box[2] + by, box[3] + by


def centre(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def view(box: Box, margin: float, image: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns of the image that a box and its margin cover."""
    x0, y0, x1, y1 = np.clip(np.add(box, np.array([-1, -1, 1, 1]) * round(margin)), 0, image.shape[1::-1] * 2)
    return slice(int(y0), int(y1)), slice(int(x0), int(x1))


def covered(rows: list[Polygon], window: tuple[slice, slice]) -> np.ndarray:
    """Which pixels of a `view` lie within the rows."""
    down, across = window
    shape = down.stop - down.start, across.stop - across.start
    return strokes.covered(shape, rows, (across.start, down.start))
