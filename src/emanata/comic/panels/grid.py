"""The size at which the network sees a page. Training and detection share it."""

import cv2
import numpy as np

AREA = 368 * 368
"""Pixels in the network's input, whatever the page's shape."""
CELL = 8
"""Each square of this many input pixels casts one vote."""
_MULTIPLE = 32


def input_size(width: float, height: float, zoom: float = 1) -> tuple[int, int]:
    scale = zoom * (AREA / (width * height)) ** 0.5 / _MULTIPLE
    return max(2, round(width * scale)) * _MULTIPLE, max(2, round(height * scale)) * _MULTIPLE


def resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize a page. Shrinking averages pixels, so that a hairline border fades but never vanishes."""
    shrinks = size[0] * size[1] < image.shape[0] * image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
