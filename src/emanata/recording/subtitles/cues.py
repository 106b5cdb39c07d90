"""Subtitle cues: parsing SRT, WebVTT and SBV, and removing the repeats of rolling or redrawn captions."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):([0-5]?\d(?:[.,]\d+)?)"
# Word processors turn the arrow into a dash or a real arrow, and translators' tools put spaces in it.
_ARROW = r"(?:[-–—]{1,3} ?>|→)"
_TIMING = re.compile(rf"(?:\d+\s+)?{_TIME}\s*{_ARROW}\s*{_TIME}(?:\s.*)?")
_SBV_TIME = r"(\d{1,2}):(\d\d):(\d\d\.\d{1,3})"
_SBV_TIMING = re.compile(rf"{_SBV_TIME} ?, ?{_SBV_TIME}")
_BROKEN_TIMING = re.compile(r"-?\d[^\s:]*:\S*\s*-->|(?:\d+ ?[:：] ?){2}\d+ ?[.,:] ?\d{3}\D{1,6}\d+ ?[:：]")
VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]+)>")
_TAG = r"</?(?:[ibuscv]|em|strong|font|lang|ruby|r[btp]c?|span)(?:[.\s][^<>]*)?>"
_MARKUP = re.compile(rf"{_TAG}|<[\d:.]+>|\{{(?:\\[^{{}}]*|/?[ibus]|y:[ibus,]+)\}}", re.I)
# How the word before it is pronounced. The closing tag may be left out.
_RUBY = re.compile(r"<r[tp](?:[.\s][^<>]*)?>.*?(?:</r[tp]>|(?=</ruby>|<r[btp][.\s>])|$)", re.I)
# A format without ruby has the reading in brackets after the kanji.
_READING = re.compile(r"(?<=[\u3400-\u9fff々])\([\u3041-\u30ff ]+\)")
_BREAK = re.compile(r"<br\s*/?>|\[br\]|(?-i:\\N)", re.I)
_ENTITY = re.compile(r"&#?\w{1,32};")
_DIRECTION_MARKS = "\u200e\u200f\u202a\u202b\u202c"

_FOLLOWS = 0.5  # seconds; after a longer gap the screen was cleared
_AT_ONCE = 0.02  # seconds; times are often rounded to hundredths
_FLASH = 0.15  # seconds; nothing is said in less
_SCREENFUL = 60  # words


@dataclass
class Cue:
    """A subtitle as its file gives it."""

    start: float
    end: float
    rows: list[str]
    styling: str = ""
    """How it is drawn, where the rows do not show that."""


def has_timings(text: str) -> bool:
    return any(map(_timing, _rows(text)))


def timed_cues(text: str) -> tuple[list[Cue], list[str]]:
    """The cues, and what is wrong with those that were left out. `plain` takes the markup out of a row."""
    rows, cues, faults = _rows(text), [], []
    timed = [number for number, row in enumerate(rows) if _timing(row) or _BROKEN_TIMING.match(row)]
    has_notes, is_numbered = is_vtt(text), bool(timed) and any(map(str.isdecimal, rows[: timed[0]]))
    for number, following in zip(timed, [*timed[1:], None], strict=False):
        timing = _timing(rows[number])
        if not timing:
            faults.append(f"line {number + 1}: cannot read the times in {rows[number][:60]!r}")
            continue
        start, end = _seconds(*timing.group(1, 2, 3)), _seconds(*timing.group(4, 5, 6))
        if end < start:
            faults.append(f"line {number + 1}: the subtitle ends before it starts")
            continue
        own, is_last = rows[number + 1 : following], following is None
        said = _vtt_text(own, is_last) if has_notes else _srt_text(own, is_last, is_numbered)
        cues.append(Cue(start, end, [row for row in _BREAK.sub("\n", said).split("\n") if row]))
    return cues, faults


def is_vtt(text: str) -> bool:
    return any(row.startswith("WEBVTT") for row in _rows(text[:1000])[:20])


def _rows(text: str) -> list[str]:
    return [row.strip().strip(_DIRECTION_MARKS) for row in text.split("\n")]


def _timing(row: str) -> re.Match[str] | None:
    return _TIMING.fullmatch(row) or _SBV_TIMING.fullmatch(row)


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


def plain(row: str) -> str:
    bare = _READING.sub("", _MARKUP.sub("", _RUBY.sub("", row))).replace("\\h", " ")
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), bare)
    return " ".join(text.split()).strip(f" {_DIRECTION_MARKS}")


def unrolled(cues: Sequence[Cue]) -> list[Cue]:
    """Cues in time order, with each word once. Where most do not repeat the last, a repeat was said twice."""
    shown = [cue for cue in cues if any(map(plain, cue.rows))]
    carried = [0, *(_repeated_letters(before, after) for before, after in pairwise(shown))][: len(shown)]
    if not _rolls(shown, carried):
        return _without_redrawn(shown)
    fresh: list[Cue] = []
    for cue, count in zip(shown, carried, strict=True):
        rows, left = list(cue.rows), count
        while rows and left >= len(_letters(rows[:1])):
            left -= len(_letters([rows.pop(0)]))
        if left:
            rest = re.sub(rf"^(?:\s*\S){{{left}}}", "", plain(rows.pop(0)))
            if len(_letters(fresh[-1].rows[-1:])) > count:  # rows were joined, and the text slides along
                rows.insert(0, rest)
            else:  # the row was still being typed
                fresh[-1].rows[-1] += rest
                fresh[-1].end = max(fresh[-1].end, cue.start if rows else cue.end)
        if rows := [row for row in rows if plain(row) or VOICE.match(row)]:
            fresh.append(Cue(cue.start, cue.end, rows))
    return fresh


def _rolls(cues: Sequence[Cue], carried: Sequence[int]) -> bool:
    pairs = list(zip(pairwise(cues), carried[1:], strict=True))
    following = [count for (before, after), count in pairs if after.start - before.end < _FOLLOWS]
    grows = any(0 < count < len(_letters(after.rows)) for (_, after), count in pairs)
    scrolls = sum(_scrolls(after, count) for (_, after), count in pairs)
    return 2 * scrolls > len(pairs) or (grows and sum(map(bool, following)) >= max(2, len(following) / 2))


def _repeated_letters(before: Cue, after: Cue) -> int:
    """How many letters at the start of a cue are the end of the one before. Not all scripts have spaces."""
    letters, rows = _letters(after.rows), before.rows
    words = [word for row in rows for word in plain(row).split()][-_SCREENFUL:]
    whole = (_letters(rows[first:]) for first in range(len(rows)))
    part = ("".join(words[first:]) for first in range(len(words) - 1))  # one word may recur by chance
    count = next((len(end) for end in chain(whole, part) if end and letters.startswith(end)), 0)
    return count if after.start - before.end < _FOLLOWS or _scrolls(after, count) else 0


def _scrolls(cue: Cue, carried: int) -> bool:
    """Whether old rows stand above a new one."""
    return 0 < carried == len(_letters(cue.rows[:-1])) < len(_letters(cue.rows))


def _without_redrawn(cues: Sequence[Cue]) -> list[Cue]:
    """One cue where a sign moves frame by frame, each word lights up in turn, or a stream was cut."""
    kept: list[Cue] = []
    latest: dict[tuple[str, ...], tuple[Cue, Cue]] = {}
    for cue in cues:
        said = (*VOICE.findall("".join(cue.rows)), _letters(cue.rows))
        whole, last = latest.get(said, (None, None))
        if whole and last and _is_redrawn(last, cue):
            whole.end = max(whole.end, cue.end)
        else:
            kept.append(whole := replace(cue))
        latest[said] = whole, cue
    return kept


def _is_redrawn(before: Cue, after: Cue) -> bool:
    is_restyled = (before.rows, before.styling) != (after.rows, after.styling)
    is_flash = min(cue.end - cue.start for cue in (before, after)) < _FLASH
    follows = after.start - before.end < _AT_ONCE
    return after.start - before.start < _AT_ONCE or (follows and (is_restyled or is_flash))


def _letters(rows: Sequence[str]) -> str:
    return "".join(word for row in rows for word in plain(row).split())
