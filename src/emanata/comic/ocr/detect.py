"""Finding rows of text: a quick look at the whole page, then a close one where the letters are small."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from emanata.comic.ocr import networks
from emanata.comic.ocr.strip import Strip

_TILE, _OVERLAP = 1536, 128
_FAINT, _EDGE, _LEAST = 0.1, 0.3, 0.5  # chances: a trace of text, a row's edge, a row's mean
_CLEAR = 6  # a core this many pixels thick needs no second look
_CLOSE = 10  # how thick the second look makes a core
_MOST_ZOOM = 2.5
_GROW = 1.5


def find_strips(image: np.ndarray, closely: bool = False) -> list[Strip]:
    """`closely` takes the first look at nearly twice the size, for faint or tiny lettering."""
    scale = _quick_scale(*image.shape[:2]) * (1.8 if closely else 1)
    chances = _chances(image, scale)
    blobs = [blob for blob in _blobs(chances, _EDGE) if blob.mean > _LEAST]
    clear = [_strip(blob, scale) for blob in blobs if blob.is_clear]
    traces = [_strip(blob, scale) for blob in _blobs(chances, _FAINT) if blob.may_be_small_text]
    doubtful = [trace for trace in traces if not any(_same(trace, strip) for strip in clear)]
    closer = []
    for x0, y0, x1, y1 in _zones(doubtful, image.shape, scale):
        seen = chances[int(y0 * scale) : int(y1 * scale) + 1, int(x0 * scale) : int(x1 * scale) + 1]
        zoom = scale * _zoom(seen)
        for blob in _blobs(_chances(image[y0:y1, x0:x1], zoom), _EDGE):
            strip = _strip(blob, zoom, (x0, y0))
            uncut = y0 < strip.y - strip.height / 2 and strip.y + strip.height / 2 < y1
            expected = any(_holds(trace, strip) for trace in doubtful)
            if (expected and blob.mean > _LEAST) or (uncut and blob.is_clear):
                closer.append(strip)
    closer = [strip for strip in closer if not any(_holds(other, strip, 0.5) for other in clear)]
    unclear = [_strip(blob, scale) for blob in blobs if not blob.is_clear]
    return clear + closer + [old for old in unclear if not any(_holds(old, new, 0.7) for new in closer)]


def _same(trace: Strip, strip: Strip) -> bool:
    return np.abs(trace.corners() - strip.corners()).max() < 0.6 * strip.thickness


def _holds(strip: Strip, other: Strip, share: float = 1.5) -> bool:
    """Whether the other's centre is in the strip, with its thickness scaled by `share`."""
    along, across = np.abs(strip.from_page(np.array([other.x, other.y])))
    margin = (share - 1) * strip.thickness / 2
    return along < strip.width / 2 + margin and across < strip.height / 2 + margin


def _zoom(chances: np.ndarray) -> float:
    """How much to enlarge a zone. Small rows run together, so only their surest pixels are measured."""
    depth = cv2.distanceTransform(np.pad(chances > 0.8 * chances.max(), 1).view(np.uint8), cv2.DIST_L2, 3)
    ridges = depth[(depth > 0) & (depth >= cv2.dilate(depth, np.ones((3, 3), np.uint8)))]
    return float(np.clip(_CLOSE / (2 * np.median(ridges)), 1.5, _MOST_ZOOM)) if ridges.size else 1.0


def _quick_scale(height: int, width: int) -> float:
    """Lettering keeps step with a page's width, a spread's height and a strip's length."""
    page, spread, strip, scroll = 560 / width, 800 / height, 1000 / width, 300 / height
    return min(1.0, max(page, min(spread, strip), scroll))


def _chances(image: np.ndarray, scale: float) -> np.ndarray:
    """The detector's map. Tiles are joined before rows are traced, so no row is cut or doubled."""
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    image = cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    chances = np.empty(image.shape[:2], np.float32)
    for seen_y, kept_y in _tiles(image.shape[0]):
        for seen_x, kept_x in _tiles(image.shape[1]):
            tile = networks.text_chances(image[seen_y, seen_x])
            chances[seen_y, seen_x][kept_y, kept_x] = tile[kept_y, kept_x]
    return chances


def _tiles(length: int) -> Iterator[tuple[slice, slice]]:
    """What each tile sees along one side, and the part of that which replaces the tile before it."""
    for start in range(0, max(1, length - 2 * _OVERLAP), _TILE - 2 * _OVERLAP):
        yield slice(start, start + _TILE), slice(_OVERLAP if start else 0, None)


@dataclass(frozen=True)
class _Blob:
    outline: np.ndarray
    area: int
    mean: float
    peak: float

    @property
    def is_clear(self) -> bool:
        """Whether this is surely one row: a thick, solid bar."""
        short, long = sorted(side + 1 for side in cv2.minAreaRect(self.outline)[1])
        return self.mean > 0.75 and short >= _CLEAR and long > 1.5 * short and self.area > 0.84 * short * long

    @property
    def may_be_small_text(self) -> bool:
        """A broad, pale smudge is art or a drawn sound, and a closer look would only make more of it."""
        return self.peak > (0.9 if min(cv2.minAreaRect(self.outline)[1]) > 4 * _CLEAR else 2 * _FAINT)


def _blobs(chances: np.ndarray, edge: float) -> Iterator[_Blob]:
    _, labels = cv2.connectedComponents((chances > edge).view(np.uint8))
    for outline in cv2.findContours((labels > 0).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[
        0
    ]:
        left, top, width, height = cv2.boundingRect(outline)
        box = np.s_[top : top + height, left : left + width]
        inside = chances[box][labels[box] == labels[outline[0, 0, 1], outline[0, 0, 0]]]
        if inside.size >= 6:
            yield _Blob(outline, inside.size, float(inside.mean()), float(inside.max()))


def _strip(blob: _Blob, scale: float, origin: tuple[int, int] = (0, 0)) -> Strip:
    """The row whose core a blob is, in the page's pixels."""
    (x, y), (width, height), angle = cv2.minAreaRect(blob.outline)
    quarters = round(angle / 90)
    width, height = (height + 2, width + 2) if quarters % 2 else (width + 2, height + 2)
    angle -= 90 * quarters
    left, top, across, down = cv2.boundingRect(blob.outline)
    if width * height > 0.85 * (across + 1) * (down + 1):  # the tilt is only the blob's rough edge
        x, y, width, height, angle = left + (across - 1) / 2, top + (down - 1) / 2, across + 1, down + 1, 0
    # The detector is trained to mark a row shrunk in step with its area over its perimeter.
    grow = _GROW * width * height / (width + height)
    x, y = (x + 0.5) / scale + origin[0], (y + 0.5) / scale + origin[1]
    return Strip(x, y, (width + grow) / scale, (height + grow) / scale, angle)


def _zones(strips: list[Strip], shape: tuple[int, ...], scale: float) -> list[tuple[int, int, int, int]]:
    """Boxes that do not overlap, around the strips and a margin in which more text may have been missed."""
    taken = np.zeros((int(shape[0] * scale) + 1, int(shape[1] * scale) + 1), np.uint8)
    boxes = [cv2.boundingRect((s.corners(14 / scale) * scale).astype(np.int32)) for s in strips]
    while True:
        for box in boxes:
            cv2.rectangle(taken, box, 1, cv2.FILLED)
        merged = [
            cv2.boundingRect(c)
            for c in cv2.findContours(taken, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        ]
        if len(merged) == len(boxes):
            return [
                (int(x / scale), int(y / scale), int((x + w) / scale), int((y + h) / scale))
                for x, y, w, h in merged
            ]
        boxes = merged
