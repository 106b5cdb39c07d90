"""From rows of text to balloons: grouped, mended, told apart and put in reading order."""

import numpy as np

from emanata.comic.lettering.balloon import Balloon
from emanata.comic.lettering.grouping import group_rows
from emanata.comic.lettering.kinds import set_kinds
from emanata.comic.lettering.language import language_of, words_for
from emanata.comic.lettering.legibility import set_unread
from emanata.comic.lettering.order import in_reading_order, panel_of
from emanata.comic.lettering.rows import as_exclamation, checked_against_ink, with_exclamations, without_tails
from emanata.comic.lettering.spelling import mend
from emanata.comic.lettering.words import has_accents
from emanata.comic.ocr import Row
from emanata.script import Box

__all__ = ["Balloon", "find_balloons", "language_of"]


def find_balloons(
    image: np.ndarray, rows: list[Row], panels: list[Box], rtl: bool = False, language: str | None = None
) -> list[Balloon]:
    """Group a page's rows into balloons, correct their spelling, and put them in reading order.

    The `language` is detected from the text if it is not given.
    """
    text = " ".join(row.text for row in rows if row.confidence > 0.8)
    words = words_for(text, language)
    accents = sum(word.isupper() and has_accents(word) for word in text.split()) > 2
    balloons = group_rows(image, rows)
    for balloon in balloons:
        balloon.panel, balloon.words = panel_of(balloon.box, panels), words
        if len(balloon.rows) == 1:
            balloon.rows = [as_exclamation(image, balloon.rows[0])]
    set_unread(balloons, bool(language))
    read = [balloon for balloon in balloons if balloon.kind]
    for balloon in read:
        balloon.ruby += [row for row in balloon.rows if not row.text]
        balloon.rows = [with_exclamations(image, row) for row in balloon.rows if row.text]
        if words:
            balloon.rows = [checked_against_ink(image, row, words.language == "en") for row in balloon.rows]
        balloon.rows = without_tails(balloon.rows)
        if words:
            balloon.rows = mend(balloon.rows, words, accents)
    set_kinds(read, panels)
    return in_reading_order(balloons, panels, rtl)
