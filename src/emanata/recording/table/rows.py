"""A clip table's rows, typed and checked."""

import logging
import os
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from emanata.errors import InputError
from emanata.recording.table import cells
from emanata.recording.table.margins import without_margins
from emanata.recording.table.sheet import SheetRow, read_sheet
from emanata.script import EMOTIONS, Emotion

log = logging.getLogger(__name__)

MMSA_TABLE, MMSA_CLIPS = "label.csv", "Raw"

_MMSA_COLUMNS = {"video": "video_id", "sentiment": "label", "split": "mode"}
_COLUMNS = {"file", "text", "start", "end", "speaker", "video", "split", "emotion", "sentiment", *EMOTIONS}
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


def is_clip_table(path: Path) -> bool:
    if path.is_dir():
        return (path / MMSA_TABLE).is_file() and (path / MMSA_CLIPS).is_dir()
    return path.suffix.lower() in (".csv", ".tsv")


def table_file(path: Path) -> Path:
    """The CSV itself, where `path` may be an MMSA folder."""
    return (path / MMSA_TABLE if path.is_dir() else path).absolute()


def load_table(path: Path, *, labels: bool = True) -> list[Row]:
    """Every row, or an `InputError` that lists each bad one. `labels=False` skips labels and split."""
    table = table_file(path)
    columns, sheet = read_sheet(table)
    sheet = without_margins(table, sheet)
    if "file" not in columns and {"video_id", "clip_id"} <= set(columns):
        has_clips = (table.parent / MMSA_CLIPS).is_dir()
        for row in sheet:
            _rename_mmsa(row.cells, has_clips)
    times = (row.cells.get(name, "") for row in sheet for name in ("start", "end"))
    decimal = cells.decimal_mark(times, sheet[0].separator)
    rows, faults = [], []
    for number, source in enumerate(sheet):
        reader = _RowReader(source, table.parent, decimal)
        rows.append(reader.row(number, labels))
        if reader.faults:
            faults.append(f"row {number} (line {source.line}): {'; '.join(reader.faults)}")
    refuse_rows(path, faults)
    _warn_of_lost_text(path, sheet)
    _warn_of_respelt_speakers(path, rows)
    return rows


def refuse_rows(path: Path, faults: list[str]) -> None:
    if len(faults) > 1:
        raise InputError(path, "\n  ".join([f"{len(faults)} rows cannot be used:", *faults]))
    if faults:
        raise InputError(path, faults[0])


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


def _rename_mmsa(row: dict[str, str], has_clips: bool) -> None:
    if has_clips:
        row["file"] = f"{MMSA_CLIPS}/{row.get('video_id')}/{row.get('clip_id')}.mp4"
    for ours, theirs in _MMSA_COLUMNS.items():
        row.setdefault(ours, row.pop(theirs, ""))


class _RowReader:
    """Reads all of a row's cells, collecting what is wrong with them."""

    def __init__(self, source: SheetRow, folder: Path, decimal: str | None) -> None:
        self._cells, self._folder = source.cells, folder
        self._seconds = partial(cells.seconds, decimal=decimal)
        self.faults = ["more cells than the header has; put quotes around the text"] * source.overflows

    def row(self, number: int, labels: bool) -> Row:
        row = Row(
            number,
            file=self._read("file", self._file),
            text=self._read("text", cells.words, is_unknown=cells.is_formula_error) or None,
            start=self._read("start", self._seconds),
            end=self._read("end", self._seconds),
            speaker=self._read("speaker", cells.words),
            video=self._read("video", cells.words),
            extra={name: cell for name, cell in self._cells.items() if name and name not in _COLUMNS},
        )
        if row.start is not None and row.end is not None and row.end < row.start:
            self.faults.append(f"end ({row.end:g}) is before start ({row.start:g})")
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
            self.faults.append(f"{column} {cell[:200]!r} {error}")
            return None

    def _file(self, cell: str) -> Path:
        path = os.path.normpath(self._folder / cell.replace("\\", "/"))
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            raise ValueError("does not exist")
        return Path(path)
