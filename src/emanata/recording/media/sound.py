"""A recording's sound, as mono samples on one clock."""

from collections.abc import Iterator

import av
import numpy as np

from emanata.recording.media.container import Decoder
from emanata.recording.media.probing import Media

SAMPLE_RATE = 16_000
STAMP_TOLERANCE = 0.06  # a larger step in the audio's stamps is a gap, not rounding


class Sound(Decoder):
    """For reading many stretches of one recording, within a `with` block."""

    def __init__(self, media: Media) -> None:
        super().__init__(media.path, media.origin, "audio")
        self.media = media

    def chunks(self, start: float = 0.0) -> Iterator[np.ndarray]:
        """Mono samples from `start` on, in short pieces. Silence fills a late start and any gaps."""
        # A seek past the end can fail, and the whole file would be decoded.
        if not self.media.has_audio or start > self.media.duration:
            return
        position, last = round(start * SAMPLE_RATE), round((self.media.duration + 1) * SAMPLE_RATE)
        started = False
        for time, samples in _resampled(self.frames(start)):
            ahead = min(round(time * SAMPLE_RATE), last) - position
            if not started and ahead < 0:
                samples = samples[-ahead:]
            elif not started or ahead > STAMP_TOLERANCE * SAMPLE_RATE:
                for filled in range(0, ahead, SAMPLE_RATE):
                    yield np.zeros(min(SAMPLE_RATE, ahead - filled), np.float32)
                position += ahead
            if len(samples):
                started = True
                position += len(samples)
                yield samples

    def read(self, start: float, end: float) -> np.ndarray:
        """Mono samples between two times; fewer if the sound ends first."""
        wanted = max(0, round((end - start) * SAMPLE_RATE))
        pieces, count = [np.zeros(0, np.float32)], 0
        for piece in self.chunks(start):
            pieces.append(piece)
            count += len(piece)
            if count >= wanted:
                break
        return np.concatenate(pieces)[:wanted]


def audio_chunks(media: Media, start: float = 0.0) -> Iterator[np.ndarray]:
    with Sound(media) as sound:
        yield from sound.chunks(start)


def read_audio(media: Media, start: float, end: float) -> np.ndarray:
    with Sound(media) as sound:
        return sound.read(start, end)


def _resampled(frames: Iterator[tuple[float, av.AudioFrame]]) -> Iterator[tuple[float, np.ndarray]]:
    resampler, form, time = None, None, 0.0
    for time, frame in frames:
        if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
            # With integer output, FFmpeg scales the mix of several channels so that it cannot clip.
            resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
        assert resampler is not None
        yield time, _samples(resampler.resample(frame))
    if resampler:
        yield time, _samples(resampler.resample(None))


def _samples(frames: list[av.AudioFrame]) -> np.ndarray:
    pieces = [np.zeros(0, np.int16), *(frame.to_ndarray()[0] for frame in frames)]
    return np.concatenate(pieces).astype(np.float32) / 32768
