"""The output folder: `script.json` and its report, written without undoing a person's work."""

import os
from pathlib import Path

from emanata import cache
from emanata.batch.corrections import keep_corrected, load_with_edits, record_path, without_marks
from emanata.errors import InputError
from emanata.export.report import is_report, write_report
from emanata.script import Script


class Output:
    def __init__(self, folder: Path) -> None:
        """Fails now, before any slow work, if the folder or the script in it cannot be used."""
        existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not existing.is_dir():
            raise InputError(existing, "is a file, but the output needs a folder")
        if not os.access(existing, os.W_OK):
            raise InputError(existing, "no permission to write here")
        if (index := folder / "index.html").exists() and not is_report(index):
            raise InputError(index, "the report would replace this file; choose another folder")
        self.folder = folder
        self.path = folder / "script.json"
        self._load()

    def merge(self, script: Script) -> Script:
        """`script`, with the corrected scenes and edited characters that the folder already holds."""
        if self._digest != self._current_digest():
            self._load()
        cast = (script.cast or self._old.cast) | self._edited_cast
        return Script(scenes=keep_corrected(script, self._old, self._edited_scenes), cast=cast)

    def write(self, script: Script) -> Script:
        """Save a merged script and its report."""
        if self._digest != self._current_digest():  # a person saved it while we worked
            script = self.merge(script)
        script.save(self.path)
        # What was edited here goes on differing from the record, and so stays recognisable as a person's.
        unedited = {name: value for name, value in script.cast.items() if name not in self._edited_cast}
        scenes = [without_marks(one) if one.id in self._edited_scenes else one for one in script.scenes]
        Script(scenes=scenes, cast=unedited).save(record_path(self.path))
        write_report(script, self.folder)
        return script

    def _load(self) -> None:
        self._digest = self._current_digest()
        self._old = load_with_edits(self.path) if self._digest else Script(scenes=[])
        record = record_path(self.path)
        written = Script.load(record) if record.is_file() else Script(scenes=[])
        self._edited_cast = {
            name: value for name, value in self._old.cast.items() if written.cast.get(name) != value
        }
        scenes = {scene.id: scene for scene in written.scenes}
        self._edited_scenes = {scene.id for scene in self._old.scenes if scenes.get(scene.id) != scene}
        if not record.is_file():  # we did not write this script, so all of it is somebody's work
            for scene in self._old.scenes:
                scene.corrected = scene.corrected or ["lines"]

    def _current_digest(self) -> str | None:
        return cache.file_digest(self.path) if self.path.is_file() else None
