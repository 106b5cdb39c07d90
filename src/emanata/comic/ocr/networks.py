"""The two PP-OCR networks that come in RapidOCR's wheel, run directly.

RapidOCR's own pipeline enlarges every page, pads every row and discards where each letter stands. We
need those positions, and far fewer pixels.
"""

import functools
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from emanata.pretrained.sessions import onnx_session

ROW_HEIGHT = 48
"""The height in pixels at which the recogniser reads a row."""
STEP = 8
"""The recogniser answers once for each this many pixels of a row."""

_DETECTOR = "PP-OCRv6_det_small.onnx"
_RECOGNISER = "PP-OCRv6_rec_small.onnx"


def text_chances(image: np.ndarray) -> np.ndarray:
    """For each pixel, the chance that it is in the core of a row of text."""
    height, width = image.shape[:2]
    padded = np.pad(image, ((0, -height % 32), (0, -width % 32), (0, 0)), constant_values=255)
    return _run(_DETECTOR, padded)[0, :height, :width]


def letter_chances(row: np.ndarray) -> np.ndarray:
    """For each step along a row, the chance of each entry of `alphabet()`."""
    return _run(_RECOGNISER, row)


@functools.cache
def alphabet() -> list[str]:
    """What the recogniser can answer. The first entry is no letter at all, the last a space."""
    letters = _session(_RECOGNISER).get_modelmeta().custom_metadata_map["character"]
    return ["", *letters.splitlines(), " "]


def _run(name: str, image: np.ndarray) -> np.ndarray:
    session = _session(name)
    blue_first = image[..., ::-1].transpose(2, 0, 1)[None].astype(np.float32, order="C")
    return session.run(None, {session.get_inputs()[0].name: blue_first / 127.5 - 1})[0][0]


@functools.cache
def _session(name: str) -> Any:
    return onnx_session(Path(str(files("rapidocr") / "models" / name)))
