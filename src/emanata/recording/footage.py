"""One pass over the picture gives its cuts and its faces.

A recording is watched in fixed blocks, each on its own and cached by content. So memory does not grow
with length, a stopped run resumes, and a line gets the same numbers whoever asks and in whatever order.
"""

import functools
import math
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace

import numpy as np

from emanata import cache
from emanata.pretrained.threads import thread_count
from emanata.recording.faces.models import SHA256, face_models
from emanata.recording.faces.tracking import Tracker
from emanata.recording.media import Media, video_frames
from emanata.recording.shots import CutFinder
from emanata.recording.threads import thread_pool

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


def block_count(seconds: float) -> int:
    return math.ceil(seconds / BLOCK)


@contextmanager
def watching(media: Media, *, faces: bool) -> Iterator[Iterator[list[float]]]:
    """The cuts of each block. With threads to spare, watching begins at once, beside the caller's work."""
    digest, faces = cache.file_digest(media.path), faces and face_models() is not None
    indices, unwanted = range(block_count(media.duration)), threading.Event()

    def cuts(index: int) -> list[float]:
        return _arrays(media, digest, index, faces, unwanted)["cuts"].tolist()

    with thread_pool(thread_count()) as pool:
        try:
            yield pool.map(cuts, indices) if thread_count() > 1 else map(cuts, indices)
        finally:
            unwanted.set()


def tracks_between(media: Media, start: float, end: float) -> list[Track]:
    """Every face seen in a stretch, cut to it."""
    if media.size is None or face_models() is None:
        return []
    digest = cache.file_digest(media.path)
    indices = range(int(start // BLOCK), block_count(min(end, media.duration)))
    pieces = (track.between(start, end) for index in indices for track in _tracks(media, digest, index))
    return [piece for piece in pieces if len(piece.times)]


@functools.lru_cache(maxsize=4)
def _tracks(media: Media, digest: str, index: int) -> list[Track]:
    arrays = _arrays(media, digest, index, faces=True)
    return [
        Track((index, number), look, *(arrays[name][arrays["track"] == number] for name in _PER_SIGHTING))
        for number, look in enumerate(arrays["look"])
    ]


def _arrays(
    media: Media, digest: str, index: int, faces: bool, unwanted: threading.Event | None = None
) -> cache.Arrays:
    name = cache.key(digest, SETTINGS, index, faces)
    return cache.cached("footage", name, lambda: _watch(media, index * BLOCK, faces, unwanted))


def _watch(media: Media, start: float, faces: bool, unwanted: threading.Event | None) -> cache.Arrays:
    assert media.size is not None
    models = face_models() if faces else None
    tracker = Tracker(models) if models else None
    finder, cuts, scale = CutFinder(), [], 1.0
    threads = max(1, thread_count() // max(1, block_count(media.duration)))  # other blocks take the rest
    for time, image in video_frames(media, max(0.0, start - _OVERLAP), start + BLOCK, FACE_RATE, threads):
        if unwanted and unwanted.is_set():
            raise CancelledError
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
