"""How well a mouth's motion follows the sound."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from emanata.recording.faces.mesh import LANDMARKS
from emanata.recording.faces.series import FaceSeries, face_series
from emanata.recording.footage import FACE_RATE, Track
from emanata.recording.media import SAMPLE_RATE, Sound
from emanata.recording.prosody import PROSODY_RATE, band_power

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
class Loudness:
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
