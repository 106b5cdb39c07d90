"""A book's own labels: their definitions, and how each did when it was last trained."""

import json
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from emanata import cache
from emanata.api.labelling import learn_marks
from emanata.emotion.codebook.definition import Definition, TooFew, Value, learnable
from emanata.errors import EmanataError
from emanata.files import write_text
from emanata.project.changes import Change, labelling
from emanata.studio.book import OpenBook, Snapshot

MODEL_FOLDER = "exports/label-model"
MOST_NEXT = 20
_DEFINITIONS = TypeAdapter(list[Definition])


class Codebook:
    def __init__(self, book: OpenBook, state: Path) -> None:
        self._book, self._mutex = book, threading.Lock()
        self._defined, self._trained = state / "labels.json", state / "labels-trained.json"

    def definitions(self) -> dict[str, Definition]:
        """Those that a person gave, and one for any other label that the script's lines have."""
        values: dict[str, set[Value]] = {}
        for outline in self._book.read().outlines:
            for name, own in outline.label_values.items():
                values.setdefault(name, set()).update(own)
        found = {name: Definition.of(name, list(own)) for name, own in values.items() if name}
        for name, label in (stored := self._stored()).items():
            if label.kind != "number":  # a class that lines still have stays on offer
                others = [
                    value for value in _marks(self._book.read(), name).values() if value not in label.classes
                ]
                stored[name] = label.model_copy(update={"classes": [*label.classes, *dict.fromkeys(others)]})
        return stored | {name: label for name, label in found.items() if name not in stored}

    def define(self, label: Definition, is_new: bool) -> None:
        if is_new and label.name.casefold() in map(str.casefold, self.definitions()):
            raise EmanataError(f"There is a label called “{label.name}” already.")
        if not (label.low < label.high if label.kind == "number" else len(label.classes) > 1):
            raise EmanataError("A label needs two classes or more, or a scale that runs from low to high.")
        with self._mutex:
            self._store(self._stored() | {label.name: label})

    def remove(self, name: str) -> list[Change]:
        """Take a label off every line, and return the changes that give its marks and guesses back."""
        scenes = self._book.read().edition.scenes_with("labels")
        lines = ((scene, line) for scene in scenes for line in scene.lines if name in line.labels)
        undo = self._book.change([labelling(scene, line, name, None) for scene, line in lines])
        with self._mutex:
            self._store({one: label for one, label in self._stored().items() if one != name})
            self._keep_result(name, None)
        if (model := self._book.path.parent / MODEL_FOLDER).is_dir():  # or `feel` would bring it back
            from emanata.emotion.codebook.storage import forget_label

            forget_label(model, name)
        return undo

    def train(self, name: str) -> None:
        if not (label := self.definitions().get(name)):
            raise EmanataError(f"There is no label called “{name}”.")
        folder, marks = self._book.path.parent, _marks(self._book.read(), name)
        lesson = learn_marks(folder, label, folder / MODEL_FOLDER)
        with self._mutex:
            self._keep_result(name, asdict(lesson) | {"marks": _digest(marks)})

    def shown(self) -> list[dict[str, Any]]:
        view, results = self._book.read(), self._results()
        return [_shown(view, label, results.get(name, {})) for name, label in self.definitions().items()]

    def _stored(self) -> dict[str, Definition]:
        with suppress(FileNotFoundError, ValueError):  # the marks still tell what the labels are
            return {
                label.name: label
                for label in _DEFINITIONS.validate_python(json.loads(self._defined.read_bytes()))
            }
        return {}

    def _store(self, labels: dict[str, Definition]) -> None:
        write_text(self._defined, json.dumps([label.model_dump() for label in labels.values()]))

    def _results(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self._trained.read_bytes()))
        return {}

    def _keep_result(self, name: str, result: dict[str, Any] | None) -> None:
        results = self._results() | {name: result}
        write_text(self._trained, json.dumps({name: one for name, one in results.items() if one}))


def _marks(view: Snapshot, name: str) -> dict[tuple[str, str], Value]:
    """By the ids of scene and line."""
    return {
        (outline.id, line): value
        for outline in view.outlines
        for line, value in outline.marks.get(name, {}).items()
    }


def _digest(marks: dict[tuple[str, str], Value]) -> str:
    return cache.key(sorted(marks.items()))


def _shown(view: Snapshot, label: Definition, result: dict[str, Any]) -> dict[str, Any]:
    marks = _marks(view, label.name)
    unmarked = {
        (outline.id, line): index
        for index, outline in enumerate(view.outlines)
        for line in outline.markable
        if (outline.id, line) not in marks
    }
    offered = [(scene, line) for scene, line in result.get("worth_marking", ()) if (scene, line) in unmarked]
    try:
        learnable(label, list(marks.values()))
        can_train = True
    except TooFew:
        can_train = False
    return {
        "definition": label,
        "counts": list(Counter(marks.values()).items()),
        "unmarked": len(unmarked),
        "can_train": can_train,
        "report": result.get("report"),
        "is_outdated": bool(result) and result["marks"] != _digest(marks),
        "is_offered": bool(offered),
        "next": [
            {"scene": unmarked[place], "line": place[1]} for place in offered or islice(unmarked, MOST_NEXT)
        ],
    }
