"""A clip table's rows, typed and checked."""

import logging
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from emanata.errors import InputError
from emanata.recording.table import cells
from emanata.recording.table.columns import OURS, Columns, checked, find_columns, is_mmsa, listed
from emanata.recording.table.faults import Fault, refuse_rows, some
from emanata.recording.table.margins import without_margins
from emanata.recording.table.sheet import SheetRow, read_headings, read_sheet
from emanata.script import EMOTIONS, Emotion

log = logging.getLogger(__name__)

MMSA_TABLE, MMSA_CLIPS = "label.csv", "Raw"

_Value = TypeVar("_Value")


@dataclass
class Row:
    number: int
    """From 0, not counting the header, blank rows, units or totals."""
    file: Path | None = None
    text: str | None = None
    start: float | None = None
    end: float | None = None
    speaker: str | None = None
    video: str | None = None
    split: str | None = None
    """train, valid or test."""
    emotion: cells.Label | None = None
    emotions: dict[Emotion, float] = field(default_factory=dict)
    """The cells that are filled in. An emotion is present above 0."""
    sentiment: float | None = None
    extra: dict[str, str] = field(default_factory=dict)
    """The other columns."""
    written: dict[str, str] = field(default_factory=dict, repr=False, compare=False)
    """Every cell as it is written, with our columns under our names."""
    line: int | None = field(default=None, compare=False)
    """Where it starts in the file, from 1."""
    graded: bool = field(default=False, compare=False)
    """Whether its table gives emotions as intensities, as some row of it does with a number above 1."""


def is_clip_table(path: Path) -> bool:
    if path.is_dir():
        return (path / MMSA_TABLE).is_file() and (path / MMSA_CLIPS).is_dir()
    return path.suffix.lower() in (".csv", ".tsv")


def table_file(path: Path) -> Path:
    """The CSV itself, where `path` may be an MMSA folder."""
    return (path / MMSA_TABLE if path.is_dir() else path).absolute()


def load_table(
    path: Path, *, labels: bool = True, columns: Columns | None = None, also: Collection[str] = ()
) -> list[Row]:
    """Every row, or an `InputError` that names the bad ones. `labels=False` skips labels and split.

    `columns` gives the table's heading for any of ours, as in `{"text": "Utterance"}`. `also` names
    other columns that the caller will read.
    """
    table = table_file(path)
    sheet = _utterance_rows(table, checked(columns), also)
    times = (row.cells.get(name, "") for row in sheet for name in ("start", "end"))
    decimal = cells.decimal_mark(times, sheet[0].separator)
    readers = [_RowReader(number, source, table.parent, decimal) for number, source in enumerate(sheet)]
    rows = [reader.row(labels) for reader in readers]
    refuse_rows(path, [fault for reader in readers for fault in reader.faults])
    graded = any(intensity > 1 for row in rows for intensity in row.emotions.values())
    for row in rows:
        row.graded = graded
    _warn_of_lost_text(path, sheet)
    _warn_of_empty_rows(path, sheet, rows)
    _warn_of_respelt_speakers(path, rows)
    if labels and any(row.cells.get("sentiment", "").casefold() in cells.POLARITIES for row in sheet):
        log.warning("%s: sentiment in words is read as -1, 0 and 1, so only its sign can be trusted", path)
    return rows


def columns_by_table(paths: Sequence[Path], columns: Columns | None) -> dict[Path, Columns]:
    """One mapping may serve several tables. Each gets the part that names its own headings."""
    given = checked(columns)
    if len(paths) < 2 or not given:
        return dict.fromkeys(paths, given)
    own: dict[Path, Columns] = {}
    for path in paths:
        try:
            names = read_headings(table_file(path), given)
        except InputError:  # the heading of its text or file is not the one given
            names = read_headings(
                table_file(path), {o: t for o, t in given.items() if o not in ("file", "text")}
            )
        own[path] = {ours: theirs for ours, theirs in given.items() if theirs in ("", *names)}
    if unused := [theirs for ours, theirs in given.items() if all(ours not in one for one in own.values())]:
        raise InputError(", ".join(map(str, paths)), f"none has a column {unused[0]!r}")
    return own


