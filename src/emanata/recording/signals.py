"""What the emotion model sees of a line. Training and prediction both get it from here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from emanata.recording import footage
from emanata.recording.faces.series import SMOOTHING, STYLE_SIZE, FaceSeries, face_series, style_code
from emanata.recording.faces.speaking import speaking_tracks, tracks_at
from emanata.recording.footage import FACE_RATE, tracks_between
from emanata.recording.media import SAMPLE_RATE, Media, probe, read_audio
from emanata.recording.prosody import PROSODY_RATE, Prosody, measure_prosody
from emanata.script import Line, Scene

__all__ = [
    "FACE_RATE",
    "PROSODY_RATE",
    "SAMPLE_RATE",
    "SETTINGS",
    "STYLE_SIZE",
    "FaceSeries",
    "Prosody",
    "Signals",
    "line_signals",
    "style_code",
]

SETTINGS = {
    "sample_rate": SAMPLE_RATE,
    "prosody_rate": PROSODY_RATE,
    "face": footage.SETTINGS,
    "style_smoothing": SMOOTHING,
}


@dataclass(frozen=True)
class Signals:
    """Each part is `None` where the recording lacks it or it was not asked for."""

    audio: np.ndarray | None = None
    """Mono float32 at `SAMPLE_RATE`."""
    prosody: Prosody | None = None
    face: FaceSeries | None = None


def line_signals(
    scene: Scene, lines: Iterable[Line], *, voice: bool = True, face: bool = True
) -> Iterator[Signals]:
    """The signals of each line, in the order given. A line without times covers the whole file.

    A line's face is the one that the script records. Where the scene records none at all, as with a
    clip table, the speaking face is found here.
    """
    media = probe(scene.source) if scene.kind == "recording" and (voice or face) else None
    faces_known = any(line.face for line in scene.lines)
    for line in lines:
        yield _signals(media, line, voice, face, faces_known) if media else Signals()


def _signals(media: Media, line: Line, voice: bool, face: bool, faces_known: bool) -> Signals:
    start, end = media.span(line)
    audio = read_audio(media, start, end) if voice and media.has_audio else None
    series = None
    if face and line.face:
        series = face_series(tracks_at(line.face, tracks_between(media, start, end)))
    elif face and not faces_known and "face" not in line.corrected:
        series = face_series(speaking_tracks(media, start, end, spoken=bool(line.text)))
    if audio is None or not audio.any():
        return Signals(face=series)
    return Signals(audio, measure_prosody(audio), series)
