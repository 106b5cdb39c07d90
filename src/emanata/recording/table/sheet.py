"""A CSV's header and rows, whichever separator it uses and whatever stands above the header."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import multimode

from emanata.errors import InputError
from emanata.files import read_text
from emanata.recording.table.cells import LABELS

SEPARATORS = ",;\t|"
HEADER_WITHIN = 20  # lines


@dataclass(frozen=True)
class SheetRow:
    line: int
    """Where it starts in the file, from 1."""
    cells: dict[str, str]
    overflows: bool
    """It has more cells than the header."""
    separator: str


def read_sheet(path: Path) -> tuple[list[str], list[SheetRow]]:
    """The column names, in lower case, and the rows that are not blank."""
    lines = io.StringIO(read_text(path)).readlines()
    top, separator, columns = _header(path, lines)
    for name, count in Counter(filter(None, columns)).items():
        if count > 1:
            raise InputError(path, f"{count} columns are named {name!r}")
    records = [
        (line, cells)
        for line, cells in _records(path, lines, top + 1, separator)
        if any(cells) and list(map(_column_name, cells)) != columns  # joined files repeat their header
    ]
    if not records:
        raise InputError(path, "the table has no rows")
    # Some programs end every row with a separator. In the odd row, a spare cell means that the rest slipped.
    width = max(len(columns), min(multimode(len(cells) for _, cells in records)))
    rows = []
    for line, cells in records:
        overflows = len(cells) > width or any(cells[len(columns) :])
        rows.append(SheetRow(line, dict(zip(columns, cells, strict=False)), overflows, separator))
    return columns, rows


def _header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for top, line in enumerate(lines[:HEADER_WITHIN]):
        for separator in sorted(SEPARATORS, key=lambda separator: -line.count(separator)):
            cells = next(csv.reader([line[:65536]], delimiter=separator, skipinitialspace=True))
            columns = list(map(_column_name, cells))
            if "file" in columns or "text" in columns:
                return top, separator, columns
    raise InputError(path, "a clip table needs a header row with a column named 'file' or 'text'")


def _column_name(cell: str) -> str:
    name = "_".join(cell.casefold().split())
    return LABELS[name] if LABELS.get(name, "neutral") != "neutral" else name


def _records(path: Path, lines: list[str], skip: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    # Read loosely, an unclosed quote swallows the rows below it. Read strictly, `"Hi," I said` is an error.
    reader = csv.reader(lines[skip:], delimiter=separator, skipinitialspace=True)
    first = skip
    try:
        for cells in reader:
            last = skip + reader.line_num
            if last - first > 1:
                next(csv.reader(lines[first:last], delimiter=separator, skipinitialspace=True, strict=True))
            yield first + 1, [cell.strip() for cell in cells]
            first = last
    except csv.Error as error:
        raise InputError(path, f"line {first + 1}: a quote is not closed, or a cell is too long") from error
