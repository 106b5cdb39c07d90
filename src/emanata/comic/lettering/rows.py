"""Putting right what the detector took for a row: tails read as letters, and two balloons' rows as one."""

import re
from itertools import combinations

import numpy as np

from emanata.comic.lettering.balloon import overlap
from emanata.comic.lettering.language import is_east_asian
from emanata.comic.ocr import Row

_STROKES = r"/\\|{}~丨"


def without_tails(rows: list[Row]) -> list[Row]:
    """A balloon's tail beside a row is read as a slash, a 1, or a bracket that has no partner."""
    page = "".join(row.text for row in rows)
    strokes = _STROKES + "".join(f"\\{one}" for one, other in ("()", ")(", "[]", "][") if other not in page)
    pattern = re.compile(rf"[\s{strokes}]*(.*?\w.*?)(?:(?<=[.?!…])\s+\d)?[\s{strokes}]*")
    trimmed = []
    for row in rows:
        found = pattern.fullmatch("".join(letter.text for letter in row.letters))
        whole = row.turns or not found or found[1] == row.text or is_east_asian(row.text)
        trimmed.append(row if whole or not found else row.part(*found.span(1)))
    return trimmed


def split_shared(image: np.ndarray, rows: list[Row]) -> list[Row]:
    """Part each row that has a wide gap, in line with a gap in the row above or below."""
    gaps = {row: _gaps(image, row) for row in rows if not row.turns and abs(row.strip.angle) < 5}
    result = []
    for row in rows:
        near = [other for other in gaps if other is not row and _is_stacked(row, other)]
        channels = [(left, right) for other in near for _, left, right in gaps[other]]
        for a, b in combinations(sorted(near, key=lambda other: other.box[0]), 2):
            if overlap(a.box, b.box)[1] > 0:
                channels.append((a.box[2], b.box[0]))
        cuts = [
            index
            for index, left, right in gaps.get(row, [])
            if any(min(right, end) - max(left, start) > 0.6 * row.size for start, end in channels)
        ]
        spans = zip([0, *cuts], [*cuts, len(row.letters)], strict=True)
        result += [row.part(first, end) for first, end in spans] if cuts else [row]
    return result


def _is_stacked(row: Row, other: Row) -> bool:
    across, down = overlap(row.box, other.box)
    return across > 0 and -row.size < down < 0.5 * row.size


def _gaps(image: np.ndarray, row: Row) -> list[tuple[int, float, float]]:
    """Each gap much wider than a space: the index of the letter after it, and its edges on the page."""
    if row.strip.paper is None:
        return []
    width = max(1, round(row.strip.width / row.size * 16))
    pixels = row.strip.cut(image, width, 16)[2:-2].astype(int)
    inked = np.flatnonzero((np.abs(pixels - row.strip.paper).max(axis=2) > 60).any(axis=0))
    places = [(row.position(one) * width, index) for index, one in enumerate(row.letters) if one.text != " "]
    gaps = {}
    for gap in np.flatnonzero(np.diff(inked) > 0.85 * 16):
        left, right = inked[gap] + 1, inked[gap + 1]
        after = next((index for place, index in places if place > (left + right) / 2), places[0][1])
        if after != places[0][1]:
            gaps[after] = row.box[0] + np.array([left, right]) / width * row.strip.width
    return [(index, float(left), float(right)) for index, (left, right) in gaps.items()]
