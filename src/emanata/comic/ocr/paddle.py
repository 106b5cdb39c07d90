"""A PP-OCR recogniser, run directly.

RapidOCR's own pipeline pads every row and discards where each letter stands. We need those positions, the
runners-up, and far fewer pixels.
"""

import functools
import re
import unicodedata
from collections.abc import Sequence
from importlib.resources import files
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from emanata.comic.ocr.row import PLAIN, Letter, Row
from emanata.comic.ocr.strip import Strip, colour_distance
from emanata.errors import ModelError
from emanata.pretrained.sessions import onnx_session

_HEIGHT, _STEP = 48, 8  # a row is read at this height, with an answer for each step along it
_MARGIN = 4
# The room above and below a row, and how much it is widened. Narrower letters are read as well, and sooner.
_CLOSE, _ROOMY, _WIDE = (0.1, 0.85), (0.25, 1.15), (0.1, 1.3)
_ARABIC = re.compile("[\u0600-\u06ff]")


class Paddle:
    """A PP-OCR text recogniser."""

    def __init__(self, path: Path) -> None:
        try:
            self._session = onnx_session(path)
            letters = self._session.get_modelmeta().custom_metadata_map["character"]
        except Exception as error:  # onnxruntime's errors have no common class
            raise ModelError(f"{path} is not a PP-OCR recogniser as RapidOCR publishes them") from error
        self._alphabet = ["", *letters.splitlines(), " "]
        self._columns, self._to_plain = _plain_columns(self._alphabet)

    def read(self, image: np.ndarray, strips: Sequence[tuple[Strip, int]]) -> list[Row]:
        """Read each strip. A doubtful one is read again wider or with more margin; the surer is kept."""
        rows = []
        for strip, turns in strips:
            row = self._row(_cut(image, strip, turns, *_CLOSE), strip, turns)
            probabilities = [letter.chance for letter in row.letters if letter.text.isalnum()]
            crowded = len(row.letters) > 0.48 * len(row.plain)  # narrow letters then fall between the steps
            if row.confidence > 0.7 and (crowded or min(probabilities, default=1) < 0.6):
                again = self._row(_cut(image, strip, turns, *(_WIDE if crowded else _ROOMY)), strip, turns)
                row = max(row, again, key=lambda one: sum(letter.chance - 0.75 for letter in one.letters))
            rows.append(row)
        return rows

    def _row(self, pixels: np.ndarray, strip: Strip, turns: int) -> Row:
        steps = self._probabilities(pixels)
        letters = _in_logical_order(self._letters(steps))
        return Row(strip, letters, steps[:, self._columns] @ self._to_plain, turns)

    def _probabilities(self, row: np.ndarray) -> np.ndarray:
        blue_first = row[..., ::-1].transpose(2, 0, 1)[None].astype(np.float32, order="C")
        return self._session.run(None, {self._session.get_inputs()[0].name: blue_first / 127.5 - 1})[0][0]

    def _letters(self, steps: np.ndarray) -> list[Letter]:
        best = steps.argmax(axis=1)
        starts = np.flatnonzero(np.diff(best, prepend=-1)).tolist()
        return [
            Letter(self._alphabet[best[start]], float(steps[start:end, best[start]].max()), start)
            for start, end in zip(starts, [*starts[1:], len(best)], strict=True)
            if best[start]
        ]


@functools.cache
def paddle(path: Path | None = None) -> Paddle:
    """The recogniser in a file, or the one that comes in RapidOCR's wheel."""
    return Paddle(path or Path(str(files("rapidocr") / "models" / "PP-OCRv6_rec_small.onnx")))


def _cut(image: np.ndarray, strip: Strip, turns: int, room: float, widening: float) -> np.ndarray:
    """The strip at the recogniser's height, in a margin of clean paper."""
    height = _HEIGHT - 2 * _MARGIN
    thickness = strip.width if turns % 2 else strip.height
    strip = strip.grown(0.1 * thickness, room * thickness)
    length = strip.height / strip.width if turns % 2 else widening * strip.width / strip.height
    row = strip.cut(image, max(1, round(length * height / _STEP)) * _STEP, height, turns)
    paper = strip.paper or (255, 255, 255)
    row[_intruders(row, paper)] = paper
    return cv2.copyMakeBorder(row, _MARGIN, _MARGIN, _STEP, _STEP, cv2.BORDER_CONSTANT, value=paper)


def _intruders(row: np.ndarray, paper: tuple[int, int, int]) -> np.ndarray:
    """Ink from the rows above and below, which would be read as accents and commas."""
    contrast = colour_distance(row, paper)
    ink = (contrast > 0.4 * np.quantile(contrast[::2, ::4], 0.97)).view(np.uint8)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(ink)
    _, top, _, height, _ = boxes.T
    intrudes = ((top == 0) | (top + height == len(row))) & (height < 0.27 * len(row))
    intrudes[0] = False
    near = cv2.dilate(intrudes[labels].view(np.uint8), np.ones((3, 5), np.uint8)) > 0
    return near & (intrudes[labels] | (ink == 0))


def _in_logical_order(letters: list[Letter]) -> tuple[Letter, ...]:
    """Put letters in Unicode's order: Arabic runs from the right, but not its numbers or Latin words."""
    if not any(_ARABIC.match(letter.text) for letter in letters):
        return tuple(letters)
    runs = groupby(letters[::-1], lambda one: unicodedata.bidirectional(one.text[0]) in ("L", "EN", "AN"))
    return tuple(letter for from_left, run in runs for letter in list(run)[:: -1 if from_left else 1])


def _plain_columns(alphabet: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The recogniser's answers that count towards `PLAIN`, and the matrix that sums them into it."""
    plain = {}
    for column, letter in enumerate(alphabet):
        base = unicodedata.normalize("NFKD", letter)[:1].lower()
        if base in "'’\".,!?-":
            plain[column] = 0
        elif base in PLAIN:
            plain[column] = PLAIN.index(base)
    return np.array(list(plain)), np.eye(len(PLAIN), dtype=np.float32)[list(plain.values())]
