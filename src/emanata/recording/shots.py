"""Where the picture cuts."""

import cv2
import numpy as np

LEAST_CHANGE = 12.0  # out of 255, between frames that are `USUAL_STEP` apart
USUAL_STEP = 0.1
OVER_MOTION = 3.0  # times the change in the frames before


def change(before: np.ndarray, after: np.ndarray, seconds: float) -> float:
    """The mean difference between two thumbnails, less where time has given things room to move."""
    difference = np.abs(after.astype(np.float32) - before).mean()
    return float(difference / np.clip(seconds / USUAL_STEP, 1, 3))


class CutFinder:
    """Takes frames in order. A cut is a change that is large, and sudden beside the motion before it."""

    def __init__(self) -> None:
        self._previous: tuple[float, np.ndarray] | None = None
        self._motion = 0.0

    def is_cut(self, time: float, image: np.ndarray) -> bool:
        step = max(1, min(image.shape[:2]) // 96)
        small = cv2.resize(image[::step, ::step], (32, 24), interpolation=cv2.INTER_AREA)
        previous, self._previous = self._previous, (time, small)
        if previous is None:
            return False
        changed = change(previous[1], small, time - previous[0])
        cut = changed > max(LEAST_CHANGE, OVER_MOTION * self._motion)
        self._motion += 0.4 * (changed - self._motion)
        return cut
