"""Which face speaks a line, if any.

Each face in view gets log-odds against "none of them": from how its mouth follows this line, from how it
followed the same speaker's other lines, which settles the short ones, and a little from its prominence.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import scipy

from emanata.progress import track as progress
from emanata.recording.faces.identity import FaceGallery
from emanata.recording.faces.mesh import LANDMARKS
from emanata.recording.faces.series import FaceSeries, face_series
from emanata.recording.footage import FACE_RATE, Track, tracks_between
from emanata.recording.media import SAMPLE_RATE, Media, Sound
from emanata.recording.prosody import PROSODY_RATE, band_power
from emanata.script import Face, Line

IN_VIEW = 1.0  # log-odds that the most prominent face is the speaker, unless it is someone else's
MOST_FROM_OTHER_LINES = 3.0  # so that a clear line overrules a wrong speaker label
LEAST_CONFIDENCE = 0.5
CLEARLY_SPEAKING = 0.8  # the confidence from which a face has a say in who speaks
LINKED = 200  # later segments that one is compared with

# Seconds by which the sound may trail the picture. Lips lead the voice, and files are often a little off.
DELAYS = np.arange(-0.16, 0.29, 0.04)
LOG_DELAY_PRIOR = -0.5 * ((DELAYS - 0.05) / 0.09) ** 2

VOWEL_BAND = (1000, 3000)  # hertz; the power here rises as the mouth opens
TYPICAL_CORRELATION = 0.42  # of a speaking mouth, on the low side
INDEPENDENT_SHARE = 0.55  # neighbouring ticks are alike, so they count for less than one each
STILL = 0.01  # face widths; a mouth that moves less than this is shut, or a picture
SLOWEST_VIDEO = 7  # frames a second at which syllables can still be seen

_JAW_OPEN = 25
_SYLLABLE = 2  # ticks; slower changes are expression and phrasing


@dataclass(frozen=True)
class _FaceCandidate:
    face: Face
    prominence: float
    evidence: np.ndarray


def link_faces(media: Media, lines: Sequence[Line]) -> None:
    """Set `face` on each line that a face in view speaks."""
    gallery = FaceGallery()
    candidates = []
    with Sound(media) as sound:
        for line in progress(lines, "Matching faces to voices", unit="line"):
            start, end = media.span(line)
            faces_seen = gallery.by_face(tracks_between(media, start, end))
            candidates.append(_candidates(sound, faces_seen, start, end))
    totals: dict[int, dict[str | None, np.ndarray]] = defaultdict(lambda: defaultdict(_no_evidence))
    for line, faces in zip(lines, candidates, strict=True):
        for one in faces:
            totals[one.face.track][line.speaker] += one.evidence
    for line, faces in zip(lines, candidates, strict=True):
        line.face = _choose(
            faces, [_odds_in_context(one, line.speaker, totals[one.face.track]) for one in faces]
        )


def face_links(media: Media, spans: np.ndarray) -> np.ndarray:
    """Which segments of speech are one person's, and which are not, going by the mouths that follow them.

    The rows are those of `Voices.face_links`. A face can get a new number at a cut, so two faces count
    as two people only if they were seen together.
    """
    gallery, speaking, together = FaceGallery(), [], set()
    with Sound(media) as sound:
        for index, (start, end) in enumerate(progress(spans.tolist(), "Watching who speaks", unit="turn")):
            faces = gallery.by_face(tracks_between(media, start, end))
            times = {number: np.concatenate([t.times for t in tracks]) for number, tracks in faces.items()}
            together |= {(a, b) for a, b in permutations(faces, 2) if np.isin(times[a], times[b]).any()}
            candidates = _candidates(sound, faces, start, end)
            face = _choose(candidates, [_at_any_delay(one.evidence) for one in candidates])
            if face and (face.confidence or 0) >= CLEARLY_SPEAKING:
                speaking.append((index, face.track))
    links = [
        (one, other, face == rival, (face, rival) in together)
        for place, (one, face) in enumerate(speaking)
        for other, rival in speaking[place + 1 : place + 1 + LINKED]
    ]
    return np.array(links, float).reshape(-1, 4)


def speaking_tracks(sound: Sound, start: float, end: float, *, spoken: bool) -> list[Track]:
    """The face of one stretch taken alone. Where nothing is `spoken`, that is the prominent one."""
    faces = FaceGallery().by_face(tracks_between(sound.media, start, end))
    candidates = _candidates(sound, faces, start, end, spoken)
    chosen = _choose(
        candidates, [IN_VIEW + one.prominence + _at_any_delay(one.evidence) for one in candidates]
    )
    return faces[chosen.track] if chosen else []


def record_face(number: int, tracks: list[Track]) -> Face:
    """A face as the script keeps it: a box for each half second, and at both ends of each track."""
    times, boxes = [], []
    for track in tracks:
        rows = np.unique([*np.unique(track.times * 2 // 1, return_index=True)[1], len(track.times) - 1])
        times += track.times[rows].round(3).tolist()
        boxes += track.boxes[rows].clip(0).round().astype(int).tolist()
    return Face(track=number, times=times, boxes=boxes)


def tracks_at(face: Face, tracks: list[Track]) -> list[Track]:
    """The tracks that a script's boxes point at. They may be a person's correction, so near is enough."""
    if not face.times:
        return []
    gaps = [np.abs(track.times[:, None] - face.times) for track in tracks]
    # Boxes that we wrote stand on their own track's sightings; between them may lie another shot's face.
    reach = 0.01 if any(gap.min() < 0.01 for gap in gaps) else math.inf
    matching = []
    for track, gap in zip(tracks, gaps, strict=True):
        rows = gap.min(axis=1) < reach
        centres, boxes = track.position[rows, :2], np.array(face.boxes)[gap[rows].argmin(axis=1)]
        if rows.any() and np.all((boxes[:, :2] <= centres) & (centres <= boxes[:, 2:]), axis=1).mean() > 0.5:
            matching.append(track)
    return matching


def _candidates(
    sound: Sound, faces: dict[int, list[Track]], start: float, end: float, spoken: bool = True
) -> list[_FaceCandidate]:
    judged = {number for number, tracks in faces.items() if spoken and shows_syllables(tracks)}
    loudness = vowel_loudness(sound, start, end) if judged else None
    exposure = {number: sum(t.position[:, 2].sum() for t in tracks) for number, tracks in faces.items()}
    return [
        _FaceCandidate(
            record_face(number, tracks),
            math.log(exposure[number] / max(exposure.values())),
            speaking_evidence(tracks, loudness) if loudness and number in judged else _no_evidence(),
        )
        for number, tracks in faces.items()
    ]


def _no_evidence() -> np.ndarray:
    return np.zeros(len(DELAYS))


def _choose(candidates: list[_FaceCandidate], log_odds: list[float]) -> Face | None:
    probabilities = scipy.special.softmax([*log_odds, 0.0])
    best = int(probabilities.argmax())
    if best == len(candidates) or probabilities[best] < LEAST_CONFIDENCE:
        return None
    return candidates[best].face.model_copy(update={"confidence": round(float(probabilities[best]), 3)})


def _odds_in_context(
    one: _FaceCandidate, speaker: str | None, by_speaker: dict[str | None, np.ndarray]
) -> float:
    """The log-odds that a face speaks a line, given also how it moves during the speaker's other lines.

    `by_speaker` is this face's evidence, summed over each speaker's lines.
    """
    elsewhere = by_speaker[speaker] - one.evidence if speaker else _no_evidence()
    habit = np.clip(_at_any_delay(elsewhere), -MOST_FROM_OTHER_LINES, MOST_FROM_OTHER_LINES)
    # Where the other lines are this face's, they also say how far its sound is delayed.
    own = _at_any_delay(one.evidence, elsewhere if habit > 0 else 0.0)
    rivals = (_at_any_delay(total) for other, total in by_speaker.items() if other != speaker)
    taken = max(rivals, default=0.0) > MOST_FROM_OTHER_LINES
    return float(one.prominence + own + habit + (0 if taken else IN_VIEW))


def _at_any_delay(evidence: np.ndarray, hint: np.ndarray | float = 0.0) -> float:
    return float(scipy.special.logsumexp(scipy.special.log_softmax(LOG_DELAY_PRIOR + hint) + evidence))


@dataclass(frozen=True)
class Loudness:
    """The loudness of speech over time."""

    times: np.ndarray
    values: np.ndarray


def vowel_loudness(sound: Sound, start: float, end: float) -> Loudness | None:
    """Around a line, wide enough for any of `DELAYS`. `None` where there is no sound."""
    start = max(0.0, start + DELAYS[0])
    audio = sound.read(start, end + DELAYS[-1])
    if len(audio) < SAMPLE_RATE // 10 or not audio.any():
        return None
    power = band_power(audio, *VOWEL_BAND)
    level = scipy.ndimage.gaussian_filter1d(np.log(power + 0.03 * np.percentile(power, 90) + 1e-12), 4)
    return Loudness(start + np.arange(len(level)) / PROSODY_RATE, level)


def shows_syllables(tracks: Sequence[Track]) -> bool:
    steps = np.concatenate([np.diff(track.times) for track in tracks])
    return len(steps) >= 3 and bool(np.median(steps) <= 1 / SLOWEST_VIDEO)


def speaking_evidence(tracks: Sequence[Track], loudness: Loudness) -> np.ndarray:
    """For each of `DELAYS`, the log-likelihood ratio of this face making the sound against its not."""
    evidence = np.zeros(len(DELAYS))
    for track in tracks:
        series = face_series([track])
        assert series is not None
        mouth = _quick_part(_opening(series))
        heard = _quick_part(np.interp(series.times + DELAYS[:, None], loudness.times, loudness.values))
        count, motion = len(mouth), mouth.std()
        correlation = heard @ mouth / (count * max(motion, STILL) * heard.std(axis=1) + 1e-12)
        evidence += INDEPENDENT_SHARE * count * TYPICAL_CORRELATION * (correlation - TYPICAL_CORRELATION / 2)
        evidence -= 4 * count / FACE_RATE * max(0, 1 - motion / STILL)
    return evidence


def _opening(series: FaceSeries) -> np.ndarray:
    """The height of the lips, the drop of the chin and the jaw's blendshape, whose errors partly cancel."""
    upper_lip, lower_lip, nose, chin = (series.landmarks[:, LANDMARKS.index(i), 1] for i in (0, 17, 4, 152))
    return lower_lip - upper_lip + chin - nose + 0.3 * series.expression[:, _JAW_OPEN]


def _quick_part(values: np.ndarray) -> np.ndarray:
    return values - scipy.ndimage.gaussian_filter1d(values, _SYLLABLE, axis=-1)
