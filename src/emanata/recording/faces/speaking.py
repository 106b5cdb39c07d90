"""Which face speaks a line."""

import numpy as np

from emanata.recording.footage import Track
from emanata.script import Face


def speaking_tracks(tracks: list[Track], audio: np.ndarray | None, start: float) -> list[Track]:
    return sorted(tracks, key=lambda track: -track.position[:, 2].sum())[:1]


def tracks_at(face: Face, tracks: list[Track]) -> list[Track]:
    return tracks[:1]
