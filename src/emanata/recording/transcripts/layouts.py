"""Interview and meeting transcripts. Their time stamps are too coarse to use, but show where names stand."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from emanata.script import Cast
from emanata.script.transcripts.parse import parse
from emanata.script.transcripts.turns import ENDED, labels_in
from emanata.script.transcripts.utterance import count_speakers, name_speakers

_CLOCK = r"\d{1,2}(?::\d{1,2}){1,3}(?:[.,-]\d{1,3})?(?: ?[AP]M)?"
_SPAN = rf"{_CLOCK}(?:\s*(?:-->|[-–—])\s*{_CLOCK})?"
_ENCLOSED = rf"[\[(#]\s*{_SPAN}\s*[\])#]"
_STAMP = rf"(?:{_ENCLOSED}|{_SPAN})"
_NAME = r"\[?([^\W\d](?:[^:\[\]!?\t]{0,48}?[\w)])?)\]?"
_STAMP_ALONE = re.compile(rf"{_STAMP}:?")
_STAMP_FIRST = re.compile(rf"{_STAMP}[\s:|–—-]+(?:From\s+(.+?)(?:\s+to\s+[^:]+?)?\s*(?=:))?")
_NAME_THEN_STAMP = re.compile(rf"{_NAME}[\s:|,–—-]+{_STAMP}(?::\s*|\s+|$)(.*)")
_NAME_ALONE = re.compile(rf"{_NAME}:?")
_CLAUSE = re.compile(r"[A-Z].* [a-z]+")  # as in "Here is the thing: we left"
_OTHER_LABEL = re.compile(r"\[([^\W\d][^\[\]:]{0,30})\]\s+(?=\w)|([QA])\.\s+")  # `[Ada] Hi`, `Q. Why?`
_ROW_NUMBER = re.compile(r"(\d{1,4})(?:[.)]?\s+|$)")
_FOOTER = re.compile(r"Transcribed by .*|.* (started|stopped) transcription")


@dataclass(frozen=True)
class Speech:
    """What one person says in a turn."""

    speaker: str | None
    text: str


def read_speeches(text: str, cast: Cast) -> list[Speech]:
    """The turns of a transcript. Titles and notes may be among them, for only the sound can tell."""
    names = {name.lower() for owner, character in cast.items() for name in (owner, *character.aliases)}
    rows = _plain_rows(text)
    utterances = parse("\n".join(_each_labelled(rows, names)), frozenset(names))
    heads = {name.lower() for row in rows for name in labels_in(row)} | names
    speeches: list[Speech] = []
    for typed, one in zip(
        utterances, name_speakers(utterances, cast, count_speakers(utterances)), strict=True
    ):
        if one.label and speeches and (typed.speaker or "").lower() not in heads:  # "I left. Why: no idea."
            speeches[-1] = Speech(speeches[-1].speaker, f"{speeches[-1].text} {one.label}: {one.text}")
        elif one.kind in ("speech", "narration"):
            speeches.append(Speech(one.speaker, one.text))
    if 2 * sum(len(one.text) for one in speeches if one.speaker) < len("".join(rows)) and not heads - names:
        paragraphs = re.split(r"\n\s*\n", "\n".join(rows))
        return [Speech(None, " ".join(one.split())) for one in paragraphs if one.strip()]
    return speeches


def has_name_rows(text: str) -> bool:
    """Whether most time stamps have a name on the next row, as Teams writes them and subtitles do not."""
    rows = [row.strip() for row in text.split("\n")]
    under = [index + 1 for index, row in enumerate(rows[:-1]) if _STAMP_ALONE.fullmatch(row)]
    names = Counter(_heading(rows, index) for index in under)
    return 2 * sum(count for name, count in names.items() if name and count > 1) > len(under)


def _each_labelled(rows: list[str], names: set[str]) -> Iterator[str]:
    """A turn's later paragraphs get its name too. In a comic's transcript they would be descriptions."""
    labels = [next(iter(labels_in(row)), None) for row in rows]
    counts, speaker, before = Counter(labels), None, ""
    for row, label in zip(rows, labels, strict=True):
        is_said = label and counts[label] == 1 and label.lower() not in names and _CLAUSE.fullmatch(label)
        if label and not (speaker and is_said):
            speaker = label
        elif speaker and row and not before.endswith(":") and (not before or ENDED.search(before)):
            row = f"{speaker}: {row}"
        before = row
        yield row


def _plain_rows(text: str) -> list[str]:
    """The rows as `Name: words`, without time stamps."""
    rows = [row for row in map(str.strip, text.split("\n")) if not _FOOTER.fullmatch(row)]
    rows = _with_colons(_unnumbered(rows))
    headed = [_heading(rows, index) for index in range(len(rows))]
    plain = []
    for row, heading in zip(rows, headed, strict=True):
        if _STAMP_ALONE.fullmatch(row):
            row = ""
        elif stamp := _STAMP_FIRST.match(row):
            row = (stamp[1] or "") + row[stamp.end() :]
        plain.append(heading or re.sub(_ENCLOSED, " ", row).strip())
    return plain


def _unnumbered(rows: list[str]) -> list[str]:
    """Courts and researchers number every row, and may start again on each page."""
    numbers = [int(found[1]) for found in map(_ROW_NUMBER.match, rows) if found]
    counted = sum(after == before + 1 for before, after in pairwise(numbers))
    if 2 * counted <= sum(map(bool, rows)):
        return rows
    return [row[found.end() :] if (found := _ROW_NUMBER.match(row)) else row for row in rows]


def _with_colons(rows: list[str]) -> list[str]:
    """Names written in another way, unless colons head more rows: then `[Laughs]` is a note."""
    found = [_OTHER_LABEL.match(row) for row in rows]
    names = [one[1] or one[2] for one in found if one]
    others = sum(bool(labels_in(row)) for row, one in zip(rows, found, strict=True) if not one)
    if len(set(names)) < 2 or len(set(names)) == len(names) or len(names) <= others:
        return rows
    return [
        f"{one[1] or one[2]}: {row[one.end() :]}" if one and (one[1] or one[2])[0].isupper() else row
        for row, one in zip(rows, found, strict=True)
    ]


def _heading(rows: list[str], index: int) -> str | None:
    """`Name:` and any words after it, if the row gives a name beside a time stamp."""
    row, before, after = rows[index], rows[max(0, index - 1)], "".join(rows[index + 1 : index + 2])
    if (found := _NAME_THEN_STAMP.fullmatch(row)) and _is_name(found[1]):
        # In "Ada: 10:30 is late" and "At 10:30 we left", the time is said.
        gap = row[found.end(1) : found.start(2)]
        if not found[2] or re.search(rf"{_ENCLOSED}|\d:\s|\d:\d\d:\d\d|\s\s|\t", gap):
            return f"{found[1]}: {re.sub(_ENCLOSED, ' ', found[2])}".strip()
    stamp = _STAMP_FIRST.match(row)
    if (found := _NAME_ALONE.fullmatch(row[stamp.end() if stamp else 0 :])) and _is_name(found[1]):
        has_words = after and not _STAMP_FIRST.match(after + " ")
        if (has_words and (stamp or _STAMP_ALONE.fullmatch(before))) or (
            _STAMP_ALONE.fullmatch(after) and not (index and before)
        ):
            return f"{found[1]}:"
    return None


def _is_name(text: str) -> bool:
    words = text.split()
    small = sum(word[0].islower() for word in words)  # as in Jan van der Berg
    return len(words) <= 2 or (len(words) <= 5 and 2 * small <= len(words) and not words[-1][0].islower())
