"""The picture that is read for a page: set upright, and with the lettering that runs on past its edges.

A webtoon is one long picture that is cut into files wherever a size is reached, often through a balloon.
"""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from natsort import natsorted, ns

from emanata.comic.ocr import Block, PageLayout
from emanata.comic.pages import Page, load_page
from emanata.errors import InputError
from emanata.script import Box, Polygon

_BORROWED = 0.6  # of the page's width: how much of a neighbour is read with it


@dataclass(frozen=True)
class PageView:
    """The picture that is read for a page: upright, with strips of its neighbours if lettering runs on."""

    image: np.ndarray
    size: tuple[int, int]
    """The width and height of the page as it is stored."""
    turns: int = 0
    """Quarter turns anticlockwise that the page was given."""
    top: int = 0
    """Where the page starts in `image`, below what it borrows from the one before."""

    @property
    def own(self) -> np.ndarray:
        """The upright page alone."""
        return self.image[self.top : self.top + self.size[1 - self.turns % 2]]

    def holds(self, box: Box) -> bool:
        """Whether lettering belongs to this page, which it does if its middle is on it."""
        return self.top <= (box[1] + box[3]) / 2 < self.top + len(self.own)

    def polygon_on_page(self, polygon: Polygon) -> Polygon:
        height, width = self.own.shape[:2]
        x, y = (np.array(polygon) - (0, self.top)).clip(0, (width, height)).T
        for _ in range(self.turns):
            x, y, width, height = height - y, x, height, width
        return list(zip(x.tolist(), y.tolist(), strict=True))

    def box_on_page(self, box: Box) -> Box:
        (x0, y0), (x1, y1) = self.polygon_on_page([box[:2], box[2:]])
        return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


def turned(page: Page, turns: int) -> PageView:
    height, width = page.image.shape[:2]
    return PageView(np.ascontiguousarray(np.rot90(page.image, turns)), (width, height), turns)


def across_cuts(page: Page, layout: PageLayout) -> PageView:
    """The page with part of each neighbour into which its lettering may run."""
    height, width = page.image.shape[:2]
    reach = round(_BORROWED * width)
    above = below = page.image[:0]
    if _may_run_on(layout, 0) and (before := _neighbour(page, -1)) is not None:
        above = before[-reach:] if _is_cut(before, page.image, page.index is not None) else above
    if _may_run_on(layout, height) and (after := _neighbour(page, 1)) is not None:
        below = after[:reach] if _is_cut(page.image, after, page.index is not None) else below
    whole = np.vstack([above, page.image, below]) if len(above) + len(below) else page.image
    return PageView(whole, (width, height), top=len(above))


def _may_run_on(layout: PageLayout, edge: int) -> bool:
    """Whether a block stands within a row of the edge, or the edge passes through a balloon or letters."""

    def is_near(block: Block) -> bool:
        return min(abs(block.box[1] - edge), abs(block.box[3] - edge)) < 1.2 * block.size

    maps = layout.maps
    y = max(0, round(edge * maps.scale) - 3)
    crossed = (maps.balloon[y // 4] > 0.5).sum() > 12 or (maps.ink[y : y + 3] > 0.5).sum() > 20
    return bool(crossed) or any(map(is_near, layout.blocks))


def _neighbour(page: Page, step: int) -> np.ndarray | None:
    """The next page of a book, or picture of its kind in a folder. Its faults are told in its turn."""
    try:
        if page.index is not None:
            return load_page(page.source, page.index + step)
        folder = page.source.parent
        paths = _pictures(folder, page.source.suffix, folder.stat().st_mtime_ns)
        place = paths.index(page.source) + step
        return load_page(paths[place], None) if 0 <= place < len(paths) else None
    except (InputError, OSError, ValueError):
        return None


@functools.lru_cache(1)
def _pictures(folder: Path, suffix: str, _changed: int) -> list[Path]:
    alike = (path for path in folder.iterdir() if path.suffix == suffix)
    return natsorted(alike, key=lambda path: path.stem, alg=ns.IGNORECASE)


def _is_cut(upper: np.ndarray, lower: np.ndarray, in_book: bool) -> bool:
    """Whether one picture carries on in the other. Blank edges always match, so loose files need more."""
    if upper.shape[1] != lower.shape[1] or min(len(upper), len(lower)) < 3:
        return False
    rows = np.vstack([upper[-3:], lower[:3]]).astype(np.float32)
    steps = np.abs(np.diff(rows, axis=0)).mean(axis=(1, 2))
    if steps[2] > 2 * np.delete(steps, 2).max() + 3 or steps.max() > 60:  # another picture, or a border
        return False
    # The sides of panels and balloons cross a cut. They do not cross the margin of a page or strip.
    crossing = (np.abs(rows[2:4, 4:] - rows[2:4, :-4]).max(axis=2) > 40).all(axis=0)
    if crossing[len(crossing) // 30 : -len(crossing) // 30].sum() >= 4:
        return True
    return (
        in_book
        and bool(rows.min() > 200 or rows.max() < 40)
        and max(len(upper), len(lower)) > 1.6 * len(crossing)
    )
