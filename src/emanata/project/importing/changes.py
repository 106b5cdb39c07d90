"""Putting the cells that a person changed into the script, and reporting what was and was not imported.

A cell counts as changed if it differs both from the script and from what was exported, which the row's key
records. Where the key is gone, or the script has changed since, the folder's history says what is old.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from emanata.export.formats.csv import FIELDS, ORIGINALS, TRANSLATED, Subject
from emanata.export.translation import name_of, quoted
from emanata.project.edition import Edition
from emanata.project.importing.cells import has_become_date, is_same, parsed, restored, unguarded
from emanata.project.importing.rows import ExportedRow
from emanata.recording.table.cells import decimal_mark
from emanata.script import Feeling, Line, Panel, Scene, Script, storage
from emanata.script.cast import resolve
from emanata.script.table import CORNERS
from emanata.script.titles import place

_OF_PANELS = ("description", TRANSLATED["description"])
_SOURCE = {theirs: ours for ours, theirs in TRANSLATED.items()}
_FEELING = {"feeling": "top", "score_sentiment": "sentiment"}
_CAN_BE_EMPTY = ("speaker", "description")
_OLDER = "the script had these words or this value before, and has been changed since"


@dataclass(frozen=True)
class Cell:
    """A cell that differs from the script."""

    row: str
    """As the table numbers it, such as `row 7`."""
    place: str | None = None
    """The line or panel that the row is about."""
    column: str | None = None
    before: str = ""
    """What the script had."""
    after: str = ""
    """What the table has."""
    remark: str | None = None

    def __str__(self) -> str:
        where = f"{self.row} ({self.place})" if self.place else self.row
        what = quoted(self.after, 60) if self.after or self.before else ""
        what = f"{quoted(self.before, 60)} → {what}" if self.before else what
        said = " ".join(filter(None, (self.column, what)))
        return f"{where}: " + "; ".join(filter(None, (said, self.remark)))


@dataclass
class Imported:
    """What an import changed, and what it left out."""

    script: Script
    language: str | None = None
    rows: int = 0
    changed: list[Cell] = dataclasses.field(default_factory=list)
    left: list[Cell] = dataclasses.field(default_factory=list)
    """Cells that differ from the script and were not used. Each says why."""
    unmatched: list[Cell] = dataclasses.field(default_factory=list)
    """Rows that are about no line or panel of the script."""
    untranslated: list[str] = dataclasses.field(default_factory=list)
    """With a language, what the script still lacks in it."""

    def sentences(self) -> list[str]:
        """The whole report, ending with its totals."""
        lists: dict[str, Sequence[object]] = {
            "Changed": self.changed,
            "Untranslated": self.untranslated,
            "Not used": self.left,
            "Matched nothing": self.unmatched,
        }
        return [f"{heading}: {one}" for heading, items in lists.items() for one in items] + [self.summary()]

    def summary(self) -> str:
        counts = [f"{len(self.changed):,} changed", f"{len(self.left):,} not used"]
        rows = f"{self.rows:,} row{'s' * (self.rows != 1)}, of which {len(self.unmatched):,} matched nothing"
        rest = f" {len(self.untranslated):,} not in {name_of(self.language)} yet." if self.language else ""
        return f"Read {rows}. Cells: {', '.join(counts)}.{rest}"


class TableChanges:
    """Collects the cells that a person changed, and applies them to the script."""

    def __init__(
        self, report: Imported, rows: list[ExportedRow], heading: str | None, past: Iterable[Edition]
    ) -> None:
        """`heading` is that of a column which a translator added."""
        self._report, self._language, self._heading, self._past = report, report.language, heading, past
        self._filled = {name for row in rows for name, cell in row.cells.items() if cell or len(rows) < 3}
        times = (row.cells.get(name, "") for row in rows for name in ("start", "end"))
        self._decimal = decimal_mark(times, ";")
        self._wanted: dict[Any, dict[str, list[tuple[Subject, Cell]]]] = defaultdict(
            lambda: defaultdict(list)
        )

    def compare(self, row: ExportedRow, subject: Subject) -> None:
        """Note each cell of the row that asks for a change."""
        now = subject.values(self._language)
        for field, text in self._cells(row, subject).items():
            if field not in _OF_PANELS and not subject.line and field != "panel" and text:
                self._leave(Cell(row.name, None, field, "", text), "the row names no line")
            elif (subject.line or field in _OF_PANELS) and not is_same(field, text, now[field]):
                cell = Cell(row.name, _place(subject, field), field, now[field], text)
                self._weigh(row, subject, field, cell)

    def apply(self) -> None:
        for fields in self._wanted.values():
            agreed = {}
            for field, asked in fields.items():
                if len({cell.after for _, cell in asked}) == 1:
                    subject, agreed[field] = asked[0]
                    continue
                for _, cell in asked:
                    self._leave(cell, "another row asks for something else there")
            # A start and an end may be right only together.
            times: dict[str, Cell] = {
                field: agreed.pop(field) for field in ("start", "end") if field in agreed
            }
            for group in [{field: cell} for field, cell in agreed.items()] + [times] * bool(times):
                self._set(subject, group)

    def _cells(self, row: ExportedRow, subject: Subject) -> dict[str, str]:
        """By field. A column that was emptied counts as dropped."""
        cells = {name: text for name, text in row.cells.items() if name in self._filled}
        found = {name: cells[name] for name in FIELDS if name in cells and name not in TRANSLATED.values()}
        if subject.line and any(name in cells for name in CORNERS):
            own = zip(CORNERS, subject.line.box or ("",) * 4, strict=True)
            found["box"] = " ".join("".join(cells.get(name, str(at)).split()) for name, at in own).strip()
        if self._language:
            is_worksheet = bool(row.key and row.key.language) or ORIGINALS["text"] in row.cells
            for name, field in TRANSLATED.items():
                is_added = bool(name == "text" and self._heading)
                text = cells.get(self._heading or "", "") if is_added else found.pop(name, "")
                if text and (is_added or is_worksheet or not self._is_original(row, subject, name, text)):
                    found[field] = restored(text, subject.values(None)[name])
                if is_worksheet:
                    found.pop(name, None)
        return found

    def _is_original(self, row: ExportedRow, subject: Subject, field: str, text: str) -> bool:
        """In a table that was typed over, whether the translator has not come to this cell yet."""
        now = subject.values(None)[field]
        if is_same(field, text, now) or (row.key and row.key.had(field, unguarded(text))):
            return True
        return not (row.key and row.key.had(field, now)) and self._was_once(subject, field, text)

    def _weigh(self, row: ExportedRow, subject: Subject, field: str, cell: Cell) -> None:
        key = row.key
        if key and field in _SOURCE and key.language != self._language:
            if key.language and key.had(field, unguarded(cell.after)):
                return  # still in the language from which this one is being translated
            has_moved_on = bool(cell.before)
        else:
            has_moved_on = not (key and key.had(field, cell.before))
        is_exported = key and key.had(field, unguarded(cell.after))
        if has_moved_on and (is_exported or self._was_once(subject, field, cell.after)):
            if _is_a_persons(subject, field):
                self._leave(cell, _OLDER)
        elif self._language and field not in _SOURCE:
            self._leave(
                cell, "a translation changes only words; import it without a language to correct this"
            )
        elif not cell.after and field not in _CAN_BE_EMPTY:
            self._leave(cell, "an empty cell does not erase it")
        elif has_become_date(field, cell.after, subject.values(None)[_SOURCE.get(field, field)]):
            self._leave(cell, "the spreadsheet has made a date or a time of it; format the cell as text")
        elif field in _OF_PANELS and subject.panel is None:
            self._leave(cell, "the line is in no panel")
        else:
            if key and has_moved_on and _is_a_persons(subject, field):
                cell = replace(cell, remark="it replaces a change that was made after the export")
            elif (
                key and field in _SOURCE and not key.had(_SOURCE[field], subject.values(None)[_SOURCE[field]])
            ):
                cell = replace(cell, remark="check it, as the original has changed since the export")
            owner = subject.line.id if subject.line and field not in _OF_PANELS else subject.panel
            self._wanted[subject.scene.id, owner][field].append((subject, cell))

    def _was_once(self, subject: Subject, field: str, text: str) -> bool:
        scene, line = subject.scene, subject.line
        if field == "text" and line and line.read_as and is_same(field, text, line.read_as.text):
            return True
        earlier = self._earlier.get(scene.digest or scene.id, ())
        return any(
            is_same(field, text, then.values(self._language)[field])
            for one in earlier
            for then in _counterparts(subject, one)
        )

    @cached_property
    def _earlier(self) -> dict[str, list[Scene]]:
        """Every version of each scene that the history holds."""
        seen, scenes = set(), defaultdict(list)
        for edition in self._past:
            for index, text in enumerate(edition.texts):
                if text not in seen:
                    seen.add(text)
                    scene = edition.scene(index)
                    scenes[scene.digest or scene.id].append(scene)
        return scenes

    def _set(self, subject: Subject, cells: dict[str, Cell]) -> None:
        try:
            values = {field: parsed(field, cell.after, self._decimal) for field, cell in cells.items()}
            if values.keys() & _OF_PANELS and subject.panel is not None:
                self._describe(subject.scene.panels[subject.panel], values)
            elif subject.line and not self._correct(subject.scene, subject.line, values):
                return
        except ValueError as error:
            why = storage.describe(error) if isinstance(error, ValidationError) else f"it {error}"
            for cell in cells.values():
                self._leave(cell, why)
        else:
            self._report.changed += cells.values()

    def _describe(self, panel: Panel, values: dict[str, str]) -> None:
        (text,) = values.values()
        if self._language:
            panel.translations = panel.translations | {self._language: text}
        else:
            panel.description, panel.described_by = text or None, "person" if text else None

    def _correct(self, scene: Scene, line: Line, values: dict[str, Any]) -> bool:
        """False if it comes to the same, as an alias does for its character."""
        update = dict(self._as_fields(line, values))
        if update.get("panel", -1) >= len(scene.panels):
            raise ValueError(f"is no panel: the scene has {len(scene.panels)}, numbered from 0")
        if scene.duration and any(update.get(name, 0) > scene.duration + 0.05 for name in ("start", "end")):
            raise ValueError(f"is past the recording's end, at {scene.duration:g} seconds")
        if (
            "box" in update
            and scene.size
            and not (update["box"][2] <= scene.size[0] and update["box"][3] <= scene.size[1])
        ):
            raise ValueError(f"is outside the page, which is {scene.size[0]} × {scene.size[1]}")
        Line.model_validate(line.model_dump() | update)
        is_new = any(getattr(line, name) != value for name, value in update.items())
        for name, value in update.items():
            setattr(line, name, value)
        return is_new

    def _as_fields(self, line: Line, values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        for field, value in values.items():
            if field in _SOURCE:
                yield "translations", line.translations | {self._language: value}
            elif field in _FEELING:
                feeling = line.feeling or Feeling(emotions={}, top="neutral", sentiment=0, used=[])
                yield "feeling", feeling.model_copy(update={_FEELING[field]: value})
            elif field == "speaker":
                known = resolve(value, self._report.script.cast, exact=True)
                yield field, (known if known != line.speaker else None) or value or None
            else:
                yield field, value

    def _leave(self, cell: Cell, why: str) -> None:
        self._report.left.append(replace(cell, remark=why))


def _counterparts(subject: Subject, scene: Scene) -> Iterator[Subject]:
    if subject.line:
        yield from (Subject(scene, line, line.panel) for line in scene.lines if line.id == subject.line.id)
    elif subject.panel is not None and subject.panel < len(scene.panels):
        yield Subject(scene, None, subject.panel)


def _is_a_persons(subject: Subject, field: str) -> bool:
    """Whether a person, and not a later reading or scoring, set this field in the script."""
    if field in _OF_PANELS:
        return "panels.description" in subject.scene.corrected
    name = "translations" if field in _SOURCE else "feeling" if field in _FEELING else field
    return bool(subject.line and (name in subject.line.corrected or subject.line.generated))


def _place(subject: Subject, field: str) -> str:
    if subject.line and not (field in _OF_PANELS and subject.panel is not None):
        return place(subject.scene, subject.line)
    return f"{place(subject.scene)}, panel {(subject.panel or 0) + 1}"
