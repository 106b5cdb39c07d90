"""SRT and WebVTT as lines. `cues` reads the times and rows, and `turns` who says what within a cue."""

import re
from pathlib import Path

from emanata.recording.subtitles.cues import plain, read_cues
from emanata.recording.subtitles.turns import split_turns, tagged_names
from emanata.script import Cast, Line
from emanata.script.tags import kind_of
from emanata.script.text import fold

SUFFIXES = (".srt", ".vtt")

_SOUND = re.compile(r"\[[^\[\]]*\]|^\([^()]*\)|\([A-Z][A-Z ,'-]{3,}\)")


def read_subtitles(path: Path, cast: Cast) -> list[Line]:
    """A line per cue, or per turn where people share one. Untagged lines have no speaker."""
    cues = read_cues(path)
    names = tagged_names([plain(row) for cue in cues for row in cue.rows], cast)
    lines: list[Line] = []
    for cue in cues:
        turns = split_turns(cue.rows, names, cast)
        start, per_letter = cue.start, (cue.end - cue.start) / max(1, sum(len(turn.text) for turn in turns))
        for turn in turns:
            end = start + per_letter * len(turn.text)
            line = Line(id=str(len(lines)), text=turn.text, start=round(start, 3), end=round(end, 3))
            said = " ".join(_SOUND.sub(" ", turn.text).split())
            if not fold(said):
                line.kind = "sound"
            elif (kind := kind_of(turn.speaker or "")) in ("sound", "sign"):  # a narrator is heard, so speaks
                line.kind = kind
            else:
                line.text, line.speaker = said, turn.speaker
            lines.append(line)
            start = end
    return lines
