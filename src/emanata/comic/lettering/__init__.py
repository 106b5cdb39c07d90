"""From rows of text to balloons: grouped, mended, told apart and put in reading order."""

import numpy as np

from emanata.comic.lettering.balloon import Balloon
from emanata.comic.lettering.grouping import group_rows
from emanata.comic.lettering.kinds import set_kinds
from emanata.comic.lettering.language import english_share, is_east_asian, language_of
from emanata.comic.lettering.order import in_reading_order, panel_of
from emanata.comic.lettering.rows import checked_against_ink, split_shared, without_tails
from emanata.comic.lettering.spelling import mend
from emanata.comic.ocr import Row
from emanata.script import Box

__all__ = ["Balloon", "find_balloons", "language_of"]


def find_balloons(image: np.ndarray, rows: list[Row], panels: list[Box], rtl: bool = False) -> list[Balloon]:
    text = " ".join(row.text for row in rows if row.confidence > 0.8)
    language = language_of(text)
    english = language == "en" or (
        language is None and not is_east_asian(text) and english_share(text) > 0.65
    )
    if english:
        rows = [checked_against_ink(image, row) for row in rows]
    balloons = group_rows(image, split_shared(image, without_tails(rows)))
    for balloon in balloons:
        balloon.panel = panel_of(balloon.box, panels)
        if english:
            balloon.rows = mend(balloon.rows)
    set_kinds(image, balloons, panels, english)
    return in_reading_order(balloons, panels, rtl)
