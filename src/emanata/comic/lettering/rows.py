"""Checking rows against their ink: tails read as letters, "!" read as I, and an I that was not read."""

import re
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from emanata.comic.lettering.balloon import overlap
from emanata.comic.lettering.language import is_east_asian
from emanata.comic.ocr import PLAIN, Letter, Row, colour_distance

_STROKES = r"/\\|{}~丨"
_HEIGHT = 20


def is_stroke(row: Row) -> bool:
    """Whether a row may be no more than a tail, or the bubbles of a thought."""
    return bool(re.fullmatch(rf"[I1l{_STROKES}]|[0oO°]( [0oO°])*", row.text))


def without_tails(rows: list[Row]) -> list[Row]:
    """The rows without the slashes, ones and unpaired brackets that are really a balloon's tail."""
    page = "".join(row.text for row in rows)
    strokes = _STROKES + "".join(f"\\{one}" for one, other in ("()", ")(", "[]", "][") if other not in page)
    pattern = re.compile(rf"[\s{strokes}]*(.*?\w.*?)(?:(?<=[.?!…])\s+\d)?[\s{strokes}]*")
    trimmed = []
    for row in rows:
        found = pattern.fullmatch("".join(letter.text for letter in row.letters))
        whole = row.turns or not found or found[1] == row.text or is_east_asian(row.text)
        trimmed.append(row if whole or not found else row.part(*found.span(1)))
    return trimmed


def as_exclamation(image: np.ndarray, row: Row) -> Row:
    """The row as "!" if its shape is a bar above a dot, which is too little for the recogniser."""
    if len(row.text) > 2 or row.strip.height < 1.4 * row.strip.width or not row.strip.paper:
        return row
    if row.confidence > 0.9 and row.text not in ("I", "1", "l", "|"):
        return row
    contrast = colour_distance(row.strip.cut(image, 8, 40), row.strip.paper).max(axis=1)
    runs = np.diff(np.flatnonzero(np.diff(contrast > 0.55 * contrast.max(), prepend=0, append=0)))[::2]
    if len(runs) != 2 or runs[0] < max(18, 2 * runs[1]):
        return row
    return replace(Row.blank(row.strip), letters=(Letter("!", 0.9, 1),), block=row.block)


def with_exclamations(image: np.ndarray, row: Row) -> Row:
    """The row with "!" for each I or 1 that ends a word and whose stroke breaks above a dot."""
    letters = list(row.letters)
    if row.turns or not row.strip.paper or not row.plain.any():
        return row
    for index in reversed(range(len(letters))):
        following = letters[index + 1].text if index + 1 < len(letters) else " "
        if letters[index].text in "I1l|/" and not following.isalnum() and following != "'":
            previous = letters[index - 1].text if index else " "
            lettered = previous.islower() and letters[index].text == "l"
            alone = (
                previous == following == " " and len(letters) > 1
            )  # the speller judges that by its context
            if not lettered and not alone and _is_dotted(image, row, row.position(letters[index])):
                letters[index] = replace(letters[index], text="!")
    return row if letters == list(row.letters) else replace(row, letters=tuple(letters))


def _is_dotted(image: np.ndarray, row: Row, position: float) -> bool:
    reach = 0.8 * row.size / row.strip.width
    pixels = row.strip.part(position - reach, 0, position + reach, 1).cut(image, 32, _HEIGHT)
    ink = cv2.dilate(
        colour_distance(pixels, row.strip.paper or (255, 255, 255)), np.ones((1, 3), np.uint8)
    ).astype(float)
    y = np.arange(_HEIGHT)
    # Of the strokes that could stand here, upright or leaning, the one that is darkest in its upper half.
    strokes = [
        ink[y, (x - lean * (y - 10)).round().astype(int)] for x in range(11, 22) for lean in (0, 0.2, 0.4)
    ]
    stroke = max(strokes, key=lambda stroke: stroke[3:11].mean() + 0.3 * stroke[16:].max())
    gap = 11 + int(stroke[11:17].argmin())
    return bool(
        stroke[gap] < 0.5 * stroke[3:11].mean() and stroke[gap:].max() > stroke[gap] + 0.25 * stroke.max()
    )


