"""Find a page's panels and put them in reading order."""

from pathlib import Path

import numpy as np

from emanata.comic.panels.geometry import cut_at_gutters
from emanata.comic.panels.order import reading_order
from emanata.script import Panel

__all__ = ["find_panels", "reading_order"]


def find_panels(image: np.ndarray, *, rtl: bool = False, model: Path | None = None) -> list[Panel]:
    """The panels of an RGB page, in reading order. There is always at least one."""
    boxes = cut_at_gutters(image)
    return [Panel(box=boxes[index]) for index in reading_order(boxes, rtl=rtl)]
