"""Wrapping words to the shape of a room.

As a letterer would, it gives up some margin, then narrows the letters, and only then makes them smaller.
Dividing a word comes last. Each has a cost, which is weighed against ragged rows and straying from home.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import minimum_filter1d

from emanata.export.lettering.blocks import centre
from emanata.export.lettering.room import Room
from emanata.export.lettering.style import Style
from emanata.export.lettering.typeface import Typeface
from emanata.export.lettering.words import SOFT_BREAK, SOFT_HYPHEN, pauses, row_of, syllables
from emanata.script import Box

_NARROW, _CONDENSED = 0.85, 0.76
_TIGHT_PITCH = 1.28
_NEVER_ON_ONE_ROW = 1e6
_DIVIDING, _EACH_HYPHEN = 1.1, 0.5  # one hyphen costs as much as letters a quarter smaller
_RAGGED = 3
_TRIED = 25  # places across and down


@dataclass(frozen=True)
class Pen:
    """The style and typeface in which to letter."""

    style: Style
    face: Typeface
    thickening: float


@dataclass(frozen=True)
class TextRow:
    """A row of text and where it is drawn."""

    text: str
    left: float
    baseline: float
    width: float


@dataclass(frozen=True)
class TextLayout:
    """Words broken into rows and placed on the page."""

    rows: list[TextRow]
    height: float
    """Of a capital, in pixels."""
    squeeze: float

    @property
    def boxes(self) -> list[Box]:
        rows = (
            (row.left, row.baseline - self.height, row.left + row.width, row.baseline) for row in self.rows
        )
        return [(round(x0), round(y0), round(x1), round(y1)) for x0, y0, x1, y1 in rows]

    def moved(self, across: float, down: float) -> "TextLayout":
        rows = [replace(row, left=row.left + across, baseline=row.baseline + down) for row in self.rows]
        return replace(self, rows=rows)


@dataclass(frozen=True)
class _Setting:
    height: float
    squeeze: float
    margin: float
    pitch: float
    cost: float
    divides: bool = False


def fit(words: list[str], room: Room, pen: Pen, smallest: float, usual: float = np.inf) -> TextLayout | None:
    """The best block that fits with capitals no lower than `smallest` pixels.

    Letters that are larger than `usual` shrink before anything else gives way.
    """
    texts = {False: _Text(words, pen)}
    if len(pieces := syllables(words)) > len(words):
        texts[True] = _Text(pieces, pen)
    least, best = np.inf, None
    for setting in _settings(pen.style, room, smallest, usual):
        if setting.cost >= least:
            break
        if setting.divides in texts:
            for cost, layout in _layouts(texts[setting.divides], room, pen.style, setting):
                if setting.cost + cost < least:
                    least, best = setting.cost + cost, layout
    return best


def characters_fitting(words: list[str], room: Room, pen: Pen, smallest: float) -> int:
    """How much of the start of a text fits."""
    tight = min(pen.style.pitch, _TIGHT_PITCH)
    setting = _Setting(smallest, _NARROW, 0.7 * room.margin * smallest, tight, 0)

    def overflows(count: int) -> bool:
        return not any(_layouts(_Text(words[:count], pen), room, pen.style, setting))

    return len(row_of(words[: bisect_left(range(1, len(words) + 1), True, key=overflows)]))


def _settings(style: Style, room: Room, smallest: float, usual: float) -> list[_Setting]:
    """The sizes, widths and margins to try, starting with those nearest to the original style."""
    height, margin = style.height, room.margin
    tight = style.pitch if style.in_columns else min(style.pitch, _TIGHT_PITCH)  # tall balloons lack width
    settings, cost = [], 0.0
    while height > 1.03 * usual:
        settings.append(_Setting(height, 1, 0.8 * margin * height, min(style.pitch, Style.pitch), cost))
        height, cost = max(usual, 0.94 * height), cost + 0.15
    settings.append(_Setting(height, 1, margin * height, style.pitch, cost))
    settings.append(_Setting(height, 0.92, 0.8 * margin * height, (style.pitch + tight) / 2, cost + 0.2))
    cost += 0.35
    while True:
        narrow = _Setting(height, _NARROW, min(0.5, 0.7 * margin) * height, tight, cost)
        settings += [narrow, replace(narrow, cost=cost + _DIVIDING, divides=True)]
        if margin > 0.4:
            close = replace(narrow, squeeze=_CONDENSED, margin=0.25 * height, cost=cost + 1.3)
            settings += [close, replace(close, cost=close.cost + _DIVIDING, divides=True)]
        height, cost = 0.95 * height, cost + (0.28 if height > 0.82 * min(usual, style.height) else 0.6)
        if height < smallest:
            return sorted(settings, key=lambda setting: setting.cost)


class _Text:
    """Words laid end to end, in heights of a capital."""

    def __init__(self, words: list[str], pen: Pen) -> None:
        self.words, self.pauses, self.face = words, pauses(words), pen.face
        widths = np.array([pen.face.width(row_of([word.rstrip(SOFT_HYPHEN)])) for word in words])
        space = pen.face.width("H H") - pen.face.width("HH") if "H" in pen.face.characters else 0.4
        gaps = {" ": space, "\n": _NEVER_ON_ONE_ROW}
        self.starts = np.cumsum([0, *(widths + [gaps.get(word[-1], 0) for word in words])])
        self.hyphens = np.array([word.endswith(SOFT_HYPHEN) for word in words])
        self.compounds = np.array([word.endswith(("-", SOFT_BREAK)) for word in words[:-1]] + [False])
        self.ends = self.starts[:-1] + widths + self.hyphens * (self.hyphens.any() and pen.face.width("-"))
        self.length = max(0.1, float(self.ends[-1] % _NEVER_ON_ONE_ROW))
        self.above, self.below = pen.face.reach(" ".join(row_of(words).split()))
        self.rise, self.drop = (1 + self.above) / 2, 0.6 * self.below  # accents and tails may use the margin

    def fits(self, widths: np.ndarray) -> np.ndarray:
        """For many sets of row widths at once (the last axis), whether the words go into them."""
        placed = np.zeros(widths.shape[:-1], np.intp)
        for row in np.moveaxis(widths, -1, 0):
            placed = np.maximum(placed, np.searchsorted(self.ends, self.starts[placed] + row, "right"))
        return (placed == len(self.words)) & (widths.min(axis=-1) >= min(self.ends - self.starts[:-1]))

    def broken(self, widths: np.ndarray, oval: bool) -> tuple[float, list[str]] | None:
        """The rows that follow the widths most closely, and how ragged they are."""
        shape = np.maximum(widths / widths.max(), 0.6)
        if oval:
            shape = np.minimum(shape, np.sqrt(1 - 0.6 * np.linspace(-1, 1, 2 * len(widths) + 1)[1::2] ** 2))
        spans = self.ends[None] - self.starts[:-1, None]  # from the first word of a row to its last
        best, firsts = np.r_[0, np.full(len(self.words), np.inf)], []
        for width, wish in zip(widths, shape * self.length / shape.sum(), strict=True):
            cost = ((spans - wish) * len(widths) / self.length) ** 2 + 0.08 * (1 - self.pauses)
            cost += (self.hyphens * _EACH_HYPHEN + self.compounds * 0.3) * len(widths) / _RAGGED
            cost += 0.5 * (spans < 2.5) * (self.length > 8)  # a word such as "I" alone on its row
            cost = np.where(np.triu(spans <= width), cost, np.inf) + best[:-1, None]
            firsts.append(cost.argmin(axis=0))
            best = np.r_[np.inf, cost.min(axis=0)]
        if np.isinf(best[-1]):
            return None
        rows, stop = [], len(self.words)
        for first in reversed(firsts):
            rows.append(row_of(self.words[first[stop - 1] : stop]))
            stop = first[stop - 1]
        return best[-1] / len(widths), rows[::-1]


def _layouts(text: _Text, room: Room, style: Style, setting: _Setting) -> Iterator[tuple[float, TextLayout]]:
    """For each number of rows that fits, its best layout and what that costs."""
    height, unit = setting.height, setting.height * setting.squeeze
    pitch = height * max(setting.pitch, text.above + text.below + 0.05)
    (top, left), (x0, y0, x1, y1) = (side.start for side in room.window), room.home
    home_x, home_y = np.subtract(centre(room.home), (left, top))
    home_x = x0 - left + 0.25 * style.height if style.flush_left else home_x
    xs, ys = _near(home_x, room.clearance.shape[1], height), _near(home_y, len(room.clearance), height)
    widths = _widths(room.clearance > setting.margin, xs, style.flush_left) / unit
    widths = minimum_filter1d(widths, max(1, round(height * (text.rise + text.drop))), mode="constant")
    strayed = np.hypot(xs[:, None] - home_x, ys - home_y) / height
    proportions = np.clip((x1 - x0) / max(1, y1 - y0), 0.9, 20)
    for count in range(1, min(len(text.words), int(len(room.clearance) / pitch) + 1) + 1):
        middles = ys[:, None] + pitch * (np.arange(count) - (count - 1) / 2)
        free = widths[:, middles.round().astype(int).clip(0, len(room.clearance) - 1)]
        crowding = text.length / (free.sum(axis=-1) + 1e-6)
        cost = np.where(text.fits(free), 0.2 * strayed + 0.08 * strayed**2 + crowding**3, np.inf)
        across, down = np.unravel_index(cost.argmin(), cost.shape)
        if np.isinf(cost.min()) or not (found := text.broken(free[across, down], not style.flush_left)):
            continue
        rows = []
        for words, middle in zip(found[1], middles[down], strict=True):
            width = text.face.width(words) * unit
            baseline = top + middle + height * (text.rise - text.drop) / 2
            rows.append(
                TextRow(words, left + xs[across] - (0 if style.flush_left else width / 2), baseline, width)
            )
        shape = (max(row.width for row in rows) + height) / (count * pitch)
        misshapen = 0.6 * min(abs(np.log(shape / proportions)), 1 if shape > proportions else 3)
        yield cost.min() + _RAGGED * found[0] + misshapen, TextLayout(rows, height, setting.squeeze)
        if shape < proportions / 2:  # more rows would only be worse
            return


def _near(home: float, length: int, height: float) -> np.ndarray:
    """Places to try, closest together around home."""
    steps = np.linspace(-1, 1, _TRIED)
    return np.unique((home + 5 * height * steps * abs(steps)).round().clip(0, length - 1).astype(int))


def _widths(free: np.ndarray, xs: np.ndarray, flush_left: bool) -> np.ndarray:
    """At every height, how wide a row may be that starts at, or is centred on, each of `xs`."""
    right = np.array([free[:, x:].argmin(axis=1) for x in xs], float)
    return right if flush_left else 2 * np.minimum(right, [free[:, x::-1].argmin(axis=1) for x in xs])
