"""Finding and recognising the rows of text on a page.

`maps` runs our text detection network. `tracing` finds rows in its output, and `layout` groups them into
blocks with their balloons and tails. `recognisers` chooses between `paddle` and `tesseract` to read each row.
"""

from dataclasses import replace

import numpy as np

from emanata.comic.ocr.layout import Block, PageLayout, find_layout
from emanata.comic.ocr.paddle import paddle
from emanata.comic.ocr.recognisers import Recogniser, recogniser_for
from emanata.comic.ocr.row import PLAIN, Letter, Row
from emanata.comic.ocr.strip import Strip, colour_distance

__all__ = [
    "PLAIN",
    "Block",
    "Letter",
    "PageLayout",
    "Recogniser",
    "Row",
    "Strip",
    "colour_distance",
    "find_layout",
    "read_blocks",
    "read_rows",
    "recogniser_for",
    "unlike",
]

unlike = colour_distance  # its released name


def read_rows(image: np.ndarray, closely: bool = False) -> list[Row]:
    """Every row in which the built-in recogniser could read something, however doubtfully."""
    return [row for row in read_blocks(image, find_layout(image, closely).blocks, paddle()) if row.text]


def read_blocks(image: np.ndarray, blocks: list[Block], recogniser: Recogniser | None) -> list[Row]:
    """A row for each strip of each block. It has no letters where none could be read."""
    places = [(block, strip) for block in blocks for strip in block.strips]
    strips = [(strip, int(block.upright and strip.height > 1.4 * strip.width)) for block, strip in places]
    rows = recogniser.read(image, strips) if recogniser else [Row.blank(*strip) for strip in strips]
    return [replace(row, block=block) for row, (block, _) in zip(rows, places, strict=True)]
