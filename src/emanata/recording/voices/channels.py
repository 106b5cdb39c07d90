"""People who have a channel or a track of their own, as in a recorded call or a podcast.

Each microphone also picks up the others, more faintly. A moment belongs to a channel if it is clearly louder
there than that spill would make it. The rest is silenced, so that nothing is transcribed twice.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import combinations

import numpy as np
import scipy

from emanata.recording.media import SAMPLE_RATE, Media, Sound
from emanata.recording.speech.activity import speech_stretches

HOP = SAMPLE_RATE // 50
APART = 9.0  # decibels by which a voice must be fainter in the others' channels
ABOVE_SPILL = 6.0  # decibels
STEADY = 4.0  # decibels by which a room makes one voice waver between two microphones, at most
LEAST_SPEECH = 0.5  # seconds

_RANGE = 25.0  # decibels under a channel's loud moments that still count as sound
_FAINTEST = 35.0  # decibels under the loudest channel; anything fainter is no microphone of its own
_SPAN = 15  # frames, about a syllable and its neighbours


class OwnSound(Sound):
    """One channel or track, silent wherever it holds only the others' spill."""

    def __init__(self, media: Media, channel: int | None, gate: np.ndarray) -> None:
        super().__init__(media, channel)
        self.gate = gate

    def chunks(self, start: float = 0.0) -> Iterator[np.ndarray]:
        position = round(start * SAMPLE_RATE)
        for chunk in super().chunks(start):
            frames = np.arange(position, position := position + len(chunk)) / HOP - 0.5
            yield chunk * scipy.ndimage.map_coordinates(self.gate, [frames], order=1, mode="nearest")


def separate_sounds(sound: Sound, other_tracks: bool) -> list[Sound]:
    """The sounds to be heard one by one: those that people have to themselves, or else just `sound`."""
    media = sound.media
    if other_tracks and len(tracks := _tracks_of_one_language(media)) > 1:
        levels = []
        for track in tracks:
            with Sound(track) as whole:
                levels.append(_levels(chunk[None] for chunk in whole.chunks())[0])
        rows = np.array([np.pad(row, (0, max(map(len, levels)) - len(row)), "minimum") for row in levels])
        if found := _own_sounds([(track, None) for track in tracks], rows, take_turns=True):
            return found
    if len(media.channels) > 1:
        places: list[tuple[Media, int | None]] = [(media, index) for index in range(len(media.channels))]
        return _own_sounds(places, _levels(sound.channel_chunks()), take_turns=False) or [sound]
    return [sound]


def _tracks_of_one_language(media: Media) -> list[Media]:
    same = [track for track in media.audio_tracks if track.language == media.audio.language]
    return [media.with_track(track.number) for track in same]


def _own_sounds(places: list[tuple[Media, int | None]], levels: np.ndarray, take_turns: bool) -> list[Sound]:
    """Tracks must `take_turns`, for a dub or a commentary is also a voice on a track of its own."""
    gates = _gates(levels) if levels.size else {}
    if len(gates) < 2:
        return []
    sounds: list[Sound] = []
    speaking = []
    for index, gate in gates.items():
        with (
            OwnSound(*places[index], gate) as sound,
            closing(speech_stretches(sound, 0, sound.media.duration)) as found,
        ):
            spans = np.zeros(len(gate), bool)
            for stretch in found:
                spans[round(stretch.start * SAMPLE_RATE / HOP) : round(stretch.end * SAMPLE_RATE / HOP)] = (
                    True
                )
                if not take_turns and spans.sum() * HOP > LEAST_SPEECH * SAMPLE_RATE:
                    break
        if spans.sum() * HOP > LEAST_SPEECH * SAMPLE_RATE:
            sounds.append(OwnSound(*places[index], gate))
            speaking.append(spans)
    at_once = ((a & b).sum() > 0.6 * max(a.sum(), b.sum()) for a, b in combinations(speaking, 2))
    return [] if len(sounds) < 2 or (take_turns and any(at_once)) else sounds


def _levels(chunks: Iterable[np.ndarray]) -> np.ndarray:
    """The decibels of each channel, smoothed over a tenth of a second."""
    powers, rest = [], None
    for chunk in chunks:
        held = chunk if rest is None else np.concatenate([rest, chunk], axis=1)
        whole, rest = np.split(held, [held.shape[1] // HOP * HOP], axis=1)
        powers.append((whole**2).reshape(len(held), -1, HOP).mean(axis=2))
    power = np.concatenate(powers, axis=1) if powers else np.zeros((1, 0))
    return 10 * np.log10(scipy.ndimage.uniform_filter1d(power, 5, axis=1).clip(1e-10))


def _gates(levels: np.ndarray) -> dict[int, np.ndarray]:
    """For each channel that has a sound of its own, the gain of each frame."""
    loud = np.sort(levels, axis=1)[:, -min(_SPAN, levels.shape[1])]
    live = np.flatnonzero(loud > loud.max() - _FAINTEST)
    levels = levels[live] - loud[live, None]
    leader = np.where(levels.max(axis=0) > -_RANGE, levels.argmax(axis=0), -1)
    own = levels > -2 * _RANGE
    spill = np.zeros((len(live), len(live)))
    for source in np.unique(leader[leader >= 0]):
        spill[source] = np.percentile((levels - levels[source])[:, leader == source], 35, axis=1)
    kept: list[int] = []
    for channel in np.argsort(-loud[live], kind="stable"):
        # The two ways are added, which cancels any difference in gain.
        if all(spill[channel, other] + spill[other, channel] < -2 * APART for other in kept):
            kept.append(channel)
    for one, other in combinations(sorted(kept), 2):
        lead = levels[one] - levels[other]
        # Two voices differ from moment to moment. A steady lead is one voice, placed between the channels.
        steady = _local_deviation(lead, np.minimum(levels[one], levels[other]) > -_RANGE) < STEADY
        first = lead > spill[other, one] + ABOVE_SPILL
        second = -lead > spill[one, other] + ABOVE_SPILL
        own[one] &= first
        own[other] &= second & ~(first & steady)
    steadied = scipy.ndimage.median_filter(own, (1, _SPAN))
    gains = scipy.ndimage.maximum_filter1d(steadied, 7, axis=1).astype(np.float32)
    return {int(live[channel]): gains[channel] for channel in sorted(kept)}


def _local_deviation(lead: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """The standard deviation of the `counted` frames, within the second around each frame."""
    weights = counted + 1e-4
    total, first, second = (
        scipy.ndimage.uniform_filter1d(weights * lead**power, SAMPLE_RATE // HOP) for power in range(3)
    )
    return np.sqrt((second / total - (first / total) ** 2).clip(0))
