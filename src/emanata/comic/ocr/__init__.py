"""From a page's pixels to its rows of text."""

import numpy as np

from emanata.comic.ocr.detect import find_strips
from emanata.comic.ocr.ink import fit_strips, unlike
from emanata.comic.ocr.recognise import PLAIN, Letter, Row, read_strip
from emanata.comic.ocr.strip import Strip

__all__ = ["PLAIN", "Letter", "Row", "Strip", "read_rows", "unlike"]


def read_rows(image: np.ndarray, closely: bool = False) -> list[Row]:
    """Every row in which something could be read, however doubtfully."""
    rows = (read_strip(image, strip) for strip in fit_strips(image, find_strips(image, closely)))
    return [row for row in rows if row.text]
