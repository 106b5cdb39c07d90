"""Finding a video's cuts, and making each shot a panel with a key frame."""

from bisect import bisect_right
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from emanata.files import atomic
from emanata.progress import track
from emanata.recording.media import Media, frames_at
from emanata.script import Line, Panel

LEAST_CHANGE = 12.0  # out of 255, between frames that are `USUAL_STEP` apart
USUAL_STEP = 0.1
OVER_MOTION = 3.0  # times the change in the frames before

SHORTEST_SHOT = 0.6  # seconds; anything briefer is a fade or a flash
KEY_FRAME_SIDE = 768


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


def shot_panels(cuts: list[float], duration: float) -> list[Panel]:
    starts = [0.0]
    for cut in cuts:
        if cut - starts[-1] >= SHORTEST_SHOT and duration - cut >= SHORTEST_SHOT:
            starts.append(round(cut, 3))
    spans = pairwise([*starts, duration])
    return [Panel(start=start, end=end, time=round((start + end) / 2, 3)) for start, end in spans]


def save_key_frames(media: Media, panels: list[Panel], folder: Path) -> None:
    frames = frames_at(media, [panel.time or 0.0 for panel in panels])
    for number, frame in enumerate(track(frames, "Key frames", len(panels), "frame")):
        image, path = Image.fromarray(frame), (folder / f"{media.path.stem}-{number:04d}.jpg").absolute()
        image.thumbnail((KEY_FRAME_SIDE, KEY_FRAME_SIDE))
        with atomic(path) as scratch:
            image.save(scratch, quality=85)
        panels[number].image = path


def place_lines(lines: list[Line], panels: list[Panel]) -> None:
    """Put each line in the shot that shows its middle."""
    starts = [panel.start or 0.0 for panel in panels]
    for line in lines if panels else []:
        line.panel = max(0, bisect_right(starts, ((line.start or 0) + (line.end or 0)) / 2) - 1)
