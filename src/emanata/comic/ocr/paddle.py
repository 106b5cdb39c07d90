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

_STEP = 8  # pixels along a row for each of the recogniser's answers
_FULL, _LOW = 48, 32  # heights in pixels. It was trained on the first, and the second takes a third less time
_MARGIN = 4  # above and below a row at the full height
_CLOSE, _ROOMY = 0.1, 0.25  # the room above and below the letters, as a share of their height
_NARROW, _USUAL, _WIDE = 0.65, 0.85, 1.3  # how much a row is widened. Narrow letters are read sooner
_SPACED, _CROWDED = 0.4, 0.48  # letters a step. Crowded ones fall between the steps
_CLEAN = 0.65  # the least probability of any letter or mark in a clean row
_RECENT = 4  # rows that must have been clean for the next to be read low
_ARABIC = re.compile("[\u0600-\u06ff]")


class Paddle:
    """A PP-OCR text recogniser. One that `reads_low` tries clean lettering at the lower height first."""

    def __init__(self, path: Path, reads_low: bool = False) -> None:
        try:
            self._session = onnx_session(_of_any_height(path) if reads_low else path)
            letters = self._session.get_modelmeta().custom_metadata_map["character"]
        except Exception as error:  # onnxruntime's errors have no common class
            raise ModelError(f"{path} is not a PP-OCR recogniser as RapidOCR publishes them") from error
        self._reads_low = reads_low
        self._alphabet = ["", *letters.splitlines(), " "]
        self._columns, self._to_plain = _plain_columns(self._alphabet)

    def read(self, image: np.ndarray, strips: Sequence[tuple[Strip, int]]) -> list[Row]:
        """Read each strip. While the lettering is clean, a quick look at each will do."""
        rows: list[Row] = []
        for strip, turns in strips:
            # Worn letters lose their punctuation when they are read low, and Japanese columns their strokes.
            is_easy = self._reads_low and rows and all(map(_is_clean, rows[-_RECENT:])) and not turns
            quick = self._quick_row(image, strip, _widening(rows[-1], strip)) if is_easy else None
            rows.append(quick or self._careful_row(image, strip, turns))
        return rows

    def _quick_row(self, image: np.ndarray, strip: Strip, widening: float) -> Row | None:
        """The row as it is read at the lower height, if that leaves no doubt."""
        row = self._row(_cut(image, strip, 0, _LOW, _CLOSE, widening), strip, 0)
        if _is_crowded(row) and widening < _WIDE:
            return self._quick_row(image, strip, _WIDE)
        return row if _is_clean(row) else None

    def _careful_row(self, image: np.ndarray, strip: Strip, turns: int) -> Row:
        """A doubtful row is read again wider or with more margin, and the surer reading is kept."""
        row = self._row(_cut(image, strip, turns, _FULL, _CLOSE, _USUAL), strip, turns)
        probabilities = [letter.chance for letter in row.letters if letter.text.isalnum()]
        crowded = _is_crowded(row)
        if row.confidence > 0.7 and (crowded or min(probabilities, default=1) < 0.6):
            room, widening = (_CLOSE, _WIDE) if crowded else (_ROOMY, 1.15)
            again = self._row(_cut(image, strip, turns, _FULL, room, widening), strip, turns)
            row = max(row, again, key=lambda one: sum(letter.chance - 0.75 for letter in one.letters))
        return row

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
    if path:
        return Paddle(path)
    return Paddle(Path(str(files("rapidocr") / "models" / "PP-OCRv6_rec_small.onnx")), reads_low=True)


def _of_any_height(path: Path) -> bytes:
    """The network, with the pooling that flattens a row made to take what height there is."""
    import onnx

    model = onnx.load(path)
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_param = "height"
    model.graph.ClearField("value_info")
    (pooling,) = (node for node in model.graph.node if node.op_type == "AveragePool")
    next(setting for setting in pooling.attribute if setting.name == "ceil_mode").i = 1
    return model.SerializeToString()


def _is_clean(row: Row) -> bool:
    return min((letter.chance for letter in row.letters if letter.text != " "), default=0) >= _CLEAN


def _is_crowded(row: Row) -> bool:
    return len(row.letters) > _CROWDED * len(row.plain)


def _widening(above: Row, strip: Strip) -> float:
    """That which would have spaced the last row's letters well, if this strip seems to be in its hand."""
    alike = 0.8 < strip.height / above.strip.height < 1.25
    if above.turns or not alike or len(above.letters) < 8:
        return _USUAL
    heights = above.strip.width / above.strip.height / (1 + 2 * _CLOSE)
    steps = heights * (_FULL - 2 * _MARGIN) / _STEP + 3  # with the margins at its ends
    return float(np.clip(len(above.letters) / _SPACED / steps, _NARROW, _WIDE))


def _cut(
    image: np.ndarray, strip: Strip, turns: int, height: int, room: float, widening: float
) -> np.ndarray:
    """The strip at one of the recogniser's heights, in a margin of clean paper."""
    inner, margin = _FULL - 2 * _MARGIN, _MARGIN if height == _FULL else 0
    thickness = strip.width if turns % 2 else strip.height
    strip = strip.grown(0.1 * thickness, room * thickness)
    length = strip.height / strip.width if turns % 2 else widening * strip.width / strip.height
    row = strip.cut(image, max(1, round(length * inner / _STEP)) * _STEP, height - 2 * margin, turns)
    paper = strip.paper or (255, 255, 255)
    row[_intruders(row, paper)] = paper
    return cv2.copyMakeBorder(row, margin, margin, _STEP, _STEP, cv2.BORDER_CONSTANT, value=paper)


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
