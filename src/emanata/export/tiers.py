"""A recording's lines as tiers, before ELAN or Praat spells them. Times are in milliseconds."""

from collections import defaultdict
from collections.abc import Iterator

from emanata.export.outline import timed, voice, words_match
from emanata.script import Line, Scene

TimedLine = tuple[int, int, Line]


def speaker_tiers(scene: Scene) -> Iterator[tuple[str, list[TimedLine]]]:
    """A tier of lines for each speaker, and a second one where a speaker's lines overlap."""
    tiers: dict[str, list[list[TimedLine]]] = defaultdict(list)
    for start, end, line in timed(scene, scene.lines):
        own = tiers[voice(line)]
        if (free := next((tier for tier in own if tier[-1][1] <= start), None)) is None:
            own.append(free := [])
        free.append((start, end, line))
    return ((name, tier) for name, own in tiers.items() for tier in own)


def timed_words(start: int, end: int, line: Line) -> Iterator[tuple[int, int, str]]:
    """A line's words with times that lie within it, do not overlap, and last a millisecond or more."""
    if words_match(line) and end - start >= len(line.words):
        for latest, word in enumerate(line.words, end - len(line.words)):
            start = min(max(start, round(1000 * word.start)), latest)
            stop = min(max(start + 1, round(1000 * word.end)), latest + 1)
            yield start, stop, word.text
            start = stop
