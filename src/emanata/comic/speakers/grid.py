"""A panel cut into cells, and the cells that a line aims at."""

from dataclasses import dataclass

import cv2
import numpy as np

from emanata.comic.speakers.balloons import PanelView
from emanata.comic.speakers.tails import Tail, Traced

_CELL = 1.7  # in letters: artists size their lettering to their figures
_FEWEST_CELLS, _MOST_CELLS = 224, 700


@dataclass(frozen=True)
class Grid:
    """A panel divided into cells."""

    centres: np.ndarray
    """The x and y of each cell in the view, by row and column."""
    free: np.ndarray
    """The cells that show art, and not balloons or gutter."""
    span: float
    """The distance by which others are judged: the panel's size, unless that is huge."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.free.shape[0], self.free.shape[1]


def grid_over(covered: np.ndarray, letter: float) -> Grid:
    height, width = covered.shape
    cells = np.clip(covered.size / (_CELL * letter) ** 2, _FEWEST_CELLS, _MOST_CELLS)
    density = (cells / covered.size) ** 0.5
    rows, columns = (int(np.clip(round(side * density), 2, _MOST_CELLS // 2)) for side in (height, width))
    free = cv2.resize(covered.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA) < 0.3
    centres = (np.dstack(np.meshgrid(range(columns), range(rows))) + 0.5) * (width / columns, height / rows)
    return Grid(centres, free | ~free.any(), min(covered.size**0.5, 40 * letter))


def covered_by_words(view: PanelView, traced: dict[str, Traced]) -> np.ndarray:
    balloons = [one.interior.whole for one in traced.values() if one.interior]
    return np.any([view.lettered, ~view.framed, *balloons], axis=0)


def aim(grid: Grid, rows: np.ndarray, tail: Tail | None) -> np.ndarray:
    """The probability that the speaker is in each cell, from the layout alone."""
    x, y, width, height = cv2.boundingRect(rows.view(np.uint8))
    across, down = grid.centres[..., 0] - (x + width / 2), grid.centres[..., 1] - y
    gap = np.maximum(np.maximum(-down, down - height), 0)
    near = _shares(grid, np.exp(-(abs(across) / 0.3 + gap / 0.5) / grid.span) * np.where(down < 0, 0.4, 1))
    if tail is None or tail.leaves:
        return near
    offset = (grid.centres - tail.tip) / grid.span
    aside = abs(offset @ (tail.heading[1], -tail.heading[0]))
    angle = np.arctan2(aside, offset @ tail.heading + 0.06)  # a tip may overlap its figure
    cone = _shares(grid, np.exp(-2 * angle**2 - np.linalg.norm(offset, axis=2) / 0.2))
    return 0.97 * cone + 0.03 * near


def _shares(grid: Grid, weights: np.ndarray) -> np.ndarray:
    weights = weights * grid.free + 1e-12
    return weights / weights.sum()
