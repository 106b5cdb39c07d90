"""A row per line. Scores are headed `score_…`, so that training never takes them for labels.

Each row ends with a key, by which `import` knows its line whatever a spreadsheet makes of the ids, and
tells the cells that a person changed from those that the script has since outgrown.
"""

import base64
import functools
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from emanata.export.destination import linker
from emanata.export.job import Job
from emanata.export.markup import csv_text
from emanata.export.outline import plain
from emanata.files import write_text
from emanata.progress import track
from emanata.script import Line, Scene, table

COLUMNS = (*table.COLUMNS, "key")
ORIGINALS = {"text": "original", "description": "original_description"}
"""In a table for a translation, the column that stands before each of those to be filled in."""
TRANSLATED = {"text": "translation", "description": "translated description"}
FIELDS = (
    *("text", "speaker", "kind", "panel", "start", "end", "box", "feeling", "score_sentiment", "description"),
    *TRANSLATED.values(),
)
"""What can come back. Keys that people hold depend on the order."""

_MARK = 3  # characters of a key for each field
_KEY = re.compile(rf"k(\w{{10}})(\w{{10}})(\w{{{_MARK * len(FIELDS)}}})(?:-([-\w]+))?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Subject:
    """What a row is about: a line, or a panel in which nothing is said."""

    scene: Scene
    line: Line | None
    panel: int | None

    def values(self, language: str | None) -> dict[str, str]:
        """Its `FIELDS` as they stand in cells."""
        found: dict[str, object] = {"panel": self.panel}
        if self.panel is not None:
            panel = self.scene.panels[self.panel]
            found["description"] = panel.description
            found[TRANSLATED["description"]] = panel.translations.get(language or "")
        if line := self.line:
            found |= {name: getattr(line, name) for name in table.AS_THEY_ARE} | table.feeling_cells(line)
            found["box"] = " ".join(map(str, line.box or ()))
            found[TRANSLATED["text"]] = line.translations.get(language or "")
        cells = dict.fromkeys(FIELDS, "")
        for name in cells.keys() & found.keys():
            if (value := found[name]) is not None:
                cells[name] = plain(value) if isinstance(value, str) else str(value)
        return cells

    def by(self, scene_name: str | None) -> str:
        """A name for it within a scene that goes by this id or digest."""
        return _hashed(f"{scene_name}\n{self.line.id if self.line else [self.panel]}", 10)


@dataclass(frozen=True)
class Key:
    by_content: str
    """Holds when a page gets another id."""
    by_id: str
    """Holds when it is scanned again."""
    marks: str
    language: str | None

    @classmethod
    def of(cls, subject: Subject, values: dict[str, str], language: str | None) -> "Key":
        marks = "".join(map(_mark, values.values()))
        scene = subject.scene
        return cls(subject.by(scene.digest or scene.id), subject.by(scene.id), marks, language)

    @classmethod
    def read(cls, cell: str) -> "Key | None":
        found = _KEY.fullmatch(cell)
        return cls(found[1].lower(), found[2].lower(), found[3].lower(), found[4]) if found else None

    def had(self, field: str, value: str) -> bool:
        """Whether the field had this value when it was exported."""
        return self.marks[_MARK * FIELDS.index(field) :][:_MARK] == _mark(plain(value))

    def __str__(self) -> str:
        return f"k{self.by_content}{self.by_id}{self.marks}" + (f"-{self.language}" if self.language else "")


def write(job: Job) -> None:
    columns = [*table.COLUMNS, *table.label_columns(job.script), "key"]
    for name, original in ORIGINALS.items() if job.language else ():
        columns.insert(columns.index(name), original)
    scenes, link = track(job.script.scenes, "Exporting", unit="scene"), linker(job.out)
    sourced = ((scene, link(scene.source)) for scene in scenes)
    rows = (_row(one, source, job.language) for scene, source in sourced for one in _subjects(scene))
    write_text(job.out, csv_text(columns, rows))


def _subjects(scene: Scene) -> Iterator[Subject]:
    spoken = {line.panel for line in scene.lines}
    silent = [at for at, panel in enumerate(scene.panels) if panel.description and at not in spoken]
    for line in scene.lines:
        while silent and line.panel is not None and silent[0] < line.panel:
            yield Subject(scene, None, silent.pop(0))
        yield Subject(scene, line, line.panel)
    yield from (Subject(scene, None, at) for at in silent)


def _row(subject: Subject, source: str, language: str | None) -> dict[str, object]:
    row, values = table.row(subject.scene, subject.line, subject.panel), subject.values(language)
    row |= {"source": source, "key": str(Key.of(subject, values, language))}
    row["language"] = language or row["language"]
    for name, original in ORIGINALS.items() if language else ():
        row |= {original: values[name], name: values[TRANSLATED[name]]}
    return row


@functools.lru_cache(maxsize=2**14)  # most values recur
def _mark(value: str) -> str:
    return _hashed(value, _MARK)


def _hashed(text: str, length: int) -> str:
    digest = hashlib.sha256(text.encode(errors="replace")).digest()
    return base64.b32encode(digest[:length]).decode().lower()[:length]
