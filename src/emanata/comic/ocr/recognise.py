"""Reading one strip: its letters, how sure each is, and what else they might have been."""

import functools
import unicodedata
from dataclasses import dataclass, replace

import cv2
import numpy as np

from emanata.comic.ocr import networks
from emanata.comic.ocr.strip import Strip

PLAIN = "_ abcdefghijklmnopqrstuvwxyz"
"""The columns of `Row.plain`. The first stands for no letter, or a mark of punctuation."""
_MARGIN = 4
_SQUEEZE = 0.85  # narrower letters are read as well, and sooner


@dataclass(frozen=True)
class Letter:
    text: str
    chance: float
    step: int
    """Where it starts, as a row of `Row.plain`."""


@dataclass(frozen=True, eq=False)
class Row:
    """A row of lettering, or a column of it."""

    strip: Strip
    letters: tuple[Letter, ...]
    plain: np.ndarray
    """For each step along the row, the chance of each of `PLAIN`, whatever its case or accent."""
    turns: int = 0
    """Quarter turns, anticlockwise, that make it read left to right: 1 for a column."""

    @functools.cached_property
    def text(self) -> str:
        return " ".join("".join(letter.text for letter in self.letters).split())

    @property
    def confidence(self) -> float:
        chances = [letter.chance for letter in self.letters if letter.text != " "]
        return sum(chances) / len(chances) if chances else 0.0

    @functools.cached_property
    def ink(self) -> Strip:
        """The strip without the detector's margin."""
        margin = 0 if self.strip.paper else 0.14 * self.strip.thickness
        return self.strip.grown(-margin, -margin)

    @property
    def size(self) -> float:
        """The height of the letters."""
        return self.ink.width if self.turns else self.ink.height

    @functools.cached_property
    def box(self) -> tuple[float, float, float, float]:
        corners = self.ink.corners()
        return (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())

    def position(self, letter: Letter) -> float:
        """How far along a level row's strip a letter's middle is, from 0 to 1."""
        margin = 1 if self.strip.paper else 0
        return (letter.step + 0.5 - margin) / max(1, len(self.plain) - 2 * margin)

    def part(self, first: int, end: int) -> "Row":
        """The row of just `letters[first:end]`."""
        reach = 0.45 * self.size / self.strip.width
        kept = [letter for letter in self.letters[first:end] if letter.text != " "]
        left = max(0, self.position(kept[0]) - reach) if first else 0
        right = min(1, self.position(kept[-1]) + reach) if end < len(self.letters) else 1
        margin = 1 if self.strip.paper else 0
        steps = len(self.plain) - 2 * margin
        start = min(kept[0].step, int(left * steps))
        stop = max(kept[-1].step + 1, int(right * steps) + 2 * margin + 1)
        letters = [one for one in self.letters[first:end] if kept[0].step <= one.step <= kept[-1].step]
        moved = tuple(replace(letter, step=letter.step - start) for letter in letters)
        return Row(self.strip.part(left, 0, right, 1), moved, self.plain[start:stop])


def read_strip(image: np.ndarray, strip: Strip) -> Row:
    """A tall strip may be a column, text on its side or one narrow letter: the surest reading wins."""
    tallness = 0 if strip.paper else strip.height / strip.width
    readings = []
    for turns in (0,) if tallness < 1.4 else (0, 1) if tallness < 2.5 else (1, 3):
        chances = networks.letter_chances(_cut(image, strip, turns))
        columns, to_plain = _plain_columns()
        readings.append(Row(strip, _letters(chances), chances[:, columns] @ to_plain, turns))
        if turns and readings[-1].confidence > 0.9:
            break
    return max(readings, key=lambda row: sum(letter.chance - 0.5 for letter in row.letters))


def _cut(image: np.ndarray, strip: Strip, turns: int) -> np.ndarray:
    """The strip at the recogniser's height. A fitted strip gets a margin of clean paper."""
    paper = strip.paper
    if paper is None:
        length, thickness = (strip.height, strip.width) if turns % 2 else (strip.width, strip.height)
        steps = max(2, round(length / thickness * networks.ROW_HEIGHT / networks.STEP))
        return strip.cut(image, steps * networks.STEP, networks.ROW_HEIGHT, turns)
    height = networks.ROW_HEIGHT - 2 * _MARGIN
    strip = strip.grown(0.1 * strip.height, 0.1 * strip.height)
    steps = max(1, round(strip.width / strip.height * height * _SQUEEZE / networks.STEP))
    row = strip.cut(image, steps * networks.STEP, height)
    return cv2.copyMakeBorder(
        row, _MARGIN, _MARGIN, networks.STEP, networks.STEP, cv2.BORDER_CONSTANT, value=paper
    )


def _letters(chances: np.ndarray) -> tuple[Letter, ...]:
    best = chances.argmax(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1)).tolist()
    alphabet = networks.alphabet()
    return tuple(
        Letter(alphabet[best[start]], float(chances[start:end, best[start]].max()), start)
        for start, end in zip(starts, [*starts[1:], len(best)], strict=True)
        if best[start]
    )


@functools.cache
def _plain_columns() -> tuple[np.ndarray, np.ndarray]:
    """The recogniser's answers that count towards `PLAIN`, and the matrix that sums them into it."""
    plain = {}
    for column, letter in enumerate(networks.alphabet()):
        base = unicodedata.normalize("NFKD", letter)[:1].lower()
        if base in "'’\".,!?-":
            plain[column] = 0
        elif base in PLAIN:
            plain[column] = PLAIN.index(base)
    return np.array(list(plain)), np.eye(len(PLAIN), dtype=np.float32)[list(plain.values())]
