"""Voice activity, by the Silero model that faster-whisper carries. No more than a minute is ever held."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from emanata.recording.media import SAMPLE_RATE, Media, Sound, audio_chunks

LONGEST = 25  # seconds; Whisper takes 30 at most
PAUSE_MS = 200
PADDING_MS = 150

_BUFFER = 60 * SAMPLE_RATE
_QUIETEST_PEAK = 0.1  # fainter sound is turned up, for the model misses it


@dataclass(frozen=True)
class Stretch:
    """Speech between two pauses."""

    start: float
    audio: np.ndarray

    @property
    def end(self) -> float:
        return self.start + len(self.audio) / SAMPLE_RATE

    def part(self, start: float, end: float) -> "Stretch":
        first, stop = (max(0, round((time - self.start) * SAMPLE_RATE)) for time in (start, end))
        return Stretch(start, self.audio[first:stop])


def speech_stretches(media: Media | Sound, start: float, end: float) -> Iterator[Stretch]:
    chunks = media.chunks(start) if isinstance(media, Sound) else audio_chunks(media, start)
    held = np.zeros(0, np.float32)
    for fresh, last in _buffers(chunks, round((end - start) * SAMPLE_RATE)):
        held = np.concatenate([held, fresh])
        spans = speech_spans(held)
        done = max(len(held) - SAMPLE_RATE, 0)
        if not last and spans and spans[-1][1] > done:
            done = spans.pop()[0]  # it may go on, so it waits for the next buffer
        for first, stop in spans:
            yield Stretch(start + first / SAMPLE_RATE, held[first:stop].copy())
        held, start = held[done:], start + done / SAMPLE_RATE


def speech_spans(audio: np.ndarray) -> list[tuple[int, int]]:
    """The first and last sample of each stretch of speech."""
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    if not audio.any():
        return []
    options = VadOptions(
        min_speech_duration_ms=100,
        max_speech_duration_s=LONGEST,
        min_silence_duration_ms=PAUSE_MS,
        speech_pad_ms=PADDING_MS,
    )
    gain = np.clip(_QUIETEST_PEAK / np.abs(audio).max(), 1, 30)
    return [(span["start"], span["end"]) for span in get_speech_timestamps(audio * gain, options)]


def _buffers(chunks: Iterable[np.ndarray], total: int) -> Iterator[tuple[np.ndarray, bool]]:
    """The first `total` samples in long pieces, and whether each is the last."""
    pieces, count = [np.zeros(0, np.float32)], 0
    for chunk in chunks:
        pieces.append(chunk[:total])
        count, total = count + len(chunk), total - len(chunk)
        if total <= 0:
            break
        if count >= _BUFFER:
            yield np.concatenate(pieces), False
            pieces, count = pieces[:1], 0
    yield np.concatenate(pieces), True
