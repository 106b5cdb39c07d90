"""A video's shots as panels, each with a key frame."""

from bisect import bisect_right
from itertools import pairwise
from pathlib import Path

from PIL import Image

from emanata.files import atomic
from emanata.progress import track
from emanata.recording.media import Media, frames_at
from emanata.script import Line, Panel

SHORTEST_SHOT = 0.6  # seconds; anything briefer is a fade or a flash
KEY_FRAME_SIDE = 768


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
