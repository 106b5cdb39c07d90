"""The little that is kept of each scene: enough to count speakers, find what is left to do, and search."""

import functools
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from emanata.api.labelling import is_markable
from emanata.script import NARRATOR, Line, Scene, Script
from emanata.script.doubts import has_doubtful_speaker, has_doubtful_text
from emanata.script.names import is_unnamed
from emanata.script.titles import page_name, titled

_COUNT_OF_UNREAD = re.compile(r"\d+ blocks? of lettering could not be read")
_HEADING = ("id", "kind", "source", "page", "entry", "series", "title", "page_label")


@dataclass(frozen=True, slots=True)
class OutlineRow:
    id: str
    speaker: str | None
    text: str
    translations: tuple[str, ...]
    doubt: str | None
    lacks_speaker: bool

    def doubt_if(self, naming: bool) -> str | None:
        """A missing speaker is worth asking about only in a book where somebody has a name."""
        return self.doubt or ("no speaker" if naming and self.lacks_speaker else None)


@dataclass(frozen=True, slots=True)
class Outline:
    id: str
    kind: str
    source: Path
    heading: tuple[tuple[str, Any], ...]
    """The fields from which its name on the screen is made."""
    transcripts: tuple[Path, ...]
    rows: tuple[OutlineRow, ...]
    is_corrected: bool
    has_names: bool
    notices: int
    """Its warnings, and what was found and not read."""
    undescribed: int
    """The panels that have no description, or only a draft."""
    translated: dict[str, int]
    """By language, how many lines have a translation that is up to date."""
    markable: tuple[str, ...]
    """The ids of the lines from which a label can be learnt."""
    marks: dict[str, dict[str, float | str]]
    """By label and line, the values that a person gave."""
    label_values: dict[str, set[float | str]]
    """By label, the values that lines have, guesses included."""

    @classmethod
    def of(cls, scene: Scene) -> "Outline":
        rows = tuple(
            OutlineRow(
                one.id, one.speaker, one.text, (*one.translations.values(),), _doubt(one), _lacks_speaker(one)
            )
            for one in scene.lines
        )
        translated = Counter[str]()
        for line in scene.lines:
            for code in line.translations:
                translated[code] += _has_words(line.text) and code not in line.outdated
        marks: dict[str, dict[str, float | str]] = {}
        values: dict[str, set[float | str]] = {}
        for line in scene.lines:
            for name, label in line.labels.items():
                values.setdefault(name, set()).add(label.value)
            for name, label in line.marked.items():
                marks.setdefault(name, {})[line.id] = label.value
        return cls(
            scene.id,
            scene.kind,
            scene.source,
            tuple((name, getattr(scene, name)) for name in _HEADING),
            tuple(scene.transcripts),
            rows,
            scene.is_corrected,
            has_names=any(row.speaker != NARRATOR and not _is_voice(row.speaker, scene) for row in rows),
            notices=len(shown_warnings(scene)) + len(scene.unread),
            undescribed=sum(not one.description or one.described_by == "model" for one in scene.panels),
            translated=dict(translated),
            markable=tuple(line.id for line in scene.lines if is_markable(scene, line)),
            marks=marks,
            label_values=values,
        )

    def summary(self, naming: bool) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind,
            "lines": len(self.rows),
            "worded": sum(_has_words(row.text) for row in self.rows),
            "doubts": self.notices + sum(row.doubt_if(naming) is not None for row in self.rows),
            "corrected": self.is_corrected,
            "undescribed": self.undescribed,
            "translated": self.translated,
        }


@functools.lru_cache(maxsize=4)
def scene_names(headings: tuple[tuple[tuple[str, Any], ...], ...]) -> list[str]:
    """As exports and their warnings call them. A page's number depends on the names of the others."""
    scenes = [Scene(**dict(heading)) for heading in headings]
    return [page_name(scene) for scene in titled(Script(scenes=scenes)).scenes]


def shown_warnings(scene: Scene) -> list[str]:
    """Each unread part is shown by itself, so a warning that only counts them would have it checked twice."""
    return [warning for warning in scene.warnings if not _COUNT_OF_UNREAD.fullmatch(warning)]


def _has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def _doubt(line: Line) -> str | None:
    if has_doubtful_text(line):
        return "text"
    if line.speaker and has_doubtful_speaker(line):
        return "speaker"
    return None


def _is_voice(speaker: str | None, scene: Scene) -> bool:
    """A drawn character's number can serve as an example, and a voice's cannot."""
    return speaker is None or (scene.kind == "recording" and is_unnamed(speaker))


def _lacks_speaker(line: Line) -> bool:
    return line.kind == "speech" and not line.speaker and "speaker" not in line.corrected


Row = OutlineRow  # its released name
