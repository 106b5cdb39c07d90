"""Which line each row of an edited export is about."""

import logging
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from emanata.errors import InputError
from emanata.export.formats.csv import COLUMNS, ORIGINALS, Key, Subject
from emanata.recording.table import cells
from emanata.recording.table.columns import column_name, listed
from emanata.recording.table.sheet import WORKBOOKS, read_sheets
from emanata.script import Scene, Script

log = logging.getLogger(__name__)

HEADINGS = (*COLUMNS, *ORIGINALS.values())
_ONLY_OURS = {"speaker_confidence", "score_sentiment", "feeling_confidence", "generated", "corrected", "x0"}
_ID_HEADING = re.compile(
    rb'(?:^|[,;\t|"\xbf\xfe]) *(?:key|line) *(?:[,;\t|"\r]|$)', re.IGNORECASE | re.MULTILINE
)


@dataclass(frozen=True, eq=False)
class ExportedRow:
    """A row of an edited export."""

    name: str
    """As a person finds it in the file."""
    cells: dict[str, str]
    key: Key | None
    overflows: bool


def read_rows(table: Path) -> list[ExportedRow]:
    if table.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(table, "save it as XLSX or CSV")
    sheets = read_sheets(table, HEADINGS)
    usable = [sheet for sheet in sheets if {"key", "line"} & {*sheet.columns}]
    if not usable:
        has = listed([name for name in sheets[0].columns if name]) if sheets else "nothing"
        raise InputError(table, f"an export has the column 'key', or 'scene' and 'line'; this has {has}")
    if others := [str(sheet.title) for sheet in sheets if sheet not in usable]:
        log.warning("%s: sheets without a column 'key' or 'line' are not read: %s", table, listed(others))
    rows = [
        ExportedRow(
            f"{sheet.title}, " * (len(usable) > 1) + f"row {row.line}",
            row.cells,
            Key.read(row.cells.get("key", "")),
            row.overflows,
        )
        for sheet in usable
        for row in sheet.rows
    ]
    if not rows:
        raise InputError(table, "the table has no rows")
    return rows


def is_export(table: Path, scene_ids: list[str]) -> bool:
    """Whether a table is one of our CSV exports.

    A play's own table may have scenes and lines too, but not our keys, our scores or a folder's ids.
    """
    if table.suffix.lower() not in (".csv", ".tsv", *WORKBOOKS):
        return False
    with suppress(InputError, OSError):  # whoever reads it next says why it cannot be read
        ids = set(map(_loosely, scene_ids))
        for sheet in read_sheets(table, HEADINGS) if _may_be_export(table) else ():
            has_ids = {"scene", "line"} <= {*sheet.columns}
            for row in sheet.rows[:20]:
                is_held = has_ids and _loosely(row.cells.get("scene", "")) in ids
                if (
                    Key.read(row.cells.get("key", ""))
                    or is_held
                    or (has_ids and _ONLY_OURS & {*sheet.columns})
                ):
                    return True
    return False


def _may_be_export(table: Path) -> bool:
    """A quick check of the headings, which spares a long clip table a second reading."""
    if table.suffix.lower() in WORKBOOKS:
        return True
    with table.open("rb") as file:
        return bool(_ID_HEADING.search(file.read(4096).replace(b"\0", b"")))


class Index:
    """A script's lines and panels, by all that a row may say of them."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self._by_content: dict[str, list[Subject]] = defaultdict(list)
        self._by_id: dict[str, Subject] = {}
        self._scenes: dict[object, list[Scene]] = defaultdict(list)
        self._within: dict[str, list[Subject]] = {}
        for scene in script.scenes:
            lines = [Subject(scene, line, line.panel) for line in scene.lines]
            self._within[scene.id] = lines + [Subject(scene, None, at) for at in range(len(scene.panels))]
            for subject in self._within[scene.id]:
                self._by_content[subject.by(scene.digest or scene.id)].append(subject)
                self._by_id[subject.by(scene.id)] = subject
            page = "" if scene.page is None else _loosely(str(scene.page))
            for name in (("id", scene.id), ("like", _loosely(scene.id)), (scene.source.name, page)):
                self._scenes[name].append(scene)

    def find(self, row: ExportedRow) -> Subject:
        """Raises `LookupError` with the reason if there is none."""
        if row.overflows:
            raise LookupError("it has more cells than the header; put quotes around the text")
        if not row.key:
            return self._by_cells(row.cells)
        alike, named = self._by_content.get(row.key.by_content, []), self._by_id.get(row.key.by_id)
        subject = alike[0] if len(alike) == 1 else named
        if subject is None:
            raise LookupError("the script no longer has its line, or it is from another book")
        if subject not in alike and not _says_the_same(subject, row.key):
            raise LookupError(f"{subject.scene.id} is now another page or recording, or reads differently")
        stated = _loosely(row.cells.get("line", ""))
        if subject.line and stated.isdecimal() and stated != _loosely(subject.line.id):
            raise LookupError(f"its key is that of line {subject.line.id}, and its id is {stated}")
        return subject

    def _by_cells(self, row: dict[str, str]) -> Subject:
        scene = self._scene(row)
        within, line, panel = self._within[scene.id], row.get("line", ""), row.get("panel", "")
        if not line:
            found = [one for one in within if not one.line and _loosely(panel) == str(one.panel)]
        else:
            lines = [(one, one.line.id) for one in within if one.line]
            found = [one for one, id in lines if id == line]
            found = found or [one for one, id in lines if _loosely(id) == _loosely(line)]
        if len(found) != 1:
            raise LookupError(f"{scene.id} has no line with the id {line!r}" if line else "it names no line")
        return found[0]

    def _scene(self, row: dict[str, str]) -> Scene:
        """An id that has become a date is made up for by the source's name."""
        id, source = row.get("scene", ""), PurePosixPath(row.get("source", "").removeprefix("'")).name
        names = [("id", id), ("like", _loosely(id)), (source, _loosely(row.get("page", "")))]
        for name in names:
            if len(self._scenes.get(name, ())) == 1:
                return self._scenes[name][0]
        if "scene" not in row and len(self._script.scenes) == 1:
            return self._script.scenes[0]
        if ("like", _loosely(id)) in self._scenes:
            raise LookupError(f"several scenes have an id that a spreadsheet would make into {id!r}")
        raise LookupError(f"the script has no scene {id!r}" if id else "it names no scene")


def heading_for(names: set[str], language: str, language_name: str) -> str | None:
    """The column that a translator added for a language, such as `translation`, `fr` or `text (French)`."""
    own = {column_name(one) for one in (language, language.partition("-")[0], language_name)}

    def rest(name: str) -> str:
        return name.replace("translation", "").replace("translated", "").replace("text", "").strip("_()[]:.-")

    found = sorted(name for name in names - {*HEADINGS} if name and rest(name) in (*own, ""))
    return max(found, key=lambda name: bool(rest(name)), default=None)


def _says_the_same(subject: Subject, key: Key) -> bool:
    if not (line := subject.line):
        return key.had("description", subject.values(None)["description"])
    return any(key.had("text", one.text) for one in (line, line.read_as, line.replaced) if one)


def _loosely(id: str) -> str:
    """An id in a form that is the same for `007`, `7` and `7,00`."""
    id = id.removeprefix("'")
    with suppress(ValueError):
        return f"{cells.number(id):.15g}"
    return id.casefold()
