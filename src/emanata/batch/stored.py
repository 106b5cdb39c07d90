"""A `script.json` on disk, beside the record of what Emanata last wrote there.

Scenes stay as text until they are asked for, so a long script costs little time and memory.
"""

import json
import logging
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from emanata.batch.marks import mark_scene, same_character
from emanata.batch.sources import STATE_FOLDER
from emanata.errors import InputError
from emanata.files import atomic
from emanata.script import Cast, Scene, Script, storage

log = logging.getLogger(__name__)


class StoredScript:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.cast, self.texts = _split(path)
        self.has_record = False
        self._written_cast: Cast = {}
        self._unedited: set[str] = set()
        self._written: dict[str, str] = {}
        """By id, the text that Emanata wrote for each scene that now reads otherwise."""
        record = _current_record(path)
        if record.is_file():
            try:
                self._compare_with(record)
            except (InputError, ValueError, LookupError, TypeError):
                log.warning("%s is damaged, so all of %s counts as corrected", record, path.name)

    def scene(self, index: int) -> tuple[Scene, bool]:
        """A scene with every field that differs from the record marked, and whether any does."""
        scene = storage.parse(Scene, self.texts[index], self.path, index)
        if not self.has_record or self.texts[index] in self._unedited:
            return scene, False
        try:
            written = storage.parse(Scene, self._written[scene.id], self.path, index)
        except (KeyError, InputError):
            written = None
        return scene, mark_scene(scene, written)

    def scenes(self) -> Iterator[tuple[Scene, bool]]:
        seen = set()
        for index in range(len(self.texts)):
            scene, is_edited = self.scene(index)
            if scene.id in seen:
                raise InputError(self.path, f"2 scenes have the id {scene.id!r}")
            seen.add(scene.id)
            yield scene, is_edited

    @property
    def edited_cast(self) -> Cast:
        written = self._written_cast
        return {name: one for name, one in self.cast.items() if not same_character(one, written.get(name))}

    def _compare_with(self, record: Path) -> None:
        cast, texts = _split(record)
        written = set(texts)
        self._unedited = {text for text in self.texts if text in written}
        self._written = {json.loads(text)["id"]: text for text in written - self._unedited}
        self._written_cast, self.has_record = cast, True


def record_path(script_path: Path) -> Path:
    """Where the copy of a script, as Emanata last wrote it, is kept."""
    return script_path.with_name(STATE_FOLDER) / "written" / script_path.name


def stamp(path: Path) -> tuple[int, ...] | None:
    """Differs after any save, by an editor or by us. `None` if there is no file."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def lock(script_path: Path) -> FileLock:
    """Held from seeing that a script is unchanged until it is replaced, by commands and studios alike."""
    return FileLock(script_path.with_name(STATE_FOLDER) / "lock")


def save(path: Path, script: Script, record: tuple[Cast, Iterable[Scene]] | None) -> None:
    """Replace a script and its record (by default, a copy) as one step. The caller holds the lock.

    Both are first written under other names. After a kill, the next record counts only if the next
    script is gone, for then it has been moved into place.
    """
    next_script, next_record = _next_paths(path)
    if _current_record(path) == next_record:
        next_record.replace(record_path(path))
    next_record.unlink(missing_ok=True)
    script.save(next_script)
    with atomic(next_record) as scratch:
        if record is None:
            shutil.copyfile(next_script, scratch)
        else:
            storage.join(scratch, record[0], (storage.dump(scene, path) for scene in record[1]))
    next_script.replace(path)
    next_record.replace(record_path(path))


def _next_paths(path: Path) -> tuple[Path, Path]:
    return path.with_name(f".{path.name}.next"), record_path(path).with_name(f"{path.name}.next")


def _current_record(path: Path) -> Path:
    next_script, next_record = _next_paths(path)
    return next_record if next_record.exists() and not next_script.exists() else record_path(path)


def _split(path: Path) -> tuple[Cast, list[str]]:
    fields, texts = storage.split(path)
    try:
        empty = Script.model_validate(fields | {"scenes": []}, context={"folder": path.parent.resolve()})
    except ValidationError as error:
        raise InputError(path, storage.describe(error)) from None
    return empty.cast, texts
