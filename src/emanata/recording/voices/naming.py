"""Carrying names by voice, from the lines that have one to the rest, within and across recordings."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from emanata.errors import InputError
from emanata.progress import track
from emanata.recording.media import Sound, probe
from emanata.recording.options import RecordingOptions
from emanata.recording.threads import one_thread_a_call
from emanata.recording.voices import attribution
from emanata.recording.voices.attribution import rename_unread
from emanata.recording.voices.clustering import mass, terms
from emanata.recording.voices.embedding import speaker_model
from emanata.recording.voices.listening import Listener
from emanata.recording.voices.turns import SpeakerTurn
from emanata.script import Cast, Line, Scene
from emanata.script.cast import resolve
from emanata.script.names import is_unnamed, unused_labels

log = logging.getLogger(__name__)


@dataclass
class _Matched:
    """The lines of a recording, matched to its groups of voices."""

    lines: list[Line]
    shares: np.ndarray
    """For each line, the probability of each group."""
    names: list[str | None]
    sums: np.ndarray
    """For each group, its prints weighted by their seconds."""
    seconds: np.ndarray
    squares: np.ndarray
    """The sum of its segments' squared seconds."""


def with_numbers(
    names: Sequence[str | None], order: Iterable[int], taken: Iterable[str | None], cast: Cast
) -> list[str | None]:
    """`names`, with a number for each of the groups in `order` that has none."""
    found, unused = list(names), unused_labels({*names, *taken})
    for index in order:
        found[index] = found[index] or resolve(label := next(unused), cast) or label
    return found


def name_untagged(
    listener: Listener, lines: list[Line], options: RecordingOptions, turns: Sequence[SpeakerTurn] = ()
) -> None:
    """Give each spoken line that has no speaker to the one of its given turn, or else whose voice it has."""
    spoken, media = [line for line in lines if line.kind == "speech"], listener.sound.media
    spans = np.array([turn[:2] for turn in turns]).reshape(-1, 2)
    for line in spoken if turns else ():
        seconds: dict[str | None, float] = defaultdict(float)
        shared = attribution.overlaps(spans, *media.span(line))
        for index in np.flatnonzero(shared > 0).tolist():
            seconds[turns[index].speaker] += shared[index]
        line.speaker = line.speaker or max(seconds, key=seconds.__getitem__, default=None)
    if not media.has_audio or all(line.speaker for line in spoken):
        return
    tags = [line.speaker for line in spoken]
    heard = _match(listener, spoken, tags, options.speakers)
    guessed = [
        (line, row) for line, row in zip(spoken, heard.shares, strict=True) if not line.speaker and row.any()
    ]
    names = with_numbers(heard.names, [int(row.argmax()) for _, row in guessed], tags, options.cast)
    for line, row in guessed:
        line.speaker, line.speaker_confidence = names[row.argmax()], attribution.confidence(row.max())
    if unheard := sum(not line.speaker for line in spoken):
        listener.warn(f"no voice was heard during {unheard} of the lines, which have no speaker")


@one_thread_a_call()
def name_voices(
    scenes: Iterable[Scene], examples: Iterable[Scene] = (), threshold: float | None = None
) -> None:
    """Name the lines of recordings by voice, in place, after the lines whose name a person or a file gave.

    Those are looked for in `scenes` and in `examples`. A line stays unnamed if it is more likely a stranger's
    than not, or, given a `threshold`, if no name has that probability. A corrected speaker never changes.
    """
    scenes = [scene for scene in scenes if scene.kind == "recording" and scene.dialogue]
    taught = [one for one in examples if one.kind == "recording" and any(map(_is_given, one.dialogue))]
    given = {line.speaker for scene in (*scenes, *taught) for line in scene.dialogue if _is_given(line)}
    if all(_is_fixed(line) for scene in scenes for line in scene.dialogue):
        return
    if all(map(is_unnamed, given)):
        log.warning("No voices were named, as no line of a recording has a name from you or from a file")
        return
    # An example of a recording that is itself to be named is heard with it, and not as another recording.
    others = [one for one in taught if not any(_is_same_sound(one, scene) for scene in scenes)]
    heard = [
        _match_scene(scene, [one for one in taught if one is not scene and _is_same_sound(one, scene)])
        for scene in track([*scenes, *others], "Naming voices", unit="recording")
    ]
    if unknown := given - {name for one in heard if one for name in one.names} if all(heard) else None:
        names = ", ".join(sorted(map(str, unknown)))
        log.warning("No lines were named after %s, whose own are too short or talked over", names)
    taken = {line.speaker for scene in scenes for line in scene.lines}
    unused = unused_labels(taken | {span.speaker for scene in scenes for span in scene.unread})
    for scene, own in zip(scenes, heard, strict=False):
        if own:
            people, probabilities = _people(own, [one for one in heard if one and one is not own])
            before = [line.speaker for line in own.lines]
            _rename(own, people, probabilities, threshold, given, unused)
            rename_unread(scene.unread, zip(before, (line.speaker for line in own.lines), strict=True))


