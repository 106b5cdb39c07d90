"""The lines of a recording with their speakers, from its sound alone or with the help of given turns."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, groupby, pairwise
from operator import itemgetter

import numpy as np

from emanata.progress import track
from emanata.recording.options import RecordingOptions
from emanata.recording.speech.sentences import ends_sentence, join_phrases, split_phrases
from emanata.recording.speech.transcription import Transcriber
from emanata.recording.speech.whisper import Heard
from emanata.recording.voices.attribution import (
    confidence,
    cover,
    overlaps,
    segment_names,
    shares,
    word_speakers,
)
from emanata.recording.voices.clustering import Grouping, Voices
from emanata.recording.voices.listening import Listener
from emanata.recording.voices.naming import name_untagged, with_numbers
from emanata.recording.voices.turns import SpeakerTurn
from emanata.script import Line
from emanata.script.model import Unread

TURN_REACH = 0.4  # seconds beyond a given turn, within which a word is still its speaker's
SPARE_GROUPS = 3  # tried beyond a given number, since a group may be only laughter or murmurs

Phrases = list[list[Heard]]


def transcribed_lines(
    listener: Listener, transcriber: Transcriber, options: RecordingOptions, turns: Sequence[SpeakerTurn] = ()
) -> tuple[list[Line], list[Unread]]:
    """The lines in time order, and the speech that got no words."""
    phrases = [_phrases(listener, channel, transcriber, turns) for channel in range(len(listener.sounds))]
    if turns and len(phrases) == 1:
        lines, unread = _by_turns(listener, phrases[0], turns, options)
    else:
        lines, unread = _by_voice(listener, phrases, options)
    lines.sort(key=lambda line: line.start or 0.0)
    for number, line in enumerate(lines):
        line.id = str(number)
    if turns and len(phrases) > 1:  # turns name no channel, so they name whole lines
        for line in lines:
            line.speaker = line.speaker_confidence = None
        for span in unread:
            span.speaker = None
        name_untagged(listener, lines, options, turns)
    if turns and (guessed := sum(line.speaker_confidence is not None for line in lines)):
        listener.warn(f"the given turns leave out {guessed} of the lines, whose speakers were told by voice")
    return lines, sorted(unread, key=lambda span: span.start or 0.0)


def _phrases(
    listener: Listener, channel: int, transcriber: Transcriber, turns: Sequence[SpeakerTurn]
) -> Phrases:
    sound, found = listener.sounds[channel], []
    speech = [turn[:2] for turn in turns] if turns and len(listener.sounds) == 1 else listener.speech(channel)
    with track(None, f"Listening to {sound.media.path.name}", round(sound.media.duration), "s") as bar:
        for stretch, words in transcriber.transcribe(sound, 0, sound.media.duration, speech):
            found += [phrase for phrase, _ in split_phrases(stretch, words)]
            bar.update(int(stretch.end) - bar.n)
    return found


def _by_voice(
    listener: Listener, phrases: list[Phrases], options: RecordingOptions
) -> tuple[list[Line], list[Unread]]:
    voices, words = _voices(listener, phrases), [_words(own) for own in phrases]
    if not len(voices.seconds):
        return [], []
    probabilities, groups = _word_groups(listener, voices, words, options.speakers)
    # People are numbered as they first speak, and those without words come last.
    spoken = sorted(zip([word.start for word in chain(*words)], chain(*groups), strict=True))
    order = [*(number for _, number in spoken), *range(probabilities.shape[1])]
    names = with_numbers([None] * probabilities.shape[1], order, (), options.cast)
    lines, unread = [], []
    for channel, own in enumerate(phrases):
        made = _lines(own, [names[number] for number in groups[channel]])
        _set_confidences(made, voices, Grouping(probabilities, names), channel)
        for line in made:
            line.audio_track = listener.other_track(channel)
        rows = voices.channels == channel
        speakers = [names[number] for number in probabilities[rows].argmax(axis=1)]
        unread += cover(made, voices.spans[rows], speakers, listener.sound.media.duration)
        lines += made
    for span in unread if options.speakers else ():
        if not any(line.speaker == span.speaker for line in lines):
            span.speaker = None
    return lines, unread


def _word_groups(
    listener: Listener, voices: Voices, words: list[list[Heard]], asked: int | None
) -> tuple[np.ndarray, list[list[int]]]:
    """The probabilities of the segments' groups, and for each channel the group of each word."""
    tries: list[tuple[int, np.ndarray, list[list[int]]]] = []
    for count in range(asked, asked + SPARE_GROUPS + 1) if asked else [None]:
        probabilities = listener.group(voices, count).probabilities
        groups = [word_speakers(voices, probabilities, own, channel) for channel, own in enumerate(words)]
        found = len(set(chain(*groups)))
        if not tries or found <= (asked or 0):
            tries.append((found, probabilities, groups))
        if found >= (asked or 0):
            break
    return max(tries, key=itemgetter(0))[1:]


