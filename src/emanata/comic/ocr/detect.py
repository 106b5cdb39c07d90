"""Finding rows of text: a quick look at the whole page, then a close one where the letters are small."""

from collections.abc import Iterator

import cv2
import numpy as np

from emanata.comic.ocr import networks
from emanata.comic.ocr.blobs import find_blobs, strip_of
from emanata.comic.ocr.strip import Strip

_TILE, _OVERLAP = 1536, 128
_FAINT, _EDGE, _LEAST = 0.1, 0.3, 0.5  # chances: a trace of text, a row's edge, a row's mean
_CLOSE = 10  # how thick the second look makes a core
_TOO_SMALL = 9  # the detector starts to miss rows that are this many pixels thick
_CLOSELY, _MOST_ZOOM = 1.8, 2.5


def find_strips(image: np.ndarray, closely: bool = False) -> list[Strip]:
    """`closely` takes the first look at nearly twice the size, for faint or tiny lettering."""
    scale = _quick_scale(*image.shape[:2]) * (_CLOSELY if closely else 1)
    chances = _chances(image, scale)
    blobs = [blob for blob in find_blobs(chances, _EDGE) if blob.mean > _LEAST]
    clear = [strip_of(blob, scale) for blob in blobs if blob.is_clear]
    unclear = [strip_of(blob, scale) for blob in blobs if not blob.is_clear]
    traces = [strip_of(blob, scale) for blob in find_blobs(chances, _FAINT) if blob.may_be_small_text]
    doubtful = [trace for trace in traces if not any(_same(trace, strip) for strip in clear)]
    closer = [
        strip
        for strip in _look_again(image, chances, scale, doubtful)
        if not any(_holds(other, strip, 0.5) for other in clear)
    ]
    if not closely and _may_hide_rows(clear + closer, scale):
        return find_strips(image, closely=True)
    return clear + closer + [old for old in unclear if not any(_holds(old, new, 0.7) for new in closer)]


def _may_hide_rows(strips: list[Strip], scale: float) -> bool:
    """Whether the lettering is so small at this scale that whole balloons may have left no trace."""
    rows = [strip.thickness for strip in strips if max(strip.width, strip.height) > 3 * strip.thickness]
    return bool(np.quantile(rows, 0.4) * scale < _TOO_SMALL) if rows else scale < 0.4


def _look_again(image: np.ndarray, chances: np.ndarray, scale: float, traces: list[Strip]) -> Iterator[Strip]:
    """The rows that an enlargement shows around the traces."""
    for x0, y0, x1, y1 in _zones(traces, image.shape, scale):
        seen = chances[int(y0 * scale) : int(y1 * scale) + 1, int(x0 * scale) : int(x1 * scale) + 1]
        zoom = scale * _zoom(seen)
        for blob in find_blobs(_chances(image[y0:y1, x0:x1], zoom), _EDGE):
            strip = strip_of(blob, zoom, (x0, y0))
            uncut = y0 < strip.y - strip.height / 2 and strip.y + strip.height / 2 < y1
            expected = any(_holds(trace, strip) for trace in traces)
            if (expected and blob.mean > _LEAST) or (uncut and blob.is_clear):
                yield strip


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
