"""Cutting a transcript's rows into turns: a speaker's name with what follows it, a paragraph, or a note."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from emanata.script.tags import ASIDE, kind_of
from emanata.script.transcripts.labels import (
    heading_of,
    is_cue,
    name_in,
    speaker_in,
    split_dashed,
    split_label,
)
from emanata.script.transcripts.prose import is_prose

SOUND = re.compile(r"<<([^<>\n]*)>>")
ENDED = re.compile(r"[.!?…。！？\"')\]*/|;—-]\s*$")

_BULLET = re.compile(r"^(?:[-*•>#]+\s+|:+(?=[\w\[]))")
_NUMBER = re.compile(r"\(?\d{1,3}[a-d]?(?:\.\d{1,2}\b\.?|[.):/](?!\d)| [-–—](?= )|(?=\s))\s*")


@dataclass
class TranscriptTurn:
    """A speaker's name with the rows that follow it, a paragraph, or a note."""

    section: int = 0
    panel: int | None = None
    paragraph: int = 0
    label: str | None = None
    rows: list[str] = field(default_factory=list)
    note: bool = False
    """Its row was in brackets."""
    guessed: bool = False
    """Nothing but its shape says that the label is a name."""

    def next(self, label: str | None = None, *rows: str) -> "TranscriptTurn":
        return TranscriptTurn(self.section, self.panel, self.paragraph, label, [row for row in rows if row])


@dataclass(frozen=True)
class _TranscriptRow:
    text: str
    whole: str
    """With the number that was taken off `text`, if there was one."""

    @property
    def numbered(self) -> bool:
        return self.text != self.whole


def labels_in(text: str) -> list[str]:
    """The name in every `Name:` that starts a row."""
    return [name_in(label[0]) for row in _rows(text) if (label := split_label(_after_heading(row.text)))]


def turns(text: str, names: frozenset[str], labels: int) -> list[TranscriptTurn]:
    """`names` are known speakers in lower case, and `labels` is how many rows start with `Name:`."""
    rows = _rows(text)
    cues = _cues(rows, names, labels)
    found = [TranscriptTurn()]
    for index, row in enumerate(rows):
        turn, words = found[-1], row.text
        waiting = bool(turn.label and not turn.rows)
        start = cues.get(index)
        heading = None if start else heading_of(words)
        if heading and not (waiting and heading.rest and words.isupper()):
            panel = None if heading.page else turn.panel
            found.append(
                TranscriptTurn(turn.section + heading.page, _after(panel) if heading.panel else panel)
            )
            found[-1].paragraph, words = turn.paragraph + 1, heading.rest
            label = split_label(words)
            if label and len(name_in(label[0]).split()) > 2 and name_in(label[0]).lower() not in names:
                found[-1].rows.append(words)  # `Panel 2. Close on Ada: she frowns`
                continue
        elif row.numbered and not (waiting or start or split_label(words)):
            if _numbers_a_panel(row, turn):
                found.append(TranscriptTurn(turn.section, _after(turn.panel), turn.paragraph + 1))
            else:
                words = row.whole
        elif waiting and row.numbered and not re.match(r"\d+[.)] ", row.whole):
            words = row.whole
        _add(found, words, start, names, bool(cues))
    return [turn for turn in found if turn.rows]


def _add(
    found: list[TranscriptTurn], row: str, start: TranscriptTurn | None, names: frozenset[str], loosely: bool
) -> None:
    turn = found[-1]
    waiting = bool(turn.label and not turn.rows)
    if not re.search(r"[^\W_]|[.!?…]", row):
        if not waiting:
            found.append(replace(turn.next(), paragraph=turn.paragraph + 1))
    elif re.fullmatch(rf"{ASIDE}|\[\[.*\]\]|\([^)]{{20,}}", row):
        if row.startswith("(") and turn.label and (waiting or (loosely and len(row.split()) < 5)):
            if not waiting:  # a direction between two parts of one speech
                found.append(replace(turn.next(turn.label), guessed=turn.guessed))
        else:
            found += [replace(turn.next(None, row), note=True), turn.next(turn.label if waiting else None)]
    elif not SOUND.sub("", row).strip():
        found += [turn.next(None, row), turn.next()]
    elif start:
        found.append(replace(turn.next(start.label, *start.rows), guessed=start.guessed))
    elif (label := _labelled(row, turn)) and not (waiting and _is_speech_of(turn, label[0], names, loosely)):
        found.append(turn.next(*label))
    else:
        turn.rows.append(row)


