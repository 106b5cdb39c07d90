"""What Emanata last wrote as a folder's script, and the steps that led there.

Each step is a file that turns one state back into the one before, and holds only the scenes that differed.
Undoing is a step too, so that it loses nothing.
"""

import json
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel

from emanata.errors import InputError
from emanata.files import write_text
from emanata.project.edition import Edition
from emanata.script.storage import STATE_FOLDER

log = logging.getLogger(__name__)

MOST_STEPS = 200
MOST_BYTES = 256 * 2**20
UNDO, REDO = "undo", "redo"


class Step(BaseModel):
    """One entry of the history: how to get from a state back to the one before."""

    action: str
    before: str
    after: str
    """The revisions that it led from and to."""
    parts: list[str | tuple[int, int]]
    """The state before: texts of its own, and ranges of the parts of the state after."""


def record_path(script_path: Path) -> Path:
    """Where the copy of a script, as Emanata last wrote it, is kept."""
    return script_path.with_name(STATE_FOLDER) / "written" / script_path.name


def stamp(path: Path) -> tuple[int, ...] | None:
    """A file's inode, size and times, which differ after any save. `None` if there is no file."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


class History:
    """The script as Emanata last wrote it, and the steps that lead back from there."""

    def __init__(self, script_path: Path) -> None:
        self._path, self._record = script_path, record_path(script_path)
        self._folder = script_path.with_name(STATE_FOLDER) / "history"
        self._known: tuple[object, Edition | None] = (None, None)

    def latest(self) -> Edition | None:
        if (now := stamp(self._record)) != self._known[0]:
            self._known = now, self._load() if now else None
        return self._known[1]

    def find(self, revision: str | None) -> Edition | None:
        """The state of that name, if the history reaches back to it."""
        if not (revision and (latest := self.latest())):
            return None
        if latest.head.revision == revision:
            return latest
        found = (parts for step, parts in self._steps_back() if step.before == revision)
        return next((Edition.from_parts(self._path, parts, revision) for parts in found), None)

    def step_back(self, redo: bool = False) -> tuple[str, Edition] | None:
        """The last action that is still in force and the state before it, or with `redo` the last undoing."""
        pending = 1
        for step, parts in self._steps_back():
            if redo and step.action not in (UNDO, REDO):
                break
            pending += -1 if (step.action == UNDO) == redo else 1
            if not pending:
                return step.action, Edition.from_parts(self._path, parts, step.before)
        return None

    def in_force(self) -> Iterator[Edition]:
        """The latest state, and then each that one more `undo` would bring back."""
        if latest := self.latest():
            yield latest
        undone = 0
        for step, parts in self._steps_back():
            undone += 1 if step.action == UNDO else -1
            if undone < 0:
                undone = 0
                yield Edition.from_parts(self._path, parts, step.before)

    def add(self, edition: Edition, action: str) -> None:
        """Record a new state.

        The caller holds the lock. After a kill, a step that leads nowhere is passed by.
        """
        latest = self.latest()
        if latest and latest.head.revision == edition.revision:
            return
        if latest:
            files = self._files()
            parts = difference(latest.parts, edition.parts)
            step = {"action": action, "before": latest.head.revision or "", "after": edition.revision}
            number = int(files[0].stem) + 1 if files else 1
            write_text(self._folder / f"{number:08}.json", json.dumps(step | {"parts": parts}))
        edition.save(self._record)
        head = edition.head.model_copy(update={"revision": edition.revision})
        self._known = stamp(self._record), Edition(self._path, head, edition.texts)
        self._trim()

    def _load(self) -> Edition | None:
        # Version 1 moved the script into place before its record, and may have been killed in between.
        waiting = self._record.with_name(f"{self._record.name}.next")
        if waiting.exists() and not self._path.with_name(f".{self._path.name}.next").exists():
            waiting.replace(self._record)
        try:
            edition = Edition.load(self._record, self._path)
            assert len(edition.ids) == len(edition.texts)
        except (InputError, ValueError, LookupError, TypeError):
            log.warning("%s is damaged, so all of %s may be your work", self._record, self._path.name)
            return None
        return edition

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]" * 8 + ".json"), reverse=True)

    def _steps_back(self) -> Iterator[tuple[Step, list[str]]]:
        """From the newest: each step, with the parts of the state before it."""
        if not (latest := self.latest()):
            return
        revision, parts = latest.head.revision, latest.parts
        for file in self._files():
            try:
                step = Step.model_validate(json.loads(file.read_bytes()))
            except (OSError, ValueError):
                return
            if step.after == revision:
                runs = ([run] if isinstance(run, str) else parts[run[0] : run[1]] for run in step.parts)
                revision, parts = step.before, [text for run in runs for text in run]
                yield step, parts

    def _trim(self) -> None:
        size = 0
        for age, file in enumerate(self._files()):
            size += file.stat().st_size
            if age >= MOST_STEPS or (age > 1 and size > MOST_BYTES):
                file.unlink()


def difference(before: Sequence[str], after: Sequence[str]) -> list[str | list[int]]:
    """`before`, as texts of its own and ranges of `after`."""
    places = {text: index for index, text in enumerate(after)}
    runs: list[str | list[int]] = []
    for text in before:
        if (index := places.get(text)) is None:
            runs.append(text)
        elif runs and isinstance(last := runs[-1], list) and last[1] == index:
            last[1] += 1
        else:
            runs.append([index, index + 1])
    return runs
