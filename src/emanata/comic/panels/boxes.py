"""Arithmetic on arrays of boxes, whose last axis is x0, y0, x1, y1."""

import numpy as np


def area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]).clip(0) * (boxes[..., 3] - boxes[..., 1]).clip(0)


def shared(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The box that lies in both; its area is 0 where they do not meet."""
    return np.concatenate([np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:])], axis=-1)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    both = area(shared(a, b))
    return both / np.maximum(area(a) + area(b) - both, 1e-9)


def contains(box: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = points.T
    return (x > box[0]) & (y > box[1]) & (x < box[2]) & (y < box[3])
