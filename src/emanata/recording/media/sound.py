"""A recording's sound, as mono samples on one clock."""

from collections.abc import Iterable, Iterator, Sequence

import av
import numpy as np

from emanata.recording.media.container import StreamDecoder
from emanata.recording.media.probing import AudioTrack, Media

SAMPLE_RATE = 16_000
STAMP_TOLERANCE = 0.06  # a larger step in the audio's stamps is a gap, not rounding

HOP = 4096  # samples; polarity is judged on blocks of twice this
_BANDS = 32
_OPPOSED = -0.3  # a correlation that wide stereo seldom reaches, over a whole band and block
_WEIGHTS = {"FC": 1.0, "FL": 0.5**0.5, "FR": 0.5**0.5}  # dialogue is in front
# Recorders put microphones on any channel, even that for low frequencies, so no weight is 0.
_OTHER_WEIGHT = 0.5
_FADE = np.hanning(2 * HOP + 1)[:-1].astype(np.float32)


class Sound(StreamDecoder):
    """For reading many stretches of one recording, within a `with` block.

    It is the mix of `media`'s chosen track, or the one `channel` of it, counted from 0. Another track is
    `Sound(media.with_track(number))`. All are on the same clock.
    """

    def __init__(self, media: Media, channel: int | None = None) -> None:
        super().__init__(media.path, media.parts, "audio", media.audio_track)
        self.media, self.channel = media, channel

    def chunks(self, start: float = 0.0) -> Iterator[np.ndarray]:
        """Mono samples from `start` on, in short pieces. Silence fills a late start and any gaps."""
        if self.channel is not None or len(self.media.channels) < 2:
            return (piece[self.channel or 0] for piece in self.channel_chunks(start))
        # The mix is made in fixed blocks, so that it does not depend on where reading begins.
        position = round(start * SAMPLE_RATE)
        first = max(0, position // HOP - 1) * HOP
        return _after(mixed(self.channel_chunks(first / SAMPLE_RATE), self.media.channels), position - first)

    def channel_chunks(self, start: float = 0.0) -> Iterator[np.ndarray]:
        """As `chunks`, with a row for each channel."""
        # A seek past the end can fail, and the whole file would be decoded.
        if not self.media.has_audio or start > self.media.duration:
            return
        position, last = round(start * SAMPLE_RATE), round((self.media.duration + 1) * SAMPLE_RATE)
        started = False
        for time, samples in _resampled(self.frames(start), self.media.audio):
            ahead = min(round(time * SAMPLE_RATE), last) - position
            if not started and ahead < 0:
                samples = samples[:, -ahead:]
            elif not started or ahead > STAMP_TOLERANCE * SAMPLE_RATE:
                for filled in range(0, ahead, SAMPLE_RATE):
                    yield np.zeros((len(samples), min(SAMPLE_RATE, ahead - filled)), np.float32)
                position += ahead
            if samples.size:
                started = True
                position += samples.shape[1]
                yield samples

    def read(self, start: float, end: float) -> np.ndarray:
        """Mono samples between two times; fewer if the sound ends first."""
        return _joined(self.chunks(start), end - start)


def audio_chunks(media: Media, start: float = 0.0) -> Iterator[np.ndarray]:
    with Sound(media) as sound:
        yield from sound.chunks(start)


def read_audio(media: Media, start: float, end: float) -> np.ndarray:
    with Sound(media) as sound:
        return sound.read(start, end)


def _joined(chunks: Iterable[np.ndarray], seconds: float) -> np.ndarray:
    wanted, pieces, count = max(0, round(seconds * SAMPLE_RATE)), [np.zeros(0, np.float32)], 0
    for piece in chunks:
        pieces.append(piece)
        count += piece.shape[-1]
        if count >= wanted:
            break
    return np.concatenate(pieces, axis=-1)[..., :wanted]


def _after(chunks: Iterable[np.ndarray], skipped: int) -> Iterator[np.ndarray]:
    for piece in chunks:
        if len(piece) > skipped:
            yield piece[skipped:]
        skipped = max(0, skipped - len(piece))


def _resampled(
    frames: Iterator[tuple[float, av.AudioFrame]], track: AudioTrack
) -> Iterator[tuple[float, np.ndarray]]:
    resampler, form, time, count = None, None, 0.0, len(track.channels)
    for time, frame in frames:
        if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
            # Broadcasts go from stereo to surround and back. The track keeps the channels that it began with.
            layout = None if frame.layout.nb_channels == count else track.layout
            resampler = av.AudioResampler("s16", layout, SAMPLE_RATE)
        assert resampler is not None
        yield time, _samples(resampler.resample(frame), count)
    if resampler:
        yield time, _samples(resampler.resample(None), count)


def _samples(frames: list[av.AudioFrame], channels: int) -> np.ndarray:
    pieces = [np.zeros(0, np.int16), *(frame.to_ndarray()[0] for frame in frames)]
    return np.concatenate(pieces).reshape(-1, channels).T.astype(np.float32, order="C") / 32768


def mixed(pieces: Iterable[np.ndarray], channels: Sequence[str]) -> Iterator[np.ndarray]:
    """The weighted mean of pieces that have a row for each of the named channels.

    Where a channel opposes those before it, as with a miswired cable, it is turned over first. That is judged
    in each band of each half second, so that a voice survives beside music that is in phase.
    """
    weights = np.array([_WEIGHTS.get(name, _OTHER_WEIGHT) for name in channels], np.float32)
    weights /= weights.sum()
    before, carried = np.zeros((len(channels), HOP), np.float32), None
    owed = 0
    for hop, length in _hops(pieces, len(channels)):
        correction = _correction(np.hstack([before, hop]) * weights[:, None])
        if carried is not None:
            yield (weights @ before + carried + correction[:HOP])[:owed]
        before, carried, owed = hop, correction[HOP:], length


def _hops(pieces: Iterable[np.ndarray], channels: int) -> Iterator[tuple[np.ndarray, int]]:
    """Pieces of `HOP` samples and how many of them are real. The last is all padding."""
    held = np.zeros((channels, 0), np.float32)
    for piece in pieces:
        held = np.hstack([held, piece])
        while held.shape[1] >= HOP:
            yield held[:, :HOP], HOP
            held = held[:, HOP:]
    if left := held.shape[1]:
        yield np.pad(held, ((0, 0), (0, HOP - left))), left
    yield np.zeros((channels, HOP), np.float32), 0


def _correction(block: np.ndarray) -> np.ndarray:
    """What turning the opposed bands over adds to the sum of a block's channels, faded in and out."""
    bands = np.fft.rfft(block * _FADE)[:, :HOP].reshape(len(block), _BANDS, -1)
    total = bands[0]
    change = np.zeros_like(total)
    for channel in bands[1:]:
        agreement = (total * channel.conj()).real.sum(axis=1)
        opposed = agreement < _OPPOSED * np.linalg.norm(total, axis=1) * np.linalg.norm(channel, axis=1)
        turned = -2 * channel * opposed[:, None]
        total, change = total + channel + turned, change + turned.astype(change.dtype)
    if not change.any():
        return np.zeros(2 * HOP, np.float32)
    return np.fft.irfft(change.ravel(), 2 * HOP).astype(np.float32)
