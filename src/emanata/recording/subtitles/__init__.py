"""Subtitles as lines, with speakers from dashes, voice tags and the names before colons."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from emanata.errors import InputError
from emanata.files import read_text
from emanata.recording.subtitles.cues import VOICE, Cue, has_timings, is_vtt, plain, timed_cues, unrolled
from emanata.recording.subtitles.formats import library_cues, library_format
from emanata.script import Cast, Line
from emanata.script.cast import resolve
from emanata.script.tags import cased, is_remark, kind_of, without_direction
from emanata.script.text import fold, is_capitals

log = logging.getLogger(__name__)


SUFFIXES = (".srt", ".vtt", ".ass", ".ssa", ".sbv", ".ttml", ".dfxp", ".itt", ".smi", ".sami", ".sub")
MAX_BYTES = 16 * 2**20

_STRAY = str.maketrans("", "", "\ufeff\x1a")  # where files were joined, and where DOS ended one
_SOUND = re.compile(r"\[[^\[\]]*\]|^\([^()]*\)|^（[^（）]*）|\([A-Z][A-Z ,'-]{3,}\)")

_NEW_TURN = re.compile(r"(?:[-–—](?![-\d])|>>+)\s*")
_SECOND_TURN = re.compile(r"(?<=[.!?…])\s+(?=[-–—](?![-\d]))")
_MARKS = "\u0900-\u0e7f"  # vowel signs of Indic scripts and Thai, which `\w` leaves out
_NAME_TAG = re.compile(
    rf"\[?([^\W\d][\w{_MARKS}.,'’#|@&/\- ]{{0,48}}?)\s*(?:\([^()]*\))?\]?\s*[:：](?:\s+|$|(?<=：))"
)
_BRACKETED_NAME = re.compile(r"[\[（]([^\[\]（）]{1,30})[\]）]\s*")
_KANA = re.compile("[\u3041-\u30ff]")
_JAPANESE_SOUND = re.compile(r".*(音|声|笑|笑い|息|拍手)")


def is_subtitles(text: str) -> bool:
    """Whether a file of some other suffix holds subtitles."""
    return has_timings(text) or library_format(text) is not None


def read_subtitles(path: Path, cast: Cast, warn: Callable[[str], None] = log.warning) -> list[Line]:
    """The lines of a file, whose content shows its format. `warn` is told of cues that were left out."""
    if path.suffix.lower() == ".sub" and path.with_suffix(".idx").is_file():
        raise InputError(path, "its subtitles are pictures; convert them to SRT first")
    text = unicodedata.normalize("NFC", read_text(path, MAX_BYTES)).translate(_STRAY)
    if name := None if is_vtt(text) else library_format(text):
        cues, faults = library_cues(path, text, name)
    else:
        cues, faults = timed_cues(text)
    if not cues and (faults or not (name or is_vtt(text))):
        expected = "no subtitles in it; expected times such as 00:00:01,000 --> 00:00:02,500"
        raise InputError(path, faults[0] if faults else expected)
    if faults:
        left_out = (
            f"{len(faults)} subtitles were left out, the first" if faults[1:] else "a subtitle was left out"
        )
        warn(f"in {path.name}, {left_out} at {faults[0]}")
    return cue_lines(cues, cast)


def cue_lines(cues: Sequence[Cue], cast: Cast) -> list[Line]:
    """A line per cue, or per turn where people share one. Untagged lines have no speaker."""
    cues = unrolled(sorted(cues, key=lambda cue: cue.start))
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


@dataclass
class CueTurn:
    """What one person says within a cue."""

    text: str
    speaker: str | None = None


def tagged_names(rows: list[str], cast: Cast) -> dict[str, str]:
    """Which words before a colon are names, as against "Step one:", and how each is spelt."""
    rows = [part for row in rows for part in _split_at_dashes(row)]
    tags = _tags(rows)
    # A meeting's captions tag nearly every row, with whatever people have typed as their names.
    is_meeting = len(tags) >= max(5, 0.8 * len(rows))
    likely = [tag for tag in tags if (is_meeting or _is_capitalised(tag)) and not is_remark(tag)]
    counts = Counter(map(fold, likely))
    # Where everything is in capitals, they mark a name only at the start of a turn.
    marked = filter(_NEW_TURN.match, rows) if is_capitals(" ".join(rows)) else rows
    in_capitals = set(filter(is_capitals, _tags(marked)))
    names: dict[str, str] = {}
    for tag in dict.fromkeys([*likely, *tags]):
        usual = counts[fold(tag)] > 1 or tag in in_capitals or 3 * len(likely) >= len(rows)
        if name := resolve(tag, cast) or (fold(tag) in counts and usual and _spelt(tag)):
            names.setdefault(fold(tag), name)
    return {fold(name): resolve(name, cast) or name for name in _bracketed_names(rows)} | names


def _bracketed_names(rows: list[str]) -> list[str]:
    """Names as subtitles for the deaf give them: `[Ada]` where sounds are in lower case, and `（花子）`."""
    found = [(tag, row) for row in map(_without_dash, rows) if (tag := _BRACKETED_NAME.match(row))]
    alone = [tag[1] for tag, row in found if tag.end() == len(row)]
    heads = [(tag[1], row) for tag, row in found if tag.end() < len(row)]
    names = [
        name
        for name, row in heads
        if row[0] == "（" and _KANA.search(row) and not _JAPANESE_SOUND.fullmatch(name)
    ]
    if sum(note[0].islower() for note in alone) > sum(note[0].isupper() for note in alone):
        counts = Counter(name for name, _ in heads if name.istitle() and _is_capitalised(name))
        names += [name for name, count in counts.items() if count > 1]
    return names


def split_turns(rows: list[str], names: dict[str, str], cast: Cast) -> list[CueTurn]:
    turns: list[CueTurn] = []
    parts = (part for row in rows for part in _split_at_dashes(row))
    for piece in (piece for part in parts for piece in re.split(r"(?=<v[\s.])", part)):
        whole = plain(piece)
        speaker, text = _split_tag(_without_dash(whole), names, cast)
        if (voice := VOICE.match(piece)) and (name := plain(voice[1])):
            speaker, text = resolve(name, cast) or name, _without_dash(whole)
        if speaker or _NEW_TURN.match(whole) or not turns:
            turns.append(CueTurn(text, speaker))
        else:
            turns[-1].text = f"{turns[-1].text} {text}".strip()
    return [turn for turn in turns if turn.text]


def _split_tag(row: str, names: dict[str, str], cast: Cast) -> tuple[str | None, str]:
    if (tag := _NAME_TAG.match(row)) and (name := names.get(fold(without_direction(tag[1])))):
        return name, row[tag.end() :]
    if tag := _BRACKETED_NAME.match(row):  # "[Ada]" is a name only if known, for "[Laughs]" looks the same
        numbered = re.fullmatch(r"speaker[ _]?\d+", tag[1], re.I) and _spelt(tag[1])
        if name := names.get(fold(tag[1])) or resolve(tag[1], cast) or numbered:
            return name, row[tag.end() :]
    return None, row


def _split_at_dashes(row: str) -> list[str]:
    """Two turns may share a row, as in "- Yes. - No."."""
    return _SECOND_TURN.split(row) if _NEW_TURN.match(plain(row)) else [row]


def _without_dash(row: str) -> str:
    dash = _NEW_TURN.match(row)
    return row[dash.end() :] if dash else row


def _tags(rows: Iterable[str]) -> list[str]:
    return [without_direction(tag[1]) for row in rows if (tag := _NAME_TAG.match(_without_dash(row)))]


def _is_capitalised(tag: str) -> bool:
    words = tag.split()
    return len(words) <= 4 and "," not in tag and not any(word[0].islower() for word in words)


def _spelt(name: str) -> str:
    return cased(name) if name.isupper() else name
