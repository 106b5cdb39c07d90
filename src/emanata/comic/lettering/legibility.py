"""Whether lettering was really read, and which way up it stands.

A recogniser reads a writing system that it does not know as a few doubtful letters of one that it does.
"""

import math

import numpy as np

from emanata.comic.lettering.balloon import Balloon
from emanata.comic.lettering.language import is_east_asian, language_of, words_of
from emanata.comic.ocr import Recogniser, Row

_PAGE, _BLOCK = 0.8, 0.5  # the least legibility of a page's speech, and of one block on a legible page
_CLEAR = 0.7

_WEIGHTS = (0.22, -1.21, -0.5, -1.38)
"""A logistic regression on `signs_of_error`, fitted by `recipes/lettering_confidence.py`."""


def legibility(rows: list[Row]) -> float:
    """From 0 to 1: how sure the letters are, and whether there are enough of them for the ink."""
    lengths = [_length(row) for row in rows]
    filled = [min(1, 1.5 * len(row.text) / length) for row, length in zip(rows, lengths, strict=True)]
    sure = [row.confidence * share for row, share in zip(rows, filled, strict=True)]
    return float(np.average(sure, weights=lengths)) if rows else 1.0


def _length(row: Row) -> float:
    """In heights of its letters."""
    return max(row.strip.width, row.strip.height) / row.size


def _is_plain(row: Row) -> bool:
    """Whether a row is surely lettering, and not a drawn sound."""
    block = row.block
    return block is None or (
        block.confidence > 0.75
        and block.clarity > _CLEAR
        and block.kinds["speech"] + block.kinds["narration"] > 0.5
    )


def set_unread(balloons: list[Balloon], named: bool) -> None:
    """On a page that is mostly illegible, only what is sure and made of listed words counts as read.

    A page whose language was `named` is given more benefit of the doubt.
    """
    rows = [row for balloon in balloons for row in balloon.rows if _is_plain(row)]
    listed = any(balloon.words for balloon in balloons) and legibility(rows) > _BLOCK
    listed = listed or language_of("".join(row.text for row in rows if row.confidence > 0.95)) == "ja"
    foreign = not listed and sum(map(_length, rows)) > 8 and legibility(rows) < _PAGE - 0.15 * named
    for balloon in balloons:
        read = legibility(balloon.rows)
        if foreign:
            balloon.unread = read < 0.97 or not (len(words_of(balloon.text)) > 1 or language_of(balloon.text))
        else:
            balloon.unread = read < _BLOCK
        if balloon.unread:
            balloon.kind, balloon.unread = None, _is_surely_lettering(balloon)


def _is_surely_lettering(balloon: Balloon) -> bool:
    block = balloon.block
    if block is None:
        return False
    long = sum(map(_length, balloon.rows)) > 1.8
    return (
        block.clarity > _CLEAR and block.confidence > (0.68 if long else 0.8) and (long or bool(block.tail))
    )


def turns_to_upright(image: np.ndarray, rows: list[Row], recogniser: Recogniser) -> int:
    """The quarter turns anticlockwise that a page needs, by trying its longest rows the other way up."""
    plain = [row for row in rows if _is_plain(row)]
    # One long credit in the margin must not outvote the balloons.
    down = sum(min(_length(row), 10) * (1 if row.turns else -1) for row in plain) > 0
    longest = sorted((row for row in plain if bool(row.turns) == down), key=_length)[-4:]
    if sum(map(_length, longest)) < 12:
        return 0
    best, turns = longest, int(down)
    if legibility(longest) < 0.93:
        other = recogniser.read(image, [(row.strip, turns + 2) for row in longest])
        if legibility(other) > legibility(longest) + 0.1:
            best, turns = other, turns + 2
    columns = down and is_east_asian("".join(row.text for row in best))
    return turns if legibility(best) > _PAGE and not columns else 0


def confidence(balloon: Balloon) -> float:
    return 1 / (1 + math.exp(-np.dot(_WEIGHTS, signs_of_error(balloon))))


def signs_of_error(balloon: Balloon) -> list[float]:
    letters = [letter for row in balloon.rows for letter in row.letters]
    doubts = [1 - letter.chance for letter in letters if letter.text.isalnum()] or [1 - balloon.confidence]
    unlisted = sum(word not in balloon.words for word in words_of(balloon.text)) if balloon.words else 0
    return [
        1,
        math.log(0.01 + sum(doubts)),
        math.log(0.01 + max(doubts)),
        math.log1p(unlisted),
    ]
