"""Grouping rows into balloons, from their spacing, their words and the picture between them."""

import functools
import re
from dataclasses import dataclass

import numpy as np

from emanata.comic.lettering.balloon import Balloon, Extent, overlap
from emanata.comic.lettering.language import is_east_asian
from emanata.comic.ocr import Row, unlike

_SENTENCE_END = re.compile(r"([.!?…:]|-|—)[\"')*]*$")


@dataclass(frozen=True)
class _Pair:
    """A row and one that may follow it."""

    first: Row
    second: Row

    @property
    def size(self) -> float:
        return max(self.first.size, self.second.size)

    @property
    def pitch(self) -> float:
        """From one row to the next. Ascenders move one edge and descenders the other: take the middle."""
        a, b = self.extents
        return (b[1] + b[3] - a[1] - a[3]) / 2

    @functools.cached_property
    def extents(self) -> tuple[Extent, Extent]:
        """Both boxes, in a frame where the first reads left to right and later rows lie lower."""
        frame = self.first.ink
        boxes = []
        for row in (self.first, self.second):
            x, y = frame.from_page(np.array([row.ink.x, row.ink.y])).tolist()
            width, height = row.ink.width / 2, row.ink.height / 2
            for _ in range(self.first.turns):
                x, y, width, height = y, -x, height, width
            boxes.append((x - width, y - height, x + width, y + height))
        return boxes[0], boxes[1]


def group_rows(image: np.ndarray, rows: list[Row]) -> list[Balloon]:
    ruby = {row: other for row in rows for other in rows if _is_ruby(row, other)}
    rows = [row for row in rows if row not in ruby]
    pairs = [pair for pair in _neighbours(image, rows) if not _has_stray(pair)]
    following: dict[Row, Row] = {}
    for pair in sorted(pairs, key=lambda pair: pair.pitch / pair.size + _offset(pair) / 10):
        if pair.first not in following and pair.second not in following.values():
            following[pair.first] = pair.second
    chain = [_Pair(first, second) for first, second in following.items()]
    for pair in chain:
        if _is_break(pair, chain):
            del following[pair.first]
    balloons = [Balloon([row]) for row in rows if row not in following.values()]
    for balloon in balloons:
        while balloon.rows[-1] in following:
            balloon.rows.append(following[balloon.rows[-1]])
        balloon.ruby = [row for row, other in ruby.items() if other in balloon.rows]
    return balloons


def _is_ruby(row: Row, other: Row) -> bool:
    """Furigana: small kana that spell out the column or row which they stand against."""
    if (
        not re.fullmatch(r"[ぁ-ヿ\s]+", row.text)
        or row.size > 0.68 * other.size
        or not is_east_asian(other.text)
    ):
        return False
    big, small = _Pair(other, row).extents
    along, across = overlap(big, small)
    return along > 0.7 * (small[2] - small[0]) and across > -0.35 * other.size and small[1] < big[1]


def _neighbours(image: np.ndarray, rows: list[Row]) -> list[_Pair]:
    pairs = []
    for first in rows:
        for second in rows:
            size = max(first.size, second.size)
            if first is second or min(overlap(first.box, second.box)) < -2 * size:
                continue
            pair = _Pair(first, second)
            if _may_follow(pair) and not _is_walled(image, pair):
                pairs.append(pair)
    return pairs


def _may_follow(pair: _Pair) -> bool:
    first, second = pair.first, pair.second
    a, b = pair.extents
    along, across = overlap(a, b)
    lone = min(len(first.text), len(second.text)) == 1
    return (
        (first.turns == second.turns or len(second.text) == 1)
        and (abs(first.ink.angle - second.ink.angle) < 10 or lone)
        and min(first.size, second.size) > 0.42 * pair.size
        and pair.pitch > 0.55 * pair.size
        and -across < 1.3 * pair.size
        and along > 0.2 * min(a[2] - a[0], b[2] - b[0])
    )


def _has_stray(pair: _Pair) -> bool:
    """Whether one of the two is a tail or a piece of the art, which would bridge two balloons."""
    for row, other in ((pair.first, pair.second), (pair.second, pair.first)):
        foreign = is_east_asian(row.text) != is_east_asian(other.text)
        if row.confidence < (0.9 if foreign else 0.6):
            return True
        if re.fullmatch(r"[^\w!?！？….]+|\w", row.text) and not is_east_asian(other.text):
            in_step = (
                0.8 < row.size / other.size < 1.2 and pair.pitch < 1.7 * other.size and _offset(pair) < 1
            )
            if not in_step or (row is pair.second and _SENTENCE_END.search(other.text)):
                return True
    return False


def _offset(pair: _Pair) -> float:
    """How far the rows are from being centred on each other or flush at either end, in letter heights."""
    a, b = pair.extents
    return min(abs(a[0] - b[0]), abs(a[2] - b[2]), abs(a[0] + a[2] - b[0] - b[2]) / 2) / pair.size


def _is_walled(image: np.ndarray, pair: _Pair) -> bool:
    """Whether the rows stand on different colours, or a line runs all the way between them."""
    papers = [row.strip.paper for row in (pair.first, pair.second) if row.strip.paper]
    if len(papers) == 2 and np.abs(np.subtract(papers[0], papers[1])).max() > 60:
        return True
    a, b = pair.extents
    left, right, top, bottom = max(a[0], b[0]), min(a[2], b[2]), a[3] + 0.5, b[1] - 0.5
    if bottom - top < 0.25 * pair.size:
        return False
    along, across = np.meshgrid(np.linspace(left, right, 24), np.linspace(top, bottom, 16))
    for _ in range(pair.first.turns):
        along, across = -across, along
    points = pair.first.ink.to_page(np.stack([along, across], axis=-1)).astype(int)
    between = image[points[..., 1].clip(0, len(image) - 1), points[..., 0].clip(0, image.shape[1] - 1)]
    paper = papers[0] if papers else np.median(between, axis=(0, 1))
    marked = unlike(between, paper) > 70
    return bool(marked.any(axis=0).mean() > 0.85)


def _is_break(pair: _Pair, chain: list[_Pair]) -> bool:
    """Whether a new balloon starts here: a wider step than this lettering's usual, or a shift sideways."""
    running = [
        other
        for other in chain
        if other is not pair
        and 0.75 < other.size / pair.size < 1.33
        and not _SENTENCE_END.search(other.first.text)
    ]
    adjoining = [other for other in running if other.first is pair.second or other.second is pair.first]
    usual = np.median([1.45 * pair.size, *(other.pitch for other in running + 2 * adjoining)])
    widening = float(pair.pitch / usual - 1)
    if pair.first.turns:
        return widening > 0.6 or _offset(pair) > 1.5
    if _SENTENCE_END.search(pair.first.text):
        return widening + 0.12 * _offset(pair) > 0.27
    return widening + 0.08 * _offset(pair) > 0.6
