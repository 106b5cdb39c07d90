"""Short clips, heard several at a time. Whisper costs nearly as much for two seconds as for thirty."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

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
    for window in windows(_padded(clips[place]) for place in voices):
        own = [next(places) for _ in window]
        if len(window) == 1:
            continue
        heard = recognise(window_audio(window), model, language, 1)
        if heard.language_probability <= SURE_OF_LANGUAGE:
            continue
        shared = share_out(heard.words, window)
        _hand_on_openings(shared, window, [voices[place][-1][1] / SAMPLE_RATE for place in own])
        for index in _trusted(shared):
            clip = clips[own[index]]
            found[own[index]] = replace(heard, words=[_within(clip, word) for word in shared[index]])
    return found


def _padded(clip: Stretch) -> Stretch:
    level = clip.audio * (_PEAK / np.abs(clip.audio).max())
    return Stretch(clip.start - _GAP, np.pad(level, (round(_GAP * SAMPLE_RATE), 0)))


def _hand_on_openings(shared: list[list[Heard]], window: list[Stretch], voice_ends: list[float]) -> None:
    """Whisper times a short first word, such as "I", into the silence that ends the clip before it."""
    for index, words in enumerate(shared[:-1]):
        opens = len(words) > 1 and ends_sentence(words[-2].text) and not ends_sentence(words[-1].text)
        if opens and words[-1].end >= window[index].start + voice_ends[index]:
            start = window[index + 1].start
            shared[index + 1].insert(0, replace(words.pop(), start=start, end=start))


def _trusted(shared: list[list[Heard]]) -> Iterator[int]:
    """The clips with likely words. A doubtful neighbour may have taken some, unless a stop lies between."""
    likely = [True, *(likelihood(words) >= DOUBTFUL_WORDS for words in shared), True]
    stops = [True, *(not words or ends_sentence(words[-1].text) for words in shared)]
    for index in range(len(shared)):
        if likely[index + 1] and (likely[index] or stops[index]) and (likely[index + 2] or stops[index + 1]):
            yield index


def _within(clip: Stretch, word: Heard) -> Heard:
    start = round(clip.start, 2)
    return replace(word, start=max(start, word.start), end=max(start, word.end))
