"""Which face speaks a line."""

import numpy as np

from emanata.recording.footage import Track
from emanata.script import Face


def speaking_tracks(tracks: list[Track], audio: np.ndarray | None, start: float) -> list[Track]:
    return sorted(tracks, key=lambda track: -track.position[:, 2].sum())[:1]


def tracks_at(face: Face, tracks: list[Track]) -> list[Track]:
    return tracks[:1]


def record_face(number: int, tracks: list[Track], confidence: float | None) -> Face:
    """A face as the script keeps it: a box for each half second, and at both ends of each track."""
    times, boxes = [], []
    for track in tracks:
        rows = np.unique([*np.unique(track.times * 2 // 1, return_index=True)[1], len(track.times) - 1])
        times += track.times[rows].round(3).tolist()
        boxes += track.boxes[rows].clip(0).round().astype(int).tolist()
    return Face(track=number, times=times, boxes=boxes, confidence=confidence)
