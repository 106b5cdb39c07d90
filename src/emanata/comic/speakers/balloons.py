"""The inside of a balloon: the bare paper that can be reached from its lettering."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from emanata.comic.masking import regions_by_line
from emanata.comic.ocr import colour_distance
from emanata.script import Box, Line, Scene

LETTER = 14  # larger letters are scaled down to this height, which bounds the work at any resolution
_REGION_HEIGHT = 1.6  # of a masking region, in letters
_TOLERANCES = (30, 14, 6)  # a pale sky is like white paper to the first, and a noisy scan unlike the last


@dataclass(frozen=True)
class PanelView:
    """A panel, with any lettering that overhangs it, at the size at which balloons are traced."""

    image: np.ndarray
    origin: tuple[int, int]
    scale: float
    letter: float
    """The height of a letter, in the view's pixels."""
    rows: dict[str, np.ndarray]
    """Where each line's letters are, by its id."""
    lettered: np.ndarray
    """Where any letters are."""
    framed: np.ndarray
    """The panel's inside. Without this bound, a white balloon would run on into a white gutter."""

    @cached_property
    def depth(self) -> np.ndarray:
        """How far inside the panel each pixel is."""
        return _depth(self.framed)

    def on_page(self, points: np.ndarray) -> np.ndarray:
        return (np.asarray(points) + 0.5) / self.scale + self.origin

    def in_view(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) * self.scale


@dataclass(frozen=True)
class Interior:
    """Masks of a view's size. Joined balloons have one interior."""

    whole: np.ndarray
    body: np.ndarray
    """The whole without its tails and spikes."""
    paper: np.ndarray
    """The colour, as RGB."""

    @property
    def is_box(self) -> bool:
        """Whether it is a rectangle, perhaps with rounded corners."""
        _, _, width, height = cv2.boundingRect(self.whole.view(np.uint8))
        return bool(self.whole.sum() > 0.92 * width * height)


def view_of(image: np.ndarray, scene: Scene, panel: int | None, lines: list[Line]) -> PanelView:
    """The view of a panel for some of its lines, all of which have boxes."""
    boxes = np.array([line.box for line in lines])
    rows = {line_id: list(map(np.array, own)) for line_id, own in regions_by_line(scene).items()}
    size = float(np.median([_letter_height(line, rows[line.id]) for line in lines]))
    frame = frame_of(image, scene, panel, boxes)
    padded = np.vstack([boxes + np.array([-1, -1, 1, 1]) * size / 2, frame])
    x0, y0 = padded[:, :2].min(0).astype(int).clip(0, np.array(image.shape[1::-1]) - 1)
    x1, y1 = np.maximum(padded[:, 2:].max(0).astype(int), (x0 + 1, y0 + 1))
    scale = min(1.0, LETTER / size)
    small = resized(image[y0:y1, x0:x1], scale)

    def drawn(polygons: list[np.ndarray]) -> np.ndarray:
        mask = np.zeros(small.shape[:2], np.uint8)
        for polygon in polygons:
            cv2.fillPoly(mask, [((polygon - (x0, y0)) * scale).round().astype(np.int32)], 1)
        return mask > 0

    def letters(polygons: list[np.ndarray]) -> np.ndarray:
        return drawn([_without_margin(polygon) for polygon in polygons])

    own = {line.id: letters(rows[line.id] or [_corners(line.box)]) for line in lines if line.box}
    lettered = np.any([letters([np.array(region) for region in scene.regions]), *own.values()], axis=0)
    inset = np.array(frame) + np.array([2, 2, -3, -3]) / scale
    framed = drawn([_corners(box) for box in (inset, *padded[:-1])])
    return PanelView(small, (x0, y0), scale, size * scale, own, lettered, framed)


def frame_of(image: np.ndarray, scene: Scene, panel: int | None, boxes: np.ndarray) -> Box:
    """A panel's box. Lettering outside any panel gets the art around it, to a page's width each way."""
    if panel is not None and (box := scene.panels[panel].box):
        return box
    height, width = image.shape[:2]
    return 0, max(0, int(boxes[:, 1].min()) - width), width, min(height, int(boxes[:, 3].max()) + width)


def find_interior(view: PanelView, line_id: str) -> Interior | None:
    """`None` where the lettering stands on the art, or on a background that fills the panel."""
    rows = view.rows[line_id]
    if not rows.any():
        return None
    paper = paper_colour(view, rows)
    difference = colour_distance(view.image, paper)
    away = distance_from(view.lettered) / view.letter
    for tolerance in _TOLERANCES:
        bare = (difference < tolerance) & view.framed
        if bare[rows].mean() < 0.2:
            break
        reached = _touching(bare, rows, least=0.05 * rows.sum())
        whole = _filled(reached | rows)
        body = _touching(opened(whole, view.letter) | rows, rows)
        if _is_balloon(body, reached, away) and not _is_backdrop(whole, body):
            return Interior(whole, body, paper)
    return None


def paper_colour(view: PanelView, rows: np.ndarray) -> np.ndarray:
    return np.median(view.image[distance_from(rows) <= 0.25 * view.letter], axis=0)


def distance_from(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5)


def resized(image: np.ndarray, scale: float) -> np.ndarray:
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _is_balloon(body: np.ndarray, paper: np.ndarray, away: np.ndarray) -> bool:
    """A balloon stays near its words and encloses no drawing."""
    drawing = ~paper[body] & (away[body] > 1)
    return bool(np.mean(away[body] > 4) < 0.1 and drawing.mean() < 0.04)


def _is_backdrop(whole: np.ndarray, body: np.ndarray) -> bool:
    """A backdrop spans the panel, and the figures bite into it."""
    across, down = np.divide(cv2.boundingRect(whole.view(np.uint8))[2:], whole.shape[::-1])
    is_bitten = body.sum() < 0.8 * cv2.contourArea(cv2.convexHull(cv2.findNonZero(body.view(np.uint8))))
    return bool(across > 0.8 and (down > 0.9 or (down > 0.7 and is_bitten)))


def _touching(mask: np.ndarray, seeds: np.ndarray, least: float = 1) -> np.ndarray:
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    return (np.bincount(labels[seeds & mask], minlength=count) >= least)[labels.astype(np.intp)]


def _filled(mask: np.ndarray) -> np.ndarray:
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), contours, -1, 1, cv2.FILLED) > 0


def opened(mask: np.ndarray, radius: float) -> np.ndarray:
    """What a disc can reach from inside."""
    return mask & (distance_from(_depth(mask) > radius) <= radius + 1)


def _depth(mask: np.ndarray) -> np.ndarray:
    return distance_from(~np.pad(mask, 1))[1:-1, 1:-1]


def _letter_height(line: Line, rows: list[np.ndarray]) -> float:
    if rows:
        return max(4.0, float(np.median([_thickness(row) for row in rows])) / _REGION_HEIGHT)
    return max(4.0, (_area(line.box or (0, 0, 0, 0)) / (1.1 * max(1, len(line.text)))) ** 0.5)


def _without_margin(region: np.ndarray) -> np.ndarray:
    centre, sides, angle = cv2.minAreaRect(region.astype(np.float32))
    margin = min(sides) * (1 - 1 / _REGION_HEIGHT) * 0.8
    return cv2.boxPoints((centre, (sides[0] - margin, sides[1] - margin), angle))


def _thickness(region: np.ndarray) -> float:
    return min(cv2.minAreaRect(region.astype(np.float32))[1])


def _area(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


def _corners(box: Box | np.ndarray) -> np.ndarray:
    return np.array(box)[[[0, 1], [2, 1], [2, 3], [0, 3]]]
