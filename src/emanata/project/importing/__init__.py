"""An edited CSV export, back into its folder.

`rows` says which line a row is about, `cells` what a spreadsheet did to it, and `changes` what a person did.
"""

import codecs
import logging
from pathlib import Path

from emanata.errors import InputError
from emanata.export.formats.csv import ORIGINALS, Subject
from emanata.export.translation import is_unlike, name_of, untranslated
from emanata.project.edits import mark_memory_edits
from emanata.project.folder import Project
from emanata.project.importing.cells import is_garbled, needs_unicode
from emanata.project.importing.changes import Cell, Imported, TableChanges
from emanata.project.importing.rows import HEADINGS, ExportedRow, Index, heading_for, is_export, read_rows
from emanata.recording.table.columns import listed
from emanata.recording.table.sheet import WORKBOOKS
from emanata.script.titles import titled

__all__ = ["Cell", "Imported", "import_into", "is_export"]

log = logging.getLogger(__name__)

_AS_UNICODE = "save it as “CSV UTF-8” or as XLSX"


def import_into(project: Project, table: Path, language: str | None) -> Imported:
    """All of the table's changes are one step of the folder's history."""
    rows = read_rows(table)
    heading = _translators_column(table, rows, language)
    started = project.read()
    script = started.script()
    script.remember()
    named = titled(script)  # its scenes share their lines and panels with the script's
    report, index = Imported(script, language, len(rows)), Index(named)
    changes = TableChanges(report, rows, heading, project.earlier())
    for row in rows:
        try:
            subject = index.find(row)
        except LookupError as error:
            said = row.cells.get(heading or "text", "")
            report.unmatched.append(Cell(row.name, after=said, remark=str(error)))
        else:
            _require_intact(table, row, subject)
            changes.compare(row, subject)
    if len(report.unmatched) == len(rows):
        raise InputError(table, f"no row matches a line in {project.folder}, as in {report.unmatched[0]}")
    changes.apply()
    if report.changed:
        mark_memory_edits(script)
        report.script = project.save(script, started, "import")
    report.script.remember()
    if language:
        report.untranslated = list(untranslated(titled(report.script).scenes, language))
    reworded = [one for one in report.changed if one.column == "text" and is_unlike(one.before, one.after)]
    if 2 * len(reworded) > max(4, len(rows)):
        log.warning(
            "%s replaced most of the words. If it is a translation, undo this and give its language", table
        )
    return report


def _translators_column(table: Path, rows: list[ExportedRow], language: str | None) -> str | None:
    """The heading of a column that was added for the translation, once the table proves fit to import."""
    names = {name for row in rows for name, cell in row.cells.items() if name and cell}
    heading = heading_for(names, language, name_of(language)) if language else None
    stated = next((row.key.language for row in rows if row.key and row.key.language), None)
    if not language and (stated or ORIGINALS["text"] in names):
        code = stated or rows[0].cells.get("language") or "CODE"
        raise InputError(table, f"it was exported for a translation, so give its language: {code}")
    if language and not (heading or {"text", "description"} & rows[0].cells.keys()):
        raise InputError(table, f"it has no column 'text', 'translation' or {language!r} with words in it")
    if language and needs_unicode(language) and not _is_unicode(table):
        raise InputError(table, f"its encoding is not Unicode, so {name_of(language)} is lost; {_AS_UNICODE}")
    if others := sorted(names - {*HEADINGS, heading}):
        log.warning("%s: columns that are not read: %s", table, listed(others))
    return heading


def _is_unicode(table: Path) -> bool:
    if table.suffix.lower() in WORKBOOKS:
        return True
    content = table.read_bytes()
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return is_wide or content.decode(errors="ignore").encode() == content


def _require_intact(table: Path, row: ExportedRow, subject: Subject) -> None:
    """If an encoding has spoilt words that we know, it has spoilt those that were typed too."""
    text = subject.values(None)["text"]
    for cell in (row.cells.get(name, "") for name in ("text", ORIGINALS["text"])):
        if cell and is_garbled(cell, text) and sum(map(str.isalpha, text)):
            raise InputError(table, f"{row.name} has “{cell[:40]}” for “{text[:40]}”; {_AS_UNICODE}")
