"""Short clips, heard several at a time. Whisper costs nearly as much for two seconds as for thirty."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from emanata.progress import track
from emanata.recording.media import SAMPLE_RATE
from emanata.recording.speech.activity import Stretch, speech_spans
from emanata.recording.speech.sentences import ends_sentence
from emanata.recording.speech.transcription import (
    DOUBTFUL_WORDS,
    SURE_OF_LANGUAGE,
    likelihood,
    share_out,
    window_audio,
    windows,
)
from emanata.recording.speech.whisper import Heard, Recognition, recognise

SHORT = 8.0  # seconds
_GAP = 0.3  # seconds of silence before each clip
_PEAK = 0.5  # clips are made equally loud, or Whisper would skip the faint ones


def hear_together(clips: Sequence[Stretch], model: str, language: str | None) -> dict[int, Recognition]:
    """The words of each clip, by its place. One with no voice, or that must be heard alone, is absent."""
    voices = {place: spans for place, clip in enumerate(clips) if (spans := speech_spans(clip.audio))}
    found, places = {}, iter(voices)
    packed = list(windows(_padded(clips[place]) for place in voices))
    for window in track(packed, "Listening to short clips", unit="window"):
        own = [next(places) for _ in window]
        if len(window) == 1:
            continue
        heard = recognise(window_audio(window), model, language, 1)
        if heard.language_probability <= SURE_OF_LANGUAGE:
            continue
        shared = share_out(heard.words, window)
        ends = [voices[place][-1][1] / SAMPLE_RATE for place in own]
        for index in set(_trusted(shared)) - set(_disputed(shared, window, ends)):
            clip = clips[own[index]]
            found[own[index]] = replace(heard, words=[_within(clip, word) for word in shared[index]])
    return found


def _padded(clip: Stretch) -> Stretch:
    level = clip.audio * (_PEAK / np.abs(clip.audio).max())
    return Stretch(clip.start - _GAP, np.pad(level, (round(_GAP * SAMPLE_RATE), 0)))


def _disputed(shared: list[list[Heard]], window: list[Stretch], voice_ends: list[float]) -> Iterator[int]:
    """Both clips that a word may belong to. Whisper times a first "I" into the silence that went before."""
    for index, words in enumerate(shared[:-1]):
        opens = len(words) > 1 and ends_sentence(words[-2].text) and not ends_sentence(words[-1].text)
        if opens and words[-1].end >= window[index].start + voice_ends[index]:
            yield from (index, index + 1)


def _trusted(shared: list[list[Heard]]) -> Iterator[int]:
    """The clips with likely words. An unsure neighbour may have taken some, unless a stop lies between."""
    likely = [True, *(likelihood(words) >= DOUBTFUL_WORDS for words in shared), True]
    stops = [True, *(not words or ends_sentence(words[-1].text) for words in shared)]
    for index in range(len(shared)):
        if likely[index + 1] and (likely[index] or stops[index]) and (likely[index + 2] or stops[index + 1]):
            yield index


def _within(clip: Stretch, word: Heard) -> Heard:
    start = round(clip.start, 2)
    return replace(word, start=max(start, word.start), end=max(start, word.end))
