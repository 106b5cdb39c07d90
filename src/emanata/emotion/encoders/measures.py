"""What is measured of a voice and a face without a network."""

import numpy as np

from emanata.recording.signals import PROSODY_RATE, SAMPLE_RATE, FaceSeries, Prosody

MARGIN = 8  # ticks of quiet kept on either side of speech


def spoken_part(audio: np.ndarray, prosody: Prosody) -> tuple[np.ndarray, Prosody]:
    """Without the quiet at either end, which acted clips have and transcribed lines do not."""
    floor, peak = np.percentile(prosody.energy, 10), prosody.energy.max()
    loud = np.flatnonzero(prosody.energy >= max(peak - 35, floor + 0.3 * (peak - floor)))
    first, last = max(0, loud[0] - MARGIN), loud[-1] + MARGIN
    hop = SAMPLE_RATE // PROSODY_RATE
    return audio[first * hop : last * hop], Prosody(prosody.pitch[first:last], prosody.energy[first:last])


def voice_levels(prosody: Prosody) -> np.ndarray:
    """Loudness and pitch. They mean something only beside the same speaker's other lines."""
    pitch = _semitones(prosody)
    voiced = pitch[~np.isnan(pitch)]
    pitches = np.percentile(voiced, [10, 50, 90]) if len(voiced) else np.zeros(3)
    return np.concatenate([np.percentile(prosody.energy, [50, 75, 95]), pitches])


def voice_style(prosody: Prosody) -> np.ndarray:
    """How much a voice moves: the standard deviations of pitch, of energy, and of their rates of change."""
    series = [_semitones(prosody), prosody.energy]
    series += [np.diff(values) * PROSODY_RATE for values in series]
    known = [values[~np.isnan(values)] for values in series]
    return np.array([values.std() if len(values) else 0.0 for values in known])


def face_vector(face: FaceSeries) -> np.ndarray:
    """The usual, least and strongest of each blendshape. Roots keep faint movements from vanishing."""
    expression = np.sqrt(face.expression.clip(min=0))
    return np.concatenate([expression.mean(axis=0), *np.percentile(expression, [10, 90], axis=0)])


def _semitones(prosody: Prosody) -> np.ndarray:
    """From 160 Hz, a middling voice."""
    return 12 * np.log2(prosody.pitch / 160)
