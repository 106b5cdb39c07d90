"""From sound to timed words. Only what holds a voice reaches the recogniser, so silence stays wordless."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby, islice, pairwise
from operator import itemgetter
from statistics import fmean

import numpy as np

from emanata.pretrained.threads import thread_count
from emanata.recording.media import SAMPLE_RATE, Sound
from emanata.recording.speech.activity import Stretch, speech_stretches
from emanata.recording.speech.whisper import Heard, language_code, recognise
from emanata.recording.threads import threaded_map
from emanata.script import Line

WINDOW = 29 * SAMPLE_RATE
SURE_OF_LANGUAGE = 0.8
WORTH_COMPARING = 0.5  # a language's probability, for the words in it to be weighed against those at hand
LONG_ENOUGH_TO_TELL = 3.0  # seconds of speech, to tell its language
DOUBTFUL_WORDS = 0.6  # their mean probability; speech written in the wrong language stays under it
FAIR_WORDS = 0.8  # or under this, where Whisper half translates it
CLEAR_WORDS = 0.85
CLEARLY_LIKELIER = 0.15  # a margin, for Whisper can translate a short sentence with confidence
WORTH_A_SECOND_TRY = 1.0  # seconds of voice that got no words
WORTH_SHARING = 90.0  # seconds of sound; less is heard a window at a time, by every thread together


@dataclass(frozen=True)
class _Hearing:
    """A window as the recogniser heard it in one language."""

    window: list[Stretch]
    words: list[list[Heard]]
    """For each stretch."""
    language: str
    language_probability: float

    @property
    def is_sure(self) -> bool:
        seconds = sum(stretch.end - stretch.start for stretch in self.window)
        return (
            self.language_probability > SURE_OF_LANGUAGE
            and seconds >= LONG_ENOUGH_TO_TELL
            and any(self.words)
        )


class Transcriber:
    """Reads one recording. Unless a language is given, it keeps to one until it is sure of another."""

    def __init__(self, model: str, language: str | None) -> None:
        self._model, self._given = model, language_code(language)
        self._current: str | None = None
        self._first_guess: str | None = None
        self._samples: Counter[str] = Counter()
        self._starts: list[tuple[float, str]] = []

    @property
    def language(self) -> str | None:
        """The one that is spoken most."""
        return self._given or max(self._samples, key=self._samples.__getitem__, default=self._first_guess)

    def transcribe(
        self, sound: Sound, start: float, end: float, known: Sequence[tuple[float, float]] = ()
    ) -> Iterator[tuple[Stretch, list[Heard]]]:
        """Each stretch of speech, found or `known`, with its words, timed from the start of the recording."""
        at_once = thread_count() if end - start > WORTH_SHARING else 1
        packed = windows(speech_stretches(sound, start, end, known))
        heard = threaded_map(partial(self._first_hearing, at_once=at_once), packed, at_once)
        for hearing in (one for one, _ in heard) if self._given else self._settled(heard, at_once):
            for stretch, words in zip(hearing.window, hearing.words, strict=True):
                if words:
                    self._samples[hearing.language] += len(stretch.audio)
                    self._starts.append((stretch.start, hearing.language))
                    yield stretch, words

    def find_language(self, sound: Sound, start: float) -> None:
        """Listen to the first speech after `start`, for when the words are known already."""
        if self.language is None:
            for window in islice(windows(speech_stretches(sound, start, sound.media.duration)), 3):
                found = recognise(window_audio(window), self._model, None, 1)
                if found.words and (found.language_probability > SURE_OF_LANGUAGE or not self._first_guess):
                    self._first_guess = found.language
                    if found.language_probability > SURE_OF_LANGUAGE:
                        return

    def mark_languages(self, lines: Iterable[Line]) -> None:
        """Set `language` on those of the transcribed lines that are not in the main one."""
        starts = sorted(self._starts)
        for line in lines if starts else ():
            middle = ((line.start or 0) + (line.end or 0)) / 2
            _, language = starts[max(0, bisect_right(starts, middle, key=itemgetter(0)) - 1)]
            line.language = None if language == self.language else language

    def _first_hearing(self, window: list[Stretch], at_once: int) -> tuple[_Hearing, str | None]:
        """A window in the language that it seems to have, and any other that part of it may have."""
        hearing = self._hear(window, self._given, at_once)
        doubtful = max(_doubtful_runs(hearing), key=lambda run: len(window_audio(run)), default=[])
        if self._given or len(doubtful) in (0, len(window)):
            return hearing, None
        if len(window_audio(doubtful)) < LONG_ENOUGH_TO_TELL * SAMPLE_RATE:
            return hearing, None
        alone = self._hear(doubtful, None, at_once)
        is_other = alone.language != hearing.language and alone.language_probability > WORTH_COMPARING
        return hearing, alone.language if is_other and any(alone.words) else None

    def _settled(self, heard: Iterator[tuple[_Hearing, str | None]], at_once: int) -> Iterator[_Hearing]:
        """Each window in its right language, or in pieces if the language changes within it."""
        opening = list(islice(heard, 3))
        if self._current is None and opening:
            guesses = [hearing for hearing, _ in opening]
            likeliest = max(guesses, key=lambda one: (any(one.words), one.language_probability))
            first = next((one for one in guesses if one.is_sure), likeliest)
            if not first.is_sure and len(guesses) == 1 and not opening[0][1]:
                yield first  # too little to bind the next rows of a clip table
                return
            self._current = first.language
        for entry, following in pairwise(chain(opening, heard, [None])):
            assert entry is not None
            assert self._current is not None
            hearing, other = entry
            language = hearing.language if hearing.is_sure else self._current
            # A window is detected by its opening, so a change may lie in the one before that which shows it.
            around = {
                self._current,
                language,
                *([following[0].language] if following and following[0].is_sure else []),
            }
            if other or (len(around) > 1 and len(hearing.window) > 1):
                yield from self._apart(hearing, around | {hearing.language, other or language}, at_once)
            else:
                self._current = language
                yield self._in_language(hearing, language, at_once)

    def _apart(self, hearing: _Hearing, around: set[str], at_once: int) -> Iterator[_Hearing]:
        """Each stretch of a window in its own language. A short one changes only with a neighbour."""
        pairs = zip(hearing.window, hearing.words, strict=True)
        first = [replace(hearing, window=[stretch], words=[words]) for stretch, words in pairs]
        again = [
            self._heard_again(one, around, at_once)
            if likelihood(one.words[0]) < CLEAR_WORDS or one is first[-1]
            else one
            for one in first
        ]
        for before, one, following in zip(first, again, [*again[1:], again[-1]], strict=True):
            is_long = one.window[0].end - one.window[0].start >= LONG_ENOUGH_TO_TELL
            best = one if is_long or one.language in (self._current, following.language) else before
            self._current = best.language
            yield best

    def _heard_again(self, stretch: _Hearing, around: set[str], at_once: int) -> _Hearing:
        """In the language that it surely has, which joins those `around` it; else in the best of those."""
        alone = self._hear(stretch.window, None, at_once)
        if alone.is_sure and likelihood(alone.words[0]) >= DOUBTFUL_WORDS:
            around.add(alone.language)
        if alone.language in around and alone.language_probability > SURE_OF_LANGUAGE:
            return stretch if alone.language == stretch.language else alone
        best = stretch
        for language in sorted(around - {stretch.language}):
            other = self._in_language(alone, language, at_once)
            if likelihood(other.words[0]) > likelihood(best.words[0]) + CLEARLY_LIKELIER:
                best = other
        return best

    def _in_language(self, hearing: _Hearing, language: str, at_once: int) -> _Hearing:
        return hearing if hearing.language == language else self._hear(hearing.window, language, at_once)

    def _hear(self, window: list[Stretch], language: str | None, at_once: int) -> _Hearing:
        found = recognise(window_audio(window), self._model, language, at_once)
        language, shared = language or found.language, share_out(found.words, window)
        for index, stretch in enumerate(window):
            # Whisper at times skips a whole sentence, most often one that repeats the last.
            if not shared[index] and len(window) > 1 and stretch.end - stretch.start > WORTH_A_SECOND_TRY:
                shared[index] = self._hear([stretch], language, at_once).words[0]
        return _Hearing(window, shared, language, found.language_probability)


def window_audio(window: list[Stretch]) -> np.ndarray:
    return np.concatenate([stretch.audio for stretch in window])


def likelihood(words: list[Heard]) -> float:
    return fmean(word.probability for word in words) if words else 0.0


def _doubtful_runs(hearing: _Hearing) -> Iterator[list[Stretch]]:
    """Stretches in a row that got no words, or unlikely ones, with their neighbours that are not fair."""
    scored = zip(map(likelihood, hearing.words), hearing.window, strict=True)
    for _, members in groupby(scored, lambda one: one[0] < FAIR_WORDS):
        run = list(members)
        if min(mean for mean, _ in run) < DOUBTFUL_WORDS:
            yield [stretch for _, stretch in run]


def windows(stretches: Iterable[Stretch]) -> Iterator[list[Stretch]]:
    """Stretches packed end to end, as Whisper costs the same for a full window as for a word."""
    window: list[Stretch] = []
    for stretch in stretches:
        if window and sum(len(part.audio) for part in (*window, stretch)) > WINDOW:
            yield window
            window = []
        window.append(stretch)
    if window:
        yield window


def share_out(words: list[Heard], window: list[Stretch]) -> list[list[Heard]]:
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
