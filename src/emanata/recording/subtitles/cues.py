"""A subtitle file's cues: when each is shown, and its rows."""

import html
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from emanata.errors import InputError
from emanata.files import read_text

MAX_BYTES = 16 * 2**20

_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):([0-5]?\d(?:[.,]\d+)?)"
# Word processors turn the arrow into a dash or a real arrow, and translators' tools put spaces in it.
_ARROW = r"(?:[-–—]{1,3} ?>|→)"
_TIMING = re.compile(rf"(?:\d+\s+)?{_TIME}\s*{_ARROW}\s*{_TIME}(?:\s.*)?")
_BROKEN_TIMING = re.compile(r"-?\d[^\s:]*:\S*\s*-->|(?:\d+ ?[:：] ?){2}\d+ ?[.,:] ?\d{3}\D{1,6}\d+ ?[:：]")
_MARKUP = re.compile(r"</?(?:[ibucv]|font|lang|ruby|rt)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.I)
_RUBY = re.compile(r"<rt>[^<>]*</rt>", re.I)  # how the word before it is pronounced
_BREAK = re.compile(r"<br\s*/?>", re.I)
_ENTITY = re.compile(r"&#?\w{1,32};")
_STRAY = str.maketrans("", "", "\ufeff\x1a")  # where files were joined, and where DOS ended one
_DIRECTION_MARKS = "\u200e\u200f\u202a\u202b\u202c"


@dataclass
class Cue:
    start: float
    end: float
    rows: list[str]


def read_cues(path: Path) -> list[Cue]:
    """In time order. The rows keep their markup, which `plain` takes out."""
    cues = sorted(_cues(path), key=lambda cue: cue.start)
    _drop_rolled_rows(cues)
    return cues


def _cues(path: Path) -> Iterator[Cue]:
    text = unicodedata.normalize("NFC", read_text(path, MAX_BYTES)).translate(_STRAY)
    rows = [row.strip().strip(_DIRECTION_MARKS) for row in text.split("\n")]
    timed = [number for number, row in enumerate(rows) if _TIMING.fullmatch(row) or _BROKEN_TIMING.match(row)]
    is_vtt = any(row.startswith("WEBVTT") for row in rows[:20])
    if not timed and not is_vtt:
        raise InputError(path, "no subtitles in it; expected times such as 00:00:01,000 --> 00:00:02,500")
    is_numbered = bool(timed) and any(map(str.isdecimal, rows[: timed[0]]))
    for number, following in zip(timed, [*timed[1:], None], strict=False):
        timing = _TIMING.fullmatch(rows[number])
        if not timing:
            raise InputError(path, f"line {number + 1}: cannot read the times in {rows[number][:60]!r}")
        start, end = _seconds(*timing.group(1, 2, 3)), _seconds(*timing.group(4, 5, 6))
        if end < start:
            raise InputError(path, f"line {number + 1}: the subtitle ends before it starts")
        own, is_last = rows[number + 1 : following], following is None
        text = _vtt_text(own, is_last) if is_vtt else _srt_text(own, is_last, is_numbered)
        yield Cue(start, end, [row for row in _BREAK.sub("\n", text).split("\n") if row])


def _seconds(hours: str | None, minutes: str, seconds: str) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))


def _vtt_text(rows: list[str], is_last: bool) -> str:
    """A cue's own text, without the next cue's name or the notes between them."""
    names_next = not is_last and len(rows) > 1 and rows[-1] and not rows[-2]
    text = "\n".join(rows[:-1] if names_next else rows).strip("\n").split("\n\n")[0]
    return "" if re.match(r"NOTE\s", text) and not rows[0] else text


def _srt_text(rows: list[str], is_last: bool, is_numbered: bool) -> str:
    """A cue's own text, without the next cue's number. Where cues have none, a number is said."""
    text = "\n".join(rows).strip("\n")
    is_set_apart = len(rows) > 1 and rows[-1] and not rows[-2]
    return re.sub(r"(^|\n)\d+$", "", text) if not is_last and (is_numbered or is_set_apart) else text


def _drop_rolled_rows(cues: list[Cue]) -> None:
    """Live captions, known by their word times, show each row again in the next cues."""
    if any(re.search(r"<[\d:.]+><c>", row) for cue in cues for row in cue.rows):
        shown = None
        for cue in cues:
            cue.rows = [row for row in cue.rows if plain(row) != shown]
            shown = plain(cue.rows[-1]) if cue.rows else shown


def plain(row: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _MARKUP.sub("", _RUBY.sub("", row)))
    return " ".join(text.split()).strip(f" {_DIRECTION_MARKS}")
