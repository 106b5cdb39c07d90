"""A recording's lines as subtitles, before SubRip or WebVTT spells them."""

import textwrap
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from emanata.export.outline import plain, timed, worded, words_match
from emanata.script import Line, Scene

_ROWS_A_CUE = 2


@dataclass(frozen=True)
class WrappedCue:
    """A subtitle to export, with its text broken into rows."""

    start: int
    end: int
    speaker: str | None
    rows: list[str]


def cues(scene: Scene, wrap: int | None, name_in_text: bool = False) -> list[WrappedCue]:
    """A cue per line; with `wrap`, as many cues of two such rows as the line needs."""
    found = []
    for start, end, line in timed(scene, worded(scene)):
        text, speaker = plain(line.text), plain(line.speaker or "") or None
        if line.kind in ("sound", "sign"):
            text, speaker = text if text[0] in "[(♪" else f"[{text}]", None
        tag = f"{speaker}: " if speaker and name_in_text else ""
        parts = _parts(tag + text, wrap) if wrap else [[tag + text]]
        letters = [_letters("".join(rows)) for rows in parts]
        letters[0] = max(1, letters[0] - _letters(tag))
        times = pairwise([start, *_changes(line, start, end, letters), end])
        found += [
            WrappedCue(a, max(a + 1, b), speaker, rows) for (a, b), rows in zip(times, parts, strict=True)
        ]
    return sorted(found, key=lambda cue: cue.start)


def timing(cue: WrappedCue, decimal_mark: str) -> str:
    return " --> ".join(
        f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{decimal_mark}{ms % 1000:03}"
        for ms in (cue.start, cue.end)
    )


def _parts(text: str, width: int) -> list[list[str]]:
    """Rows of even length, so that no word is left to flash by in a cue of its own."""
    rows = textwrap.wrap(text, width)
    most = len(rows) + len(rows) % _ROWS_A_CUE * (len(rows) > 1)
    for narrower in range(width - 1, min(width, max(map(len, text.split()))) - 1, -1):
        if len(evener := textwrap.wrap(text, narrower)) > most:
            break
        rows = evener
    return [rows[at : at + _ROWS_A_CUE] for at in range(0, len(rows), _ROWS_A_CUE)]


def _changes(line: Line, start: int, end: int, letters: list[int]) -> list[int]:
    """When each cue but the first appears: as its first word is said, or in proportion to the letters."""
    shares = np.cumsum(letters)[:-1] / sum(letters)
    places, times = [0, 1], [float(start), float(end)]
    if words_match(line):
        places = list(accumulate((_letters(word.text) for word in line.words), initial=0))
        times = [*(1000 * word.start for word in line.words), end]
    return [round(time) for time in np.interp(shares * places[-1], places, times).clip(start, end)]


def _letters(text: str) -> int:
    return len("".join(text.split()))
