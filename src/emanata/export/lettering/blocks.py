"""The lettering that a line has on the page now: rows, in a block per balloon."""

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from emanata.comic.lettering.balloon import around, overlap, share_inside
from emanata.comic.masking import region_of
from emanata.comic.ocr import read_rows, unlike
from emanata.script import Box, Polygon, Scene

Block = list[Polygon]

_SLACK = 0.1  # of a box's longer side: a box drawn by hand may cut through letters
_CLEAR_EDGE = 0.95  # the share of a box's edge that is bare paper, if the box goes round its marks


def rows_by_line(scene: Scene) -> dict[str, list[Polygon]]:
    """Each region goes to the smallest box that holds its centre, as one line's box can enclose another's."""
    boxes = sorted(((line.box, line.id) for line in scene.lines if line.box), key=lambda item: area(item[0]))
    rows: dict[str, list[Polygon]] = {line.id: [] for line in scene.lines}
    for region in scene.regions:
        x, y = np.mean(region, axis=0)
        holders = (id for (x0, y0, x1, y1), id in boxes if x0 <= x <= x1 and y0 <= y <= y1)
        if (holder := next(holders, None)) is not None:
            rows[holder].append(region)
    return rows


def unread_boxes(scene: Scene) -> dict[str, Box]:
    """By line, the boxes that may hold lettering which the reader missed: a person drew or moved them."""
    rows = rows_by_line(scene)
    lines = (line for line in scene.lines if not rows[line.id] or "box" in line.corrected)
    return {line.id: line.box for line in lines if line.box}


def missed_rows(image: np.ndarray, box: Box, recorded: list[Polygon]) -> list[Polygon]:
    """The lettering in a box that is not among the `recorded`. Marks that cannot be read count as one row."""
    known = [bounds([region]) for region in recorded]
    rows = [row for row, _ in read_box(image, box)]
    if not rows and all(min(overlap(box, other)) <= 0 for other in known) and _rings_marks(image, box):
        return [corners(box)]
    return [row for row in rows if all(share_inside(bounds([row]), other) < 0.5 for other in known)]


def _rings_marks(image: np.ndarray, box: Box) -> bool:
    """A box that cuts through the drawing was put there for a new balloon, and not round a "?!"."""
    inside = image[view(box, 0, image)]
    if min(inside.shape[:2]) < 4:
        return False
    marks = unlike(inside, np.median(inside, axis=(0, 1))) > 48
    edge = np.concatenate([marks[0], marks[-1], marks[:, 0], marks[:, -1]])
    _, labels = cv2.connectedComponents(marks.view(np.uint8))
    crossing = np.isin(labels, np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]]))
    return bool(1 - edge.mean() >= _CLEAR_EDGE and (marks & ~crossing).sum() > (marks & crossing).sum())


def read_box(image: np.ndarray, box: Box) -> list[tuple[Polygon, str]]:
    """The region and text of each row in a box, for when the script has no record of them."""
    inside = image[view(box, 0, image)]
    if min(inside.shape[:2]) < 4 or np.ptp(inside, axis=(0, 1)).max() < 48:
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
    boxes, gap = [bounds([row]) for row in rows], 0.4 * np.median([letter_size(row) for row in rows])
    count, labels = connected_components(
        np.array([[min(overlap(a, b)) > -gap for a in boxes] for b in boxes])
    )
    return [[row for row, own in zip(rows, labels, strict=True) if own == label] for label in range(count)]


def letter_size(row: Polygon) -> float:
    """The thickness of the ink in a region, which `region_of` gave a margin."""
    return max(4.0, (min(cv2.minAreaRect(np.array(row, np.int32))[1]) - 2) / 1.5)


def bounds(rows: list[Polygon]) -> Box:
    return around((x, y, x, y) for row in rows for x, y in row)


def corners(box: Box) -> Polygon:
    x0, y0, x1, y1 = box
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


def area(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


def centre(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def view(box: Box, margin: float, image: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns of the image that a box and its margin cover."""
    x0, y0, x1, y1 = np.clip(np.add(box, np.array([-1, -1, 1, 1]) * round(margin)), 0, image.shape[1::-1] * 2)
    return slice(int(y0), int(y1)), slice(int(x0), int(x1))


def covered(rows: list[Polygon], window: tuple[slice, slice]) -> np.ndarray:
    """Which pixels of a `view` lie within the rows."""
    down, across = window
    mask = np.zeros((down.stop - down.start, across.stop - across.start), np.uint8)
    for row in rows:
        cv2.fillPoly(mask, [np.array(row, np.int32)], 1, offset=(-across.start, -down.start))
    return mask > 0