def _is_same_sound(one: Scene, other: Scene) -> bool:
    same_file = one.digest == other.digest if one.digest and other.digest else one.source == other.source
    return same_file and one.audio_track == other.audio_track


def _is_given(line: Line) -> bool:
    return bool(line.speaker) and _is_fixed(line)


def _is_fixed(line: Line) -> bool:
    return "speaker" in line.corrected or (line.speaker_confidence is None and not is_unnamed(line.speaker))


def _match_scene(scene: Scene, copies: list[Scene]) -> _Matched | None:
    """`copies` are other readings of it, whose names count where it has none of its own."""
    lines = [
        line
        for line in scene.dialogue
        if not line.generated and (line.start is not None or len(scene.lines) == 1)
    ]
    named = {None, *(line.start for line in lines if _is_given(line))}
    lines += [
        line
        for copy in copies
        for line in copy.dialogue
        if _is_given(line) and not line.generated and line.start not in named
    ]
    notes: list[str] = []
    try:
        media = probe(scene.source, scene.audio_track)
        with Sound(media) as sound, Listener(sound, notes.append) as listener:
            return _match(listener, lines, [line.speaker if _is_given(line) else None for line in lines])
    except InputError as error:
        notes.append(f"its voices were not matched to names: {error.cause}")
        return None
    finally:
        for note in (note for note in notes if note not in scene.warnings):
            log.warning("%s: %s", scene.source, note)
            scene.warnings.append(note)


def _match(
    listener: Listener, lines: list[Line], tags: Sequence[str | None], count: int | None = None
) -> _Matched:
    spans = [listener.sound.media.span(line) for line in lines]
    voices = listener.voices([[time for span in spans for time in span]] * len(listener.sounds))
    channels = attribution.line_channels(voices, spans, [line.speaker for line in lines])
    seeds = attribution.segment_names(voices, spans, tags, channels)
    grouping = listener.group(voices, count, seeds)
    shares = np.zeros((len(lines), len(grouping.names)))
    for row, span, channel in zip(shares, spans, channels, strict=True):
        if attribution.overlaps(voices.spans, *span).max(initial=-np.inf) > -1:
            row[:] = attribution.shares(voices, grouping.probabilities, span, channel)
    weights = grouping.probabilities * voices.seconds[:, None]
    return _Matched(
        lines,
        shares,
        grouping.names,
        weights.T @ voices.prints,
        weights.sum(axis=0),
        (weights**2).sum(axis=0),
    )


def _people(own: _Matched, others: list[_Matched]) -> tuple[list[str], np.ndarray]:
    """The names that are known, and the probability that each of a recording's groups has each."""
    known = [
        (name, one, index) for one in others for index, name in enumerate(one.names) if not is_unnamed(name)
    ]
    people = list(dict.fromkeys(filter(None, [*own.names, *(name for name, *_ in known)])))
    odds, weights = np.full((len(own.names), len(people)), -np.inf), speaker_model().across
    for column, person in enumerate(people):
        found = [
            (one.sums[at], one.seconds[at], one.squares[at]) for name, one, at in known if name == person
        ]
        if found and own.names:
            sums, seconds, squares = (np.sum(parts, axis=0) for parts in zip(*found, strict=True))
            here, there = mass(own.sums, own.seconds, own.squares), mass(sums, seconds, squares)
            odds[:, column] = terms(own.sums @ sums, here, there, np.zeros((2, 1))) @ weights
    probabilities = scipy.special.softmax(np.column_stack([odds, np.zeros(len(odds))]), axis=1)[:, :-1]
    for row, name in zip(probabilities, own.names, strict=True):
        if name:
            row[:] = [person == name for person in people]
    return people, probabilities


def _rename(
    heard: _Matched,
    people: list[str],
    probabilities: np.ndarray,
    threshold: float | None,
    given: set[str | None],
    unused: Iterator[str],
) -> None:
    if not heard.names or not people:
        return
    strangers = []
    for line, shares in zip(heard.lines, heard.shares, strict=True):
        if _is_fixed(line) or not shares.any():
            continue
        named = shares @ probabilities
        if named.sum() > 0.5 if threshold is None else named.max() >= threshold:
            line.speaker, line.speaker_confidence = (
                people[named.argmax()],
                attribution.confidence(named.max()),
            )
        else:
            strangers.append((line, shares))
    # A line that loses a name guessed earlier takes the number that its voice already has, or a new one.
    numbers = {
        int(shares.argmax()): line.speaker
        for line, shares in strangers
        if line.speaker and is_unnamed(line.speaker)
    }
    for line, shares in strangers:
        if line.speaker is None or (line.speaker in given and not is_unnamed(line.speaker)):
            index = int(shares.argmax())
            line.speaker = numbers[index] = numbers.get(index) or next(unused)
            line.speaker_confidence = attribution.confidence(shares.max())
