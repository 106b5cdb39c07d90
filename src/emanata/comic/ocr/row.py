"""A row as it was read: its letters, how sure each is, and what else they might have been."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from emanata.comic.ocr.layout import Block
from emanata.comic.ocr.strip import Strip

PLAIN = "_ abcdefghijklmnopqrstuvwxyz"
"""The columns of `Row.plain`. The first stands for no letter, or a mark of punctuation."""


@dataclass(frozen=True)
class Letter:
    """A recognised character. `chance` is the recogniser's probability for it."""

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
    """For each step along the row, the probability of each of `PLAIN`, whatever its case or accent."""
    turns: int = 0
    """Quarter turns, anticlockwise, that make it read left to right: 1 for a column."""
    block: Block | None = None
    """The block in which the network found it."""

    @classmethod
    def blank(cls, strip: Strip, turns: int = 0) -> "Row":
        return cls(strip, (), np.zeros((2, len(PLAIN)), np.float32), turns)

    @functools.cached_property
    def text(self) -> str:
        return " ".join("".join(letter.text for letter in self.letters).split())

    @property
    def confidence(self) -> float:
        probabilities = [letter.chance for letter in self.letters if letter.text != " "]
        return sum(probabilities) / len(probabilities) if probabilities else 0.0

    @functools.cached_property
    def ink(self) -> Strip:
        """The strip without a margin, which it has unless it was fitted to the ink."""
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
        return replace(
            self, strip=self.strip.part(left, 0, right, 1), letters=moved, plain=self.plain[start:stop]
        )
