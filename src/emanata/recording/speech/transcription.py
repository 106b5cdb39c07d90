"""From sound to timed words. Only what holds a voice reaches the recogniser, so silence stays wordless."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np

from emanata.pretrained.threads import thread_count
from emanata.recording.media import SAMPLE_RATE, Sound
from emanata.recording.speech.activity import Stretch, speech_stretches
from emanata.recording.speech.whisper import Heard, language_code, recognise
from emanata.recording.threads import side_by_side

WINDOW = 29 * SAMPLE_RATE
SURE_OF_LANGUAGE = 0.8
WORTH_A_SECOND_TRY = 1.0  # seconds of voice that got no words
WORTH_SHARING = 90.0  # seconds of sound; less is heard a window at a time, by every thread together


class Transcriber:
    """Reads one recording, and keeps to its language once that is clear."""

    def __init__(self, model: str, language: str | None) -> None:
        self._model, self._language = model, language_code(language)
        self._votes: Counter[str] = Counter()

    @property
    def language(self) -> str | None:
        return self._language or max(self._votes, key=self._votes.__getitem__, default=None)

    def transcribe(self, sound: Sound, start: float, end: float) -> Iterator[tuple[Stretch, list[Heard]]]:
        """Each stretch of speech with its words, timed from the start of the recording."""
        at_once = thread_count() if end - start > WORTH_SHARING else 1
        windows = _windows(speech_stretches(sound, start, end))
        # Until the language is clear, each window depends on those before it.
        while self._language is None and (window := next(windows, None)):
            yield from self._worded(window, at_once)
        yield from chain.from_iterable(side_by_side(partial(self._worded, at_once=at_once), windows, at_once))

    def find_language(self, sound: Sound, start: float) -> None:
        """Listen to the first speech after `start`, for when the words are known already."""
        if self._language is None:
            for window in islice(_windows(speech_stretches(sound, start, sound.media.duration)), 1):
                self._hear(window, at_once=1)

    def _worded(self, window: list[Stretch], at_once: int) -> list[tuple[Stretch, list[Heard]]]:
        worded = []
        for stretch, words in zip(window, self._hear(window, at_once), strict=True):
            # Whisper at times skips a whole sentence, most often one that repeats the last.
            if not words and len(window) > 1 and stretch.end - stretch.start > WORTH_A_SECOND_TRY:
                words = self._hear([stretch], at_once)[0]
            if words:
                worded.append((stretch, words))
        return worded

    def _hear(self, window: list[Stretch], at_once: int) -> list[list[Heard]]:
        audio = np.concatenate([part.audio for part in window])
        found = recognise(audio, self._model, self._language, at_once)
        if self._language is None and found.words:
            self._votes[found.language] += len(found.words)
            if found.language_probability > SURE_OF_LANGUAGE:
                self._language = found.language
        return _share_out(found.words, window)


def _windows(stretches: Iterable[Stretch]) -> Iterator[list[Stretch]]:
    """Stretches packed end to end, as Whisper costs the same for a full window as for a word."""
    window: list[Stretch] = []
    for stretch in stretches:
        if window and sum(len(part.audio) for part in (*window, stretch)) > WINDOW:
            yield window
            window = []
        window.append(stretch)
    if window:
        yield window


def _share_out(words: list[Heard], window: list[Stretch]) -> list[list[Heard]]:
    """Each word in its stretch, back on the recording's clock."""
    joins = np.cumsum([0, *(len(part.audio) / SAMPLE_RATE for part in window)])
    shared: list[list[Heard]] = [[] for _ in window]
    for word in words:
        # A word's start swallows the pause before it, so its last moments tell best where it lies.
        inside = max((word.start + word.end) / 2, word.end - 0.15)
        index = min(int(np.searchsorted(joins[1:], inside)), len(window) - 1)
        stretch = window[index]
        times = np.array([word.start, word.end]) - joins[index] + stretch.start
        start, end = np.clip(times, stretch.start, stretch.end).round(2).tolist()
        shared[index].append(replace(word, start=start, end=end))
    return shared
