"""Columns of clip tables as labels. Every table is checked before any clip is opened."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from emanata.emotion.codebook.definition import Definition, Value, truth
from emanata.emotion.utterances import LineInScene, table_utterances
from emanata.errors import EmanataError, InputError
from emanata.recording.table import Columns, Row, cells, columns_by_table, load_table
from emanata.recording.table.columns import OURS, column_name, listed
from emanata.recording.table.faults import Fault, refuse_rows

log = logging.getLogger(__name__)

AS_CLASSES = ":classes"
MOSTLY_NUMBERS = 0.8  # in such a column, a word is a slip and not a class

_Parsed = TypeVar("_Parsed")


@dataclass(frozen=True)
class LabelColumn:
    name: str
    heading: str
    as_classes: bool
    """Its numbers are codes."""


@dataclass(frozen=True)
class Tables:
    """The rows of some clip tables, and the columns of them that are labels."""

    rows: dict[Path, list[Row]]
    labels: list[LabelColumn]

    @classmethod
    def load(cls, paths: Sequence[Path], labels: Sequence[str], columns: Columns | None) -> Self:
        """`columns` may give a heading for a label, as for one of our own columns."""
        given = {column_name(ours): theirs for ours, theirs in (columns or {}).items()}
        found: dict[str, LabelColumn] = {}
        for label in labels:
            name = label.removesuffix(AS_CLASSES).strip()
            if not (key := column_name(name)):
                raise EmanataError("--label needs the heading of a column")
            heading = key if key in OURS else column_name(given.get(key, name))
            found.setdefault(
                key, LabelColumn(name, heading, label.endswith(AS_CLASSES) or key in ("speaker", "video"))
            )
        ours = {name: theirs for name, theirs in given.items() if name in OURS or name not in found}
        paths = list({path.resolve(): path for path in paths}.values())
        headings = [label.heading for label in found.values()]
        rows = {path: _rows(path, own, headings) for path, own in columns_by_table(paths, ours).items()}
        tables = cls(rows, list(found.values()))
        for column in tables.labels:
            tables._require_column(column)
        return tables

    @property
    def names(self) -> str:
        return ", ".join(map(str, self.rows))

    def only(self, is_wanted: Callable[[Row], bool]) -> Self:
        return replace(self, rows={path: list(filter(is_wanted, own)) for path, own in self.rows.items()})

    def values(self, label: LabelColumn, known: Definition | None = None) -> dict[tuple[str, int], Value]:
        """The label's values by table and row number. A `known` label says how they are spelt."""
        written = {
            (path, row.number): (row, row.written.get(label.heading, ""))
            for path, own in self.rows.items()
            for row in own
        }
        has_plus = any(cell == "+" for _, cell in written.values())  # then a minus is a class too
        filled = {
            place: (row, cell)
            for place, (row, cell) in written.items()
            if not cells.is_unknown(cell) or (has_plus and cell == "-")
        }
        parse = _parser([cell for _, cell in filled.values()], label, known)
        values = {}
        faults: dict[Path, list[Fault]] = defaultdict(list)
        for (path, number), (row, cell) in filled.items():
            values[str(path), number] = _parsed(row, label.name, cell, parse, faults[path])
        for path, own in faults.items():
            refuse_rows(path, own)
        return {place: value for place, value in values.items() if value is not None}

    def utterances(self, labelled: set[tuple[str, int]]) -> list[LineInScene]:
        """The labelled rows, and the others of their videos, which are their context as in `feel`."""
        found = []
        for path, rows in self.rows.items():
            wanted = {_setting(row) for row in rows if (str(path), row.number) in labelled}
            found += table_utterances(path, [row for row in rows if _setting(row) in wanted])
        return found

    def _require_column(self, label: LabelColumn) -> None:
        lacking = [path for path, rows in self.rows.items() if label.heading not in rows[0].written]
        if len(lacking) == len(self.rows):
            has = listed(
                list(dict.fromkeys(name for rows in self.rows.values() for name in rows[0].written if name))
            )
            raise InputError(self.names, f"there is no column {label.heading!r}; the columns are {has}")
        for path in lacking:
            log.warning("%s: has no column %r, so it plays no part in that label", path, label.heading)


def place(utterance: LineInScene) -> tuple[str, int]:
    """Its table and row number."""
    return utterance.table, int(utterance.line.id)


def _setting(row: Row) -> object:
    return row.video or row.file or row.number


def _rows(path: Path, columns: Columns, headings: list[str]) -> list[Row]:
    """A table's emotions and sentiment are not checked, since a user's label may go by those names."""
    rows = load_table(path, labels=False, columns=columns, also=headings)
    faults: list[Fault] = []
    for row in rows:
        if not cells.is_unknown(cell := row.written.get("split", "")):
            row.split = _parsed(row, "split", cell, cells.split, faults)
    refuse_rows(path, faults)
    return rows


def _parsed(
    row: Row, name: str, cell: str, parse: Callable[[str], _Parsed], faults: list[Fault]
) -> _Parsed | None:
    try:
        return parse(cell)
    except ValueError as error:
        faults.append(Fault(row.number, str(error), f"{name} {cell[:200]!r} {error}", row.line, cell[:200]))
        return None


def _parser(texts: list[str], label: LabelColumn, known: Definition | None) -> Callable[[str], Value]:
    """Spellings of one class, such as `Yes`, `TRUE` and `1`, all become the commonest of them."""
    numbers = [number for text in texts if (number := _number(text)) is not None]
    is_numeric = len(numbers) >= MOSTLY_NUMBERS * len(texts) and len(set(numbers)) > 2
    if known.kind == "number" if known else is_numeric and not label.as_classes:
        return partial(cells.plain_number, decimal=cells.decimal_among(texts))
    read: Callable[[str], Value] = cells.number if len(numbers) == len(texts) else str
    # Among other classes, "T" or "1" may be a code, and two speakers' ids may differ only in case.
    is_flag = all(truth(read(text)) is not None for text in set(texts)) if not known else known.kind == "flag"

    def key(value: Value) -> object:
        if is_flag and truth(value) is not None:
            return truth(value)
        if not isinstance(value, str) or label.heading in ("speaker", "video"):
            return value
        return value.casefold() if (number := _number(value)) is None else number

    spellings: dict[object, Value] = {}
    for value in (
        *(known.classes if known else ()),
        *(_tidy(read(text)) for text, _ in Counter(texts).most_common()),
    ):
        spellings.setdefault(key(value), value)
    return lambda cell: spellings[key(cells.words(cell) if read is str else read(cell))]


def _tidy(value: Value) -> Value:
    with suppress(ValueError):  # a spreadsheet's error is refused with its row
        return cells.words(value) if isinstance(value, str) else value
    return value


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return cells.number(text)
    return None
