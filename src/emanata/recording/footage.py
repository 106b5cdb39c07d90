"""One pass over the picture gives its cuts and its faces.

A recording is watched in fixed blocks, each on its own and cached by content. So memory does not grow
with length, a stopped run resumes, and a line gets the same numbers whoever asks and in whatever order.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import numpy as np

from emanata import cache
from emanata.recording.faces.models import SHA256, face_models
from emanata.recording.faces.tracking import Tracker
from emanata.recording.media import Media, video_frames
from emanata.recording.shots import CutFinder

FACE_RATE = 12.5  # ticks a second
BLOCK = 60.0
SETTINGS = {"version": 1, "rate": FACE_RATE, "block": BLOCK, "model": SHA256}

_OVERLAP = 0.4  # watched before a block starts, to see a cut at its very beginning


@dataclass(frozen=True)
class Track:
    """One face within one shot and block: a row per sighting, as in `faces.mesh.Measurement`."""

    id: tuple[int, int]
    look: np.ndarray
    """The mean of its small upright portraits."""
    times: np.ndarray
    boxes: np.ndarray
    position: np.ndarray
    expression: np.ndarray
    rotation: np.ndarray
    landmarks: np.ndarray

    def between(self, start: float, end: float) -> "Track":
        rows = slice(*np.searchsorted(self.times, [start, end]))
        return replace(self, **{name: getattr(self, name)[rows] for name in _PER_SIGHTING})


_PER_SIGHTING = [field.name for field in fields(Track)][2:]


@dataclass(frozen=True)
class Block:
    cuts: list[float]
    tracks: list[Track]


def block_count(seconds: float) -> int:
    return math.ceil(seconds / BLOCK)


def blocks(media: Media, start: float, end: float, *, faces: bool = True) -> Iterator[Block]:
    """The blocks that cover a stretch of a video."""
    digest, faces = cache.file_digest(media.path), faces and face_models() is not None
    for index in range(int(start // BLOCK), block_count(min(end, media.duration))):
        yield _block(media, digest, index, faces)


def tracks_between(media: Media, start: float, end: float) -> list[Track]:
    """Every face seen in a stretch, cut to it."""
    if media.size is None or face_models() is None:
        return []
    pieces = (track.between(start, end) for block in blocks(media, start, end) for track in block.tracks)
    return [piece for piece in pieces if len(piece.times)]


@functools.lru_cache(maxsize=4)
def _block(media: Media, digest: str, index: int, faces: bool) -> Block:
    name = cache.key(digest, SETTINGS, index, faces)
    arrays = cache.cached("footage", name, lambda: _watch(media, index * BLOCK, faces))
    tracks = [
        Track((index, number), look, *(arrays[name][arrays["track"] == number] for name in _PER_SIGHTING))
        for number, look in enumerate(arrays.get("look", []))
    ]
    return Block(arrays["cuts"].tolist(), tracks)


def _watch(media: Media, start: float, faces: bool) -> cache.Arrays:
    assert media.size is not None
    models = face_models() if faces else None
    tracker = Tracker(models) if models else None
    finder, cuts, scale = CutFinder(), [], 1.0
    for time, image in video_frames(media, max(0.0, start - _OVERLAP), start + BLOCK, FACE_RATE):
        cut, scale = finder.is_cut(time, image), media.size[0] / image.shape[1]
        if time < start:
            continue
        if cut:
            cuts.append(time)
        if tracker:
            if cut:
                tracker.cut()
            tracker.add(time, image)
    return {"cuts": np.array(cuts), **(tracker.arrays(scale) if tracker else {})}