def checked_against_ink(image: np.ndarray, row: Row, english: bool = True) -> Row:
    """An English row with an "I" for each upright stroke that stands alone where no letter was read.

    A gap in the ink makes a space likelier there, for the speller to weigh. A very wide one is a space.
    """
    ink = _ink(image, row)
    width, letters, plain = ink.shape[1], list(row.letters), row.plain.copy()
    steps = (len(plain) - 2) / width
    edges = [-_HEIGHT, *np.flatnonzero(np.diff(ink.any(axis=0), prepend=0, append=0)), width + _HEIGHT]
    places = np.array([row.position(letter) * width for letter in letters if letter.text != " "])
    gaps = np.diff(edges)[2:-1:2]
    wide = max(0.42 * _HEIGHT, 2.5 * np.quantile(gaps, 0.35)) if len(gaps) > 2 else width
    for index in range(1, len(edges) - 1, 2):
        before, left, right, after = edges[index - 1 : index + 3]
        alone = min(left - before, after - right) > 0.25 * _HEIGHT and right - left < 0.3 * _HEIGHT
        unread = np.abs(places - (left + right) / 2).min() > 0.42 * _HEIGHT
        if english and alone and unread and ink[:, left:right].any(axis=1).mean() > 0.7:
            letters += [Letter(char, 0.8, 1 + int((left + right) / 2 * steps)) for char in " I "]
            letters.sort(key=lambda letter: letter.step)
        if after < width and after - right > 0.24 * _HEIGHT:
            space = (1 + int((right + after) / 2 * steps), PLAIN.index(" "))
            plain[space] = max(plain[space], 0.25)
            sides = [[one.text for one in letters if (one.step > space[0]) == later] for later in (0, 1)]
            if after - right > wide and all(sides) and (sides[0][-1] + sides[1][0]).isalpha():
                letters.insert(len(sides[0]), Letter(" ", 0.8, space[0]))
    return replace(row, plain=plain, letters=tuple(letters))


def split_shared(image: np.ndarray, rows: list[Row]) -> list[Row]:
    """Part each row at a gap that is wider than a space and in line with a gap in the row above or below.

    This is for programs that bring their own rows. Those of `read_rows` are parted already.
    """
    gaps = {row: _gaps(image, row) for row in rows if not row.turns and abs(row.strip.angle) < 5}
    widths = [(right - left) / row.size for row, found in gaps.items() for _, left, right in found]
    wide = max(0.85, 1.3 * float(np.median(widths or [0])))
    gaps = {row: [gap for gap in found if gap[2] - gap[1] > wide * row.size] for row, found in gaps.items()}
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
    """Each gap between words: the index of the letter after it, and its edges on the page."""
    ink = _ink(image, row)
    width, inked = ink.shape[1], np.flatnonzero(ink[2:-2].any(axis=0))
    places = [(row.position(one) * width, index) for index, one in enumerate(row.letters) if one.text != " "]
    gaps = {}
    for gap in np.flatnonzero(np.diff(inked) > 0.28 * _HEIGHT):
        left, right = inked[gap] + 1, inked[gap + 1]
        after = next((index for place, index in places if place > (left + right) / 2), places[0][1])
        if after != places[0][1]:
            gaps[after] = row.box[0] + np.array([left, right]) / width * row.strip.width
    return [(index, float(left), float(right)) for index, (left, right) in gaps.items()]


def _ink(image: np.ndarray, row: Row) -> np.ndarray:
    """A row's ink at a fixed height; none where we cannot tell it from the art."""
    width = max(1, round(row.strip.width / row.size * _HEIGHT))
    if row.strip.paper is None:
        return np.zeros((_HEIGHT, 1), bool)
    return colour_distance(row.strip.cut(image, width, _HEIGHT), row.strip.paper) > 60
