"""A table's header and rows, whichever separator it uses and whatever stands above the header."""

import csv
import io
import logging
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import multimode

from emanata.errors import InputError
from emanata.files import MAX_TEXT_BYTES, read_text, require_file
from emanata.recording.table.cells import TIME_UNIT, TIME_WITH_UNIT
from emanata.recording.table.columns import Columns, candidates, column_name, listed
from emanata.script import EMOTIONS

log = logging.getLogger(__name__)

SEPARATORS = ",;\t|"
HEADER_WITHIN = 20  # lines
MAX_LINES = 500_000
MAX_LINE_CHARACTERS = 1_000_000
MAX_COLUMNS = 200  # of a workbook
WORKBOOKS = (".xlsx", ".xlsm")

_NO_CONTENT = re.compile(r"(sep=|```\w*)?\W*")
_TAB_CELL = r'(?: *"(?:[^"]++|"")*+" *|[^"\t\n]*+)'
_WELL_QUOTED = re.compile(rf"{_TAB_CELL}(?:[\t\n]{_TAB_CELL})*+")


@dataclass(frozen=True)
class SheetRow:
    """A row's cells by heading, as text."""

    line: int
    """Where it starts in the file, from 1."""
    cells: dict[str, str]
    overflows: bool
    """It has more cells than the header."""
    separator: str


@dataclass(frozen=True)
class Sheet:
    """A CSV file, or one sheet of a workbook."""

    title: str | None
    """Its name in a workbook."""
    columns: list[str]
    rows: list[SheetRow]


def read_headings(path: Path, given: Columns) -> list[str]:
    return _header(path, _lines(path), given)[2]


def read_sheet(path: Path, given: Columns) -> tuple[list[str], list[SheetRow]]:
    """The column names, in lower case, and the rows that are not blank."""
    lines = _lines(path)
    return _below(path, lines, *_header(path, lines, given), given)


def read_sheets(path: Path, known: Collection[str]) -> list[Sheet]:
    """A CSV, or each sheet of a workbook, under the row that has most of the `known` headings."""

    def likeness(names: list[str]) -> int:
        return len({*names} & {*known})

    if path.suffix.lower() in WORKBOOKS:
        return [_sheet(path, title, rows, likeness) for title, rows in _workbook(path) if any(map(any, rows))]
    lines = _lines(path)
    top, separator, columns = max(_readings(path, lines), key=lambda reading: likeness(reading[2]))
    return [
        Sheet(None, columns, _below(path, lines, top, separator, columns, {})[1] if likeness(columns) else [])
    ]


def _workbook(path: Path) -> list[tuple[str, list[list[str]]]]:
    """Each sheet's name and cells. Rows that a filter hides count too."""
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    require_file(path, MAX_TEXT_BYTES)
    sheets = []
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of styles that it drops
            if sum(one.file_size for one in zipfile.ZipFile(file).infolist()) > 4 * MAX_TEXT_BYTES:
                raise InputError(path, f"it unpacks to more than the limit of {4 * MAX_TEXT_BYTES >> 20} MB")
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                rows = []
                for number, row in enumerate(sheet.iter_rows(max_col=MAX_COLUMNS, values_only=True), 1):
                    cells = [
                        "" if cell is None else unescape(str(cell)).replace("\r", "").strip() for cell in row
                    ]
                    if number > MAX_LINES and any(cells):
                        raise InputError(path, f"{sheet.title} has more rows than the limit of {MAX_LINES:,}")
                    while cells and not cells[-1]:
                        cells.pop()
                    rows.append(cells)
                sheets.append((sheet.title, rows))
    except (InputError, OSError):
        raise
    except Exception:  # a damaged part can fail in any way
        raise InputError(path, "not an XLSX workbook, or it is damaged or has a password") from None
    return sheets


def _sheet(path: Path, title: str, rows: list[list[str]], likeness: Callable[[list[str]], int]) -> Sheet:
    headings = [list(map(column_name, row)) for row in rows[:HEADER_WITHIN]]
    columns = max(headings, key=likeness)
    if not likeness(columns):
        return Sheet(title, columns, [])
    _require_distinct(path, columns)
    below = [
        SheetRow(number, dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False)), False, ",")
        for number, cells in enumerate(rows, 1)
        if number > headings.index(columns) + 1 and any(cells) and list(map(column_name, cells)) != columns
    ]
    return Sheet(title, columns, below)