def _is_speech_of(waiting: TranscriptTurn, label: str, names: frozenset[str], loosely: bool) -> bool:
    """Whether a row with a colon is the words that a name is waiting for, as under `ADA` or `Caption:`."""
    above, name = name_in(waiting.label or ""), name_in(label)
    return name.lower() not in names and (
        (loosely and above.isupper()) or (kind_of(above) != "speech" and " " in name)
    )


def _rows(text: str) -> list[_TranscriptRow]:
    rows = (_BULLET.sub("", row.strip()) for row in text.split("\n"))
    return [_TranscriptRow(row[number.end() :] if (number := _number(row)) else row, row) for row in rows]


def _number(row: str) -> re.Match[str] | None:
    """The number that starts a row, unless it is part of a speaker's name.

    `2: Hello` is said by somebody called 2, and `2 men: Hello` by two men.
    """
    found = _NUMBER.match(row)
    rest = row[found.end() :] if found else ""
    if not found or rest[:1].islower() or rest.startswith(":"):
        return None
    return None if ":" in found[0] and not (split_label(rest) or is_prose(rest)) else found


def _numbers_a_panel(row: _TranscriptRow, turn: TranscriptTurn) -> bool:
    """`2. Ada opens the door` does; `20 years later` and a list within a speech do not."""
    return bool(re.match(r"\(?\d+[.):/]", row.whole)) and (not turn.label or turn.panel is not None)


def _after(panel: int | None) -> int:
    return 0 if panel is None else panel + 1


def _after_heading(row: str) -> str:
    heading = heading_of(row)
    return heading.rest if heading else row


def _cues(rows: list[_TranscriptRow], names: frozenset[str], labels: int) -> dict[int, TranscriptTurn]:
    """The rows that name a speaker without a colon: `Ada - Hello`, or `ADA` above the speech."""
    shaped: dict[int, tuple[str, str]] = {}
    filled = [index for index, row in enumerate(rows) if row.text and not re.fullmatch(ASIDE, row.text)]
    spoken = -1
    for index, following in zip(filled, [*filled[1:], None], strict=False):
        text = rows[index].text
        if index == spoken or heading_of(text) or is_prose(text):
            continue
        label = split_label(text)
        if label and not label[1]:
            spoken = following or -1
        elif dashed := split_dashed(text):
            shaped[index] = dashed
        elif not label and is_cue(text) and following and _may_be_speech(rows[following], text):
            name = name_in(text)
            if name.isupper() or name.lower() in names or (name.istitle() and following == index + 1):
                shaped[index], spoken = (text, ""), following
    counts = Counter(name_in(label).lower() for label, _ in shaped.values())
    usual = bool(shaped) and (not labels or (len(shaped) > labels and max(counts.values()) > 1))
    cues = {}
    for index, (cue, words) in shaped.items():
        name = speaker_in(cue, names)[0]
        capitals = name.isupper() and not words
        sure = name.lower() in names or (capitals and (rows[index].numbered or kind_of(name) != "speech"))
        repeated = counts[name_in(cue).lower()] > 1
        if (sure and not words) or (usual and (capitals or repeated or 4 * len(shaped) > len(filled))):
            cues[index] = TranscriptTurn(label=cue, rows=[words], guessed=not sure)
    return cues


def _may_be_speech(row: _TranscriptRow, cue: str) -> bool:
    """Whether a row is the words under a name, and not itself a heading or somebody's `Name: words`."""
    heading, label = heading_of(row.text), split_label(row.text)
    if (heading and not heading.rest) or (is_prose(row.text) and not name_in(cue).isupper()):
        return False
    return not (
        label and (name_in(label[0]).isupper() or len(label[0].split()) == 1) and not _is_plain(cue, label)
    )


def _is_plain(cue: str, label: tuple[str, str]) -> bool:
    """Whether a row with a colon is speech under a name, and not a label of its own.

    `Listen: never run` under `ADA` is speech, for a name would be in capitals too.
    """
    return name_in(cue).isupper() and not label[0].isupper() and label[1][:1].islower()


def _labelled(row: str, turn: TranscriptTurn) -> tuple[str, str] | None:
    """A row's label and the rest, unless its few words before the colon continue an unfinished row."""
    label = split_label(row)
    unfinished = turn.label and turn.rows and not ENDED.search(turn.rows[-1])
    return None if label and unfinished and row[0].islower() and 1 < len(label[0].split()) <= 4 else label
