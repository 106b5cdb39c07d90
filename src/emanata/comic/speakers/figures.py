"""Finding figures as the peaks of a panel's figure map, and the probability that each says a line."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from emanata.comic.speakers.grid import Grid

_LOWEST_PEAK = 0.7
_SADDLE = 0.85  # a lesser peak is the same figure unless the map dips below this share of it on the way
_FOOT = 0.45  # a figure ends at this share of its peak


@dataclass(frozen=True)
class Figure:
    """A drawn figure within a panel's grid."""

    weights: np.ndarray
    """Its share in each cell."""
    centre: np.ndarray
    spread: np.ndarray
    """The standard deviation across and down."""
    peak: float

    @property
    def presence(self) -> float:
        """The probability that this is somebody, and not scenery."""
        return float(expit(3 * (self.peak - 1)))

    @property
    def corners(self) -> np.ndarray:
        return self.centre + np.array([[-2], [2]]) * self.spread


def find_figures(grid: Grid, heights: np.ndarray) -> list[Figure]:
    """The figures of a panel, clearest first. There is always one, however faint."""
    heights = cv2.GaussianBlur(heights.astype(np.float32), (0, 0), 0.7)
    heights = np.where(grid.free, heights, np.minimum(heights, 0))
    hills = _watershed(heights)
    cell = 2 * grid.centres[0, 0]
    figures: list[Figure] = []
    for hill in np.unique(hills[hills >= 0]):
        peak = float(heights[hills == hill].max())
        if peak > _LOWEST_PEAK or not figures:
            weights = ((hills == hill) & (heights >= min(peak, _FOOT * peak))) * np.maximum(heights, 0.01)
            weights /= weights.sum()
            centre = np.tensordot(weights, grid.centres)
            spread = np.sqrt(np.tensordot(weights, (grid.centres - centre) ** 2) + cell**2 / 6)
            figures.append(Figure(weights, centre, spread, peak))
    return figures


def links(aimed: np.ndarray, figures: list[Figure], leaves: bool) -> np.ndarray:
    """The probability that each figure says a line. The remainder is for a speaker who is not shown."""
    hits = np.array([np.sum(aimed * one.weights) for one in figures]) * aimed.size
    sizes = np.array([np.count_nonzero(one.weights) for one in figures]) / aimed.size
    strengths = hits * np.sqrt(sizes) * np.exp([min(one.peak, 3) - 2 for one in figures])
    shares = strengths / (strengths.sum() + (1.5 if leaves else 0.03))
    return shares * [one.presence for one in figures]


def portrait(art: np.ndarray, figure: Figure, scale: float) -> np.ndarray:
    """A square around a figure's head and shoulders, out of the art that the view shows at `scale`."""
    radius = max(2.0, min(3.6 * figure.spread.prod() ** 0.5 / scale, 0.75 * min(art.shape[:2])))
    centre = figure.centre / scale - (0, 0.25 * radius)  # hats, hair and ears say more than a face
    x0, y0 = (centre - radius).astype(int).clip(0, np.array(art.shape[1::-1]) - 1)
    return art[y0 : int(centre[1] + radius), x0 : int(centre[0] + radius)]


def _watershed(heights: np.ndarray) -> np.ndarray:
    """Label each cell by the peak that it belongs to, numbered by height. The background is -1."""
    hills = np.full(np.add(heights.shape, 2), -1)
    padded = np.pad(heights, 1, constant_values=-np.inf)
    peaks: list[float] = []
    for index in np.argsort(-padded, axis=None)[: heights.size]:
        y, x = divmod(int(index), padded.shape[1])
        if peaks and padded[y, x] < _FOOT * min(_LOWEST_PEAK, peaks[0]):
            break
        around = [cell for cell in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)) if hills[cell] >= 0]
        if not around:
            hills[y, x] = len(peaks)
            peaks.append(float(padded[y, x]))
            continue
        hills[y, x] = hills[max(around, key=lambda cell: padded[cell])]
        highest, *others = sorted({hills[cell] for cell in around})
        for other in others:
            if padded[y, x] > _SADDLE * peaks[other]:
                hills[hills == other] = highest
    return hills[1:-1, 1:-1]