def _require_distinct(path: Path, columns: list[str]) -> None:
    for name, count in Counter(filter(None, columns)).items():
        if count > 1:
            raise InputError(path, f"{count} columns are named {name!r}")


def _below(
    path: Path, lines: list[str], top: int, separator: str, columns: list[str], given: Columns
) -> tuple[list[str], list[SheetRow]]:
    if above := [number for number, line in enumerate(lines[:top], 1) if not _NO_CONTENT.fullmatch(line)]:
        log.warning("%s: what stands above the header, from line %d, is taken for a title", path, above[0])
    _require_distinct(path, columns)
    for time in filter(None, map(TIME_WITH_UNIT.fullmatch, columns)):
        if TIME_UNIT.fullmatch(time[2]) and time[1] not in (*columns, *given):
            raise InputError(path, f"{time[1]} is in {time[2]}; give it in seconds")
    records = [
        (line, cells)
        for line, cells in _records(path, lines, top + 1, separator)
        if any(cells) and list(map(column_name, cells)) != columns  # joined files repeat their header
    ]
    if not records:
        raise InputError(path, "the table has no rows")
    # Some programs end every row with a separator. In the odd row, a spare cell means that the rest slipped.
    width = max(len(columns), min(multimode(len(cells) for _, cells in records)))
    rows = []
    for line, cells in records:
        overflows = len(cells) > width or any(cells[len(columns) :])
        rows.append(SheetRow(line, dict(zip(columns, cells, strict=False)), overflows, separator))
    unheaded = [index for index, name in enumerate(columns) if not name]
    if filled := [
        index + 1 for index in unheaded if any(any(cells[index : index + 1]) for _, cells in records)
    ]:
        log.info("%s: column %d has no heading, and is not used", path, filled[0])
    return columns, rows


def _lines(path: Path) -> list[str]:
    text = read_text(path)
    if (count := text.count("\n")) > MAX_LINES:
        raise InputError(path, f"the table has {count:,} lines; the limit is {MAX_LINES:,}")
    lines = io.StringIO(text).readlines()
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(
                path, f"line {number} is longer than the limit of {MAX_LINE_CHARACTERS:,} characters"
            )
    return lines


def _readings(path: Path, lines: list[str]) -> list[tuple[int, str, list[str]]]:
    """Each line that may be the header, with each separator, and the names that it would then give."""
    separators = "\t" + SEPARATORS if path.suffix.lower() == ".tsv" else SEPARATORS
    readings = []
    for top, line in enumerate(lines[:HEADER_WITHIN]):
        for separator in sorted(separators, key=lambda separator: -line.count(separator)):
            cells = next(csv.reader([line[:65536]], delimiter=separator, skipinitialspace=True))
            readings.append((top, separator, list(map(column_name, cells))))
    return readings


def _header(path: Path, lines: list[str], given: Columns) -> tuple[int, str, list[str]]:
    """The line that names the most columns, since a title such as "Transcript" may name one."""
    readings = _readings(path, lines)

    def likeness(reading: tuple[int, str, list[str]]) -> tuple[bool, int, bool]:
        names = reading[2]
        found = candidates(names, given).keys() - set(EMOTIONS)  # those are also what cells say
        return bool(found & {"file", "text"}), len(found), "file" in names or "text" in names

    if not likeness(best := max(readings, key=likeness))[0]:
        names = max(readings, key=lambda reading: sum(map(bool, reading[2])))[2]
        wanted = " or ".join(repr(given.get(ours) or ours) for ours in ("file", "text"))
        raise InputError(
            path,
            f"a clip table needs a header row with a column named {wanted}, and this has {listed(names)}. "
            "Name the one to read with --column text=HEADING or --column file=HEADING",
        )
    return best


def _quotes_are_text(lines: list[str]) -> bool:
    """Whether quotation marks are part of the cells, and not CSV quoting.

    Many programs write tabs between cells and quote nothing. Spreadsheets double each quote in a cell.
    """
    if all(map(_WELL_QUOTED.fullmatch, lines)):
        return False
    is_even = len({line.count("\t") for line in lines if line.strip()}) == 1
    return is_even or not _WELL_QUOTED.fullmatch("".join(lines))  # else a cell holds a line break


def _records(path: Path, lines: list[str], skip: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator == "\t" and _quotes_are_text(lines[skip - 1 :]):
        for number, line in enumerate(lines[skip:], skip + 1):
            yield number, [cell.strip() for cell in line.split("\t")]
        return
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
