"""SRT and WebVTT as lines, with their speaker tags."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from emanata.errors import InputError
from emanata.files import read_text
from emanata.script import Cast, Line
from emanata.script.cast import resolve
from emanata.script.text import fold, is_capitals

SUFFIXES = (".srt", ".vtt")
MAX_BYTES = 16 * 2**20

_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):([0-5]?\d(?:[.,]\d+)?)"
_TIMING = re.compile(rf"{_TIME}\s*-{{1,2}}>\s*{_TIME}(?:\s.*)?")
_BROKEN_TIMING = re.compile(r"-?\d\S*:\S*\s*-->")
_MARKUP = re.compile(r"</?(?:[ibucv]|font|lang|ruby|rt)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.I)
_RUBY = re.compile(r"<rt>[^<>]*</rt>", re.I)  # how the word before it is pronounced
_BREAK = re.compile(r"<br\s*/?>", re.I)
_ENTITY = re.compile(r"&#?\w+;")
_DIRECTION_MARKS = "\u200e\u200f\u202a\u202b\u202c"
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]+)>")
_NEW_TURN = re.compile(r"(?:[-–—](?![-\d])|>>+)\s*")
_SECOND_TURN = re.compile(r"(?<=[.!?…])\s+(?=[-–—](?![-\d]))")
_NAME_TAG = re.compile(r"\[?([^\W\d][\w.,'’#\- ]{0,30}?)\s*(?:\([^()]*\))?\]?\s*[:：](?:\s+|$|(?<=：))")
_BRACKETED_NAME = re.compile(r"\[([^\[\]]{1,30})\]\s*")
_SOUND = re.compile(r"\[[^\[\]]*\]|^\([^()]*\)|\([A-Z][A-Z ,'-]{3,}\)")


@dataclass
class _Turn:
    """What one person says within a cue."""

    text: str
    speaker: str | None = None


@dataclass
class _Cue:
    start: float
    end: float
    rows: list[str]


def read_subtitles(path: Path, cast: Cast) -> list[Line]:
    """A line per cue, or per turn where people share one. Untagged lines have no speaker."""
    cues = sorted(_cues(path), key=lambda cue: cue.start)
    _drop_rolled_rows(cues)
    names = _tagged_names([_plain(row) for cue in cues for row in cue.rows], cast)
    lines: list[Line] = []
    for cue in cues:
        turns = _turns(cue.rows, names, cast)
        start, per_letter = cue.start, (cue.end - cue.start) / max(1, sum(len(turn.text) for turn in turns))
        for turn in turns:
            end = start + per_letter * len(turn.text)
            line = Line(id=str(len(lines)), text=turn.text, start=round(start, 3), end=round(end, 3))
            said = " ".join(_SOUND.sub(" ", turn.text).split())
            if fold(said):
                line.text, line.speaker = said, turn.speaker
            else:
                line.kind = "sound"
            lines.append(line)
            start = end
    return lines


def _cues(path: Path) -> Iterator[_Cue]:
    rows = [row.strip() for row in read_text(path, MAX_BYTES).split("\n")]
    timed = [number for number, row in enumerate(rows) if _TIMING.fullmatch(row) or _BROKEN_TIMING.match(row)]
    is_vtt = any(row.startswith("WEBVTT") for row in rows[:20])
    if not timed and not is_vtt:
        raise InputError(path, "no subtitles in it; expected times such as 00:00:01,000 --> 00:00:02,500")
    for number, following in zip(timed, [*timed[1:], None], strict=False):
        timing = _TIMING.fullmatch(rows[number])
        if not timing:
            raise InputError(path, f"line {number + 1}: cannot read the times in {rows[number][:60]!r}")
        start, end = _seconds(*timing.group(1, 2, 3)), _seconds(*timing.group(4, 5, 6))
        if end < start:
            raise InputError(path, f"line {number + 1}: the subtitle ends before it starts")
        yield _Cue(start, end, _payload(rows[number + 1 : following], is_vtt, following is None))


def _seconds(hours: str | None, minutes: str, seconds: str) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))


def _payload(rows: list[str], is_vtt: bool, is_last: bool) -> list[str]:
    """A cue's own text, without the next cue's number or name and WebVTT's notes."""
    text = "\n".join(rows).strip("\n")
    if is_vtt:
        names_next = not is_last and len(rows) > 1 and rows[-1] and not rows[-2]
        text = "\n".join(rows[:-1] if names_next else rows).strip("\n").split("\n\n")[0]
        if re.match(r"NOTE\s", text) and not rows[0]:  # the cue is empty
            return []
    elif not is_last:
        text = re.sub(r"(^|\n)\d+$", "", text)
    return [part for row in _BREAK.sub("\n", text).split("\n") if row for part in _split_at_dashes(row)]