def _by_turns(
    listener: Listener, phrases: Phrases, turns: Sequence[SpeakerTurn], options: RecordingOptions
) -> tuple[list[Line], list[Unread]]:
    """Words outside the turns go to whoever has their voice."""
    spans, speakers = np.array([turn[:2] for turn in turns]), [turn.speaker for turn in turns]
    names, words = list(dict.fromkeys(speakers)), _words(phrases)
    certain = np.eye(len(names))[[names.index(name) for name in speakers]]
    given = Voices(spans, np.diff(spans).ravel(), certain, np.zeros(len(turns), int), np.zeros((0, 4)))
    said = [
        names[number] if overlaps(spans, word.start, word.end).max() > -TURN_REACH else None
        for word, number in zip(words, word_speakers(given, certain, words, 0), strict=True)
    ]
    if all(said):
        lines = _lines(phrases, said)
    else:
        voices = _voices(listener, [phrases])
        seeds = segment_names(voices, spans.tolist(), speakers, [0] * len(turns))
        grouping = listener.group(voices, options.speakers, seeds)
        heard = word_speakers(voices, grouping.probabilities, words, 0)
        left_out = [number for number, name in zip(heard, said, strict=True) if not name]
        grouping = replace(grouping, names=with_numbers(grouping.names, left_out, speakers, options.cast))
        lines = _lines(phrases, [name or grouping.names[n] for name, n in zip(said, heard, strict=True)])
        sure = {(word.start, name) for word, name in zip(words, said, strict=True)}
        guessed = [line for line in lines if not any((one.start, line.speaker) in sure for one in line.words)]
        _set_confidences(guessed, voices, grouping, 0)
    return lines, cover(lines, spans, speakers, listener.sound.media.duration)


def _voices(listener: Listener, phrases: list[Phrases]) -> Voices:
    cuts = [
        [(a[-1].end + b[0].start) / 2 for a, b in pairwise(own) if ends_sentence(a[-1].text)]
        for own in phrases
    ]
    return listener.voices(cuts, [[(phrase[0].start, phrase[-1].end) for phrase in own] for own in phrases])


def _set_confidences(lines: list[Line], voices: Voices, grouping: Grouping, channel: int) -> None:
    for line in lines:
        probabilities = shares(
            voices, grouping.probabilities, (line.words[0].start, line.words[-1].end), channel
        )
        line.speaker_confidence = confidence(
            probabilities[[name == line.speaker for name in grouping.names]].sum()
        )


def _words(phrases: Phrases) -> list[Heard]:
    return list(chain(*phrases))


def _lines(phrases: Phrases, speakers: Sequence[str | None]) -> list[Line]:
    """`speakers` are those of the words."""
    remaining = iter(speakers)
    parts = [
        ([word for word, _ in run], speaker)
        for phrase in phrases
        for speaker, run in groupby([(word, next(remaining)) for word in phrase], itemgetter(1))
    ]
    return join_phrases([words for words, _ in parts], [speaker for _, speaker in parts])