def _utterance_rows(table: Path, given: Columns, also: Collection[str]) -> list[SheetRow]:
    """The rows between the margins, with their cells under our names."""
    names, sheet = read_sheet(table, given)
    found = find_columns(table, names, [row.cells for row in sheet], given)
    has_clips = is_mmsa(names, given) and (table.parent / MMSA_CLIPS).is_dir()
    if renamed := [f"{theirs!r} as {ours}" for ours, theirs in found.items() if theirs != ours]:
        log.info("%s: reading %s", table, ", ".join(renamed))
    used = {"", *also, *found.values(), *["clip_id"] * has_clips}
    if unused := [name for name in names if name not in used]:
        log.info("%s: columns that are not read: %s", table, listed(unused))

    keys = [(name, name) for name in names if name not in (*OURS, *found.values())] + list(found.items())
    keys.sort(key=lambda pair: names.index(pair[1]))
    ours = [replace(row, cells={key: row.cells.get(name, "") for key, name in keys}) for row in sheet]
    rows, originals = without_margins(table, ours), {row.line: row.cells for row in sheet}
    for row in rows:  # their headings stay too, to group rows by
        row.cells.update({name: cell for name, cell in originals[row.line].items() if name not in OURS})
        if has_clips:
            row.cells["file"] = f"{MMSA_CLIPS}/{row.cells.get('video_id')}/{row.cells['clip_id']}.mp4"
    return rows


def _warn_of_empty_rows(path: Path, sheet: list[SheetRow], rows: list[Row]) -> None:
    if empty := [source.line for source, row in zip(sheet, rows, strict=True) if not (row.file or row.text)]:
        log.warning(
            "%s: %d of its rows cannot be scored, for want of a file or a text: line %s",
            path,
            len(empty),
            some(empty),
        )


def _warn_of_lost_text(path: Path, sheet: list[SheetRow]) -> None:
    """Published sets have such rows, so they do not cost the whole table."""
    if lost := [row.line for row in sheet if cells.is_formula_error(row.cells.get("text", ""))]:
        log.warning(
            "%s: a spreadsheet's error stands for the text of %d of its rows, first on line %d; "
            "they are read without text",
            path,
            len(lost),
            lost[0],
        )


def _warn_of_respelt_speakers(path: Path, rows: list[Row]) -> None:
    """They are not joined, since corpora have ids that differ only in case."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(row.speaker for row in rows if row.speaker):
        first = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if first != name:
            log.warning("%s: the speakers %r and %r are taken for two people", path, first, name)
            return


class _RowReader:
    """Reads all of a row's cells, collecting what is wrong with them."""

    def __init__(self, number: int, source: SheetRow, folder: Path, decimal: str | None) -> None:
        self._number, self._line, self._cells = number, source.line, source.cells
        self._seconds, self._file = (
            partial(cells.seconds, decimal=decimal),
            partial(cells.file, folder=folder),
        )
        self.faults: list[Fault] = []
        if source.overflows:
            self._fault("overflow", "more cells than the header has; put quotes around the text")

    def row(self, labels: bool) -> Row:
        row = Row(
            self._number,
            file=self._read("file", self._file),
            text=self._read("text", cells.words, is_unknown=cells.is_formula_error) or None,
            start=self._read("start", self._seconds),
            end=self._read("end", self._seconds),
            speaker=self._read("speaker", cells.words),
            video=self._read("video", cells.words),
            extra={name: cell for name, cell in self._cells.items() if name and name not in OURS},
            written=self._cells,
            line=self._line,
        )
        if row.start is not None and row.end is not None and row.end < row.start:
            self._fault("order", f"end ({row.end:g}) is before start ({row.start:g})")
        if labels:
            row.split = self._read("split", cells.split)
            row.emotion = self._read("emotion", cells.emotion)
            row.sentiment = self._read("sentiment", cells.sentiment)
            found = {name: self._read(name, cells.intensity) for name in EMOTIONS}
            row.emotions = {name: value for name, value in found.items() if value is not None}
        return row

    def _read(
        self,
        column: str,
        parse: Callable[[str], _Value],
        is_unknown: Callable[[str], bool] = cells.is_unknown,
    ) -> _Value | None:
        cell = self._cells.get(column, "")
        try:
            return None if is_unknown(cell) else parse(cell)
        except ValueError as error:
            self._fault(f"{column} {error}", f"{column} {cell[:200]!r} {error}", cell[:200])
            return None

    def _fault(self, kind: str, words: str, value: str | None = None) -> None:
        self.faults.append(Fault(self._number, kind, words, self._line, value))