def _split_at_dashes(row: str) -> list[str]:
    """Two turns may share a row, as in "- Yes. - No."."""
    return _SECOND_TURN.split(row) if _NEW_TURN.match(_plain(row)) else [row]


def _drop_rolled_rows(cues: list[_Cue]) -> None:
    """Live captions, known by their word times, show each row again in the next cues."""
    if any(re.search(r"<[\d:.]+><c>", row) for cue in cues for row in cue.rows):
        shown = None
        for cue in cues:
            cue.rows = [row for row in cue.rows if _plain(row) != shown]
            shown = _plain(cue.rows[-1]) if cue.rows else shown


def _plain(row: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _MARKUP.sub("", _RUBY.sub("", row)))
    return " ".join(text.split()).strip(f" {_DIRECTION_MARKS}")


def _without_dash(row: str) -> str:
    dash = _NEW_TURN.match(row)
    return row[dash.end() :] if dash else row


def _tagged_names(rows: list[str], cast: Cast) -> dict[str, str]:
    """Which words before a colon are names, as against "Step one:", and how each is spelt."""
    tags = _tags(rows)
    # A meeting's captions tag nearly every row, with whatever people have typed as their names.
    is_meeting = len(tags) >= max(5, 0.8 * len(rows))
    likely = [tag for tag in tags if is_meeting or _is_capitalised(tag)]
    counts = Counter(map(fold, likely))
    # Where everything is in capitals, they mark a name only at the start of a turn.
    marked = filter(_NEW_TURN.match, rows) if is_capitals(" ".join(rows)) else rows
    in_capitals = set(filter(is_capitals, _tags(marked)))
    names: dict[str, str] = {}
    for tag in dict.fromkeys([*likely, *tags]):
        usual = counts[fold(tag)] > 1 or tag in in_capitals or 3 * len(likely) >= len(rows)
        if name := resolve(tag, cast) or (fold(tag) in counts and usual and _spelt(tag)):
            names.setdefault(fold(tag), name)
    return names


def _tags(rows: Iterable[str]) -> list[str]:
    return [found[1] for row in rows if (found := _NAME_TAG.match(_without_dash(row)))]


def _is_capitalised(tag: str) -> bool:
    words = tag.split()
    return len(words) <= 4 and "," not in tag and not any(word[0].islower() for word in words)


def _spelt(name: str) -> str:
    if not name.isupper() or not re.search("[AEIOUY]", name):  # TV and DJ stay
        return name
    return re.sub(r"(?<=['’])S\b", "s", name.title())


def _turns(rows: list[str], names: dict[str, str], cast: Cast) -> list[_Turn]:
    turns: list[_Turn] = []
    for piece in (piece for row in rows for piece in re.split(r"(?=<v[\s.])", row)):
        plain = _plain(piece)
        speaker, text = _split_tag(_without_dash(plain), names, cast)
        if (voice := _VOICE.match(piece)) and (name := _plain(voice[1])):
            speaker, text = resolve(name, cast) or name, plain
        if speaker or _NEW_TURN.match(plain) or not turns:
            turns.append(_Turn(text, speaker))
        else:
            turns[-1].text = f"{turns[-1].text} {text}".strip()
    return [turn for turn in turns if turn.text]


def _split_tag(row: str, names: dict[str, str], cast: Cast) -> tuple[str | None, str]:
    if (tag := _NAME_TAG.match(row)) and fold(tag[1]) in names:
        return names[fold(tag[1])], row[tag.end() :]
    if tag := _BRACKETED_NAME.match(row):  # "[Ada]" is a name only if known, for "[Laughs]" looks the same
        numbered = re.fullmatch(r"speaker[ _]?\d+", tag[1], re.I) and _spelt(tag[1])
        if name := names.get(fold(tag[1])) or resolve(tag[1], cast) or numbered:
            return name, row[tag.end() :]
    return None, row
