"""Gathering rows into balloons."""

import re
from itertools import pairwise

import numpy as np

from emanata.comic.lettering.balloon import Balloon, Extent, overlap
from emanata.comic.lettering.language import is_east_asian
from emanata.comic.lettering.rows import is_stroke
from emanata.comic.ocr import Block, Row, colour_distance

_SENTENCE_END = re.compile(r"([.!?…:。！？؟]|--|—)[\"')*]*$")


def group_rows(image: np.ndarray, rows: list[Row]) -> list[Balloon]:
    """Group rows into balloons: by the block that the network found them in, or else by their spacing."""
    ruby = {row: other for row in rows for other in rows if _is_ruby(row, other)}
    rows = [row for row in rows if row not in ruby]
    blocks: dict[Block, list[Row]] = {}
    for row in rows:
        if row.block:
            blocks.setdefault(row.block, []).append(row)
    pitch = float(np.median([step / block.size for block in blocks for step, _ in block.steps] or [0]))
    groups: list[list[Row]] = []
    for block in sorted(blocks, key=lambda block: block.box[1]):
        first, *rest = _parted(image, block, blocks[block], pitch)
        if begun := next((group for group in groups if _runs_on(image, group, first)), None):
            begun += first
        groups += rest if begun else [first, *rest]
    for piece in [group for group in groups if len(group) == 1]:
        if len(piece) == 1 and any(_takes_in(image, group, piece[0]) for group in groups if len(group) > 1):
            groups.remove(piece)
    groups += _by_spacing(image, [row for row in rows if not row.block])
    return [Balloon(group, ruby=[row for row in ruby if ruby[row] in group]) for group in groups]


def _parted(image: np.ndarray, block: Block, rows: list[Row], pitch: float) -> list[list[Row]]:
    """Split a block that holds two speeches.

    Bare text can be set so close that the network, which cannot read, takes two speeches for one.

    A new one starts after a full stop, where the step is wider than usual, the rows shift sideways, or a line
    runs between them.
    """
    if block.upright or len(rows) != len(block.strips):
        return [rows]
    parts, steps = [rows[:1]], [step for step, _ in block.steps]
    for index, (above, below) in enumerate(pairwise(rows)):
        widening = steps[index] / np.median([pitch * block.size, *steps[:index], *steps[index + 1 :]]) - 1
        left, _, right, _ = np.subtract(above.box, below.box) / block.size
        shift = min(abs(left), abs(right), abs(left + right) / 2, 4)
        evidence = widening + 0.08 * shift + 0.5 * (1 - block.steps[index][1])
        if is_stroke(above):  # a tail, unless it is an I in the middle of a sentence
            new = len(parts[-1]) == 1 and (index > 0 or below.text.partition(" ")[0].istitle())
        elif _SENTENCE_END.search(above.text):
            new = evidence > 0.41 or is_stroke(below) or (evidence > 0.15 and _is_walled(image, above, below))
        else:
            new = evidence > 0.8
        if new:
            parts.append([])
        parts[-1].append(below)
    return parts


def _runs_on(image: np.ndarray, above: list[Row], below: list[Row]) -> bool:
    """Whether a sentence carries on lower in its balloon, as it does where its last words are larger."""
    upper, lower = above[-1].block, below[0].block
    assert upper and lower
    if upper is lower or is_stroke(above[-1]) or upper.upright or lower.upright:
        return False
    last, first = above[-1].box, below[0].box
    across, down = overlap(last, first)
    stacked = across > 0.7 * min(last[2] - last[0], first[2] - first[0]) and first[1] > last[1]
    if (
        not stacked
        or down < -1.5 * max(upper.size, lower.size)
        or min(above[-1].confidence, below[0].confidence) < 0.7
    ):
        return False
    if _is_walled(image, above[-1], below[0]):
        return False
    louder = lower.size > 1.2 * upper.size and len(below) < 3
    if above[-1].text.endswith(("...", "…", ":")):
        return louder
    return not _SENTENCE_END.search(above[-1].text) and (
        louder or (upper.chain == lower.chain and not upper.tail)
    )


def _takes_in(image: np.ndarray, rows: list[Row], piece: Row) -> bool:
    """Put a piece among `rows` if only a wide space within a sentence parts it from one of them."""
    for index, row in enumerate(rows):
        left, right = sorted((row, piece), key=lambda one: one.box[0])
        across, down = overlap(row.box, piece.box)
        size = max(row.size, piece.size)
        if down < 0.75 * size or not -2 * size < across < 0 or row.turns or piece.confidence < 0.85:
            continue
        middle = round(row.strip.y)
        gap = image[max(0, middle - 1) : middle + 2, round(left.box[2]) + 1 : round(right.box[0]) - 1]
        bare = not gap.size or colour_distance(gap, row.strip.paper or gap[0, 0]).max() < 70
        if bare and not _SENTENCE_END.search(left.text):
            rows.insert(index + (piece is right), piece)
            return True
    return False


def _is_ruby(row: Row, other: Row) -> bool:
    """Furigana: small kana that spell out the column or row which they stand against."""
    if row.size > 0.68 * other.size or not re.fullmatch(r"[ぁ-ヿ\s]+", row.text):
        return False
    big, small = _as_read(other, other.turns), _as_read(row, other.turns)
    along, across = overlap(big, small)
    beside = along > 0.7 * (small[2] - small[0]) and across > -0.35 * other.size and small[1] < big[1]
    return beside and is_east_asian(other.text)


def _as_read(row: Row, turns: int) -> Extent:
    """A row's box on a page turned so that it reads from the left, and later rows lie lower."""
    x0, y0, x1, y1 = row.box
    return (y0, -x1, y1, -x0) if turns else row.box


def _by_spacing(image: np.ndarray, rows: list[Row]) -> list[list[Row]]:
    groups: list[list[Row]] = []
    for row in sorted(rows, key=lambda row: _as_read(row, row.turns)[1]):
        group = next((group for group in groups if _follows(image, group[-1], row)), None)
        if group:
            group.append(row)
        else:
            groups.append([row])
    return groups


def _follows(image: np.ndarray, first: Row, second: Row) -> bool:
    """Whether two rows are of a size, one close under the other, with no line drawn between them."""
    along, across = overlap(_as_read(first, first.turns), _as_read(second, first.turns))
    sizes = sorted((first.size, second.size))
    alike = (
        first.turns == second.turns
        and sizes[0] > (0.8 if len(first.text) < 2 or len(second.text) < 2 else 0.5) * sizes[1]
    )
    return (
        alike
        and along > 0
        and -0.9 * sizes[1] < across < 0.45 * sizes[0]
        and not _is_walled(image, first, second)
    )


def _is_walled(image: np.ndarray, above: Row, below: Row) -> bool:
    """Whether the rows stand on different colours, or a line runs all the way between them."""
    papers = [row.strip.paper or (255, 255, 255) for row in (above, below)]
    a, b = np.round([above.box, below.box]).astype(int).clip(0)
    between = image[a[3] : b[1], max(a[0], b[0]) : min(a[2], b[2])]
    ruled = between.size and (colour_distance(between, papers[0]) > 70).any(axis=0).mean() > 0.85
    return bool(ruled or np.ptp(papers, axis=0).max() > 50)
