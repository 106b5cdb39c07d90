"""Pitch and energy of a voice on a fixed clock. Pitch follows YIN (de Cheveigné and Kawahara, 2002)."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from emanata.recording.media import SAMPLE_RATE

PROSODY_RATE = 100
LOWEST_PITCH, HIGHEST_PITCH = 60, 600
SILENCE_DB = -80.0

_HOP = SAMPLE_RATE // PROSODY_RATE
_WINDOW = 480
_LONGEST, _SHORTEST = SAMPLE_RATE // LOWEST_PITCH, SAMPLE_RATE // HIGHEST_PITCH
_VOICED = 0.35  # the most that a voiced frame differs from itself one period later
_BATCH = 1000


@dataclass(frozen=True)
class Prosody:
    """One value per tick of a `PROSODY_RATE` clock."""

    pitch: np.ndarray
    """Hertz; NaN where the sound is not voiced."""
    energy: np.ndarray
    """Decibels below full scale."""


def measure_prosody(audio: np.ndarray) -> Prosody:
    frames = _framed(audio, _WINDOW + _LONGEST + 1)
    pitch = np.concatenate([_pitch(frames[at : at + _BATCH]) for at in range(0, len(frames), _BATCH)])
    loudness = _energy(audio)
    return Prosody(np.where(loudness > SILENCE_DB + 10, pitch, np.nan).astype(np.float32), loudness)


def band_power(audio: np.ndarray, low: float, high: float) -> np.ndarray:
    """The power between two frequencies, per tick."""
    bands = scipy.signal.butter(4, (low, high), "bandpass", fs=SAMPLE_RATE, output="sos")
    return _power(scipy.signal.sosfilt(bands, audio))


def _energy(audio: np.ndarray) -> np.ndarray:
    return (10 * np.log10(_power(audio) + 10 ** (SILENCE_DB / 10))).astype(np.float32)


def _power(audio: np.ndarray) -> np.ndarray:
    frames = _framed(audio, _WINDOW)
    return np.einsum("ij,ij->i", frames, frames) / _WINDOW


def _framed(audio: np.ndarray, length: int) -> np.ndarray:
    padded = np.pad(audio, (_WINDOW // 2, length - _WINDOW // 2))
    return sliding_window_view(padded, length)[::_HOP]


def _pitch(frames: np.ndarray) -> np.ndarray:
    lags = np.arange(_LONGEST + 2)
    spectrum = scipy.fft.rfft(frames, 768) * scipy.fft.rfft(frames[:, :_WINDOW], 768).conj()
    products = scipy.fft.irfft(spectrum)[:, lags]
    running = np.pad(np.cumsum(frames**2, axis=1), ((0, 0), (1, 0)))
    power = running[:, lags + _WINDOW] - running[:, lags]
    difference = np.maximum(power[:, :1] + power - 2 * products, 0) + 1e-12
    difference *= lags / np.cumsum(difference, axis=1)

    before, here, after = (difference[:, _SHORTEST + step : _LONGEST + 1 + step] for step in (-1, 0, 1))
    deepest = here.min(axis=1, keepdims=True)
    # The first deep dip, since later ones are multiples of the period.
    first = ((here <= deepest + 0.1) & (here <= after)).argmax(axis=1)
    left, middle, right = (values[np.arange(len(frames)), first] for values in (before, here, after))
    shift = np.clip((left - right) / (2 * np.maximum(left - 2 * middle + right, 1e-9)), -1, 1)
    return np.where(middle < _VOICED, SAMPLE_RATE / (_SHORTEST + first + shift), np.nan)
