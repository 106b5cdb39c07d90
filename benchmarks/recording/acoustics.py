"""What happens to a voice on its way to a file: rooms, microphones, phone lines, noise and music."""

import numpy as np
import scipy

RATE = 16_000


def with_background(audio, background, decibels_under):
    return audio + background * audio.std() / background.std() * 10 ** (-decibels_under / 20)


def coloured(audio, rng, decibels=4):
    taps = scipy.signal.firwin2(65, np.linspace(0, 1, 9) ** 2, 10 ** (rng.normal(0, decibels, 9) / 20))
    return scipy.signal.oaconvolve(audio, taps, "same")


def in_room(audio, decay, direct_decibels, rng):
    time = np.arange(round(decay * RATE)) / RATE
    response = scipy.signal.lfilter([1], [1, -0.5], rng.normal(size=len(time))) * 10 ** (-3 * time / decay)
    response[:60] = 0
    response *= 10 ** (-direct_decibels / 20) / np.linalg.norm(response)
    response[0] = 1
    return scipy.signal.oaconvolve(audio, response / np.linalg.norm(response))[: len(audio)]


def telephone(audio):
    """300 to 3400 Hz, in eight bits of mu-law."""
    band = scipy.signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos")
    narrow = scipy.signal.resample_poly(scipy.signal.sosfilt(band, audio), 1, 2)
    steps = np.round(127 * np.log1p(255 * np.abs(narrow) / np.abs(narrow).max()) / np.log(256))
    return scipy.signal.resample_poly(np.sign(narrow) * np.expm1(steps / 127 * np.log(256)), 2, 1)


def noise(length, rng):
    return scipy.signal.lfilter([1], [1, -rng.uniform(0.5, 0.99)], rng.normal(size=length))


def music(length, rng):
    """Struck chords, rich in harmonics."""
    beat, root = round(rng.uniform(0.3, 1.2) * RATE), rng.uniform(90, 220)
    time, chords = np.arange(beat) / RATE, []
    for _ in range(8):
        pitches = root * 2 ** (rng.choice([0, 3, 5, 7, 10, 12, 15, 19, 24], 3, replace=False) / 12)
        partials = (np.sin(2 * np.pi * pitch * n * time) / n for pitch in pitches for n in range(1, 7))
        chords.append(sum(partials) * np.exp(-2 * time) * np.minimum(time * 100, 1))
    return np.concatenate([chords[n] for n in rng.integers(8, size=length // beat + 1)])[:length]
