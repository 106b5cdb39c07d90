"""A face's motion on one fixed clock, whatever the video's frame rate, and the style code made from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np
import scipy

from emanata.recording.footage import FACE_RATE, Track

LONGEST_GAP = 0.6  # seconds between sightings that are bridged
SMOOTHING = 0.12  # seconds: the deviation of the Gaussian that precedes the style code
STYLE_SIZE = 52 + 52 + 6


@dataclass(frozen=True)
class FaceSeries:
    """A row per tick of the `FACE_RATE` clock. Ticks are left out where the face is unseen, and at cuts."""

    times: np.ndarray
    expression: np.ndarray
    """(T, 52) blendshapes."""
    rotation: np.ndarray
    """(T, 3) pitch, yaw and roll in radians."""
    translation: np.ndarray
    """(T, 3) from the head's usual place in the shot: right and down in face widths, and log nearness."""
    landmarks: np.ndarray
    """(T, 146, 3) with the head's pose taken out, in face widths."""


def face_series(tracks: Sequence[Track]) -> FaceSeries | None:
    """The tracks of one face, one after another, on the clock."""
    pieces = [_on_clock(track) for track in sorted(tracks, key=lambda track: track.times[0])]
    if not pieces:
        return None
    columns = {
        field.name: np.concatenate([getattr(piece, field.name) for piece in pieces])
        for field in fields(FaceSeries)
    }
    ticks = np.round(columns["times"] * FACE_RATE)
    keep = np.ones(len(ticks), bool)
    for first in np.cumsum([len(piece.times) for piece in pieces[:-1]], dtype=int):
        keep[first:] &= ticks[first:] > ticks[first - 1] + 1  # a jump at a cut is not motion
    return FaceSeries(**{name: values[keep] for name, values in columns.items()})


def style_code(series: Sequence[FaceSeries]) -> np.ndarray:
    """The deviations of expression, of its rate of change, and of the pose's, over the given stretches.

    Rates are per second. Without a face in motion to measure, the code is zero.
    """
    runs = [
        scipy.ndimage.gaussian_filter1d(run, SMOOTHING * FACE_RATE, axis=0, mode="nearest")
        for run in _runs(series)
    ]
    if not runs:
        return np.zeros(STYLE_SIZE, np.float32)
    rates = np.concatenate([np.diff(run, axis=0) * FACE_RATE for run in runs])
    return np.concatenate([np.concatenate(runs)[:, :52].std(axis=0), rates.std(axis=0)]).astype(np.float32)


def _runs(series: Sequence[FaceSeries]) -> Iterator[np.ndarray]:
    """Expression and pose over each unbroken run of ticks."""
    for face in series:
        values = np.column_stack([face.expression, face.rotation, face.translation])
        breaks = np.flatnonzero(np.diff(face.times) > 1.5 / FACE_RATE) + 1
        yield from (run for run in np.split(values, breaks) if len(run) > 1)


def _on_clock(track: Track) -> FaceSeries:
    first, last = np.round(track.times[[0, -1]] * FACE_RATE)
    ticks = np.arange(first, last + 1) / FACE_RATE
    place = np.interp(ticks, track.times, np.arange(len(track.times)))
    before, after = np.floor(place).astype(int), np.ceil(place).astype(int)
    seen = track.times[after] - track.times[before] <= LONGEST_GAP
    seen[0] = True

    def sample(values: np.ndarray) -> np.ndarray:
        share = (place - before).reshape(-1, *[1] * (values.ndim - 1))
        return ((1 - share) * values[before] + share * values[after])[seen].astype(np.float32)

    usual = np.median(track.position, axis=0)
    shift, nearness = (track.position[:, :2] - usual[:2]) / usual[2], np.log(track.position[:, 2] / usual[2])
    translation = np.column_stack([shift, nearness])
    return FaceSeries(
        ticks[seen], *map(sample, (track.expression, track.rotation, translation, track.landmarks))
    )
